//! Uses every core on a large world, and starts no thread for a small one.

use fairway_model::Subject;
use rayon::prelude::*;

use crate::{View, World};

/// With fewer subjects, starting a thread costs more than it saves.
pub const WORTH_THREADS: usize = 256;

impl View<'_> {
    /// What `project` makes of each subject, in the order of [`View::subjects`].
    pub fn project_each<T: Send>(&self, project: impl Fn(Subject) -> T + Sync + Send) -> Vec<T> {
        match self.subjects().collect::<Vec<_>>() {
            few if few.len() < WORTH_THREADS => few.into_iter().map(project).collect(),
            many => many.into_par_iter().map(project).collect(),
        }
    }
}

/// Freeing thousands of tasks takes a fifth as long as reading them, and nobody needs to wait for it.
impl Drop for World {
    fn drop(&mut self) {
        if self.tasks.len() >= WORTH_THREADS {
            let held = (std::mem::take(&mut self.tasks), std::mem::take(&mut self.parties));
            std::thread::spawn(move || drop(held));
        }
    }
}
