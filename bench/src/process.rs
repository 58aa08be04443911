//! Timing a program, and reading what a running one costs.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::Result;

/// How long anything that should happen is waited for.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

pub fn median(samples: &[f64]) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len() / 2).copied().unwrap_or(f64::NAN)
}

/// Milliseconds from start to exit. Any exit code but `code` is an error, so that a refusal is never timed as work.
pub fn time(command: &mut Command, code: i32) -> Result<f64> {
    let started = Instant::now();
    let output = command.stdout(Stdio::null()).stderr(Stdio::piped()).output()?;
    let took = millis(started.elapsed());
    if output.status.code() == Some(code) {
        return Ok(took);
    }
    let (arguments, said) = (command.get_args().collect::<Vec<_>>(), String::from_utf8_lossy(&output.stderr));
    Err(format!("{arguments:?}: {}: {}", output.status, said.lines().next().unwrap_or_default()).into())
}

pub fn until<T>(what: &str, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        if let Some(value) = attempt()? {
            return Ok(value);
        }
        std::thread::sleep((started.elapsed() / 100).max(Duration::from_micros(200)));
    }
    Err(format!("gave up waiting for {what}").into())
}

/// For a peer that cannot pick a port and say which.
pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

/// A program that runs until this is dropped. It prints to a file, so that nothing here competes with it to read.
pub struct Server {
    pub child: Child,
    pub started: Instant,
    output: tempfile::NamedTempFile,
}

impl Server {
    pub fn start(command: &mut Command) -> Result<Self> {
        let output = tempfile::NamedTempFile::new()?;
        let stream = || File::options().append(true).open(output.path());
        let (command, started) = (command.stdout(stream()?).stderr(stream()?), Instant::now());
        Ok(Self { child: command.spawn()?, started, output })
    }

    /// For a program that ends by itself: its seconds, and its peak memory.
    pub fn run_to_end(mut self) -> Result<(f64, f64)> {
        let mut memory = 0.0;
        loop {
            memory = self.peak_resident().unwrap_or(memory);
            match self.child.try_wait()? {
                None => std::thread::sleep(Duration::from_millis(5)),
                Some(status) if status.success() => return Ok((self.started.elapsed().as_secs_f64(), memory)),
                Some(_) => return Err(self.line_with("error")?.into()),
            }
        }
    }

    /// Waits for a line that holds `words`.
    pub fn line_with(&mut self, words: &str) -> Result<String> {
        until(words, || {
            let (exit, printed) = (self.child.try_wait()?, fs::read_to_string(self.output.path())?);
            match (printed.split_inclusive('\n').find(|line| line.contains(words) && line.ends_with('\n')), exit) {
                (None, Some(status)) => Err(format!("{status}: {}", printed.replace('\n', " ")).into()),
                (line, _) => Ok(line.map(|line| line.trim_end().to_owned())),
            }
        })
    }

    fn proc(&self, file: &str) -> PathBuf {
        format!("/proc/{}/{file}", self.child.id()).into()
    }

    fn mebibytes(&self, field: &str) -> Result<f64> {
        let status = fs::read_to_string(self.proc("status"))?;
        let kibibytes = status.lines().find_map(|line| line.strip_prefix(field)).ok_or("the process has exited")?;
        Ok(kibibytes.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
    }

    pub fn resident(&self) -> Result<f64> {
        self.mebibytes("VmRSS:")
    }

    pub fn peak_resident(&self) -> Result<f64> {
        self.mebibytes("VmHWM:")
    }

    /// Of the threads that it has now. The scheduler counts nanoseconds, where `stat` counts ticks of 10 ms.
    pub fn cpu_time(&self) -> Result<Duration> {
        let of_thread = |thread: std::io::Result<fs::DirEntry>| {
            let statistics = fs::read_to_string(thread?.path().join("schedstat"))?;
            Ok(Duration::from_nanos(statistics.split(' ').next().unwrap_or_default().parse()?))
        };
        fs::read_dir(self.proc("task"))?.map(of_thread).sum()
    }
}

impl Drop for Server {
    /// Asks first, because nginx has workers to stop.
    fn drop(&mut self) {
        let asked = Instant::now();
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
        }
        let _ =
            until("an exit", || Ok((self.child.try_wait()?.is_some() || asked.elapsed().as_secs() > 1).then_some(())));
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
