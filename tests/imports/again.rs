//! Importing again brings what is new, and loses nothing in silence.

use fairway_tests::{Sandbox, column};
use serde_json::json;

use crate::{beside, rewrite, task, tasks};

const PLAN: &str = "id,title,notes,status,priority,labels,blocked by,parent,comment
E,Rent bikes online,,open,,,,,
A,List the bikes,With prices,open,high,web,,E,Soon?
B,Take a deposit,Cards only,open,,,A,E,
C,Paint the sign,Green,open,,,,,
";

fn imported(flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("plan.csv", PLAN);
    sandbox.ok(&format!("import plan.csv {flags}"));
    sandbox
}

#[test]
fn a_dry_run_shows_each_change_and_makes_none() {
    let sandbox = imported("");
    rewrite(
        &sandbox,
        "plan.csv",
        "List the bikes,With prices,open,high,web,,E,Soon?",
        "List all bikes,With prices,done,low,ui,,E,Now",
    );
    rewrite(&sandbox, "plan.csv", "Green,open,,,,,\n", "Green,open,,,B,,\nD,Open the shop,,blocked,P0,,C,,\n");
    let facts = sandbox.facts();
    insta::assert_snapshot!(sandbox.ok("import plan.csv --dry-run").stdout, @r"
    A  update  List all bikes
      title List the bikes -> List all bikes; priority P1 -> P3; tags -web +ui; +1 comment; status todo -> done
    C  update  Paint the sign
      dependencies +B
    D  add  Open the shop
      status blocked; priority P0; dependencies +C
    would import 5 tasks from a table: 1 added, 2 updated, 2 unchanged
    ");
    assert_eq!(column(&sandbox.json("import plan.csv --dry-run")["changes"], "id"), ["A", "C", "D"]);
    assert_eq!(sandbox.facts(), facts);
    sandbox.ok("import plan.csv").says("1 added, 2 updated, 2 unchanged");
}

#[test]
fn what_was_changed_here_outlives_the_next_import() {
    let sandbox = imported("--role web --review-domains ops");
    sandbox.all(
        "update A --title 'List every bike' --priority 0 --review-domains ops,security --dependencies C --target-paths web
         update B --dependencies '' --tag prod
         claim C --as ops",
    );
    let before = tasks(&sandbox);
    sandbox.ok("import plan.csv").says("4 unchanged").says("A (title priority dependencies), B (dependencies)");
    assert_eq!(tasks(&sandbox), before);

    rewrite(&sandbox, "plan.csv", "With prices", "With sizes");
    rewrite(&sandbox, "plan.csv", "Green,open", "Green,done");
    sandbox.ok("import plan.csv").says("1 updated").says("C (in_progress here, done there)");
    assert_eq!(
        json!([task(&sandbox, "A")["notes"], task(&sandbox, "A")["title"]]),
        json!(["With sizes", "List every bike"])
    );

    sandbox.run("import plan.csv --replace --review-domains ops").exits(1).says("would drop").says("security");
    sandbox
        .ok("import plan.csv --replace --review-domains ops --reason 'Start over'")
        .says("A has lost its required review by security");
    assert_eq!(json!([task(&sandbox, "A")["title"], task(&sandbox, "A")["role"]]), json!(["List the bikes", "web"]));
}

#[test]
fn a_blocker_that_the_file_drops_stays_and_is_named() {
    let sandbox = imported("");
    rewrite(&sandbox, "plan.csv", ",A,E,", ",,E,");
    sandbox.ok("import plan.csv").says("B (dependencies)");
    assert_eq!(task(&sandbox, "B")["dependencies"], json!(["A"]));
    sandbox.ok("import plan.csv --replace").says("B has lost its dependency on A");
}

#[test]
fn our_own_format_names_a_dropped_review_or_dependency_even_where_it_held_nothing_up() {
    let sandbox = Sandbox::new();
    sandbox
        .write("b.yaml", "- {id: A, title: a, status: done, review_domains: ops}\n- {id: B, title: b, depends_on: A}");
    sandbox.ok("import b.yaml --state-once");
    sandbox.write("b.yaml", "- {id: A, title: a}\n- {id: B, title: b}");
    sandbox.ok("import b.yaml").says("A has lost its review by ops").says("B has lost its dependency on A");
}

#[test]
fn an_epic_closes_with_its_children_and_no_task_closes_past_a_gate() {
    let sandbox = imported("");
    sandbox.write("plan.csv", PLAN.replace(",open,", ",done,"));
    sandbox.ok("update B --review-domains ops");
    sandbox
        .ok("import plan.csv")
        .says("2 updated")
        .says("B cannot be done: ops has not approved")
        .says("E cannot be done");
    sandbox.ok("update B --review-domains ''");
    sandbox.ok("import plan.csv").says("2 updated");
    assert_eq!(column(&sandbox.json("list"), "status"), ["done"; 4]);

    sandbox.write("plan.csv", PLAN);
    sandbox.ok("import plan.csv").says("4 unchanged").says("E (done here, todo there)");
}

#[test]
fn no_part_of_an_epic_closes_while_the_epic_waits() {
    let sandbox = Sandbox::new();
    let parts: String = (1..300).map(|number| format!("T-{number},Part {number},open,T-{},\n", number - 1)).collect();
    let table = format!("id,title,status,parent,blocked by\nD,First,todo,,\nT-0,Epic,open,,D\n{parts}");
    sandbox.write("a.csv", &table);
    sandbox.ok("import a.csv");
    sandbox.write("a.csv", table.replace(",open,", ",done,"));
    sandbox.ok("import a.csv").says("0 updated").says("T-299 cannot be done: it depends on unfinished work: D");
    rewrite(&sandbox, "a.csv", ",todo,", ",done,");
    sandbox.ok("import a.csv").says("301 updated");
}

#[test]
fn a_stored_task_is_not_overwritten_by_a_stranger_with_its_id() {
    let sandbox = imported("");
    sandbox.ok("add MINE --title 'My own'");
    for other in ["id,title\nMINE,Theirs\n", "id,title\nA,Bake bread\nZ,Sell it\n"] {
        sandbox.write("other.csv", other);
        sandbox.run("import other.csv").exits(1).says("other tasks here have its ids").says("--prefix");
    }
    sandbox.ok("import other.csv --prefix BAKERY").says("2 added");
    assert_eq!(
        json!([task(&sandbox, "A")["title"], task(&sandbox, "BAKERY-A")["title"]]),
        json!(["List the bikes", "Bake bread"])
    );

    rewrite(&sandbox, "plan.csv", "Paint the sign,Green", "Paint the door,Red");
    sandbox.ok("import plan.csv").says("1 updated");
}

#[test]
fn a_checklist_reads_the_same_with_tabs_and_with_no_gap_before_a_box() {
    let project = Sandbox::new();
    project.write("clean.md", "- [ ] Parent\n  - [ ] Child\n  - a note\n- [ ] Last\n");
    project.write("sloppy.md", "- [ ] Parent\n\t- [ ] Child\n\t- a note\n-[ ] Last\n");
    project.ok("import clean.md").says("3 added");
    project.ok("import sloppy.md").says("0 added, 0 updated, 3 unchanged");
}

#[test]
fn a_checklist_item_is_the_same_task_when_it_is_moved_or_ticked() {
    let sandbox = beside("TODO.md");
    sandbox.ok("import TODO.md");
    rewrite(&sandbox, "TODO.md", "1. [ ] Paint the sign\n", "");
    rewrite(&sandbox, "TODO.md", "## Web\n", "## Done\n\n- [x] Paint the sign\n- [ ] Sweep up\n\n## Web\n");
    sandbox.ok("import TODO.md").says("1 added, 1 updated");
    assert!(tasks(&sandbox).iter().any(|task| task["title"] == "Paint the sign" && task["status"] == "done"));

    sandbox.write("other.md", "- [ ] Sweep up\n- [ ] Bake\n- [ ] Sell\n");
    sandbox.ok("import other.md --dry-run").says("taken for the stored task with the same title");
    sandbox.ok("import other.md --prefix BAKERY").says("3 added");
}

#[test]
fn github_issues_are_the_same_tasks_from_a_project_and_a_later_part_finds_its_blockers() {
    let sandbox = beside("issues.json");
    sandbox.ok("import issues.json");
    sandbox.write("view.tsv", std::fs::read(crate::sample("project.tsv")).unwrap());
    sandbox.ok("import view.tsv").says("1 added");
    sandbox.write(
        "more.json",
        r#"[{"number": 15, "title": "More", "body": "Blocked by: #14", "parent": {"number": 10}}]"#,
    );
    sandbox.ok("import more.json");
    assert_eq!(
        json!([task(&sandbox, "GH-15")["dependencies"], task(&sandbox, "GH-15")["parent_id"]]),
        json!([["GH-14"], "GH-10"])
    );
}

#[test]
fn our_own_format_does_not_overwrite_a_task_that_was_given_its_id_by_chance() {
    let sandbox = Sandbox::new();
    sandbox.write("b.yaml", "- {id: T-1, title: Bake}\n");
    sandbox.all("import b.yaml\nadd 'Fix login' --role ui --notes Soon\nupdate T-2 --priority P0");
    sandbox.write("b.yaml", "- {id: T-1, title: Bake bread}\n- {id: T-2, title: Sell it}\n");
    let facts = sandbox.facts();
    sandbox.run("import b.yaml").exits(1).says("other tasks here have its ids: T-2\n").says("--replace");
    assert_eq!(sandbox.facts(), facts);

    rewrite(&sandbox, "b.yaml", "T-2", "T-3");
    sandbox.ok("import b.yaml").says("1 added, 1 updated").says("T-1 (was \"Bake\")");
    sandbox.write("all.json", sandbox.ok("list --json").stdout);
    assert!(!sandbox.ok("import all.json").says("3 unchanged").stderr.contains("numbered"));
    sandbox.write("b.yaml", "- {id: T-2, title: Mend the door}\n");
    sandbox.ok("import b.yaml --replace");
    assert_eq!(task(&sandbox, "T-2")["title"], "Mend the door");
}

#[test]
fn a_field_that_changed_on_both_sides_is_taken_and_named() {
    let sandbox = imported("");
    sandbox.ok("update A --notes 'With photos'");
    rewrite(&sandbox, "plan.csv", "List the bikes,With prices", "List all bikes,With sizes");
    sandbox.ok("import plan.csv").says("over an earlier change").says("A (notes)");
    assert_eq!(task(&sandbox, "A")["notes"], "With sizes");
    sandbox.ok("log A --json").says("With photos");
}

#[test]
fn our_own_format_brings_what_changed_in_the_file_and_keeps_what_was_edited_here() {
    let sandbox = Sandbox::new();
    let import = |fields: &str, flags: &str| {
        sandbox.write("b.yaml", format!("- {{id: A, title: a, {fields}}}"));
        sandbox.ok(&format!("import b.yaml {flags}"))
    };
    let fields = || json!(["notes", "priority", "tags"].map(|key| task(&sandbox, "A")[key].clone()));
    import("notes: one, priority: 2, tags: [x, y]", "");
    sandbox.ok("update A --priority 0 --add-tag here");
    let facts = sandbox.facts();
    import("notes: one, priority: 2, tags: [x, y]", "").says("1 unchanged").says("kept as it is here");
    assert_eq!(sandbox.facts(), facts);
    import("notes: two, priority: 2, tags: [y, z]", "");
    assert_eq!(fields(), json!(["two", 0, ["y", "z", "here"]]));
    import("notes: one, priority: 3", "").says("over an earlier change").says("A (priority)");
    assert_eq!(fields(), json!(["one", 3, ["here"]]));
    import("priority: 3", "--replace");
    assert_eq!(fields(), json!([null, 3, []]));
}
