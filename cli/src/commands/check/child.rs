//! Runs the checked command, passing its output on while keeping the end of it.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::signal::unix::{SignalKind, signal};

/// Of each stream. A failure's cause is near the end.
const KEPT_BYTES: usize = 64 * 1024;

pub struct Run {
    /// As a shell gives it: 128 plus the signal, if one ended it.
    pub code: u8,
    /// Someone stopped the check, so the run proves nothing.
    pub interrupted: bool,
    pub last_output: String,
}

struct Stream<Pipe> {
    pipe: Pipe,
    onward: Box<dyn Write>,
    kept: VecDeque<u8>,
    open: bool,
}

impl<Pipe: AsyncRead + AsFd + Unpin> Stream<Pipe> {
    fn new(pipe: Option<Pipe>, onward: Box<dyn Write>) -> Self {
        Self { pipe: pipe.expect("it was piped"), onward, kept: VecDeque::new(), open: true }
    }

    /// A reader that has had enough, such as `head`, must not change the result. So a failed write is let go.
    async fn pass_on(&mut self) -> usize {
        let mut block = [0; 16 * 1024];
        let length = self.pipe.read(&mut block).await.unwrap_or(0);
        self.open = length > 0;
        let _ = self.onward.write_all(&block[..length]).and_then(|()| self.onward.flush());
        self.kept.extend(&block[..length]);
        self.kept.drain(..self.kept.len().saturating_sub(KEPT_BYTES));
        length
    }

    /// Takes what is in the pipe now. Its end may never come: the command can leave a server running that holds it.
    async fn finish(mut self) -> String {
        let mut waiting = rustix::io::ioctl_fionread(&self.pipe).unwrap_or(0) as usize;
        while waiting > 0 && self.open {
            waiting = waiting.saturating_sub(self.pass_on().await);
        }
        String::from_utf8_lossy(self.kept.make_contiguous()).into_owned()
    }
}

/// With `all_to_stderr`, standard output is left free for JSON.
pub fn run(command: &[OsString], folder: Option<&Path>, all_to_stderr: bool) -> io::Result<Run> {
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(supervise(
        command,
        folder,
        all_to_stderr,
    ))
}

async fn supervise(command: &[OsString], folder: Option<&Path>, all_to_stderr: bool) -> io::Result<Run> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut program = tokio::process::Command::new(&command[0]);
    if let Some(folder) = folder {
        program.current_dir(folder).env("PWD", folder);
    }
    let mut child = program.args(&command[1..]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let pid = child.id().and_then(|id| Pid::from_raw(id.cast_signed())).expect("nothing has waited for it yet");
    let onward: Box<dyn Write> = if all_to_stderr { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
    let (mut out, mut err) =
        (Stream::new(child.stdout.take(), onward), Stream::new(child.stderr.take(), Box::new(io::stderr())));
    let mut interrupted = false;
    let status = loop {
        let forward = tokio::select! {
            status = child.wait() => break status?,
            _ = out.pass_on(), if out.open => continue,
            _ = err.pass_on(), if err.open => continue,
            // A terminal has sent its Ctrl-C to the command already, and a second one would cut its cleanup short.
            _ = interrupt.recv() => (!io::stdin().is_terminal()).then_some(Signal::INT),
            _ = terminate.recv() => Some(Signal::TERM),
        };
        interrupted = true;
        let _ = forward.map(|signal| kill_process(pid, signal));
    };
    let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8;
    // The command can die of a Ctrl-C before ours is seen.
    interrupted |= status.signal() == Some(Signal::INT.as_raw());
    Ok(Run { code, interrupted, last_output: format!("{}\n{}", out.finish().await, err.finish().await) })
}
