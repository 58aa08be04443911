use fairway_model::config::Config;
use fairway_model::{Status, TaskId, text};
use fairway_queries::{TreeRow, read_tree};
use fairway_rules::tasks::priority_label;

use crate::context::{Context, Outcome};

/// Deeper tasks are set in no further.
const DEEPEST: usize = 24;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway tree T-1")]
pub struct Args {
    /// Only this task and those below it [default: all unfinished work]
    id: Option<TaskId>,
    /// Finished work too
    #[arg(long)]
    all: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let mut reader = context.reader()?;
        let (rows, config) = (read_tree(&mut reader, self.id.as_ref(), self.all)?, reader.config());
        context.print(&rows, |screen| {
            if rows.is_empty() {
                screen.nothing("there is no open task; add one with `fairway add TITLE`");
            }
            for (row, branches) in rows.iter().zip(branches(&rows)) {
                let (task, is_free) = (&row.listed.task, row.listed.stopped_by.is_empty());
                let state = if is_free && task.status.is(Status::TODO) { "ready" } else { task.status.as_str() };
                screen.state(format_args!("{branches}{}", task.id), state, describe(row, &config));
            }
        })
    }
}

fn describe(row: &TreeRow, config: &Config) -> String {
    let task = &row.listed.task;
    let facts = [
        task.priority.map(|rank| priority_label(rank, config)),
        (!task.owner.is_anyone()).then(|| task.owner.to_string()),
        row.progress.map(|progress| progress.to_string()),
    ];
    let facts = text::listed(facts.into_iter().flatten());
    // The lines below it show its children.
    let stops = row.listed.stopped_by.iter().filter_map(|stop| {
        let own = stop.split("has open children: ").next()?.trim_end_matches(", and ");
        (!own.is_empty()).then_some(own)
    });
    let parts = [Some(task.title.clone()), (!facts.is_empty()).then(|| format!("({facts})"))];
    let stops = Some(text::joined(stops, "; ")).filter(|stops| !stops.is_empty()).map(|stops| format!("<- {stops}"));
    text::joined(parts.into_iter().chain([stops]).flatten(), "  ")
}

/// The lines that lead to each row.
fn branches(rows: &[TreeRow]) -> Vec<String> {
    // From the bottom up, so that it is known at which depths a sibling follows.
    let mut goes_on = Vec::new();
    let draw = |row: &TreeRow| {
        let depth = row.depth.min(DEEPEST);
        goes_on.resize(depth + 1, false);
        let through = (1..depth).map(|level| if goes_on[level] { "│  " } else { "   " });
        let drawn = through.chain((depth > 0).then(|| if goes_on[depth] { "├─ " } else { "└─ " })).collect();
        goes_on[depth] = true;
        drawn
    };
    let mut drawn: Vec<_> = rows.iter().rev().map(draw).collect();
    drawn.reverse();
    drawn
}
