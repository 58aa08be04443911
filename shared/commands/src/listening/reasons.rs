//! Which of a host's sleepers have a reason to poll. It goes by how things stand, and not by what has just happened,
//! so whoever takes over finds the same reasons.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, Instant};

use fairway_model::sessions::Park;
use fairway_model::{NewsKey, Recorded, Result, Seq, Subject};
use fairway_rules::wakes::{News, ReadyTasks, Standing, Taker, news_of};
use fairway_state::View;
use fairway_store::{Follower, Reader};

use super::host_folder::HostFolder;
use super::notes::{Note, hint, notes_in};
use super::untold::Untold;

/// How long one sleeper has to take an offer, before the next is hinted at it.
const HEAD_START: Duration = Duration::from_millis(1500);
/// A sleeper that comes back with the same reason, as under another idea of the config, is left alone this long.
const REPEAT_AFTER: Duration = Duration::from_secs(1);
const REPEAT_AFTER_AT_MOST: Duration = Duration::from_secs(16);
/// Looking back reads all open work again, so it goes a little further than this sleeper needs.
const LOOK_FURTHER_BACK: Seq = 256;

pub(super) struct Reasons {
    pub follower: Follower<Reader>,
    /// The world holds each subject that has a fact after this one, finished or not.
    whole_since: Seq,
    news: BTreeMap<Subject, Vec<News>>,
    ready: ReadyTasks,
    sleepers: BTreeMap<String, Sleeper>,
    head_starts: HashMap<NewsKey, Instant>,
    /// By park.
    hinted: HashMap<Seq, Hinted>,
}

struct Sleeper {
    note: Note,
    park: Recorded<Park>,
    untold: Untold,
    is_new: bool,
    /// Something that it goes by is no longer as it saw it.
    is_out_of_date: bool,
}

#[derive(PartialEq)]
enum Reason {
    News(NewsKey),
    /// Any of several could take it, and one is enough.
    Offer(NewsKey),
    OutOfDate,
}

struct Hinted {
    reason: Reason,
    at: Instant,
    rest: Duration,
}

impl Reasons {
    pub fn new(reader: Reader) -> Self {
        Self {
            follower: Follower::new(reader),
            whole_since: Seq::MAX,
            news: BTreeMap::new(),
            ready: ReadyTasks::default(),
            sleepers: BTreeMap::new(),
            head_starts: HashMap::new(),
            hinted: HashMap::new(),
        }
    }

    /// The notes are read before the log, so that no sleeper has seen more of the log than the world holds.
    pub fn hint_sleepers_in(&mut self, folder: &HostFolder) -> Result<()> {
        self.read_notes(folder);
        let earliest = self.sleepers.values().filter(|it| it.is_new).map(|it| it.note.head).min();
        let look_back_to = earliest.filter(|&head| head < self.whole_since).map(|head| head - LOOK_FURTHER_BACK);
        look_back_to.into_iter().for_each(|seq| self.follower.look_back_to(seq));
        let changes = self.follower.poll()?;
        if changes.everything {
            self.whole_since = look_back_to.unwrap_or(changes.since);
            (self.news, self.ready) = Default::default();
            self.sleepers.values_mut().for_each(|sleeper| sleeper.untold.news.clear());
        }
        changes.subjects.iter().for_each(|subject| self.project(subject));
        self.take_up_newcomers(&changes.subjects);
        self.hint_those_with_a_reason(folder);
        Ok(())
    }

    fn read_notes(&mut self, folder: &HostFolder) {
        let mut known = std::mem::take(&mut self.sleepers);
        for name in notes_in(folder) {
            match known.remove(&name).or_else(|| Note::read(folder, &name).map(Sleeper::of)) {
                Some(sleeper) => drop(self.sleepers.insert(name, sleeper)),
                None => hint(folder, &name),
            }
        }
    }

    /// A subject's news is worked out once, for all sleepers.
    fn project(&mut self, subject: &Subject) {
        let news = self.follower.project(subject, |view| {
            let news = news_of(view, subject);
            self.ready.update(view, subject);
            self.sleepers.values_mut().for_each(|sleeper| sleeper.consider(view, subject, &news));
            news
        });
        match news.is_empty() {
            true => self.news.remove(subject),
            false => self.news.insert(subject.clone(), news),
        };
    }

    /// Shows them the subjects that bear on them and were not `projected` just now.
    fn take_up_newcomers(&mut self, projected: &BTreeSet<Subject>) {
        let mut newcomers: Vec<_> = self.sleepers.values_mut().filter(|sleeper| sleeper.is_new).collect();
        if newcomers.is_empty() {
            return;
        }
        let mut subjects: BTreeSet<_> = self.news.keys().cloned().collect();
        for sleeper in &mut newcomers {
            let (view, Note { interest, kept_waiting_by, .. }) = (self.follower.view(), &sleeper.note);
            let awaited = view.open_tasks().filter(|task| interest.awaits_landing(task));
            subjects.extend(awaited.map(|task| task.id().into()).chain(kept_waiting_by.clone()));
            sleeper.is_new = false;
        }
        for subject in subjects.difference(projected) {
            let news = self.news.get(subject).map(Vec::as_slice).unwrap_or_default();
            let consider = |view: View<'_>| newcomers.iter_mut().for_each(|it| it.consider(view, subject, news));
            self.follower.project(subject, consider);
        }
    }

    fn hint_those_with_a_reason(&mut self, folder: &HostFolder) {
        self.head_starts.retain(|_, at| at.elapsed() < HEAD_START);
        self.hinted.retain(|_, last| last.at.elapsed() < 2 * REPEAT_AFTER_AT_MOST);
        for (name, sleeper) in &self.sleepers {
            let is_free = |news: &News| !self.head_starts.contains_key(&news.key);
            let Some(reason) = sleeper.reason(self.follower.view(), &self.ready, is_free) else {
                self.hinted.remove(&sleeper.park.id);
                continue;
            };
            let rest = match self.hinted.get(&sleeper.park.id).filter(|last| last.reason == reason) {
                Some(last) if last.at.elapsed() < last.rest => continue,
                Some(last) => REPEAT_AFTER_AT_MOST.min(2 * last.rest),
                None => REPEAT_AFTER,
            };
            if let Reason::Offer(key) = &reason
                && !folder.is_abandoned(name)
            {
                self.head_starts.insert(key.clone(), Instant::now());
            }
            self.hinted.insert(sleeper.park.id, Hinted { reason, at: Instant::now(), rest });
            hint(folder, name);
        }
    }
}

impl Sleeper {
    fn of(mut note: Note) -> Self {
        let untold = Untold { news: BTreeMap::new(), taken: std::mem::take(&mut note.taken_offers) };
        Self { park: note.interest.recorded_park(), note, untold, is_new: true, is_out_of_date: false }
    }

    fn consider(&mut self, view: View<'_>, subject: &Subject, news: &[News]) {
        let Note { interest, head, kept_waiting_by, .. } = &self.note;
        self.untold.set(subject, interest.untold_among(view, news));
        // A sleeper looks at git itself, and must know what to look for.
        let task = subject.task_id().and_then(|id| view.find_task(id));
        let unseen = task.filter(|task| task.facts.last().is_some_and(|fact| fact.seq > *head));
        self.is_out_of_date |= unseen.is_some_and(|task| interest.awaits_landing(task))
            || kept_waiting_by.as_ref() == Some(subject) && !interest.is_kept_waiting_by(view, subject);
    }

    /// `is_free` tells an offer that no other sleeper is on its way to.
    fn reason(&self, view: View<'_>, ready: &ReadyTasks, is_free: impl Fn(&News) -> bool) -> Option<Reason> {
        let Note { interest, head, is_parked, .. } = &self.note;
        let taker = Taker { party: &interest.party, park: &self.park };
        let was_restored = view.head() < *head;
        // A sleeper's own clock has stood still if its laptop slept.
        let has_timed_out = view.has_passed(self.park.listening_until);
        if self.is_out_of_date || was_restored || has_timed_out || interest.is_parked(view) != *is_parked {
            return Some(Reason::OutOfDate);
        }
        let (theirs, open) = self.untold.sort(view, taker)?;
        let work = || ready.best_among(view, taker, &is_free);
        let open = open.into_iter().filter(&is_free).map(|news| (news, Standing::Open));
        let best = theirs.into_iter().map(|news| (news, Standing::Theirs)).chain(open).next().or_else(work);
        best.map(|(news, standing)| match standing {
            Standing::Theirs => Reason::News(news.key),
            Standing::Open | Standing::Closed => Reason::Offer(news.key),
        })
    }
}
