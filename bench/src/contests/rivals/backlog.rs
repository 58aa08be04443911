//! One backlog, and the files in which each tool keeps it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use fairway_tests::Sandbox;
use serde_json::{Value, json};

const NOTES: &str = "Limit each account to five tries a minute. Say so on the page when the limit is reached.";
/// Only the last task has this word.
pub const RARE_WORD: &str = "quarantine";
/// With a task's number, this begins its title, so that any tool's answer shows which tasks it has.
const LABEL: &str = "Job";

/// Tasks are numbered from one. The first three quarters are done, and every third depends on the task before it.
#[derive(Clone, Copy)]
pub struct Backlog(pub u32);

pub fn title(task: u32) -> String {
    format!("{LABEL}{task} rotates a key")
}

pub fn tasks_in(answer: &str) -> BTreeSet<u32> {
    let number = |rest: &str| rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok();
    answer.split(LABEL).skip(1).filter_map(number).collect()
}

fn blocker(task: u32) -> Option<u32> {
    task.is_multiple_of(3).then(|| task - 1)
}

impl Backlog {
    pub fn open(self) -> RangeInclusive<u32> {
        self.0 * 3 / 4 + 1..=self.0
    }

    pub fn ready(self) -> impl Iterator<Item = u32> {
        self.open().filter(move |&task| blocker(task).is_none_or(|blocker| self.is_done(blocker)))
    }

    fn is_done(self, task: u32) -> bool {
        !self.open().contains(&task)
    }

    fn notes(self, task: u32) -> String {
        if task == self.0 { format!("{NOTES} Then {RARE_WORD} it.") } else { NOTES.into() }
    }

    /// With git and other branches left out, and finished tasks put away as `backlog cleanup` does.
    pub fn write_for_backlog_md(self, sandbox: &Sandbox) {
        let settings = "project_name: bench\ndefault_status: To Do\nstatuses: [\"To Do\", \"In Progress\", \"Done\"]\n\
                        remote_operations: false\nauto_commit: false\nfilesystem_only: true\n\
                        check_active_branches: false\ntask_prefix: task\n";
        sandbox.write("backlog/config.yml", settings);
        for task in 1..=self.0 {
            let (folder, status) = if self.is_done(task) { ("completed", "Done") } else { ("tasks", "To Do") };
            let (title, notes) = (title(task), self.notes(task));
            let blocker = blocker(task).map(|blocker| format!("TASK-{blocker}")).unwrap_or_default();
            let text = format!(
                "---\nid: TASK-{task}\ntitle: {title}\nstatus: {status}\nassignee: []\ncreated_date: '2026-01-02 09:00'\n\
                 labels: []\ndependencies: [{blocker}]\nordinal: {task}000\n---\n\n## Description\n\n\
                 <!-- SECTION:DESCRIPTION:BEGIN -->\n{notes}\n<!-- SECTION:DESCRIPTION:END -->\n"
            );
            sandbox.write(format!("backlog/{folder}/task-{task} - {}.md", title.replace(' ', "-")), text);
        }
    }

    pub fn write_for_task_master(self, sandbox: &Sandbox) {
        let settings = json!({
            "global": { "anonymousTelemetry": false, "defaultTag": "master" },
            "storage": { "type": "file", "operatingMode": "solo" },
        });
        sandbox.write(".taskmaster/config.json", settings.to_string());
        let entry = |task| {
            json!({
                "id": task, "title": title(task), "description": self.notes(task), "priority": "medium", "subtasks": [],
                "status": if self.is_done(task) { "done" } else { "pending" }, "dependencies": Vec::from_iter(blocker(task)),
            })
        };
        let tasks: Value = (1..=self.0).map(entry).collect();
        sandbox.write(".taskmaster/tasks/tasks.json", json!({ "master": { "tasks": tasks } }).to_string());
    }

    /// Fairway imports Backlog.md's folder.
    pub fn write_for_fairway(self, sandbox: &Sandbox) {
        self.write_for_backlog_md(sandbox);
        sandbox.all("init\nimport backlog");
    }
}
