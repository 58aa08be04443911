use std::io::{BufRead, BufReader, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use fairway_append::{
    Audit, Restored, Saved, Writer, abandon_drafts, back_up, check, export, export_to_file, import, open_upgraded,
    restore,
};
use fairway_commands::adopt::{AdoptOptions, AdoptReport, adopt};
use fairway_model::text::{abridged, counted, listed};
use fairway_model::{Error, Result};
use fairway_store::Project;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::context::{Context, Outcome};
use crate::output::{Screen, harmless_json, with_progress};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Save the database as one SQLite file, while writers carry on
    #[command(after_help = "Example:\n  fairway db backup nightly.db")]
    Backup {
        /// Default: a new file in .fairway/backups
        file: Option<PathBuf>,
        /// Replace the file if it exists
        #[arg(long)]
        force: bool,
    },
    /// Make the database hold what a backup does, on either engine
    #[command(
        after_help = "Running dashboards and watchers carry on.\n\nExample:\n  fairway db restore nightly.db --force"
    )]
    Restore {
        /// An automatic backup, or a file that `fairway db backup` wrote
        file: PathBuf,
        /// Replace a database that holds facts, keeping a copy of it
        #[arg(long)]
        force: bool,
    },
    /// Write the fact log as JSON Lines
    #[command(after_help = "Example:\n  fairway db export facts.jsonl")]
    Export {
        /// Default: standard output
        file: Option<PathBuf>,
        /// Replace the file if it exists
        #[arg(long)]
        force: bool,
    },
    /// Make the database hold the fact log of an export
    #[command(
        after_help = "For a backlog of tasks, use `fairway import`.\n\nExample:\n  fairway db import facts.jsonl --db new.db"
    )]
    Import {
        /// What `fairway db export` wrote, or - for standard input
        file: PathBuf,
        /// Replace a database that holds facts, keeping a copy of it
        #[arg(long)]
        force: bool,
    },
    /// Verify the file, the log, and the tables that are derived from it
    #[command(after_help = "It exits 1 if anything is wrong.\n\nExample:\n  fairway db check")]
    Check {
        /// Derive those tables afresh where they are wrong. No fact is changed
        #[arg(long)]
        rebuild: bool,
    },
    /// Convert a database of the Go Fairway, which is left as it is
    #[command(
        after_help = "If FILE is at this project's own database path, it is kept beside the new one.\n\nExample:\n  fairway db adopt .fairway/state.db --dry-run"
    )]
    Adopt {
        /// The Go Fairway's state.db
        file: PathBuf,
        /// Which of its projects. Default: its only one, or the one named like this project
        #[arg(long, value_name = "NAME")]
        project: Option<String>,
        /// Report what would be adopted, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Adopt the rest when some rows are damaged
        #[arg(long)]
        skip_damaged: bool,
    },
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        remove_drafts_when_interrupted()?;
        let reader = || open_upgraded(context.project_despite_config()?);
        match self.command {
            Command::Backup { file: Some(file), .. } if is_standard(&file) => {
                Err(Error::usage("a backup needs a file").hint("to stream the log, use `fairway db export`"))
            }
            Command::Backup { file, force } => saved(context, &back_up(&mut reader()?, file.as_deref(), force)?),
            Command::Restore { file, force } => replace_log(context, |project| restore(project, &file, force)),
            Command::Export { file: Some(file), force } if !is_standard(&file) => {
                let mut reader = reader()?;
                saved(context, &with_progress("facts", |progress| export_to_file(&mut reader, &file, force, progress))?)
            }
            Command::Export { .. } => {
                let mut out = StandardOutput { is_terminal: std::io::stdout().is_terminal(), closed: false };
                let exported = export(&mut reader()?, &mut out, Path::new("standard output"), &mut |_, _| {});
                if out.closed { Ok(ExitCode::SUCCESS) } else { exported.map(|_| ExitCode::SUCCESS) }
            }
            Command::Import { file, force } => {
                let (mut source, name) = open(&file)?;
                replace_log(context, |project| {
                    with_progress("facts", |progress| import(project, &mut source, name, force, progress))
                })
            }
            Command::Check { rebuild } => {
                let audit = if rebuild {
                    Writer::open(context.project()?, context.caller()?)?.rebuild()?
                } else {
                    check(&mut reader()?)?
                };
                let backup = context.project_despite_config()?.newest_backup().map(|found| found.restore_command());
                context.report(audit.ok, &audit, |screen| draw_audit(screen, &audit, backup))
            }
            Command::Adopt { file, project, dry_run, skip_damaged } => {
                let (options, project, caller) =
                    (AdoptOptions { project, dry_run, skip_damaged }, context.project()?, context.caller()?);
                let report = with_progress("rows", |progress| adopt(&project, caller, &file, &options, progress))?;
                context.print(&report, |screen| draw_adoption(screen, &report))
            }
        }
    }
}

fn remove_drafts_when_interrupted() -> Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])
        .map_err(|error| Error::refused(format!("cannot handle signals: {error}")))?;
    std::thread::spawn(move || {
        for signal in signals.forever() {
            abandon_drafts(|| drop(signal_hook::low_level::emulate_default_handler(signal)));
        }
    });
    Ok(())
}

/// With a request id, a repeat does not throw away what was recorded since the first time.
fn replace_log(context: &Context, replace: impl FnOnce(&Project) -> Result<Restored>) -> Outcome {
    let project = context.project_despite_config()?;
    // There may be no database to ask yet.
    let requester = || context.request_id.as_ref().and_then(|_| context.writer_on(project.clone()).ok());
    requester().map(|mut writer| writer.refuse_repeat()).transpose()?;
    let replaced = replace(&project)?;
    requester().map(|mut writer| writer.write(|tx| tx.spend_request())).transpose()?;
    mark_as_moved(&project)?;
    restored(context, &replaced)
}

/// A shell that lacks the variable would go on with the old file, where nobody looks.
fn mark_as_moved(project: &Project) -> Result<()> {
    let named = project.root.join(&project.config.fairway.db_path);
    if project.database.server().is_none() || fairway_host::variable("FAIRWAY_DB").is_none() || !named.exists() {
        return Ok(());
    }
    let mark = fairway_store::keeping::moved_mark(&named);
    let made =
        std::fs::create_dir_all(mark.parent().expect("it is in a folder")).and_then(|()| std::fs::write(&mark, ""));
    made.map_err(|error| Error::file("write", &mark, &error))?;
    eprintln!("warning: from now on, a command in this project needs FAIRWAY_DB");
    Ok(())
}

fn is_standard(file: &Path) -> bool {
    file == Path::new("-")
}

fn open(file: &Path) -> Result<(Box<dyn BufRead>, &Path)> {
    if is_standard(file) {
        return Ok((Box::new(std::io::stdin().lock()), Path::new("standard input")));
    }
    let opened = std::fs::File::open(file).map_err(|error| Error::file("read", file, &error))?;
    Ok((Box::new(BufReader::with_capacity(1 << 16, opened)), file))
}

struct StandardOutput {
    is_terminal: bool,
    /// Whoever read it has had enough.
    closed: bool,
}

impl Write for StandardOutput {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let written = match self.is_terminal {
            true => std::io::stdout().write_all(harmless_json(String::from_utf8_lossy(bytes).into()).as_bytes()),
            false => std::io::stdout().write_all(bytes),
        };
        written.inspect_err(|error| self.closed = error.kind() == ErrorKind::BrokenPipe).map(|()| bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        std::io::stdout().flush()
    }
}

fn facts(count: i64) -> String {
    counted(count as usize, "fact")
}

fn saved(context: &Context, saved: &Saved) -> Outcome {
    context.print(saved, |screen| screen.line(format_args!("saved {} to {}", facts(saved.facts), saved.path.display())))
}

fn restored(context: &Context, restored: &Restored) -> Outcome {
    context.print(restored, |screen| {
        screen.line(format_args!("the database now holds {}", facts(restored.facts)));
        restored
            .previous
            .iter()
            .for_each(|path| screen.line(format_args!("what it held before is in {}", path.display())));
    })
}

fn draw_audit(screen: &mut Screen, audit: &Audit, restore: Option<String>) {
    audit.damage.lines().for_each(|line| screen.line(format_args!("damaged: {line}")));
    if audit.damage.count > 0 {
        screen.line("Put a backup in its place:");
        screen.command(Some(&format!("{} --force", restore.as_deref().unwrap_or("fairway db restore FILE"))));
    } else if audit.rebuilt {
        screen.line(format_args!(
            "rebuilt the rows of {} from {}",
            counted(audit.mismatches.count, "subject"),
            facts(audit.facts)
        ));
    } else if audit.ok {
        screen.line(format_args!("ok: {}, and the derived tables agree", facts(audit.facts)));
    } else {
        audit.mismatches.lines().for_each(|line| screen.line(line));
        screen.line("The facts are sound. Derive the rest from them again:");
        screen.command(Some("fairway db check --rebuild"));
    }
}

fn draw_adoption(screen: &mut Screen, report: &AdoptReport) {
    if report.already_adopted {
        return screen.line(format_args!("{} was adopted before, so nothing was changed", report.project));
    }
    let verb = if report.dry_run { "would adopt" } else { "adopted" };
    screen.line(format_args!(
        "{verb} {}: {} and {}",
        report.project,
        counted(report.tasks, "task"),
        facts(report.facts)
    ));
    for (heading, tables) in [
        ("Rows read:", &report.adopted_rows),
        ("Rows with no counterpart here, which stay in the original:", &report.unused_rows),
    ] {
        for (place, (table, rows)) in tables.iter().enumerate() {
            if place == 0 {
                screen.line(heading);
            }
            screen.line(format_args!("{rows:>9}  {table}"));
        }
    }
    report.skipped.lines().for_each(|line| screen.line(format_args!("skipped: {line}")));
    report.original.iter().for_each(|path| screen.line(format_args!("The original is now {}", path.display())));
    for profile in &report.built_in_profiles {
        let (name, tasks) = (&profile.name, abridged(&profile.task_ids, 10));
        match profile.required_review_domains.as_slice() {
            [] => {
                screen.line(format_args!("The built-in profile {name} waived reviews on {tasks}, and no longer does."))
            }
            domains => screen.line(format_args!(
                "The built-in profile {name} required review by {} on {tasks}. That stays required.",
                listed(domains)
            )),
        }
    }
    if !report.built_in_profiles.is_empty() {
        screen.line("To keep those rules for new and re-imported tasks, add this to the end of the config:");
        screen.line("");
        report.built_in_profiles.iter().flat_map(|profile| profile.config.lines()).for_each(|line| screen.line(line));
    }
    screen.warnings(&report.warnings);
}
