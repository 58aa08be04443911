//! Many processes, one database.

use std::os::unix::fs::PermissionsExt;
use std::sync::mpsc::channel;
use std::time::Duration;

use fairway_append::Writer;
use fairway_model::Caller;
use fairway_store::{Follower, Reader};
use fairway_tests::{Sandbox, eventually};

use crate::rig::{Rig, add, names_in, on_sqlite, sandbox_with};

#[test]
fn sixteen_processes_set_up_one_database_and_lose_no_task_and_no_follower_skips_one() {
    let sandbox = &Sandbox::uninitialised();
    sandbox.together((0..16).map(|_| "init".into())).into_iter().for_each(|run| drop(run.ok()));
    let mut follower = Follower::new(Reader::open(sandbox.project()).unwrap());
    follower.poll().unwrap();
    std::thread::scope(|scope| {
        for writer in 0..16 {
            // On a slow disk one of so many can wait out its limit, and is told to try again.
            let add = move |task| {
                let attempt = || Some(sandbox.run(&add(&format!("T-{writer}-{task}")))).filter(|run| run.code != 5);
                eventually("a turn to write", attempt).ok();
            };
            scope.spawn(move || (0..20).for_each(add));
        }
        let mut reported = std::collections::BTreeSet::new();
        while reported.len() < 320 {
            reported.extend(eventually("the follower to see a task", || {
                Some(follower.poll().unwrap().subjects).filter(|subjects| !subjects.is_empty())
            }));
            assert_eq!(follower.view().tasks().count() as i64, follower.view().world.head, "a fact was skipped");
        }
    });
    assert_eq!(sandbox.ids().len(), 320);
    sandbox.ok("db check").says("ok: 320 facts");
}

#[test]
fn of_eight_claims_one_wins_and_the_rest_are_told_who() {
    let sandbox = Sandbox::new();
    for (task, roles) in [("T-1", 1), ("T-2", 8)] {
        sandbox.add(task);
        let claim =
            |number| format!("FAIRWAY_SESSION_ID=agent-{number} claim {task} --as role-{} --json", number % roles);
        let (won, lost): (Vec<_>, Vec<_>) =
            sandbox.together((0..8).map(claim)).into_iter().partition(|run| run.code == 0);
        assert_eq!(won.len(), 1);
        let winner = won[0].json()["claimant"].as_str().unwrap().to_owned();
        lost.into_iter().for_each(|run| drop(run.exits(4).says(&winner)));
    }
}

#[test]
fn under_a_held_lock_reads_answer_and_writes_wait_until_their_limit() {
    let sandbox = Sandbox::new();
    sandbox.add("T-1");
    let ((locked, is_locked), (release, released)) = (channel(), channel::<()>());
    let mut holder = Writer::open(sandbox.project(), Caller::default()).unwrap();
    let holding = std::thread::spawn(move || {
        holder.write_alone(|_| {
            locked.send(()).unwrap();
            released.recv().unwrap_or_default();
            Ok(())
        })
    });
    is_locked.recv().unwrap();

    let too_early = sandbox.spawn(&add("T-2"));
    assert_eq!(sandbox.ids(), ["T-1"]);
    sandbox.ok("db backup held.db").says("saved 1 fact");
    too_early.finish().exits(5).says("stayed locked").says("nothing was written");

    let mut patient = sandbox.spawn(&add("T-3"));
    std::thread::sleep(Duration::from_secs(2));
    assert!(patient.is_running());
    drop(release);
    holding.join().unwrap().unwrap();
    patient.finish().ok();
    assert_eq!(sandbox.ids(), ["T-1", "T-3"]);
}

#[test]
fn every_worktree_shares_one_database_and_gives_its_own_commit() {
    let Some(sandbox) = sandbox_with(&["git"]) else { return };
    let setup = "git init -qb main && git add . && git commit -qm first
        git worktree add -qb sibling ../sibling && git worktree add -qb nested trees/nested
        git worktree add -qb linked ../real && ln -s real ../link";
    sandbox.shell(setup).ok();
    for (id, folder) in [("T-1", "../sibling"), ("T-2", "trees/nested"), ("T-3", "../link")] {
        let script = format!(
            "cd {folder} && mkdir deep && cd deep && echo {id} > file && git add . && git commit -qm {id}
             {{ fairway {} && fairway claim {id} && fairway route review {id}; }} > /dev/null && git rev-parse HEAD",
            add(id)
        );
        let head = sandbox.shell(&script).ok().stdout;
        let tasks = sandbox.json("list");
        let task = tasks.as_array().unwrap().iter().find(|task| task["id"] == id).unwrap();
        assert_eq!(task["commit_sha"], head.trim());
        assert_eq!(names_in(&sandbox.root.join(folder).join(".fairway")), [".gitignore", "config.toml"]);
    }
}

#[test]
fn an_unwritable_folder_is_named_and_never_passes_for_an_empty_project() {
    let Some(sandbox) = on_sqlite(&["setpriv"]) else { return };
    sandbox.add("T-1");
    let folder = sandbox.root.join(".fairway");
    let set_mode = |mode| std::fs::set_permissions(&folder, std::fs::Permissions::from_mode(mode)).unwrap();
    let (before, hint) = (names_in(&folder), format!("allow this process to read and write {}", folder.display()));
    // Root would pass over the folder's mode.
    let confined: &[&str] = if rustix::process::geteuid().is_root() {
        &["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    } else {
        &["env"]
    };
    set_mode(0o555);
    let runs = [&add("T-2"), "init", "list --json"].map(|line| sandbox.run_under(confined, line));
    set_mode(0o755);
    for run in runs {
        assert_eq!(run.exits(1).says(&hint).stdout, "");
    }
    assert_eq!((names_in(&folder), names_in(&sandbox.root)), (before, vec![".fairway".into()]));
    assert_eq!(sandbox.ids(), ["T-1"]);
}

#[test]
fn a_loop_is_refused_with_its_path_and_of_two_racing_halves_one_is_admitted() {
    let sandbox = Sandbox::new();
    sandbox.all(
        "add A --title A --role backend
         add B --title B --role backend --parent A
         add C --title C --role backend --dependencies B",
    );
    sandbox.run("update A --dependencies C").exits(1).says("A -> C -> B -> A");
    for round in 0..5 {
        let (one, other) = (format!("X-{round}"), format!("Y-{round}"));
        [&one, &other].iter().for_each(|id| sandbox.add(id));
        let mut runs = sandbox
            .together([format!("update {one} --dependencies {other}"), format!("update {other} --parent {one}")]);
        runs.sort_by_key(|run| run.code);
        runs.pop().unwrap().exits(1).says("would wait on each other");
        runs.pop().unwrap().ok();
    }
}

#[test]
fn a_request_id_records_one_write_however_often_it_is_sent() {
    let sandbox = Sandbox::new();
    sandbox.add("T-1");
    let line = "record evidence T-1 --command-text 'make test' --result pass --request-id run-7";
    let runs = sandbox.together((0..8).map(|_| line.into()));
    assert_eq!(
        runs.into_iter()
            .filter(|run| run.clone().ok().stdout.contains("recorded before, as fact 2 on task:T-1"))
            .count(),
        7
    );
    sandbox.run(&line.replace("pass", "fail")).exits(1).says("was another command");
    assert_eq!(sandbox.facts(), 2);
}

#[test]
fn every_kind_of_write_is_done_once_for_a_request_id_which_then_fits_no_other() {
    let sandbox = Sandbox::new();
    sandbox.add("T-1");
    sandbox.write("backlog.yaml", "- {id: T-3, title: Three, role: backend}");
    sandbox.ok("db backup start.db");
    let lines = "db restore start.db --force
        add T-2 --title Two --role backend
        import backlog.yaml
        update T-2 --title Second
        session upsert --id s1 --role backend
        claim T-1 --as backend
        checkpoint record T-1 --summary Begun
        check T-1 -- true
        route review T-1
        notify send --notifier log --task T-1 --domain reviewer
        notify dry-run --notifier log --task T-1 --domain reviewer --record-intent
        record review T-1 --verdict changes --reason No --as reviewer
        record handoff T-1 --to reviewer --payload Look
        record completion-handback T-1 --to reviewer --next-action Look
        record usage T-1 --provider codex --input-tokens 5
        monitor start build --task T-1 --kind ci
        monitor finish build --result pass
        wait add --task T-1 --on manual
        memory append --track auth --decision Tokens
        live-window record T-1 --phase packet_ready
        live-window retry-budget record T-1 --meaningful-failures 1
        mute --for 1h
        unmute
        share create
        session end s1
        set-status T-2 blocked --reason Later";
    let state = || (sandbox.facts(), sandbox.json("share list"));
    for (number, line) in lines.lines().enumerate() {
        let line = format!("--request-id r{number} {line}");
        sandbox.ok(&line).never_says("recorded before");
        let after = state();
        sandbox.ok(&line).says("recorded before");
        sandbox
            .run(&format!("--request-id r{number} notify send --notifier log --task T-1 --domain coordinator"))
            .exits(1);
        assert_eq!(state(), after, "{line}");
    }
}
