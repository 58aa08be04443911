use std::io::Write;
use std::path::Path;

use fairway_append::Writer;
use fairway_model::{Error, ErrorKind, Result};
use fairway_store::keeping::{KEPT_CONFIG, backups_of};
use fairway_store::{Project, Reader, Site, current_folder};
use schemars::JsonSchema;
use serde::Serialize;

use crate::context::{Context, Outcome};

const CONFIG: &str = include_str!("../../../templates/config.toml");
const IGNORED: &str = "# Only the config belongs in git.\n*\n!.gitignore\n!config.toml\n";

#[derive(clap::Args)]
#[command(after_help = "It keeps a config or a database that is there.\n\nExample:\n  fairway init")]
pub struct Args {
    /// Start an empty database although the one that is missing has a backup
    #[arg(long)]
    empty: bool,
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

/// The config that was in use before it went missing. The defaults would drop its gates.
fn earlier_config(site: &Site) -> Option<String> {
    std::fs::read_to_string(backups_of(&site.root, &site.config)?.join(KEPT_CONFIG)).ok()
}

/// A trunk with an unusual name is written down while it is the only branch, since nothing would show it later.
fn new_config(folder: &Path) -> String {
    let Some(trunk) = fairway_host::trunk_to_name(folder) else { return CONFIG.into() };
    let named = format!(
        "[fairway]\n# The branch that work merges into.\nmain_branch = {}\n\n[coordinator]",
        serde_json::Value::from(trunk)
    );
    CONFIG.replacen("[coordinator]", &named, 1)
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let cwd = current_folder()?;
        let named = context.config().map(|path| Site::of_config(cwd.join(path)));
        let site = named.map_or_else(|| Site::to_initialise(&cwd), Ok)?;
        // On a branch from before the config was added, writing one would stop git from switching back.
        let path = site.config_in_force();
        if path != site.config {
            crate::output::warn(format_args!("{} is missing, so its last copy is in use", site.config.display()));
        }
        let earlier = earlier_config(&site).filter(|_| !self.empty);
        let config = earlier.clone().unwrap_or_else(|| new_config(&cwd));
        let created = write_if_absent(&path, &config)? && earlier.is_none();
        let project = Project::at(site, &cwd, context.database().as_deref())?.with_automatic_backups();
        if let Some(folder) = path.parent().filter(|folder| folder.ends_with(".fairway")) {
            write_if_absent(&folder.join(".gitignore"), IGNORED)?;
        }
        let is_missing =
            |project: &Project| Reader::open(project.clone()).is_err_and(|error| error.kind == ErrorKind::NotFound);
        let backup = project.newest_backup().filter(|_| !self.empty && is_missing(&project));
        if let Some(backup) = &backup {
            let (missing, restore) = (&project.database, backup.restore_command());
            // A new project in a new folder is not held up by an old one that was at its path.
            if backup.of_this_folder || !created {
                return Err(Error::refused(format!("{missing} is missing, and it has a backup"))
                    .hint(format!("restore it with `{restore}`, or start afresh with `fairway init --empty`")));
            }
            crate::output::warn(format_args!(
                "this project starts empty; `{restore}` brings back the one that was here"
            ));
        }
        let named = project.keeping.named.as_ref().map(|path| path.display().to_string());
        let database = named.unwrap_or_else(|| project.database.to_string());
        Writer::create(project, context.caller()?)?;
        let made = Initialised { config: path.display().to_string(), config_created: created, database };
        context.print(&made, |screen| {
            screen.field("config", format_args!("{}{}", path.display(), if created { "" } else { " (kept)" }));
            screen.field("database", &made.database);
            if self.refresh_agent_contract {
                screen.warnings(&["agents' instructions come from `fairway setup codex|claude|gemini`"]);
            }
            if created {
                screen.line("Add a task:");
                screen.command(Some("fairway add \"First task\""));
            }
        })
    }
}
