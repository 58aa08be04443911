use std::io::Write;
use std::path::Path;

use fairway_append::Writer;
use fairway_model::{Error, Result};
use fairway_store::{Project, config_to_initialise, current_folder};
use schemars::JsonSchema;
use serde::Serialize;

use crate::context::{Context, Outcome};

const CONFIG: &str = include_str!("../../../templates/config.toml");
const IGNORED: &str = "# Only the config belongs in git.\n*\n!.gitignore\n!config.toml\n";

#[derive(clap::Args)]
#[command(after_help = "It keeps a config or a database that is there.\n\nExample:\n  fairway init")]
pub struct Args {
    // The Go Fairway's scripts pass it. `fairway setup` writes the agents' instructions.
    #[arg(long, hide = true)]
    refresh_agent_contract: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Initialised {
    config: String,
    config_created: bool,
    database: String,
}

/// Says whether it wrote the file. It appears whole or not at all, so that racing runs read no half of one.
fn write_if_absent(path: &Path, content: &str) -> Result<bool> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder)?;
        let readable = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut file = tempfile::Builder::new().permissions(readable).tempfile_in(folder)?;
        file.write_all(content.as_bytes())?;
        Ok(file.persist_noclobber(path).map(drop)?)
    };
    match if path.exists() { return Ok(false) } else { write() } {
        Ok(()) => Ok(true),
        Err::<_, std::io::Error>(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(Error::file("write", path, &error)),
    }
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let cwd = current_folder()?;
        let path = context.globals.config.as_ref().map_or_else(|| config_to_initialise(&cwd), |path| cwd.join(path));
        let created = write_if_absent(&path, CONFIG)?;
        let project = Project::find(Some(&path), context.globals.db.as_deref())?;
        if let Some(folder) = path.parent().filter(|folder| folder.ends_with(".fairway")) {
            write_if_absent(&folder.join(".gitignore"), IGNORED)?;
        }
        let database = project.database.to_string();
        Writer::create(project, context.caller()?)?;
        let made = Initialised { config: path.display().to_string(), config_created: created, database };
        context.print(&made, |screen| {
            screen.field("config", format_args!("{}{}", path.display(), if created { "" } else { " (kept)" }));
            screen.field("database", &made.database);
            if self.refresh_agent_contract {
                screen.warnings(&["agents' instructions come from `fairway setup codex|claude|gemini`"]);
            }
            if created {
                screen.line("Add a task that needs a review:");
                screen.command(Some("fairway add T-1 --title \"First task\" --role backend --review-domains reviewer"));
            }
        })
    }
}
