//! A connection that may write.

use std::ops::{Deref, DerefMut};

use fairway_database::Access;
use fairway_model::{Caller, Result};
use fairway_store::{Project, Reader};

use crate::upgrade::open_current;

/// Told how much of a long job is done, and out of how much.
pub type Progress<'a> = &'a mut dyn FnMut(i64, i64);

/// Like [`Reader::open`], for a program that may write: an older store is backed up and upgraded first.
pub fn open_upgraded(project: Project) -> Result<Reader> {
    Ok(Reader::on(open_current(&project, Access::Read)?, project))
}

/// A connection that records facts in a caller's name.
pub struct Writer {
    pub(crate) reader: Reader,
    pub caller: Caller,
    /// Stands for the command that carries the caller's request id, so that an id used for another is refused.
    pub command_digest: String,
}

impl Writer {
    pub fn open(project: Project, caller: Caller) -> Result<Self> {
        Self::connect(project, caller, Access::Write)
    }

    /// Like [`Writer::open`], making the database if there is none.
    pub fn create(project: Project, caller: Caller) -> Result<Self> {
        Self::connect(project, caller, Access::Create)
    }

    fn connect(project: Project, caller: Caller, access: Access) -> Result<Self> {
        let connection = open_current(&project, access)?;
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
