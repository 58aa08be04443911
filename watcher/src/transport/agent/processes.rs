//! Finds running agents that have no way to list their own open sessions.

use std::path::Path;

use super::QUICK;
use crate::transport::program::{self, Launcher};
use crate::transport::{Outcome, Step};

pub struct Process {
    id: String,
    pub arguments: Vec<String>,
}

/// This user's processes that are `program`, whether native or run by Node.
pub async fn running(launcher: &Launcher, program: &str) -> Step<Vec<Process>> {
    let user = rustix::process::getuid().as_raw().to_string();
    let listed =
        program::run(launcher.command("ps")?.args(["-ww", "-U", &user, "-o", "pid=,args="]), "", QUICK).await?;
    if !listed.status.success() {
        return Err(Outcome::failed(format!("cannot tell whether {program} is open: ps ended with {}", listed.status)));
    }
    let is = |word: &str, name: &str| Path::new(word).file_stem().is_some_and(|stem| stem == name);
    let parse = |line: &str| {
        let mut words = line.split_whitespace();
        let id = words.next()?.to_owned();
        let name = words.find(|word| !is(word, "node") && !word.starts_with('-'))?;
        is(name, program).then(|| Process { id, arguments: words.map(str::to_owned).collect() })
    };
    Ok(listed.stdout.lines().filter_map(parse).collect())
}

// Where there is no /proc to ask, both answer yes: a late wake is better than a second writer.
impl Process {
    pub fn may_work_in(&self, folder: &Path) -> bool {
        let folders = std::fs::read_link(format!("/proc/{}/cwd", self.id)).ok().zip(folder.canonicalize().ok());
        folders.is_none_or(|(theirs, ours)| theirs == ours)
    }

    pub fn may_hold(&self, thread: &str) -> bool {
        let Ok(files) = std::fs::read_dir(format!("/proc/{}/fd", self.id)) else { return true };
        files.flatten().flat_map(|file| file.path().read_link()).any(|path| path.to_string_lossy().contains(thread))
    }
}
