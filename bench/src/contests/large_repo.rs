//! A git repository of 50,000 files with a long history, written by `git fast-import`.

use std::fmt::Write;
use std::fs::File;
use std::path::{Path, PathBuf};

use fairway_tests::Sandbox;

use crate::Result;
use crate::process::time;
use crate::site::saved;

const FILES: usize = 50_000;
const COMMITS: usize = 20_000;
/// Other people's, as on a remote that a team shares.
const BRANCHES: usize = 300;
/// The trunk's commits leave the first files alone, so that work on those merges cleanly.
const SPARED: usize = 1000;

/// Neighbouring numbers are in different folders, so a change is spread over the tree.
pub fn path(file: usize) -> String {
    format!("part-{}/module-{}/file-{file}.txt", file % 50, file / 50 % 80)
}

fn put(stream: &mut String, path: &str, text: &str) {
    let _ = writeln!(stream, "M 644 inline {path}\ndata {}\n{text}", text.len());
}

fn put_version(stream: &mut String, file: usize, version: usize) {
    let line = |line| format!("line {line} of file {file}, version {}\n", if line == 20 { version } else { 0 });
    put(stream, &path(file), &(0..30).map(line).collect::<String>());
}

fn begin(stream: &mut String, branch: &str, number: usize, seconds: i64) {
    let header =
        format!("commit refs/heads/{branch}\nmark :{}\ncommitter Kim <kim@example.com> {seconds} +0000", number + 1);
    let _ = writeln!(stream, "{header}\ndata <<END\nChange {number}\nEND");
}

fn edit_some(stream: &mut String, number: usize) {
    let mut random = fastrand::Rng::with_seed(number as u64);
    (0..3).for_each(|_| put_version(stream, random.usize(SPARED..FILES), number));
}

fn import(sandbox: &Sandbox, repository: &Path, stream: &str) -> Result<()> {
    let (input, mut git) = (File::open(sandbox.write("../stream", stream))?, sandbox.program("git"));
    time(git.arg("--git-dir").arg(repository).args(["fast-import", "--quiet"]).stdin(input), 0).map(drop)
}

/// A bare repository, which must not be changed.
pub fn history(sandbox: &Sandbox) -> Result<PathBuf> {
    saved(&format!("repo-{:.8}.git", fairway_model::text::digest(include_str!("large_repo.rs"))), |repository| {
        time(sandbox.program("git").args(["init", "--quiet", "--bare", "-b", "main"]).arg(repository), 0)?;
        let (mut stream, hour) = (String::new(), |number: usize| 1_600_000_000 + number as i64 * 3600);
        begin(&mut stream, "main", 0, hour(0));
        put(&mut stream, ".gitignore", "*.log\ntarget/\n");
        (0..FILES).for_each(|file| put_version(&mut stream, file, 0));
        for number in 1..COMMITS {
            begin(&mut stream, "main", number, hour(number));
            edit_some(&mut stream, number);
        }
        for branch in 0..BRANCHES {
            begin(&mut stream, &format!("topic-{branch}"), COMMITS + branch, hour(COMMITS));
            let _ = writeln!(stream, "from :{}", COMMITS - branch * 20);
            edit_some(&mut stream, COMMITS + branch);
        }
        import(sandbox, repository, &stream)?;
        time(sandbox.program("git").arg("--git-dir").arg(repository).args(["gc", "--quiet"]), 0).map(drop)
    })
}

/// Other people push `count` commits to the trunk. `batch` is a number that has not been used yet.
pub fn advance(sandbox: &Sandbox, remote: &Path, batch: usize, count: usize) -> Result<()> {
    let mut stream = String::new();
    for place in 0..count {
        let number = 2 * COMMITS + batch * count + place;
        begin(&mut stream, "main", number, fairway_model::Time::system().millis() / 1000);
        stream += if place == 0 { "from refs/heads/main^0\n" } else { "" };
        edit_some(&mut stream, number);
    }
    import(sandbox, remote, &stream)
}
