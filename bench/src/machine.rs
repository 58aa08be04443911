//! The machine and the peers that a run's figures belong to.

use std::path::PathBuf;
use std::process::Command;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::Result;

/// Ten thousand viewers need as many descriptors, here and in the servers that inherit the limit.
pub fn prepare() -> Result<()> {
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })?;
    fairway_watcher::install_tls();
    Ok(())
}

pub fn peer(program: &str) -> Result<PathBuf> {
    let found = which::which(program).or_else(|_| which::which_in(program, Some("/usr/sbin"), "."));
    found.map_err(|_| format!("{program} is not installed; run bench/setup").into())
}

fn first_line(program: &str, arguments: &[&str]) -> String {
    let output = peer(program).ok().and_then(|program| Command::new(program).args(arguments).output().ok());
    let text = output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    text.lines().next().unwrap_or("unknown").trim().to_owned()
}

fn field(file: &str, name: &str) -> String {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let value = text.lines().find_map(|line| line.strip_prefix(name)?.split_once(':'));
    value.map_or("unknown", |(_, value)| value.trim()).to_owned()
}

pub fn describe() -> String {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let memory = field("/proc/meminfo", "MemTotal").trim_end_matches(" kB").parse::<u64>().unwrap_or(0) >> 20;
    let scratch = std::env::temp_dir().display().to_string();
    let disk = first_line("findmnt", &["--noheadings", "--output", "FSTYPE", "--target", &scratch]);
    let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    let version = |package| {
        first_line("dpkg-query", &["-Wf", "${source:Upstream-Version}", package])
            .split('+')
            .next()
            .unwrap_or_default()
            .to_owned()
    };
    let packages = ["sqlite3", "prometheus-alertmanager", "nginx", "libnginx-mod-nchan"];
    let rivals =
        std::fs::read_to_string(fairway_tests::repository().join(".tools/rivals/installed")).unwrap_or_default();
    format!(
        "- {}, on {cores} cores of {} with {memory} GiB, Linux {} and {disk}, at a load of {}.\n\
         - With {}; npm's {} on Node {}; Debian's {}; {}; Postgres {}.\n",
        first_line("date", &["--utc", "+%F"]),
        field("/proc/cpuinfo", "model name"),
        first_line("uname", &["-r"]),
        load.split(' ').next().unwrap_or_default(),
        first_line("rustc", &["--version"]).split(" (").next().unwrap_or_default(),
        rivals.trim().replace(' ', " and ").replace('@', " "),
        first_line("node", &["--version"]),
        packages.map(|package| format!("{package} {}", version(package))).join(", "),
        first_line("git", &["--version"]).replace(" version", ""),
        first_line("psql", &["--version"]).split(' ').nth(2).unwrap_or("unknown"),
    )
}
