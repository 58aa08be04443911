//! A connection that may write.

use std::ffi::OsString;
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;

use fairway_database::Access;
use fairway_model::{Caller, Result, text};
use fairway_store::{Project, Reader};

use crate::audit;
use crate::audit::Audit;
use crate::upgrade::open_kept;

/// Told how much of a long job is done, and out of how much.
pub type Progress<'a> = &'a mut dyn FnMut(i64, i64);

/// Like [`Reader::open`], for a program that may write: an older store is backed up and upgraded first.
pub fn open_upgraded(mut project: Project) -> Result<Reader> {
    Ok(Reader::on(open_kept(&mut project, Access::Read)?, project))
}

/// A connection that records facts in a caller's name.
pub struct Writer {
    pub(crate) reader: Reader,
    pub caller: Caller,
    /// Stands for the command that carries the caller's request id, so that an id used for another is refused.
    pub(crate) command_digest: String,
}

impl Writer {
    /// Like [`crate::check`], and replaces the derived rows that are wrong. A damaged store is left as it is.
    pub fn rebuild(&mut self) -> Result<Audit> {
        audit::rebuild(self)
    }

    pub fn open(project: Project, caller: Caller) -> Result<Self> {
        Self::connect(project, caller, Access::Write)
    }

    /// Like [`Writer::open`], making the database if there is none.
    pub fn create(project: Project, caller: Caller) -> Result<Self> {
        Self::connect(project, caller, Access::Create)
    }

    /// Binds the caller's request id to a command line, so that the id is refused on any other.
    pub fn for_command(mut self, words: impl Iterator<Item = OsString>) -> Self {
        if self.caller.request_id.is_some() {
            let words: Vec<_> = words.filter(|word| word != "--json").collect();
            self.command_digest = text::digest(words.join("\0".as_ref()).as_encoded_bytes());
        }
        self
    }

    /// Fails if the caller's request was recorded before. For a command that acts before it writes.
    pub fn refuse_repeat(&mut self) -> Result<()> {
        if self.caller.request_id.is_some() { self.write(|_| Ok(())) } else { Ok(()) }
    }

    /// Brings the automatic backup up to date, and says where it is.
    pub fn update_backup(&mut self) -> Result<Option<PathBuf>> {
        let (connection, project) = self.reader.parts();
        crate::update_log_copy(connection, project)
    }

    fn connect(mut project: Project, caller: Caller, access: Access) -> Result<Self> {
        let connection = open_kept(&mut project, access)?;
        Ok(Self { reader: Reader::on(connection, project), caller, command_digest: String::new() })
    }
}

impl Deref for Writer {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.reader
    }
}

impl DerefMut for Writer {
    fn deref_mut(&mut self) -> &mut Reader {
        &mut self.reader
    }
}

impl AsMut<Reader> for Writer {
    fn as_mut(&mut self) -> &mut Reader {
        self
    }
}
