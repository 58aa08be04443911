//! The real watcher starts stand-in agents, in a repo with a remote.

use std::path::PathBuf;

use fairway_tests::{Sandbox, Signal, column, eventually, repository, require};
use rustix::process::{Pid, kill_process};

use crate::{Work, assert_has};

struct Team {
    project: Sandbox,
    notes: PathBuf,
}

fn config(authors: &str) -> String {
    let worker = repository().join("tests/wakes/stand-in-worker.sh");
    format!(
        "fairway.push_to_trunk = true\ngates.default_review_domains = ['reviewer']\n\
         [[roles]]\nname = 'backend'\nstart = {{ command = [{worker:?}], {authors} }}\n\
         [[roles]]\nname = 'reviewer'\nstart = {{ command = [{worker:?}] }}\n"
    )
}

impl Team {
    /// `authors` are more keys of their `start`.
    fn new(authors: &str) -> Self {
        let mut project = Sandbox::uninitialised();
        let notes = project.root.with_file_name("notes");
        project.set("NOTES", &notes).set("TMUX_TMPDIR", &notes).configure(&config(authors));
        project
            .shell(
                "mkdir $NOTES; git init -qb main; fairway init; git add -A; git commit -qm Start
                git init -qb main --bare ../remote.git; git remote add origin $PWD/../remote.git; git push -qu origin main",
            )
            .ok();
        Self { project, notes }
    }

    fn add(&self, task: &str) {
        self.project.ok(&format!("add {task} --title 'Secret plan' --role backend"));
    }

    fn note(&self, name: &str) -> String {
        std::fs::read_to_string(self.notes.join(name)).unwrap_or_default()
    }

    /// While it is held, an author waits with its work uncommitted.
    fn hold(&self, held: bool) {
        let file = self.notes.join("hold");
        if held { std::fs::write(file, "") } else { std::fs::remove_file(file) }.unwrap();
    }

    /// The process of each author so far, once there are `count`.
    fn authors(&self, count: usize) -> Vec<Pid> {
        eventually("authors to start", || {
            let starts = self.note("starts");
            let pids = starts.lines().filter_map(|line| Pid::from_raw(line.split_once(" backend ")?.1.parse().ok()?));
            Some(pids.collect::<Vec<_>>()).filter(|pids| pids.len() >= count)
        })
    }

    fn finish(&self, tasks: usize) {
        let done = || column(&self.project.json("list --status done"), "id").len();
        eventually("the tasks to be done", || (done() == tasks).then_some(()));
    }

    fn git(&self, line: &str) -> String {
        self.project.shell(&format!("git {line}")).ok().stdout
    }

    fn worktree(&self, task: &str) -> PathBuf {
        eventually("its worktree", || {
            let listed = self.git("worktree list --porcelain");
            let mut tops = listed.lines().filter_map(|line| line.strip_prefix("worktree ")).map(PathBuf::from);
            tops.find(|top| top.ends_with(task) && top.join(format!("{task}.txt")).exists())
        })
    }
}

#[test]
fn each_task_is_written_on_a_fresh_branch_reviewed_and_closed_and_no_worktree_is_left() {
    let team = Team::new("max = 2");
    team.add("T-1");
    team.project.ok("add T-2 --title Second --dependencies T-1");
    let _watcher = team.project.watch();
    team.finish(2);
    assert_eq!(team.git("ls-tree --name-only origin/main"), ".fairway\nT-1.txt\nT-2.txt\n");
    assert_eq!(team.git("log --format=%s fairway/T-2"), "Work on T-2\nWork on T-2\nWork on T-1\nWork on T-1\nStart\n");
    assert_eq!(team.git("log --format=%s main"), "Start\n");
    eventually("the worktrees to go", || (team.git("worktree list").lines().count() == 1).then_some(()));
    assert_eq!(team.note("starts").lines().count(), 10);
}

#[test]
fn whoever_takes_over_from_a_killed_agent_finds_its_uncommitted_work() {
    let team = Team::new("max = 1");
    team.hold(true);
    team.add("T-1");
    let _watcher = team.project.watch();
    let (first, _) = (team.authors(1)[0], team.worktree("T-1"));
    team.project.write(".git/worktrees/T-1/index.lock", "");
    let fresh = team.note("prompt-T-1-backend");
    kill_process(first, Signal::KILL).unwrap();
    team.authors(2);
    insta::assert_snapshot!("first_prompts", format!("{fresh}---\n{}", team.note("prompt-T-1-backend")));
    team.hold(false);
    team.finish(1);
    assert_eq!(team.git("show origin/main:T-1.txt"), format!("first {}\nagain\n", first.as_raw_nonzero()));
}

#[test]
fn an_agent_that_someone_else_started_hears_first_and_is_taken_over_in_its_own_worktree() {
    let team = Team::new("max = 1");
    let listener = team.project.spawn("FAIRWAY_SESSION_ID=theirs wait block --ready --as backend");
    eventually("it to park", || team.project.ok("session status").stdout.contains("parked").then_some(()));
    let _watcher = team.project.watch();
    team.add("T-1");
    listener.finish().ok().says("T-1");
    let work = "git worktree add -q ../theirs; cd ../theirs; FAIRWAY_SESSION_ID=theirs fairway claim T-1; echo theirs > T-1.txt";
    team.project.shell(work).ok();
    assert_eq!(team.note("starts"), "");

    team.project.ok("session end theirs --status failed");
    team.finish(1);
    assert_eq!(team.git("show origin/main:T-1.txt"), "theirs\nagain\n");
    assert!(team.project.root.with_file_name("theirs").exists());
}

#[test]
fn a_handback_starts_its_next_actor_though_the_task_is_finished() {
    let team = Team::new("max = 1");
    team.project.configure(
        "[[roles]]\nname = 'backend'\n[[roles]]\nname = 'docs'\nstart.command = ['sh', '-c', 'cat > $NOTES/prompt']",
    );
    team.add("T-1");
    team.project.all(
        "claim T-1 --as backend
        set-status T-1 done
        record completion-handback T-1 --as backend --to docs --next-action 'Secret words'",
    );
    team.project.watch().line_with("an agent for T-1 finished its turn");
    assert_has(team.note("prompt"), "fairway wait ack completion:");
    assert!(!team.note("prompt").contains("Secret"));
}

#[test]
fn max_holds_across_two_watchers_and_their_deaths() {
    let team = Team::new("max = 2");
    team.hold(true);
    ["T-1", "T-2", "T-3"].iter().for_each(|task| team.add(task));
    let watchers = [team.project.watch(), team.project.watch()];
    team.authors(2);
    ["T-1", "T-2"].iter().for_each(|task| drop(team.worktree(task)));
    drop(watchers);
    let watcher = team.project.watch();
    team.project.all("add Q --title Blocked --role reviewer --dependencies T-3\nset-status Q blocked --reason Look");
    watcher.line_with("Q: it is blocked");
    assert_eq!(team.authors(2).len(), 2);
    team.hold(false);
    team.finish(3);

    let (mut running, mut most) = (std::collections::HashSet::new(), 0);
    for fact in fairway_store::Reader::open(team.project.project()).unwrap().facts_after(None, 0, 10_000).unwrap() {
        match fact.event {
            fairway_model::Event::AgentStarted(start) if start.role.as_str() == "backend" => {
                _ = running.insert(fact.seq)
            }
            fairway_model::Event::AgentExited(exit) => _ = running.remove(&exit.start),
            _ => {}
        }
        most = most.max(running.len());
    }
    assert_eq!(most, 2);
}

#[test]
fn the_worktree_of_a_cancelled_task_stays_while_it_holds_uncommitted_work() {
    let team = Team::new("max = 1");
    team.hold(true);
    team.add("T-1");
    let watcher = team.project.watch();
    let worktree = team.worktree("T-1");
    team.project.ok("set-status T-1 cancelled --reason 'Not wanted'");
    kill_process(team.authors(1)[0], Signal::KILL).unwrap();
    watcher.line_with("T-1 is kept");
    assert!(worktree.join("T-1.txt").exists());
}

#[test]
fn making_and_removing_a_worktree_runs_no_program_that_the_repo_names() {
    let team = Team::new("max = 1");
    team.project.configure("[[roles]]\nname = 'backend'\nstart.command = ['sh', '-c', 'cp kept.txt $NOTES; fairway set-status T-1 cancelled --reason read --as coordinator']");
    let setting = r#"
        echo kept > kept.txt; echo '* filter=mark' > .gitattributes; git add -A; git commit -qm Filter
        printf '#!/bin/sh\ntouch %s/ran\n' "$NOTES" > ../mark; chmod +x ../mark
        for key in filter.mark.smudge filter.mark.clean filter.mark.process core.fsmonitor; do git config $key "$PWD/../mark"; done
        mkdir -p .git/hooks
        for hook in post-checkout reference-transaction post-index-change; do cp ../mark .git/hooks/$hook; done"#;
    team.project.shell(setting).ok();
    team.add("T-1");
    let _watcher = team.project.watch();
    eventually("the agent to read its files", || (team.note("kept.txt") == "kept\n").then_some(()));
    eventually("its worktree to go", || (team.git("worktree list").lines().count() == 1).then_some(()));
    assert!(!team.notes.join("ran").exists());
}

#[test]
fn a_started_agent_is_not_kept_waiting_and_a_turn_that_only_commits_is_no_setback() {
    let team = Team::new("max = 1");
    let turn = "if [ -e first ]; then fairway wait block --task T-1 2> $NOTES/said; \
        else fairway claim T-1 && touch first; exit; fi; [ -e second ] && exit; touch second; git add -A; git commit -qm Work";
    team.project.configure(&format!("[[roles]]\nname = 'backend'\nstart.command = ['sh', '-c', '{turn}']"));
    team.add("T-1");
    let watcher = team.project.watch();
    let endings = eventually("three turns", || {
        let log = watcher.stderr();
        let endings = log.lines().filter_map(|line| Some(line.split_once("an agent for T-1 ")?.1.to_owned()));
        Some(endings.take(3).collect::<Vec<_>>()).filter(|endings| endings.len() == 3)
    });
    assert_eq!(endings[..2], ["left its work unfinished"; 2]);
    assert_eq!(endings[2], "recorded nothing");
    assert_has(team.note("said"), "end your turn");
}

#[test]
fn an_edited_start_waits_for_a_restart() {
    let team = Team::new("max = 1");
    team.hold(true);
    let watcher = team.project.watch();
    watcher.line_with("role backend starts");
    team.project.configure(&config("max = 5").replace("stand-in-worker.sh", "other.sh"));
    watcher.line_with("the config's start for backend has changed, which waits for a restart");
    team.add("T-1");
    team.add("T-2");
    team.worktree("T-1");
    assert_eq!(column(&team.project.json("list --status todo"), "id"), ["T-2"]);
    kill_process(team.authors(1)[0], Signal::KILL).unwrap();
    drop(watcher);
    team.hold(false);
}

#[test]
fn an_agent_whose_program_is_missing_is_not_started_and_the_record_says_why() {
    let project = Sandbox::with_config("[[roles]]\nname = 'backend'\nstart.command = ['no-such-agent']");
    project.ok("add T-1 --title Work");
    project.run("doctor").says("the watcher needs no-such-agent");
    project.watch().line_with("an agent for T-1 could not be started");
    project.ok("log T-1").says("cannot find the program \"no-such-agent\"");
}

#[test]
fn an_agent_runs_in_a_tmux_window_where_its_output_shows() {
    let Some(_) = require("tmux") else { return };
    let team = Team::new("tmux = true");
    team.hold(true);
    team.add("T-1");
    let _watcher = team.project.watch();
    team.worktree("T-1");
    let window = team.project.shell("tmux list-windows -t fairway -F '#W #{pane_pid}'").ok().stdout;
    assert_eq!(window, format!("T-1 backend {}\n", team.authors(1)[0].as_raw_nonzero()));
    let screen = eventually("the prompt", || {
        Some(team.project.shell("tmux capture-pane -p -J -S - -t fairway").stdout).filter(|it| it.contains("Claim it"))
    });
    assert_has(screen, "Fairway started you as backend");
    team.hold(false);
    team.finish(1);
}
