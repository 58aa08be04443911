//! A poll of a hundred open pull requests, from a mock of GitHub on loopback.

use fairway_tests::{Asked, GITHUB_TOKEN, GitHub, Sandbox, binary};

use crate::goals::Goal;
use crate::process::{Server, median, millis};
use crate::{Result, Selection};

const PULL_REQUESTS: usize = 100;
const POLLS: usize = 5;
const CHECKS: [&str; 3] = ["unit", "lint", "docs"];

pub fn forge(_: &Selection) -> Result<Vec<Goal>> {
    let (mut project, github) = (Sandbox::empty(), GitHub::start());
    let config = github.config() + "interval = \"1ms\"\nreviewers = { pat = \"reviewer\" }\n";
    project.set("FAIRWAY_FORGE_TOKEN", GITHUB_TOKEN).configure(&config);
    project.shell("git init -qb main; fairway init; git add -A; git commit -qm start").ok();
    for id in (1..=PULL_REQUESTS).map(|number| format!("T-{number}")) {
        let script = format!(
            "git switch -qc {id} main; fairway add {id} --title x --role backend >&2; fairway claim {id} --as backend >&2
             echo {id} > {id}; git add {id}; git commit -qm {id}; git rev-parse HEAD; git switch -q main"
        );
        let (commit, mut repository) = (project.shell(&script).ok().stdout, github.repository());
        repository.open(&id, commit.trim());
        CHECKS.iter().for_each(|name| repository.check_run(commit.trim(), name, Some("success")));
    }
    let _watcher = Server::start(project.program(binary("fairway-watcher")).args(["run", "--send"]))?;
    // From its first request to that of the next poll, so with its recording.
    let timed = |poll: Vec<Asked>| {
        let repository = github.repository();
        let next = repository.asked.iter().find(|asked| asked.at > poll[poll.len() - 1].at);
        (next.map_or(f64::NAN, |next| millis(next.at - poll[0].at)), poll)
    };
    let (first, _) = timed(github.poll_after(0));
    let later: Vec<_> = (0..POLLS).map(|_| timed(github.next_poll())).collect();
    let (times, requests) = (later.iter().map(|(took, _)| *took).collect::<Vec<_>>(), &later[0].1);
    let counted = requests.iter().filter(|asked| asked.status != 304).count();
    let work = format!("Poll of {PULL_REQUESTS} open pull requests on a mock");
    Ok(vec![
        Goal::new(format!("{work}, all new"), first, "ms"),
        Goal::new(format!("{work}, nothing new"), median(&times), "ms"),
        Goal::new("That poll, in all", requests.len() as f64, "requests"),
        Goal::new(format!("{work}, nothing new, against GitHub's hourly limit"), counted as f64, "requests")
            .at_most(0.0),
    ])
}
