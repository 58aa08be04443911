//! Runs git, whatever the caller's environment says.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::search_path::mended_own_path;
use crate::{Error, Result};

/// These say where the user's settings are, and `safe.directory` is among those.
const KEPT: [&str; 6] = [
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_KEY_",
    "GIT_CONFIG_VALUE_",
];

pub(crate) struct Git(Command);

impl Git {
    /// A hook inherits `GIT_DIR`, `GIT_INDEX_FILE` and more, which describe some other command's work.
    pub fn at(folder: &Path) -> Self {
        let mut command = Command::new("git");
        for (name, _) in std::env::vars_os() {
            if name.to_str().is_some_and(|name| name.starts_with("GIT_") && !KEPT.iter().any(|k| name.starts_with(k))) {
                command.env_remove(name);
            }
        }
        command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("LC_ALL", "C")]);
        command.envs(mended_own_path().map(|path| ("PATH", path)));
        command.args(["--no-pager", "--no-optional-locks", "--no-replace-objects", "--literal-pathspecs"]);
        command.args(["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"]);
        command.current_dir(folder).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self(command)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.0.args(arguments);
        self
    }

    pub fn input(mut self, bytes: &[u8]) -> Result<Self> {
        let file = tempfile::tempfile()?;
        std::os::unix::fs::FileExt::write_all_at(&file, bytes, 0)?;
        self.0.stdin(file);
        Ok(self)
    }

    /// Hands over each piece of the output as it comes. `false` when git answers "no" with exit code 1.
    pub fn stream(mut self, separator: u8, mut take: impl FnMut(Vec<u8>)) -> Result<bool> {
        let mut child = self.0.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::NotInstalled,
            _ => error.into(),
        })?;
        let (output, mut errors) = child.stdout.take().zip(child.stderr.take()).expect("both are piped");
        let mut said = Vec::new();
        let read = std::thread::scope(|scope| {
            scope.spawn(|| errors.read_to_end(&mut said));
            BufReader::new(output).split(separator).try_for_each(|piece| piece.map(&mut take))
        });
        let status = child.wait()?;
        read?;
        match status.code() {
            Some(code @ (0 | 1)) => Ok(code == 0),
            Some(129) => Err(Error::Failed("it is older than 2.38".into())),
            _ => Err(Error::Failed(String::from_utf8_lossy(&said).lines().next().unwrap_or("it was killed").into())),
        }
    }

    /// `None` when git answers "no".
    pub fn pieces(self, separator: u8) -> Result<Option<Vec<String>>> {
        let mut pieces = Vec::new();
        let yes = self.stream(separator, |piece| pieces.push(String::from_utf8_lossy(&piece).into_owned()))?;
        Ok(yes.then_some(pieces))
    }

    pub fn lines(self) -> Result<Vec<String>> {
        Ok(self.pieces(b'\n')?.unwrap_or_default())
    }

    pub fn line(self) -> Result<Option<String>> {
        Ok(self.lines()?.into_iter().next())
    }
}
