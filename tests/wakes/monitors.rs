//! Programs that the watcher polls, the manual's recipes among them.

use fairway_tests::{Sandbox, eventually, require};
use serde_json::Value;

use crate::webhooks::hooked;
use crate::{Work, assert_has, through};

fn monitor(name: &str, script: &str, keys: &str) -> String {
    format!("[[monitors]]\nname = '{name}'\ncommand = ['sh', '-c', '{script}']\ninterval = '20ms'\n{keys}\n")
}

fn result_of(sandbox: &Sandbox, id: &str) -> Value {
    eventually(&format!("the result of {id}"), || {
        let rows = sandbox.json("monitor status --all");
        rows.as_array()?.iter().find(|row| row["monitor_id"] == id && !row["result"].is_null()).cloned()
    })
}

fn wait_for_lines(sandbox: &Sandbox, file: &str, count: usize) {
    let read = || std::fs::read_to_string(sandbox.root.join(file)).ok();
    eventually(file, || read().filter(|text| text.lines().count() >= count));
}

#[test]
fn a_monitor_is_polled_until_it_passes_and_its_waiter_is_woken() {
    let script = r#"echo "$FAIRWAY_TASK_ID $FAIRWAY_MONITOR_ID $FAIRWAY_REF" >> polls; test -e passed || exit 8"#;
    let (sandbox, receiver) = hooked(&(through("webhook", "") + &monitor("ci", script, "pending = [8]")), &[]);
    let _watcher = sandbox.watch();
    sandbox.all(
        "add T-1 --title Work --role backend
         monitor start run-1 --task T-1 --kind ci --using ci --ref '$(touch injected)'
         wait add --task T-1 --on ci-finished",
    );
    wait_for_lines(&sandbox, "polls", 8);
    assert!(receiver.requests().is_empty());
    sandbox.write("passed", "");
    assert_eq!(result_of(&sandbox, "run-1")["result"], "pass");
    assert_has(&receiver.at_least(1)[0].body, "(ci_finished): ready");
    assert!(sandbox.read("polls").starts_with("T-1 run-1 $(touch injected)\n"));
    assert!(!sandbox.root.join("injected").exists());
}

#[test]
fn a_program_that_fails_is_a_fail_and_one_that_gives_no_answer_is_blocked_with_the_cause() {
    let entries = [
        monitor("failing", "exit 1", ""),
        monitor("confused", "exit 4", "pending = [8]"),
        monitor("hanging", "sleep 600", "timeout = '50ms'"),
        "[[monitors]]\nname = 'missing'\ncommand = ['no-such-program']\n".into(),
    ];
    let sandbox = Sandbox::with_config(&entries.concat());
    sandbox.ok("add T-1 --title Work --role backend");
    let expected = [
        ("failing", "fail", "exited 1"),
        ("confused", "blocked", "exited 4, which is not one of"),
        ("hanging", "blocked", "timed out"),
        ("missing", "blocked", "install it"),
    ];
    for (name, ..) in expected {
        sandbox.ok(&format!("monitor start {name} --task T-1 --using {name}"));
    }
    let watchers = [sandbox.watch(), sandbox.watch()];
    watchers[0].line_with("monitor missing: cannot find the program");
    for (name, result, notes) in expected {
        let row = result_of(&sandbox, name);
        assert_eq!(row["result"], result);
        assert_has(&row["notes"], notes);
    }
}

#[test]
fn a_monitor_that_an_edit_adds_is_not_run_before_a_restart() {
    let sandbox = Sandbox::with_config(&monitor("old", "true", ""));
    let watcher = sandbox.watch();
    sandbox.configure(&[monitor("old", "true", ""), monitor("new", "touch ran", "")].concat());
    watcher.line_with("monitor new names a new program");
    sandbox.all(
        "add T-1 --title Work --role backend
         monitor start first --task T-1 --using new
         monitor start second --task T-1 --using old",
    );
    result_of(&sandbox, "second");
    assert!(!sandbox.root.join("ran").exists());
    drop(watcher);
    let _watcher = sandbox.watch();
    assert_eq!(result_of(&sandbox, "first")["result"], "pass");
}

/// Configs hold this from an earlier manual, less the interval.
const GH_RECIPE: &str = r#"
[[monitors]]
interval = "20ms"
name = "pr-checks"
command = ["sh", "-c", '''
pull=${FAIRWAY_REF:-$FAIRWAY_BRANCH}
head=$(gh pr view --json headRefOid --jq .headRefOid -- "$pull") || exit 2
case $head in "$FAIRWAY_COMMIT"*) ;; *) exit 8 ;; esac
buckets=$(gh pr checks --json bucket --jq '.[].bucket' -- "$pull")
case $buckets in "") exit 2 ;; *fail* | *cancel*) exit 1 ;; *pending*) exit 8 ;; esac
''']
pending = [8]
"#;

fn with_recipe() -> Option<Sandbox> {
    require("git")?;
    let sandbox = Sandbox::with_config(GH_RECIPE);
    let commit = "git commit -q --allow-empty -m";
    sandbox.shell(&format!("git init -q -b main; {commit} Start; git checkout -q -b work; {commit} Work")).ok();
    sandbox.all("add T-1 --title Work --role backend\nclaim T-1");
    Some(sandbox)
}

#[test]
fn the_recipe_for_gh_waits_out_pending_checks_and_does_not_take_an_error_for_a_failure() {
    let Some(mut sandbox) = with_recipe() else { return };
    let script = r#"for pull; do :; done
        if [ "$2" = view ]; then
            if [ -e "pushed-$pull" ]; then git rev-parse work; else touch "pushed-$pull"; echo earlier; fi
            echo >> "views-$pull"; exit
        fi
        echo >> "polls-$pull"
        case $pull-$(wc -l < "polls-$pull" | tr -d ' ') in
            *-1) exit 1 ;; *-2) printf 'pass\npending\n' ;; work-*) printf 'pass\nskipping\n' ;; *) printf 'pass\nfail\n' ;;
        esac"#;
    sandbox.install("gh", script).all(
        "monitor start by-branch --task T-1 --kind ci --using pr-checks
         monitor start by-number --task T-1 --kind ci --using pr-checks --ref 42",
    );
    let _watcher = sandbox.watch();
    assert_eq!(
        [result_of(&sandbox, "by-branch")["result"].take(), result_of(&sandbox, "by-number")["result"].take()],
        ["pass", "fail"]
    );
    assert_eq!([sandbox.read("polls-work").len(), sandbox.read("polls-42").len()], [3, 3]);
    assert_eq!(sandbox.read("views-work").len(), 4);
}
