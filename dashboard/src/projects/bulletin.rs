//! Which projects have changed. All of a browser's tabs share one stream of it, since a host gets six connections.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::body::Bytes;
use fairway_store::ProjectName;
use futures_util::{Stream, stream};
use serde_json::json;
use tokio::sync::watch;

/// Each change has the next number. With no name, it is the list's own, and concerns every page.
#[derive(Default)]
struct Changes {
    last: u64,
    last_of: BTreeMap<Option<ProjectName>, u64>,
}

#[derive(Clone, Default)]
pub struct Bulletin(watch::Sender<Changes>);

fn event(name: &str, data: &serde_json::Value) -> Bytes {
    format!("event: {name}\ndata: {data}\n\n").into()
}

impl Bulletin {
    pub fn post(&self, project: Option<&ProjectName>) {
        self.0.send_modify(|changes| {
            changes.last += 1;
            changes.last_of.retain(|_, _| project.is_some());
            changes.last_of.insert(project.cloned(), changes.last);
        });
    }

    /// It starts with a refresh of everything, which picks up whatever changed between a page and its stream.
    pub fn events(&self, keep_alive: Duration) -> impl Stream<Item = Bytes> + use<> {
        let mut changes = self.0.subscribe();
        changes.mark_changed();
        stream::unfold((changes, 0), move |(mut changes, seen)| async move {
            let Ok(changed) = tokio::time::timeout(keep_alive, changes.changed()).await else {
                return Some((event("ping", &json!({})), (changes, seen)));
            };
            changed.ok()?;
            let (data, last) = {
                let now = changes.borrow_and_update();
                let unseen = now.last_of.iter().filter(|(_, number)| **number > seen);
                let names: Option<Vec<_>> = unseen.map(|(name, _)| name.as_ref()).collect();
                (names.map_or_else(|| json!({}), |names| json!({ "projects": names })), now.last)
            };
            Some((event("refresh", &data), (changes, last)))
        })
    }
}
