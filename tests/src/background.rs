//! A process that runs beside the test, and is killed when the test is done with it.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

pub use rustix::process::Signal;

use crate::{Run, eventually};

pub struct Background {
    line: String,
    child: Child,
    streams: [Arc<Mutex<String>>; 2],
    readers: Vec<JoinHandle<()>>,
}

fn collect(stream: impl Read + Send + 'static, into: Arc<Mutex<String>>) -> JoinHandle<()> {
    std::thread::spawn(move || {
        for line in BufReader::new(stream).lines().map_while(Result::ok) {
            *into.lock().unwrap() += &(line + "\n");
        }
    })
}

impl Background {
    pub fn start(command: &mut Command) -> Self {
        let line = format!("{:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let streams: [Arc<Mutex<String>>; 2] = Default::default();
        let readers = vec![
            collect(child.stdout.take().unwrap(), streams[0].clone()),
            collect(child.stderr.take().unwrap(), streams[1].clone()),
        ];
        Self { line, child, streams, readers }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn stdout(&self) -> String {
        self.streams[0].lock().unwrap().clone()
    }

    pub fn stderr(&self) -> String {
        self.streams[1].lock().unwrap().clone()
    }

    /// Waits for a line that holds `words`, on either stream.
    #[track_caller]
    pub fn line_with(&self, words: &str) -> String {
        eventually(&format!("{words:?} from {}", self.line), || {
            (self.stdout() + &self.stderr()).lines().find(|line| line.contains(words)).map(Into::into)
        })
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn signal(&self, signal: Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits for it to exit.
    #[track_caller]
    pub fn finish(mut self) -> Run {
        let status = eventually(&format!("{} to exit", self.line), || self.child.try_wait().unwrap());
        self.readers.drain(..).for_each(|reader| reader.join().unwrap());
        Run { line: self.line.clone(), code: status.code().unwrap_or(-1), stdout: self.stdout(), stderr: self.stderr() }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("{} had printed:\n{}{}", self.line, self.stdout(), self.stderr());
        }
    }
}
