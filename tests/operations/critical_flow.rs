use fairway_tests::{Sandbox, repository};

#[test]
fn the_example_config_holds_all_four_rules() {
    let sandbox =
        Sandbox::with_config(&std::fs::read_to_string(repository().join("examples/critical-flow.toml")).unwrap());
    sandbox.ok("config validate").never_says("unknown key");
    let phase = |name: &str| sandbox.run(&format!("live-window record DRILL-1 --phase {name}"));
    let authorize = || phase("execution_authorized --authorized-by release-lead");
    let preflight = "check DRILL-1 --artifact preflight.json --artifact-type preflight -- touch preflight.json";

    // Flow map before implementation.
    sandbox.all(
        "add MAP-1 --title 'Map the sign-in flow' --role operator --kind flow-map
         add DRILL-1 --title 'Sign-in drill' --role operator --kind drill --dependencies MAP-1
         claim MAP-1
         record review MAP-1 --reviewer architecture --verdict approve",
    );
    sandbox.run("claim DRILL-1").exits(1).says("MAP-1");
    sandbox.run("set-status MAP-1 done").exits(1).says("gate flow-map");
    sandbox.all(
        "check MAP-1 --artifact map.md --artifact-type flow-map -- touch map.md
         set-status MAP-1 done
         claim DRILL-1
         route review DRILL-1
         record review DRILL-1 --reviewer architecture --verdict approve
         record review DRILL-1 --reviewer security --verdict approve
         live-window retry-budget record DRILL-1 --budget 2",
    );

    // Non-live preflight before live window, for each attempt.
    for failures in 1..=2 {
        phase("packet_ready").ok();
        phase("approvals_ready").ok();
        authorize().exits(1).says("gate preflight").says("fairway check DRILL-1 --artifact-type preflight");
        sandbox.ok(preflight);
        authorize().ok();
        phase("operator_running").ok();

        // Evidence before handoff.
        phase("closeout_required").exits(1).says("gate run-evidence");
        sandbox
            .run("check DRILL-1 --artifact-type live-run -- sh -c 'echo no SAMLResponse; false'")
            .says("callback_missing");
        phase("closeout_required").ok();
        phase("done").exits(1).says("gate run-passed");
        phase("blocked").ok();
        sandbox.ok(&format!("live-window retry-budget record DRILL-1 --meaningful-failures {failures}"));
    }

    // Bounded retry before causal reset.
    sandbox.ok(preflight);
    phase("packet_ready").ok();
    phase("approvals_ready").ok();
    authorize().exits(1).says("exhausted");
    sandbox.all(
        "audit failure-routing --apply DRILL-1/callback_missing
         live-window retry-budget record DRILL-1 --reset-task UAT-BUG-DRILL-1 --reset-reason 'the proxy drops it'
         record review UAT-BUG-DRILL-1 --reviewer architecture --verdict approve",
    );
    assert_eq!(authorize().exits(1).stderr.matches("has not been reviewed").count(), 1);
    sandbox.ok("record review UAT-BUG-DRILL-1 --reviewer security --verdict approve");
    authorize().ok();
    phase("operator_running").ok();
    sandbox.ok("check DRILL-1 --artifact run.json --artifact-type live-run -- touch run.json");
    phase("closeout_required").ok();
    phase("done").ok();
    sandbox.ok("set-status DRILL-1 done");
}
