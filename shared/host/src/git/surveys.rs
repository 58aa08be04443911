//! Finding what is uncommitted means looking at every file, which in a large repo costs more than all else together.
//! So each checkout is surveyed once, on a thread of its own, while the commits are compared.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use fairway_git::{Error, Result, Uncommitted, uncommitted};

/// The top of a checkout, and the commit that it has checked out.
type Place = (PathBuf, Option<String>);
type Files = Result<Vec<Uncommitted>>;

#[derive(Default)]
pub(super) struct Surveys {
    under_way: RefCell<HashMap<Place, JoinHandle<Files>>>,
    done: RefCell<HashMap<Place, Files>>,
}

impl Surveys {
    /// Only a head start: if no thread can be had, [`Surveys::of`] does the work.
    pub fn begin(&self, top: &Path, head: &str) {
        let place = (top.to_owned(), Some(head.to_owned()));
        if !self.done.borrow().contains_key(&place) && !self.under_way.borrow().contains_key(&place) {
            let (top, head) = place.clone();
            let thread = std::thread::Builder::new().spawn(move || uncommitted(&top, head.as_deref()));
            self.under_way.borrow_mut().extend(thread.ok().map(|thread| (place, thread)));
        }
    }

    pub fn of(&self, top: &Path, head: Option<&str>) -> Files {
        let survey = |place: &Place| match self.under_way.borrow_mut().remove(place) {
            Some(thread) => thread.join().unwrap_or_else(|_| Err(Error::Failed("its answer could not be read".into()))),
            None => uncommitted(top, head),
        };
        self.done.borrow_mut().entry((top.into(), head.map(Into::into))).or_insert_with_key(survey).clone()
    }

    /// Waits for any survey that was never asked for, so that its git and its scratch folder are gone.
    pub fn forget(&self) {
        self.done.borrow_mut().clear();
        self.under_way.borrow_mut().drain().for_each(|(_, thread)| drop(thread.join()));
    }
}

impl Drop for Surveys {
    fn drop(&mut self) {
        self.forget();
    }
}
