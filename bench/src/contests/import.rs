//! Importing a backlog of each format and shape, with a thousand tasks for each 1x.

use fairway_tests::Sandbox;
use serde_json::json;

use super::rivals;
use crate::figures::Engine;
use crate::goals::{Bound, Goal, summed_up};
use crate::process::Server;
use crate::site::Site;
use crate::{Result, Selection};

const NOTES: &str = "Limit each account to five tries a minute. Say so on the page when the limit is reached.";

/// What it is, its file's name, and its text for so many tasks.
type Backlog = (&'static str, &'static str, fn(u32) -> String);

const BACKLOGS: [Backlog; 6] = [
    ("our YAML, one chain of dependencies", "tasks.yaml", |count| {
        let task = |n| format!("- {{id: T-{n}, title: Task {n}, notes: {NOTES}, depends_on: [T-{}]}}\n", n - 1);
        "- {id: T-0, title: First}\n".to_owned() + &(1..count).map(task).collect::<String>()
    }),
    ("beads, one chain of dependencies", "issues.jsonl", |count| {
        let issue = |n: u32| {
            let blockers =
                n.checked_sub(1).map(|before| json!([{ "depends_on_id": format!("b-{before}"), "type": "blocks" }]));
            let (id, title) = (format!("b-{n}"), format!("Task {n}"));
            json!({
                "id": id, "title": title, "description": NOTES, "status": "open", "issue_type": "task",
                "dependencies": blockers,
            })
        };
        (0..count).map(|n| format!("{}\n", issue(n))).collect()
    }),
    ("Task Master, nine subtasks a task", "tasks.json", |count| {
        let part = |n| json!({ "id": n, "title": format!("Part {n}"), "details": NOTES, "status": "pending" });
        let task = |n| json!({ "id": n, "title": format!("Task {n}"), "subtasks": Vec::from_iter((1..10).map(part)) });
        json!({ "master": { "tasks": Vec::from_iter((0..count / 10).map(task)) } }).to_string()
    }),
    ("GitHub, closed and with a comment each", "issues.json", |count| {
        let comments = json!([{ "author": { "login": "kim" }, "body": "Done, with a test." }]);
        let issue = |n| {
            let title = format!("Task {n}");
            json!({ "number": n, "title": title, "body": NOTES, "state": "CLOSED", "comments": comments })
        };
        json!(Vec::from_iter((0..count).map(issue))).to_string()
    }),
    ("CSV, one chain of parents", "tasks.csv", |count| {
        let row = |n| format!("T-{n},Task {n},{NOTES},T-{}\n", n - 1);
        "id,title,notes,parent\nT-0,First,,\n".to_owned() + &(1..count).map(row).collect::<String>()
    }),
    ("a checklist, one epic", "TODO.md", |count| {
        "- [ ] Everything\n".to_owned() + &(1..count).map(|n| format!("  - [ ] Task {n}\n")).collect::<String>()
    }),
];

/// Imports `name` as `write` makes it. The larger count of tasks is held against the smaller.
fn compare(work: &str, name: &str, counts: [u32; 2], write: impl Fn(&Sandbox, u32)) -> Result<[Goal; 3]> {
    let run = |count| -> Result<[(f64, f64); 2]> {
        let site = Site::empty(Engine::Sqlite)?;
        write(&site.sandbox, count);
        let import = || Server::start(site.sandbox.command("import").arg(name))?.run_to_end();
        Ok([import()?, import()?])
    };
    let [small, large] = counts;
    let ([(few, few_memory), (few_again, _)], [(many, memory), (again, _)]) = (run(small)?, run(large)?);
    let times = f64::from(large) / f64::from(small);
    let figures = [("", many, few, "s"), (", memory", memory, few_memory, "MiB"), (", again", again, few_again, "s")];
    Ok(figures.map(|(what, figure, smaller, unit)| {
        let goal = Goal::new(format!("{large} tasks of {work}{what}"), figure, unit);
        goal.beside(format!("{times} times that of {small}"), smaller * times, Bound::Within(1.5))
    }))
}

pub fn import(selection: &Selection) -> Result<Vec<Goal>> {
    let &[.., small, large] = selection.sizes.as_slice() else { return Ok(Vec::new()) };
    let (counts, mut goals) = ([small.min(10) * 1000, large.min(100) * 1000], Vec::new());
    for (work, name, text) in BACKLOGS {
        goals.extend(compare(work, name, counts, |sandbox, count| drop(sandbox.write(name, text(count))))?);
    }
    // Fewer, because each task is a file.
    let folder = |sandbox: &Sandbox, count| rivals::Backlog(count).write_for_backlog_md(sandbox);
    goals.extend(compare("Backlog.md", "backlog", counts.map(|count| count / 10), folder)?);
    Ok(summed_up("`import` in each format", goals))
}
