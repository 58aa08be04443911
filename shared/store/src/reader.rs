//! A read-only connection to a project's log.

use std::sync::Arc;

use fairway_database::{Access, Connected, Connection, require_current};
use fairway_model::config::Config;
use fairway_model::{ManualClock, Result, Subject, Time};

use crate::Project;

/// A read-only connection. It has no method that writes, and the database would refuse one.
pub struct Reader {
    pub project: Project,
    pub(crate) connection: Connection,
    /// Whose own facts are read along with any others, since most writes need them.
    pub caller: Option<Subject>,
    /// The caller's facts are read again with each write, for a command that goes on to make another.
    pub writes_on: bool,
    clock: Option<ManualClock>,
}

impl Reader {
    pub fn open(project: Project) -> Result<Self> {
        let connection = Connection::open(&project.database, Access::Read)
            .and_then(|mut connection| require_current(&mut connection).map(|()| connection))
            .map_err(|error| project.advise_restore(error))?;
        Ok(Self::on(connection, project))
    }

    pub fn on(mut connection: Connection, project: Project) -> Self {
        if project.mount.is_some() {
            connection.cache_little();
        }
        Self { project, connection, caller: None, writes_on: false, clock: None }
    }

    pub fn parts(&mut self) -> (&mut Connection, &Project) {
        (&mut self.connection, &self.project)
    }

    pub fn config(&self) -> Arc<Config> {
        self.project.config.clone()
    }

    /// The time as the database sees it, so that hosts with skewed clocks agree.
    pub fn now(&self) -> Time {
        self.clock.as_ref().map_or_else(|| self.connection.now(), ManualClock::now)
    }

    pub fn set_clock(&mut self, clock: ManualClock) {
        self.clock = Some(clock);
    }

    /// How many statements this connection has run, and how many rows they returned.
    pub fn effort(&self) -> (u64, u64) {
        self.connection.effort
    }

    /// Connects afresh, after an error or after the database was replaced.
    pub fn reconnect(&mut self) -> Result<()> {
        self.connection.reopen().map_err(|error| self.project.advise_restore(error))?;
        require_current(&mut self.connection)
    }

    /// Runs several reads against one state of the database.
    pub fn consistently<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.connection.in_transaction || self.connection.is_drafting() {
            return read(self);
        }
        self.connection.begin_read()?;
        let result = read(self);
        self.connection.roll_back();
        result
    }

    /// Like [`Self::consistently`], for a few small reads. On Postgres it does without a transaction if it can, since
    /// ending one is a round trip.
    pub fn briefly<T>(&mut self, read: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        if self.connection.can_draft() {
            self.connection.begin_draft(None)?;
            let result = read(self);
            let was_possible = self.connection.take_changes().map(|changes| changes.is_some());
            let holds = was_possible.and_then(|possible| Ok(possible && self.connection.draft_is_consistent()?));
            self.connection.end_draft();
            if holds? {
                return result;
            }
        }
        self.consistently(read)
    }

    /// For a command that ends soon. Until it writes, it may see a subject as it was when it first read it.
    pub fn be_brief(&mut self) {
        self.connection.brief = true;
    }

    /// Others may write meanwhile, so what was read ahead is forgotten.
    pub fn sleep(&mut self, pause: std::time::Duration) {
        std::thread::sleep(pause);
        self.connection.forget_read_ahead();
    }
}

impl AsMut<Reader> for Reader {
    fn as_mut(&mut self) -> &mut Reader {
        self
    }
}

impl Connected for Reader {
    fn connection(&mut self) -> &mut Connection {
        &mut self.connection
    }
}
