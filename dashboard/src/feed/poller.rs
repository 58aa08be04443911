//! The one reader that follows the log.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use fairway_model::{Result, Subject};
use fairway_rules::coordinator::actions_on;
use fairway_state::Changes;
use fairway_store::{Follower, Project, Reader};

use super::Feed;
use super::hub::{News, Notice};
use super::picture::{Derived, Picture};
use super::transitions::{States, Transition};
use crate::access::Audience;

/// A watcher's death is the one change that sends no hint. It is looked for less often than facts, to spare an idle laptop.
const WATCHER_CHECK: Duration = Duration::from_secs(2);
/// A page that is kept for other viewers holds ages and a clock.
const DERIVED_FOR: Duration = Duration::from_secs(1);
/// After a larger change, such as an import, clients do better to read the lists again.
const MOST_EVENTS: usize = 5000;

pub struct Poller {
    follower: Follower<Reader>,
    states: States,
    shared: bool,
    picture: Arc<Picture>,
    watcher_checked: Instant,
}

fn prefix_of(project: &Project) -> String {
    let url = project.config.dashboard.public_url.as_deref().and_then(|url| url::Url::parse(url).ok());
    url.map_or_else(String::new, |url| url.path().trim_end_matches('/').to_owned())
}

impl Poller {
    pub fn start(reader: Reader, shared: bool) -> Result<Self> {
        let mut picture = Picture {
            project: reader.project.clone(),
            prefix: String::new(),
            world: Arc::default(),
            agenda: Arc::default(),
            derived: Derived::new(),
            now: reader.now(),
            polled_at: Instant::now(),
            answered_at: Instant::now(),
            generation: 0,
            database_error: None,
            config_error: None,
            watcher: Default::default(),
            links: HashMap::new(),
            ended_links: Arc::default(),
            archive: Arc::default(),
            polls: 0,
            queries: 0,
            projections: 0,
            wakes: HashMap::new(),
        };
        let (follower, watcher_checked) = (Follower::new(reader), Instant::now());
        let mut poller =
            Self { follower, states: States::default(), shared, picture: picture.clone().into(), watcher_checked };
        poller.read(&mut picture, true)?;
        poller.read_links(&mut picture)?;
        poller.picture = picture.into();
        Ok(poller)
    }

    pub fn picture(&self) -> Arc<Picture> {
        self.picture.clone()
    }

    pub fn run(mut self, feed: &Feed, asked: &Receiver<()>, keep_alive: Duration) {
        let mut last_beat = Instant::now();
        loop {
            // A deadline that is due stays due while the database is away, and must not make this spin.
            let pause = if self.picture.database_error.is_some() { WATCHER_CHECK / 2 } else { self.follower.pause() };
            let was_asked = asked.recv_timeout(pause).is_ok();
            self.tick(feed, was_asked);
            // Beats come from here, so that streams fall silent if polls hang.
            if last_beat.elapsed() >= keep_alive {
                last_beat = Instant::now();
                feed.hub.beat();
            }
        }
    }

    fn tick(&mut self, feed: &Feed, was_asked: bool) {
        let before = self.picture.clone();
        let mut picture = Picture { polled_at: Instant::now(), ..Picture::clone(&before) };
        let read = self.read(&mut picture, was_asked || self.watcher_checked.elapsed() >= WATCHER_CHECK);
        picture.database_error = read.as_ref().err().cloned().or_else(|| self.read_links(&mut picture).err());
        let (changes, transitions) = read.unwrap_or_default();
        picture.generation += u64::from(changes.restarted || picture.database_error.is_some());
        log_troubles(&before, &picture);
        let everyone = !picture.is_as_healthy_as(&before);
        if everyone || picture.derived.since.elapsed() >= DERIVED_FOR {
            picture.derived = Derived::new();
        }
        self.picture = picture.into();
        // The picture goes first: whoever hears of a change must find it when they ask.
        feed.pictures.send_replace(self.picture.clone());

        let picture = &self.picture;
        let links_unchecked = picture.database_error.is_some() && !transitions.is_empty();
        if changes.restarted || transitions.len() > MOST_EVENTS || links_unchecked {
            feed.hub.reset();
        } else if everyone || changes.everything || !changes.subjects.is_empty() {
            feed.hub.publish(self.news(&before, &changes, &transitions, everyone));
        } else if before.links != picture.links {
            feed.hub.rouse();
        }
    }

    /// After the log, so that a link never gets what was written after its revocation.
    fn read_links(&mut self, picture: &mut Picture) -> Result<()> {
        if self.shared {
            let shares = self.follower.store.shares()?;
            let (valid, ended) = shares.into_iter().partition(|(_, share)| share.is_valid(picture.now));
            (picture.links, picture.ended_links) = (valid, Arc::new(ended));
        }
        Ok(())
    }

    /// Polling the log comes last: once it has reported a change, no error may lose it.
    fn read(&mut self, picture: &mut Picture, check_watcher: bool) -> Result<(Changes, Vec<Transition>)> {
        if picture.database_error.is_some() {
            self.follower.store.reconnect()?;
        }
        if check_watcher {
            (picture.watcher, self.watcher_checked) = (self.follower.store.watcher_health()?, Instant::now());
        }
        let changes = self.follower.poll()?;

        let (view, reader) = (self.follower.view(), &self.follower.store);
        picture.config_error = self.follower.config_error.clone();
        let previous_poll = std::mem::replace(&mut picture.now, view.now);
        picture.answered_at = Instant::now();
        (picture.polls, picture.queries) = (picture.polls + 1, reader.effort().0);
        if !changes.everything && changes.subjects.is_empty() {
            return Ok((changes, Vec::new()));
        }
        (picture.project, picture.prefix) = (reader.project.clone(), prefix_of(&reader.project));
        (picture.world, picture.derived) = (view.world.clone().into(), Derived::new());
        for mailbox in changes.subjects.iter().filter_map(|subject| view.world.mailbox(subject)) {
            for wake in mailbox.wakes.iter().rev().take_while(|wake| wake.id > changes.since) {
                *picture.wakes.entry(wake.state.as_str()).or_default() += 1;
            }
        }
        let projected = Arc::make_mut(&mut picture.agenda).update(view, &changes);
        let transitions = self.states.advance(view, &picture.agenda, &changes, previous_poll);
        picture.projections += projected.len() as u64;
        projected.iter().for_each(|(subject, reads)| self.follower.watch(subject, reads));
        // Pages show the mutes that hold.
        self.follower
            .project(&Subject::Project, |view| view.mutes().values().for_each(|&until| _ = view.has_passed(until)));
        Ok((changes, transitions))
    }

    /// Each audience gets its own copy, made once however many of its streams are open.
    fn news(&self, before: &Picture, changes: &Changes, transitions: &[Transition], everyone: bool) -> News {
        let audiences: HashSet<_> = match self.shared {
            true => self.picture.links.values().map(Audience::of).collect(),
            false => [Audience::Local].into(),
        };
        let world = &self.picture.world;
        // Subjects are also reported for a neighbour's sake, and a scoped link is not told when its neighbours move.
        let has_new_facts = |subject: &Subject| match subject {
            Subject::Task(id) => {
                world.tasks.get(id).and_then(|task| task.facts.last()).is_some_and(|fact| fact.seq > changes.since)
            }
            Subject::Track(id) => {
                let refreshed = world.tracks.get(id).and_then(|track| track.refreshed);
                refreshed.is_some_and(|stamp| stamp.seq > changes.since)
            }
            Subject::Party(_) | Subject::Project => false,
        };
        let was_due = |subject: &Subject| {
            self.picture.view().has_passed(before.agenda.entry(subject).and_then(|entry| entry.changes_at))
        };
        let standing = |picture: &Picture, subject: &Subject| {
            let view = picture.view();
            let task = view.task(subject.task_id()?).ok()?;
            let steps: Vec<_> = actions_on(view, task).iter().map(|step| (step.action, step.classification)).collect();
            Some((view.holds(task).is_empty(), steps))
        };
        let news = audiences.into_iter().filter_map(|audience| {
            let lens = self.picture.lens(&audience);
            let seen = transitions.iter().filter(|transition| lens.sees_subject(&transition.subject));
            let notices: Vec<_> = seen.map(|seen| Notice { name: seen.name(), data: seen.json(lens) }).collect();
            let earlier = before.lens(&audience);
            let has_moved = |subject: &Subject| match (earlier.sees_subject(subject), lens.sees_subject(subject)) {
                (true, true) => {
                    has_new_facts(subject)
                        || was_due(subject)
                        || standing(before, subject) != standing(&self.picture, subject)
                }
                (was_seen, is_seen) => was_seen != is_seen,
            };
            let touched = || changes.subjects.iter().any(has_moved);
            let concerned = everyone || changes.everything || !audience.is_scoped() || !notices.is_empty() || touched();
            concerned.then_some((audience, notices))
        });
        news.collect()
    }
}

fn log_troubles(before: &Picture, after: &Picture) {
    match (&before.database_error, &after.database_error) {
        (None, Some(error)) => tracing::warn!("the database cannot be read: {error}"),
        (Some(_), None) => tracing::info!("the database is back"),
        (None, None) | (Some(_), Some(_)) => {}
    }
    if let Some(error) = after.config_error.as_ref().filter(|_| before.config_error != after.config_error) {
        tracing::warn!("keeping the last good config: {error}");
    }
}
