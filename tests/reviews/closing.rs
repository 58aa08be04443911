//! The gates, by every route to closing.

use fairway_tests::Sandbox;

use crate::CONFIG;

#[test]
fn a_missing_review_is_refused_by_every_route_or_recorded_as_an_override() {
    let project = Sandbox::with_config(CONFIG);
    project.write("done.yaml", "- {id: T-1, title: x, role: backend, review_domains: [ops], status: done}");
    project.write("dropped.yaml", "- {id: T-1, title: x, role: backend}");
    project.ok("add T-1 --title x --role backend --review-domains ops");
    project.run("import done.yaml --state-once").exits(1).says("ops has not approved");
    project.ok("claim T-1");
    project.run("set-status T-1 done").exits(1).says("ops has not approved");
    project.run("update T-1 --review-domains ''").exits(1).says("would drop its required review");
    project.run("import dropped.yaml").exits(1).says("would drop its required review");
    project.run("set-status T-1 done --force").exits(1).says("--reason");
    project.ok("set-status T-1 done --force --reason 'the outage cannot wait'");
    assert_eq!(
        project.json("task-detail T-1")["transitions"][1]["overridden"],
        serde_json::json!(["ops has not approved"])
    );
}

#[test]
fn an_import_cannot_drop_a_review_and_close_the_task_in_one_go() {
    let project = Sandbox::with_config(CONFIG);
    project.ok("add T-1 --title x --role backend --review-domains ops");
    project.write("both.yaml", "- {id: T-1, title: x, role: backend, status: done}");
    project.run("import both.yaml --state-once").exits(1).says("ops has not approved");
}

#[test]
fn every_terminal_state_but_cancelled_is_gated() {
    let states =
        "[states]\nallowed = ['todo', 'in_progress', 'shipped', 'cancelled']\nterminal = ['shipped', 'cancelled']\n";
    let project = Sandbox::with_config(&format!("{states}{CONFIG}"));
    project.all("add T-1 --title x --role backend --review-domains ops\nclaim T-1\nroute review T-1");
    project.ok("config validate").says("no wake gives closeout advice");
    project.run("set-status T-1 shipped").exits(1);
    project.ok("set-status T-1 cancelled");
    project.run("set-status T-1 todo").exits(1).says("--reopen");
}

#[test]
fn the_configured_gates_need_a_pass_an_approval_and_a_handoff() {
    let gates = "[gates]\nrequire_evidence_before_done = true\nrequire_review_before_done = true\nrequire_handoff_before_merge_ready = true\n";
    let project = Sandbox::with_config(&format!("{gates}{CONFIG}"));
    let unmet = || project.run("merge-ready T-1 --json").json()["issues"].as_array().unwrap().len();
    project.all(
        "add T-1 --title x --role backend\nclaim T-1
        record evidence T-1 --command-text 'make test' --result fail
        record review T-1 --reviewer ops --verdict changes",
    );
    for (before, step) in [
        (4, "evidence T-1 --command-text 'make test' --result pass"),
        (2, "review T-1 --reviewer ops --verdict approve"),
        (1, "handoff T-1 --to security --payload done"),
    ] {
        assert_eq!(unmet(), before);
        project.run("set-status T-1 done").exits(1);
        project.ok(&format!("record {step}"));
    }
    project.ok("set-status T-1 done");
}

#[test]
fn a_workstream_gate_counts_only_the_evidence_that_it_describes() {
    let profile = r#"
        [[workstream_profiles]]
        name = "release"
        task_kinds = ["release"]
        [[workstream_profiles.gates]]
        name = "smoke"
        mode = "blocking"
        evidence_type = "smoke"
        artifact_required = true
        owner_signoff_required = true
        expires_after = "1h"
        [[workstream_profiles.gates]]
        name = "notes"
        mode = "advisory"
        evidence_type = "notes""#;
    let project = Sandbox::with_config(&format!("{CONFIG}{profile}"));
    project.all("add T-1 --title x --role backend --kind release\nadd T-2 --title x --role backend\nmerge-ready T-2");
    let flags = ["--result pass", "--artifact-type smoke", "--artifact out.txt", "--notes 'owner sign-off'"];
    for missing in flags {
        let given = flags.map(|flag| {
            if flag != missing {
                flag
            } else if flag.starts_with("--result") {
                "--result partial"
            } else {
                ""
            }
        });
        project.ok(&format!("record evidence T-1 --command-text smoke {}", given.join(" ")));
        project.run("merge-ready T-1").exits(1).says("gate smoke has 0 of the 1");
    }
    project.ok(&format!("record evidence T-1 --command-text smoke {}", flags.join(" ")));
    project.ok("merge-ready T-1").says("gate notes has 0 of the 1");
    assert_eq!(project.json("task-detail T-1 --at +61m")["gates"][0]["ok"], false);
}

#[test]
fn a_pass_meets_no_gate_once_its_command_has_failed() {
    let workstream = "[[workstream_profiles]]\nname = 'all'\ngates = [{ name = 'tests', mode = 'blocking' }]";
    for config in ["[gates]\nrequire_evidence_before_done = true", workstream] {
        let project = Sandbox::with_config(config);
        project.ok("add T-1 --title x --role backend");
        for (command, result, code) in
            [("test", "pass", 0), ("lint", "fail", 1), ("lint", "pass", 0), ("test", "fail", 1), ("test", "pass", 0)]
        {
            project.ok(&format!("record evidence T-1 --command-text {command} --result {result}"));
            project.run("merge-ready T-1").exits(code);
        }
    }
}
