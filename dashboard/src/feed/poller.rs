//! The one reader that follows the log.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender};
use std::time::{Duration, Instant};

use fairway_model::{Result, Subject};
use fairway_rules::coordinator::actions_on;
use fairway_state::Changes;
use fairway_store::{Follower, Hints, Project, Reader, Rest};

use super::Feed;
use super::hub::{News, Notice};
use super::picture::{Derived, Picture};
use super::transitions::{States, Transition};
use crate::access::Audience;
use crate::{Settings, routes};

/// A watcher's death is the one change that sends no hint. It is looked for less often than facts, to spare an idle laptop.
const WATCHER_CHECK: Duration = Duration::from_secs(2);
/// A page that is kept for other viewers holds ages and a clock.
const DERIVED_FOR: Duration = Duration::from_secs(1);
/// How long a quiet project of the list goes unpolled. It delays only what sends no hint: a config's edit, a watcher's end.
const REST: Duration = Duration::from_secs(10);
/// After a larger change, such as an import, clients do better to read the lists again.
const MOST_EVENTS: usize = 5000;

pub struct Poller {
    follower: Follower<Reader>,
    states: States,
    shared: bool,
    picture: Arc<Picture>,
    watcher_checked: Instant,
    asked: (SyncSender<()>, Receiver<()>),
    hints: Hints,
    /// For one project among many.
    rest: Option<Rest>,
    keep_alive: Duration,
    last_beat: Instant,
}

fn prefix_of(project: &Project) -> String {
    match (&project.config.dashboard.public_url, &project.mount) {
        (None, Some(mount)) => mount.path.clone(),
        (url, _) => routes::path_of(url.as_deref()),
    }
}

fn hints_for(project: &Project, poll_now: &SyncSender<()>) -> Hints {
    let poll_now = poll_now.clone();
    Hints::start(&project.database, move || poll_now.try_send(()).unwrap_or_default())
}

impl Poller {
    pub(super) fn start(reader: Reader, settings: &Settings, asked: (SyncSender<()>, Receiver<()>)) -> Result<Self> {
        let (hints, keep_alive) = (hints_for(&reader.project, &asked.0), settings.keep_alive.duration());
        let rest = reader.project.mount.as_ref().map(|_| REST.min(keep_alive));
        let mut picture = Picture {
            project: reader.project.clone(),
            prefix: String::new(),
            world: Arc::default(),
            agenda: Arc::default(),
            derived: Derived::new(),
            now: reader.now(),
            polled_at: Instant::now(),
            rest: rest.unwrap_or_default(),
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
        let mut poller = Self {
            follower: Follower::new(reader),
            states: States::default(),
            shared: settings.shared,
            picture: picture.clone().into(),
            watcher_checked: Instant::now(),
            asked,
            hints,
            rest: rest.map(Rest::new),
            keep_alive,
            last_beat: Instant::now(),
        };
        poller.read(&mut picture, true)?;
        poller.read_links(&mut picture)?;
        poller.picture = picture.into();
        Ok(poller)
    }

    pub fn picture(&self) -> Arc<Picture> {
        self.picture.clone()
    }

    /// Waits for a reason to poll, and polls. Says whether a page could have changed.
    pub fn step(&mut self, feed: &Feed) -> bool {
        let rest = self.rest.as_ref().and_then(Rest::pause).filter(|_| self.hints.is_listening());
        let pause = match (&self.picture.database_error, rest) {
            // A deadline that is due stays due while the database is away, and must not make this spin.
            (Some(_), _) => WATCHER_CHECK / 2,
            (None, Some(rest)) => self.follower.pause_within(self.first_expiry().map_or(rest, |left| left.min(rest))),
            (None, None) => self.follower.pause(),
        };
        let was_asked = self.asked.1.recv_timeout(pause).is_ok();
        let changed = self.tick(feed, was_asked);
        // Beats come from here, so that streams fall silent if polls hang.
        if self.last_beat.elapsed() >= self.keep_alive || rest.is_some() && !was_asked {
            self.last_beat = Instant::now();
            feed.hub.beat();
        }
        changed
    }

    /// How long until a link that is valid now is not.
    fn first_expiry(&self) -> Option<Duration> {
        let first = self.picture.links.values().map(|share| share.expires_at).min()?;
        Some(first.since(self.picture.clock()).duration())
    }

    fn tick(&mut self, feed: &Feed, was_asked: bool) -> bool {
        let before = self.picture.clone();
        let mut picture = Picture { polled_at: Instant::now(), ..Picture::clone(&before) };
        let read = self.read(&mut picture, was_asked || self.watcher_checked.elapsed() >= WATCHER_CHECK);
        picture.database_error = read.as_ref().err().cloned().or_else(|| self.read_links(&mut picture).err());
        let (changes, transitions) = read.unwrap_or_default();
        picture.generation += u64::from(changes.restarted || picture.database_error.is_some());
        log_troubles(&before, &picture);
        self.rest.iter_mut().for_each(|rest| rest.note(&changes));
        // A folder that was put back is not the one that was being watched.
        if picture.database_error.is_none() && (changes.restarted || before.database_error.is_some()) {
            self.hints = hints_for(&picture.project, &self.asked.0);
            self.asked.0.try_send(()).unwrap_or_default();
        }
        let everyone = !picture.is_as_healthy_as(&before);
        if everyone || picture.derived.since.elapsed() >= DERIVED_FOR {
            picture.derived = Derived::new();
        }
        self.picture = picture.into();
        // The picture goes first: whoever hears of a change must find it when they ask.
        feed.pictures.send_replace(self.picture.clone());

        let picture = &self.picture;
        let links_unchecked = picture.database_error.is_some() && !transitions.is_empty();
        let has_news = everyone || changes.everything || !changes.subjects.is_empty();
        if changes.restarted || transitions.len() > MOST_EVENTS || links_unchecked {
            feed.hub.reset();
        } else if has_news {
            feed.hub.publish(self.news(&before, &changes, &transitions, everyone));
        } else if before.links != picture.links {
            feed.hub.rouse();
        }
        has_news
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
