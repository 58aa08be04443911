//! What reaches a terminal or a pipe.

use std::process::Stdio;

use fairway_tests::{Run, Sandbox, closed_pipe, eventually, require};

#[test]
fn control_characters_in_stored_text_reach_no_output() {
    let (project, hostile) = (Sandbox::new(), "a\u{1b}]0;owned\u{7}\u{9b}2J\rb\u{7f}");
    project.all(&format!(
        "add T-1 --title '{hostile}' --role backend --notes '{hostile}' --tag '{hostile}' --review-domains reviewer
        set-status T-1 blocked --reason '{hostile}'
        checkpoint record T-1 --summary '{hostile}' --owner k
        record completion-handback T-1 --to ops --next-action '{hostile}'
        wait add --on answer --reason '{hostile}'
        memory update --track k --from-checkpoints --decision '{hostile}' --title '{hostile}'"
    ));
    let reads = [
        "list",
        "task-detail T-1",
        "why T-1",
        "log",
        "wait list",
        "coordinator plan",
        "checkpoint status",
        "memory show",
        "memory packet --track k",
    ];
    for line in reads.map(String::from).into_iter().chain([format!("why '{hostile}'"), format!("import '{hostile}'")]) {
        for flag in ["", "--json"] {
            let run = project.run(&format!("{line} {flag}"));
            let output = format!("{}{}", run.stdout, run.stderr);
            assert!(output.contains("owned") || output.contains("why"), "{run}");
            assert!(!output.contains(|c: char| c.is_control() && c != '\n' && c != '\t'), "{run}");
        }
    }
    assert_eq!(project.json("list")[0]["title"], hostile);
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    let project = Sandbox::new();
    project.ok("add T-1 --title x --role backend --review-domains reviewer");
    for (line, code) in [("list", 0), ("log --follow", 0), ("--help", 0), ("merge-ready T-1", 1)] {
        let output = project.command(line).stdout(closed_pipe()).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(Run::new(line, &output).exits(code).stderr, "");
    }
}

#[test]
fn a_table_fits_the_terminal_and_colour_obeys_no_color() {
    let Some(_) = require("tmux") else { return };
    let project = Sandbox::new();
    project.all("add T-1 --title '支払いの再試行を直して、失敗した請求をもう一度だけ送るようにする' --role backend\nset-status T-1 done");
    // One server has both, and ends by itself when the scratch folder goes.
    let tmux = |arguments: &str| project.shell(&format!("tmux -u -S ../tmux -f /dev/null {arguments}")).ok().stdout;
    let [plain, coloured] = [("plain", "NO_COLOR=1"), ("coloured", "")].map(|(session, variables)| {
        let script = format!("{variables} fairway list; echo drawn; while [ -e ../tmux ]; do sleep 0.2; done");
        tmux(&format!("new-session -d -s {session} -x 50 -y 20 '{script}'"));
        eventually("the table", || {
            Some(tmux(&format!("capture-pane -epJ -t {session}"))).filter(|screen| screen.contains("drawn"))
        })
    });
    assert!(plain.starts_with("ID ") && !plain.contains('\u{1b}'), "{plain}");
    assert!(plain.lines().nth(2).unwrap().starts_with("       "), "the title should wrap within its column: {plain}");
    assert!(coloured.contains('\u{1b}'), "{coloured}");
    assert_eq!(project.ok("list").stdout.split('\t').take(3).collect::<Vec<_>>(), ["T-1", "backend", "done"]);
}

#[test]
fn a_command_that_can_have_no_effect_says_so() {
    let project = Sandbox::new();
    project.run("--json route").exits(2).says("needs a subcommand");
    project.run("memory append --track auth --decision ' '").exits(2).says("nothing to append");
    project.all("add T-1 --title x --role backend\nset-status T-1 done");
    project.ok("record review T-1 --as ops --verdict reject").says("nobody is told");
}
