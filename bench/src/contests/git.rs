//! The life of a task in a large repository, each command beside the git commands that it cannot avoid.

use std::fs::File;
use std::path::PathBuf;
use std::time::Instant;

use super::large_repo;
use crate::figures::Engine;
use crate::goals::{Bound, Goal};
use crate::process::{median, millis, time, until};
use crate::site::Site;
use crate::{Result, Selection};

/// Every other task is squashed.
const TASKS: usize = 6;
const FILES_CHANGED: usize = 50;
/// What other people push while a task is written, and again while it is reviewed.
const TRUNK_COMMITS: usize = 50;

/// The stand-in for an agent leaves a sign, and runs until the scratch folder goes.
const STARTED_ROLE: &str = r#"
[[roles]]
name = "builder"
start = { max = 3, command = ["sh", "-c", 'sign=$HOME/$FAIRWAY_TASK_ID; touch "$sign"; while [ -e "$sign" ]; do sleep 1; done'] }
"#;

/// Git commands, each with its name in the table. They run in the task's worktree.
type Floor = &'static [(&'static str, &'static str)];

const UNCOMMITTED: (&str, &str) = ("status", "status --porcelain --untracked-files=all");
const CONTENT: (&str, &str) = ("diff", "diff --raw main...HEAD");
const CONFLICTS: (&str, &str) = ("merge-tree", "merge-tree --write-tree main HEAD");
const SIZES: (&str, &str) = ("diff", "diff --numstat main...HEAD");
const LOOK: Floor = &[UNCOMMITTED, CONTENT, CONFLICTS];
const CHECK: Floor = &[UNCOMMITTED, CONTENT, UNCOMMITTED];
const PACKET: Floor = &[UNCOMMITTED, SIZES, CONFLICTS];
const SECOND_PACKET: Floor = &[UNCOMMITTED, SIZES, CONFLICTS, ("range-diff", "range-diff main reviewed HEAD")];
const MERGED: Floor = &[UNCOMMITTED, ("diff", "diff --raw main^...HEAD"), ("diff", "diff --raw main^ main")];

struct Row {
    name: &'static str,
    floor: Floor,
    ours: Vec<f64>,
    theirs: Vec<f64>,
}

struct Team {
    site: Site,
    worktree: PathBuf,
    remote: PathBuf,
    rows: Vec<Row>,
}

impl Team {
    /// A clone with the project in it, its remote, and a worktree.
    fn new() -> Result<Self> {
        let mut site = Site::with_history(Engine::Sqlite, 1)?;
        let history = large_repo::history(&site.sandbox)?;
        let (worktree, remote) =
            (site.sandbox.root.with_file_name("work"), site.sandbox.root.with_file_name("remote.git"));
        let set_up = r#"git config --global gc.auto 0; git clone -q --bare "$HISTORY" ../remote.git
            git clone -q --no-checkout ../remote.git ../clone; mv ../clone/.git .; git reset -q --hard
            fairway init; git add -A; git commit -qm Fairway; git push -q; git worktree add -q --detach ../work
            for n in $(seq 20); do git branch -q topic-$n origin/topic-$n; done
            sleep 1; git status -s; git -C ../work status -s"#;
        site.sandbox.set("HISTORY", history).shell(set_up).ok();
        site.sandbox.write("../event.json", r#"{"session_id": "0f1e2d3c-4b5a-4978-8796-a5b4c3d2e1f0"}"#);
        site.change(|_| Ok(()))?;
        Ok(Self { site, worktree, remote, rows: Vec::new() })
    }

    fn in_worktree(&self, script: &str) {
        self.site.sandbox.shell(&format!("cd ../work; {script}")).ok();
    }

    fn edit(&self, task: usize, files: usize, line: usize) {
        let paths: Vec<_> = (task * FILES_CHANGED..).take(files).map(large_repo::path).collect();
        self.in_worktree(&format!("sed -i {line}s/^/new/ {}; git commit -qam 'Line {line}'", paths.join(" ")));
    }

    fn others_push(&self) -> Result<()> {
        large_repo::advance(&self.site.sandbox, &self.remote, self.site.serial() as usize, TRUNK_COMMITS)?;
        self.site.sandbox.shell("git pull -q --ff-only").ok();
        Ok(())
    }

    /// A row with no floor has no goal.
    fn time(&mut self, name: &'static str, line: &str, floor: Floor) -> Result<()> {
        let sandbox = &self.site.sandbox;
        let event = File::open(self.worktree.with_file_name("event.json"))?;
        let ours = time(sandbox.command(line).current_dir(&self.worktree).stdin(event), 0)?;
        let git = |(_, line): &(&str, &str)| {
            time(sandbox.program("git").arg("--no-optional-locks").args(line.split(' ')).current_dir(&self.worktree), 0)
        };
        let theirs = floor.iter().map(git).sum::<Result<f64>>()?;
        match self.rows.iter_mut().find(|row| row.name == name) {
            Some(row) => (row.ours.push(ours), row.theirs.push(theirs)).0,
            None => self.rows.push(Row { name, floor, ours: vec![ours], theirs: vec![theirs] }),
        }
        Ok(())
    }

    fn write(&mut self, task: usize, id: &str) -> Result<()> {
        self.in_worktree(&format!(
            "git switch -qc {id} main; fairway add {id} --title Rotate --role backend --review-domains ops"
        ));
        self.time("`hook start`", "hook start claude", &[])?;
        self.time("`claim`", &format!("claim {id} --as backend"), &[])?;
        self.edit(task, FILES_CHANGED, 5);
        self.others_push()?;
        self.time("`hook tool`", "hook tool claude", &[])?;
        self.time("`hook turn`", "hook turn claude", &[])?;
        self.time(
            "`record evidence`",
            &format!("record evidence {id} --command-text lint --result pass --as backend"),
            &[],
        )?;
        self.time("`check`", &format!("check {id} --as backend -- true"), CHECK)?;
        self.time("`route review`", &format!("route review {id} --as backend"), LOOK)?;
        self.time("`hook stop`", "hook stop claude --hold 0s", &[])
    }

    fn review(&mut self, task: usize, id: &str) -> Result<()> {
        let packet = format!("packet review {id} --as ops");
        self.time("`why`", &format!("why {id}"), LOOK)?;
        self.time("`task-detail`", &format!("task-detail {id}"), &[])?;
        self.time("`packet review`", &packet, PACKET)?;
        let comment = |file| format!(" --comment {}:5:Why?", large_repo::path(file));
        let comments: String = (task * FILES_CHANGED..).take(20).map(comment).collect();
        let verdict = format!("record review {id} --as ops --verdict");
        self.time("`record review`, with 20 comments", &format!("{verdict} changes {comments}"), &[])?;
        self.in_worktree("git tag -f reviewed; git rebase -q main");
        self.edit(task, 20, 6);
        self.others_push()?;
        self.in_worktree(&format!("fairway check {id} --as backend -- true; fairway route review {id} --as backend"));
        self.time("`packet review`, after a rebase", &packet, SECOND_PACKET)?;
        self.in_worktree(&format!(
            "for n in $(seq 20); do fairway comment {id} --resolve $n Mended --as backend; done"
        ));
        self.time("`record review`, approving", &format!("{verdict} approve"), &[])
    }

    /// A branch from long ago, checked after each of several commits, and then rebased.
    fn fall_behind(&mut self) -> Result<()> {
        self.in_worktree("git switch -qc OLD main~2000; fairway add OLD --title Rotate --role backend; fairway claim OLD --as backend");
        for line in 1..=8 {
            self.edit(TASKS, FILES_CHANGED, line);
            self.in_worktree("fairway check OLD --as backend -- true");
        }
        // Git reads a file again while that is no older than the index, and counts in seconds.
        let settle = "sleep 1; git status -s";
        self.in_worktree(settle);
        (0..TASKS).try_for_each(|_| self.time("`why`, 2,000 commits behind", "why OLD", LOOK))?;
        self.in_worktree(&format!("git rebase -q main; {settle}"));
        (0..TASKS).try_for_each(|_| self.time("`why`, after 8 checks and a rebase", "why OLD", LOOK))
    }

    fn land(&mut self, task: usize, id: &str) -> Result<()> {
        self.time("`merge-ready`", &format!("merge-ready {id} --as backend"), LOOK)?;
        let (name, merge) = match task % 2 {
            0 => ("Closing a merge", format!("git merge -q --no-ff --no-edit {id}")),
            _ => ("Closing a squash", format!("git merge -q --squash {id}; git commit -qm {id}")),
        };
        self.site.sandbox.shell(&format!("{merge}; git push -q")).ok();
        self.time(name, &format!("done {id} --as backend"), MERGED)
    }
}

/// From the command that adds a task until an agent is running for it, in a new worktree. It takes seconds, so it runs once.
fn start(site: &Site) -> Result<Goal> {
    let sandbox = &site.sandbox;
    sandbox.configure(&(sandbox.read(".fairway/config.toml") + STARTED_ROLE));
    let mut watcher = site.watcher(&["--send"])?;
    watcher.line_with("builder")?;
    let (sign, started) = (sandbox.root.join("../home/START"), Instant::now());
    site.time("add START --title Rotate --role builder")?;
    let ours = until("an agent", || Ok(sign.exists().then(|| millis(started.elapsed()))))?;
    let theirs = time(sandbox.program("git").args("worktree add --quiet -b plain ../plain main".split(' ')), 0)?;
    let goal = Goal::new("Starting an agent in a new worktree", ours, "ms");
    Ok(goal.beside("git worktree add", theirs, Bound::Within(2.0)))
}

pub fn git(_: &Selection) -> Result<Vec<Goal>> {
    let mut team = Team::new()?;
    for task in 0..TASKS {
        let id = format!("GIT-{task}");
        team.write(task, &id)?;
        team.review(task, &id)?;
        team.land(task, &id)?;
    }
    team.fall_behind()?;
    let goal = |Row { name, floor, ours, theirs }: Row| {
        let goal = Goal::new(name, median(&ours), "ms");
        let names: Vec<_> = floor.iter().map(|(name, _)| *name).collect();
        if floor.is_empty() {
            goal
        } else {
            goal.beside(format!("git {}", names.join(", ")), median(&theirs), Bound::Within(2.0))
        }
    };
    let started = start(&team.site).unwrap_or_else(|error| Goal::unmeasured("Starting an agent", error));
    Ok(team.rows.into_iter().map(goal).chain([started]).collect())
}
