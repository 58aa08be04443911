//! Names agents by role and worktree, in whatever is about to be shown.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use fairway_model::SessionId;
use fairway_model::sessions::with_agents_named;
use fairway_store::Reader;

/// It opens the store only once a text holds a UUID.
pub struct Agents {
    open: Box<dyn Fn() -> Option<Reader>>,
    reader: OnceCell<Option<RefCell<Reader>>>,
    labels: RefCell<HashMap<SessionId, Option<String>>>,
}

impl Agents {
    pub fn of(invocation: &fairway_invocation::Invocation) -> Self {
        let invocation = invocation.clone();
        let open = Box::new(move || Reader::open(invocation.find_project().ok()?).ok());
        Self { open, reader: OnceCell::new(), labels: RefCell::default() }
    }

    /// With none, `text` names no agent.
    pub fn named_in(&self, text: &str) -> Option<String> {
        let look_up = |id: &SessionId| {
            self.reader.get_or_init(|| (self.open)().map(RefCell::new)).as_ref()?.borrow_mut().label_of(id)
        };
        with_agents_named(text, |id| self.labels.borrow_mut().entry(id.clone()).or_insert_with(|| look_up(id)).clone())
    }
}
