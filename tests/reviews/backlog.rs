//! An import takes the whole file or nothing.

use fairway_tests::{Sandbox, column};

use crate::CONFIG;

#[test]
fn references_may_point_forward_and_to_stored_tasks() {
    let project = Sandbox::with_config(CONFIG);
    project.ok("add OLD --title x --role ops");
    project.write(
        "b.yaml",
        "tasks:\n- {id: A, title: a, role: backend, parent_id: B, depends_on: [OLD]}\n- {id: B, title: b, role: ops}",
    );
    project.write(
        "b.json",
        r#"[{"id": "A", "title": "a", "role": "backend", "parent_id": "B", "dependencies": ["OLD"]}]"#,
    );
    assert_eq!(project.json("import b.yaml")["added"], 2);
    assert_eq!(project.json("import b.json")["unchanged"], 1);
    assert_eq!(column(&project.json("ready"), "id"), ["OLD"]);
}

#[test]
fn a_bad_file_imports_nothing_and_says_why() {
    let project = Sandbox::with_config(CONFIG);
    let good = "- {id: A, title: a, role: backend, dependencies: [B]}\n";
    let cases = [
        ("backlog:\n- {id: A, title: a, role: backend}".into(), "no top-level key `tasks` (found: backlog)"),
        (String::new(), "is empty"),
        (good.into(), "the dependency of A: there is no task B"),
        (format!("{good}- {{id: B, title: b, role: backend, parent_id: A}}"), "A -> B -> A"),
        (format!("{good}- {{id: A, title: b, role: backend}}"), "line 2 (A): this id is in the file twice"),
        (format!("{good}- {{id: B, title: b, role: design}}"), "line 2 (B): role \"design\" is not configured"),
        (format!("{good}- {{id: B, role: ops}}"), "B has no title"),
        (format!("{good}- id: B\n  title: [unclosed"), "line 3"),
    ];
    for (content, cause) in cases {
        project.write("b.yaml", content);
        project.run("import b.yaml").exits(1).says("b.yaml").says(cause);
    }
    assert_eq!(project.facts(), 0);
}

#[test]
fn importing_again_leaves_state_alone() {
    let project = Sandbox::with_config(CONFIG);
    project.write("b.yaml", "- {id: A, title: a, role: backend, status: blocked}\n- {id: B, title: b, role: ops, status: done, review_domains: [security]}");
    project.all("import b.yaml --state-once\nclaim A\nimport b.yaml --state-once");
    assert_eq!(column(&project.json("list"), "status"), ["in_progress", "done"]);
}

#[test]
fn a_listing_imports_as_the_same_tasks() {
    let (first, second) = (Sandbox::new(), Sandbox::new());
    first.all("add A --title 'a: 1' --role backend --tag x,y --acceptance 'one, two' --priority 1 --notes 007\nadd B --title b --role ops --parent A");
    second.write("all.json", first.ok("list --json").stdout);
    second.ok("import all.json --state-once").never_says("warning");
    for key in ["id", "title", "tags", "acceptance_checks", "priority", "notes", "parent_id"] {
        assert_eq!(column(&first.json("list"), key), column(&second.json("list"), key));
    }
}
