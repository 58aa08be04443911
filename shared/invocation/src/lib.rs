//! The global flags, and the project, caller and store that they lead to: the same for a command, a tool, a hook and the
//! watcher.

mod recognise;

use std::path::PathBuf;

use fairway_append::{Writer, open_upgraded};
use fairway_host::{local_caller, parsed_variable, variable};
use fairway_model::{Caller, Result, Role, SessionId};
use fairway_store::{Project, Reader};

use recognise::{nested_session, recognise};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Invocation {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The config file [env: FAIRWAY_CONFIG]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A SQLite file or a postgres:// URL [env: FAIRWAY_DB]
    #[arg(long, global = true, value_name = "FILE|URL")]
    db: Option<String>,
    /// The role that you act in [env: FAIRWAY_ROLE]
    #[arg(long = "as", id = "as", global = true, value_name = "ROLE")]
    pub role: Option<Role>,
    /// Makes a write safe to repeat: a second one with this id records nothing
    #[arg(long, global = true, value_name = "ID")]
    pub request_id: Option<String>,
}

impl Invocation {
    pub fn config(&self) -> Option<PathBuf> {
        self.config.clone().or_else(|| variable("FAIRWAY_CONFIG").map(Into::into))
    }

    pub fn database(&self) -> Option<String> {
        self.db.clone().or_else(|| variable("FAIRWAY_DB"))
    }

    /// `--config` and `--db` as they were typed, whatever the environment says.
    pub fn flags(&self) -> (Option<PathBuf>, Option<String>) {
        (self.config.clone(), self.db.clone())
    }

    /// With no warnings.
    pub fn find_project(&self) -> Result<Project> {
        Project::find(self.config().as_deref(), self.database().as_deref())
    }

    /// A mistyped key can be a gate that is silently off, so every command that a person reads mentions it.
    pub fn project_warning(&self, warn: impl Fn(String)) -> Result<Project> {
        let project = self.find_project()?;
        for remark in project.config.remarks.iter().filter(|remark| !remark.go_only && !self.json) {
            warn(format!("{}, {}", project.config_path.display(), remark.describe(&project.config_source)));
        }
        if let Some(stray) = project.stray_database().filter(|_| !self.json) {
            warn(format!(
                "{} is not used, because the database is {}; move it away",
                stray.display(),
                project.database
            ));
        }
        Ok(project)
    }

    /// As the flags and the environment name it.
    pub fn caller(&self) -> Result<Caller> {
        let role = self.role.clone().map_or_else(|| parsed_variable("FAIRWAY_ROLE"), |role| Ok(Some(role)))?;
        let caller = local_caller(role, parsed_variable("FAIRWAY_SESSION_ID")?);
        Ok(Caller { request_id: self.request_id.clone(), ..caller })
    }

    /// The caller, with the session and role that the record knows it by.
    pub fn asker(&self, reader: &mut Reader) -> Result<Caller> {
        recognise(reader, self.caller()?)
    }

    pub fn reader_on(&self, project: Project) -> Result<Reader> {
        let mut reader = open_upgraded(project)?;
        reader.be_brief();
        Ok(reader)
    }

    pub fn writer_on(&self, project: Project) -> Result<Writer> {
        self.writer_for(project, |_| Ok(None))
    }

    /// For a server that acts for an agent. `served` finds that agent's session, which the environment may not name.
    pub fn writer_for(
        &self,
        project: Project,
        served: impl FnOnce(&mut Writer) -> Result<Option<SessionId>>,
    ) -> Result<Writer> {
        let mut writer = self.unrecognised_writer(project)?;
        let (mut caller, served) = (writer.caller.clone(), served(&mut writer)?);
        caller.session = match caller.session {
            Some(named) => Some(nested_session(&mut writer, named, served)?),
            None => served,
        };
        writer.caller = recognise(&mut writer, caller)?;
        Ok(writer)
    }

    /// For a hook, which finds its session by the event that it is given.
    pub fn unrecognised_writer(&self, project: Project) -> Result<Writer> {
        let caller = self.caller()?;
        let caller = Caller { role: caller.role.map(|role| project.config.spelled(role)), ..caller };
        let mut writer = Writer::open(project, caller)?.for_command(std::env::args_os().skip(1));
        writer.be_brief();
        Ok(writer)
    }
}
