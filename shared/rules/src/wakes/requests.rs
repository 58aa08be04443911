//! How a reviewer will hear of a request.

use fairway_model::Party;
use fairway_state::{Task, View};

use super::is_listening_for;
use crate::reach::own_address;
use crate::review::route_for;
use crate::waits::ReviewWait;

pub fn told_by(view: View<'_>, task: &Task, wait: &ReviewWait, watcher_sends: bool) -> Option<String> {
    let reviewer = route_for(view, task, &wait.domain)?.reviewer;
    if is_listening_for(view, &wait.domain, &reviewer) {
        return Some("`fairway wait block`, which it is waiting in".into());
    }
    let address = own_address(view, &Party::Role(reviewer)).filter(|address| address.has_transport())?;
    let when = if watcher_sends { "" } else { ", once `fairway watch --send` runs" };
    Some(format!("the watcher, at {address}{when}"))
}
