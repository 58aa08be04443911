//! Showing, listing and adding tasks, beside Taskwarrior with the same tasks.

use fairway_bench::stores::PROBE;
use fairway_model::tasks::TaskRecord;
use fairway_model::{Status, Time};
use fairway_store::TaskFilter;

use crate::goals::{Bound, Goal};
use crate::machine::peer;
use crate::process::{median, time};
use crate::site::Site;
use crate::{Result, Selection};

const ROUNDS: u32 = 31;

fn uuid(number: usize) -> String {
    format!("a{number:07x}-0000-4000-8000-000000000000")
}

/// A line of Taskwarrior's data files. Its `import` would take minutes to write as many.
fn line(number: usize, task: &TaskRecord) -> String {
    let seconds = |time: Time| time.millis() / 1000;
    let state = match task.completed_at {
        Some(end) => format!(r#"end:"{}" status:"completed""#, seconds(end)),
        None if task.status.is(Status::TODO) => r#"status:"pending""#.into(),
        // Work that has begun is not ready, in either tool.
        None => r#"scheduled:"4000000000" status:"pending""#.into(),
    };
    let (title, entry, role) = (&task.title, seconds(task.created_at), &task.role);
    let uuid = uuid(number);
    format!("[description:\"{title}\" entry:\"{entry}\" project:\"{role}\" {state} uuid:\"{uuid}\"]\n")
}

pub fn taskwarrior(_: &Selection) -> Result<Vec<Goal>> {
    let (program, mut site) = (peer("task")?, Site::scaled(10)?);
    let tasks = site.writer()?.task_records(&TaskFilter::default())?;
    for (file, finished) in [("pending.data", false), ("completed.data", true)] {
        let held = tasks.iter().enumerate().filter(|(_, task)| task.completed_at.is_some() == finished);
        site.sandbox.write(format!("task/{file}"), held.map(|(number, task)| line(number, task)).collect::<String>());
    }
    let settings = site.sandbox.write("task/rc", "data.location=task\nconfirmation=off\nnews.version=2.6.0\n");
    site.sandbox.set("TASKRC", settings);

    let (number, done) =
        tasks.iter().enumerate().rfind(|(_, task)| task.completed_at.is_some()).ok_or("none is done")?;
    let show_done = format!("{} information", uuid(number));
    let contests = [
        ("Show a finished task, at 10x", format!("task-detail {}", done.id), show_done.as_str(), 10.0),
        ("Show an open task, at 10x", format!("task-detail {PROBE}"), "1 information", 10.0),
        ("List ready work, at 10x", "ready".into(), "ready", 10.0),
        ("Add a task durably, at 10x", "add NEW-{n} --title Rotate --role ops".into(), "add Rotate project:ops", 2.0),
    ];
    let contest = |(work, ours, theirs, times): (&str, String, &str, f64)| {
        let (mut our_times, mut their_times) = (Vec::new(), Vec::new());
        for round in 0..ROUNDS {
            our_times.push(site.time(&ours.replace("{n}", &round.to_string()))?);
            their_times.push(time(site.sandbox.program(&program).args(theirs.split(' ')), 0)?);
        }
        Ok(Goal::new(work, median(&our_times), "ms").beside("Taskwarrior", median(&their_times), Bound::Better(times)))
    };
    contests.into_iter().map(contest).collect()
}
