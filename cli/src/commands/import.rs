use std::path::PathBuf;

use fairway_commands::tasks::{Backlog, BacklogFormat, ImportOptions, Reading, import_backlog};
use fairway_model::text::{counted, joined};
use fairway_model::{Error, Result, Role, TaskId};

use crate::context::{Context, Outcome};
use crate::input::{listed, long_text};
use crate::output::with_progress;

const AFTER_HELP: &str = "\
It recognises our own YAML or JSON, a beads issues.jsonl, a Task Master tasks.json, a Backlog.md folder, the output of
`gh issue list --json`, CSV and a Markdown checklist. It imports all of the tasks or none, and adds none twice.

Example:
  fairway import .beads/issues.jsonl --role backend --dry-run";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The backlog: a file, a folder, or - for standard input
    file: PathBuf,
    /// Show each change, and make none
    #[arg(long)]
    dry_run: bool,
    /// The role of tasks that have none [default: any author may claim them]
    #[arg(long)]
    role: Option<Role>,
    /// The reviews of tasks that name none
    #[arg(long, alias = "review-domain", value_name = "DOMAIN,…")]
    review_domains: Option<Vec<String>>,
    /// Start the ids of another tracker's tasks with this, to keep two backlogs apart
    #[arg(long, value_name = "NAME")]
    prefix: Option<TaskId>,
    /// Say what one of another tracker's statuses means here. Repeat it for more
    #[arg(long, value_name = "THEIRS=OURS", value_parser = pair)]
    status: Vec<(String, String)>,
    /// Say what a column of a CSV file holds, such as title, id, notes, status or tags. Repeat it for more
    #[arg(long, value_name = "HEADING=FIELD", value_parser = pair)]
    column: Vec<(String, String)>,
    /// fairway, beads, taskmaster, backlog.md, github, csv or checklist [default: what the file looks like]
    #[arg(long)]
    format: Option<BacklogFormat>,
    /// Replace each stored task that has one of the file's ids, however it differs or was edited here
    #[arg(long)]
    replace: bool,
    /// From our own format, also take status, owner, branch and commit, for tasks whose state has never changed
    #[arg(long)]
    state_once: bool,
    /// Why tasks that have started no longer need the reviews or dependencies that the file drops
    #[arg(long, value_parser = long_text, allow_hyphen_values = true)]
    reason: Option<String>,
}

fn pair(typed: &str) -> Result<(String, String)> {
    let (theirs, ours) = typed.rsplit_once('=').ok_or_else(|| Error::usage("write two names, with = between them"))?;
    Ok((theirs.trim().into(), ours.trim().into()))
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let options = ImportOptions {
            state_once: self.state_once,
            reason: self.reason,
            role: self.role,
            review_domains: listed(self.review_domains)?.unwrap_or_default(),
            prefix: self.prefix.map(|prefix| prefix.as_str().trim_end_matches('-').into()),
            statuses: self.status,
            replace: self.replace,
            dry_run: self.dry_run,
        };
        let mut writer = context.writer()?;
        let (format, summary) = with_progress("tasks", |progress| {
            let backlog = Backlog::read(&self.file, &Reading { format: self.format, columns: self.column })?;
            Ok::<_, Error>((backlog.format, import_backlog(&mut writer, backlog, &options, progress)?))
        })?;
        context.print(&summary, |screen| {
            for change in summary.changes.iter().flatten() {
                screen.state(&change.id, if change.is_new { "add" } else { "update" }, &change.title);
                if !change.details.is_empty() {
                    screen.line(format_args!("  {}", joined(&change.details, "; ")));
                }
            }
            let (added, updated, unchanged) = (summary.added, summary.updated, summary.unchanged);
            let source =
                if format == BacklogFormat::Fairway { String::new() } else { format!(" from {}", format.source()) };
            screen.line(format_args!(
                "{} {}{source}: {added} added, {updated} updated, {unchanged} unchanged",
                if options.dry_run { "would import" } else { "imported" },
                counted(added + updated + unchanged, "task")
            ));
            screen.warnings(&summary.warnings);
        })
    }
}
