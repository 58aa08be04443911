//! `merge-ready` as a commit status, for branch protection to require.

use std::collections::{BTreeMap, BTreeSet};

use fairway_model::config::Forge;
use fairway_model::{Status, TaskId, text};
use fairway_rules::gates::merge_readiness;
use fairway_state::View;
use serde::Serialize;

use super::api::{Answer, Api};
use super::poll::Seen;
use crate::render::link_to_task;

/// GitHub refuses a longer one.
const DESCRIPTION_CHARACTERS: usize = 139;

#[derive(Debug, Clone, Serialize)]
pub struct Post {
    #[serde(skip)]
    pub task: TaskId,
    #[serde(skip)]
    pub commit: String,
    context: &'static str,
    state: &'static str,
    description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    target_url: Option<String>,
}

impl Post {
    /// It names only kinds of gates, since a pull request can be public.
    fn of(view: View<'_>, id: &TaskId, commit: &str) -> Self {
        let task = view.find_task(id).filter(|task| !view.is_finished(task));
        let lack = task.map_or(Some("is no longer open".into()), |task| {
            let gates = merge_readiness(view, task).gates;
            let unmet: BTreeSet<_> = gates.iter().filter(|gate| gate.stops()).map(|gate| gate.kind).collect();
            let is_known = task.sighting().is_some_and(|seen| seen.content.is_some()) && task.is_at(commit);
            match unmet.is_empty() {
                _ if task.status.is(Status::BLOCKED) || task.status.is(Status::TODO) => {
                    Some(format!("is {}", task.status))
                }
                true if is_known => None,
                true => Some("has not been seen at this commit".into()),
                false => Some(format!("has unmet gates: {}", text::listed(unmet))),
            }
        });
        Self::saying(view, id, commit, lack)
    }

    fn saying(view: View<'_>, id: &TaskId, commit: &str, lack: Option<String>) -> Self {
        let description = format!("{id} {}", lack.as_deref().unwrap_or("meets every gate"));
        Self {
            task: id.clone(),
            commit: commit.into(),
            context: Forge::STATUS,
            state: if lack.is_none() { "success" } else { "pending" },
            description: text::excerpt(&description, DESCRIPTION_CHARACTERS),
            target_url: link_to_task(view, Some(id)),
        }
    }

    pub async fn send(&self, api: &mut Api) -> Answer<()> {
        api.post(&format!("statuses/{}", self.commit), self).await
    }

    fn is_green(&self) -> bool {
        self.state == "success"
    }
}

/// The commits that may be green on the forge, each with its task.
#[derive(Default)]
pub struct Statuses(BTreeMap<String, TaskId>);

impl Statuses {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The statuses that differ from those on the forge, with those that take a green one back first.
    pub fn due(&mut self, view: View<'_>, seen: &[(&TaskId, &Seen)]) -> Vec<Post> {
        let mut wanted = BTreeMap::new();
        for &(id, Seen { reading, posted }) in seen {
            if !reading.pull.is_open() {
                self.0.retain(|_, task| task != id);
                continue;
            }
            let post = Post::of(view, id, &reading.pull.head);
            // Tasks can share a pull request, which then waits for all of them.
            let (kept, _) = wanted.entry(post.commit.clone()).or_insert((post.clone(), posted));
            if kept.is_green() && !post.is_green() {
                *kept = post;
            }
        }
        // A task that was cancelled is polled no more, and an earlier push can be brought back.
        let left = self.0.iter().filter(|(commit, _)| !wanted.contains_key(*commit));
        let mut posts: Vec<_> =
            left.map(|(commit, id)| Post::of(view, id, commit)).filter(|it| !it.is_green()).collect();
        for (commit, (post, posted)) in wanted {
            let said = posted.as_ref().map(|it| (it.state.as_str(), it.description.as_deref()));
            if post.is_green() {
                self.0.insert(commit, post.task.clone());
            }
            posts.extend((said != Some((post.state, Some(&post.description)))).then_some(post));
        }
        posts.sort_by_key(Post::is_green);
        posts
    }

    /// Takes back every green status, since nothing will once it stops being true.
    pub fn withdrawals(&self, view: View<'_>) -> Vec<Post> {
        let lack = || Some("cannot be judged while no watcher runs".into());
        self.0.iter().map(|(commit, id)| Post::saying(view, id, commit, lack())).collect()
    }

    pub fn note_posted(&mut self, post: &Post) {
        if !post.is_green() {
            self.0.remove(&post.commit);
        }
    }
}
