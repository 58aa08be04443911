//! Many open event streams, each of which counts the events that carry a mark.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};

use crate::Result;
use crate::process::until;

/// What is counted. It must occur once in an event.
pub const MARK: &str = "counted-event";
/// How many streams are opened together.
const AT_ONCE: usize = 100;

/// How many marks all streams have read, and when the last was.
type Tally = Arc<Mutex<(usize, Instant)>>;

pub struct Viewers {
    count: usize,
    tally: Tally,
    runtime: tokio::runtime::Runtime,
    stalled: Vec<TcpStream>,
}

async fn subscribe(url: &str, socket: TcpSocket) -> Result<TcpStream> {
    let (host, path) = url.trim_start_matches("http://").split_once('/').ok_or("a URL needs a path")?;
    let mut stream = socket.connect(host.parse()?).await?;
    stream
        .write_all(format!("GET /{path} HTTP/1.1\r\nHost: {host}\r\nAccept: text/event-stream\r\n\r\n").as_bytes())
        .await?;
    let mut status = [0; 12];
    stream.read_exact(&mut status).await?;
    if status.ends_with(b"200") { Ok(stream) } else { Err(String::from_utf8_lossy(&status).into()) }
}

/// The buffer is the thread's, because ten thousand of them would make this the slow side.
async fn count_marks(stream: TcpStream, tally: Tally) {
    thread_local!(static BUFFER: std::cell::RefCell<Vec<u8>> = vec![0; 256 << 10].into());
    let (finder, mut tail) = (memchr::memmem::Finder::new(MARK), [0; MARK.len() - 1]);
    while stream.readable().await.is_ok() {
        let marks = BUFFER.with_borrow_mut(|buffer| {
            buffer[..tail.len()].copy_from_slice(&tail);
            let read = match stream.try_read(&mut buffer[tail.len()..]) {
                Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => return Some(0),
                Ok(0) | Err(_) => return None,
                Ok(read) => read,
            };
            let text = &buffer[..tail.len() + read];
            tail.copy_from_slice(&text[read..]);
            Some(finder.find_iter(text).count())
        });
        match marks {
            None => return,
            Some(0) => {}
            Some(marks) => {
                let mut tally = tally.lock().expect("no holder panics");
                *tally = (tally.0 + marks, Instant::now());
            }
        }
    }
}

impl Viewers {
    pub fn new() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        Ok(Self { count: 0, tally: Arc::new(Mutex::new((0, Instant::now()))), runtime, stalled: Vec::new() })
    }

    pub fn open(mut self, url: &str, count: usize) -> Result<Self> {
        for opened in (0..count).step_by(AT_ONCE) {
            let subscribing = (opened..count).take(AT_ONCE).map(|_| {
                let url = url.to_owned();
                self.runtime.spawn(async move { subscribe(&url, TcpSocket::new_v4()?).await })
            });
            for stream in subscribing.collect::<Vec<_>>() {
                self.runtime.spawn(count_marks(self.runtime.block_on(stream)??, self.tally.clone()));
            }
        }
        self.count += count;
        Ok(self)
    }

    /// Opens one that is never read.
    pub fn stall(mut self, url: &str) -> Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.set_recv_buffer_size(4096)?;
        self.stalled.push(self.runtime.block_on(subscribe(url, socket))?);
        Ok(self)
    }

    /// Milliseconds from calling `publish` until every viewer has read `events` more.
    pub fn time(&self, events: usize, publish: impl FnOnce() -> Result<()>) -> Result<f64> {
        let tally = || *self.tally.lock().expect("no holder panics");
        let (due, started) = (tally().0 + events * self.count, Instant::now());
        publish()?;
        let arrived = until("every event", || Ok(Some(tally()).filter(|(read, _)| *read >= due)));
        let (read, at) = arrived.map_err(|error| format!("{error}: {} of {} came", tally().0, due))?;
        if read == due { Ok(crate::process::millis(at - started)) } else { Err("an event came twice".into()) }
    }
}
