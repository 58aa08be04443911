use std::path::PathBuf;

use fairway_commands::projects::{ListedProject, Wanted, add_project, list_projects, remove_project};
use fairway_host::variable;
use fairway_model::{Error, Result};
use fairway_store::{ProjectList, ProjectName, current_folder};

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Put a project on your list, and trust its config as it is now
    #[command(after_help = "The watcher will run the programs that the config names, so read it first. \
                            Add the project again to trust an edit.\n\nExample:\n  fairway project add ~/src/shop")]
    Add {
        /// Any folder or worktree of the project [default: this one]
        folder: Option<PathBuf>,
        /// What to call it in its address [default: its `project_name`, or its folder's name]
        #[arg(long)]
        name: Option<ProjectName>,
    },
    /// List your projects, and what is wrong with each
    #[command(alias = "ls", after_help = "Example:\n  fairway project list")]
    List,
    /// Take a project off your list; its own files stay
    #[command(alias = "rm", after_help = "Example:\n  fairway project remove shop")]
    Remove {
        /// Its name, from `fairway project list`
        name: String,
    },
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        match self.command {
            Command::Add { folder, name } => add(context, folder, name),
            Command::List => list(context),
            Command::Remove { name } => {
                refuse_started_agent()?;
                let removed = remove_project(&name)?;
                context.print(&removed, |screen| {
                    screen.line(format_args!("removed {}; the project's own files are untouched", removed.name));
                    screen.optional("variables", removed.variables_kept_in.as_ref().map(|file| file.display()));
                })
            }
        }
    }
}

/// Its sandbox, if it has one, refuses the write anyway. This tells a model why, and what to do instead.
fn refuse_started_agent() -> Result<()> {
    let was_started = ["FAIRWAY_SESSION_ID", "FAIRWAY_TASK_ID"].iter().all(|name| variable(name).is_some());
    let refusal = || {
        Error::refused("an agent that the watcher started cannot change which configs the watcher trusts")
            .hint("leave that to a person, and go on with your task")
    };
    if was_started { Err(refusal()) } else { Ok(()) }
}

fn add(context: &Context, folder: Option<PathBuf>, name: Option<ProjectName>) -> Outcome {
    refuse_started_agent()?;
    // This shell's variables describe the project that it is in, and not one that is named.
    let (config, database) = if folder.is_some() { context.flags() } else { (context.config(), context.database()) };
    let folder = folder.map_or_else(current_folder, Ok)?;
    let added = add_project(Wanted { folder, config, database, name })?;
    let project = &added.project;
    context.print(&added, |screen| {
        let verb = if added.is_new { "added" } else { "updated" };
        screen.line(format_args!("{verb} {}, and trusted its config as it is now", project.name));
        screen.field("folder", project.path.display());
        screen.optional("database", project.database.as_ref());
        screen.field("dashboard", &project.url);
        screen.field("variables", project.variables_file.display());
        let mut trusted = added.trusted.iter().map(String::as_str);
        screen.field("trusted", trusted.next().unwrap_or("it names no program and no credential"));
        trusted.for_each(|line| screen.continued(line));
        if !project.watched {
            screen.field("served by", "fairway watch --send --all");
            screen.continued("fairway dashboard --all");
        }
        screen.warnings(&project.problems);
    })
}

fn list(context: &Context) -> Outcome {
    let list = ProjectList::read()?;
    let projects = list_projects(&list);
    list.mistakes.iter().for_each(crate::output::warn);
    context.print(&projects, |screen| {
        let row = |project: &ListedProject| {
            let state = match (project.available, project.watched) {
                (false, _) => "unavailable",
                (true, false) => "not watched",
                (true, true) => "watched",
            };
            [project.name.to_string(), state.into(), project.path.display().to_string()]
        };
        match projects.is_empty() {
            true => screen.nothing("no project is listed; `fairway project add` lists the one that you are in"),
            false => screen.table(&["name", "state", "folder"], projects.iter().map(row)),
        }
        for project in &projects {
            screen.warnings(&project.problems.iter().map(|it| it.clone().at(&project.name)).collect::<Vec<_>>());
        }
    })
}
