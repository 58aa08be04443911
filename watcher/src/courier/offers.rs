//! Hands ready tasks and review requests to parked agents that cannot ask for them: one agent for each.

use std::collections::{BTreeMap, HashMap, HashSet};

use fairway_model::sessions::{Focus, Park};
use fairway_model::wakes::NewsKind;
use fairway_model::{NewsKey, Party, Recorded, Result, Role, Subject, Time};
use fairway_rules::reach::own_address;
use fairway_rules::wakes::{News, ReadyTasks, Standing, Taker, could_review, news_of};
use fairway_state::{Changes, View};
use fairway_store::Follower;
use fairway_watching::{Writer, make_offer, write_followed};

use super::pauses::PULL_FIRST;
use super::{Mode, Selection};

pub struct Offers {
    mode: Mode,
    wanted: Selection,
    ready: ReadyTasks,
    /// The tasks with a review unanswered. Their requests are projected only when someone could take one.
    asked: BTreeMap<Subject, Option<Vec<News>>>,
    /// Since when an offer has been left for a listener to take.
    left_since: HashMap<NewsKey, Time>,
}

type Match = (News, Party, Recorded<Park>);

impl Offers {
    pub fn new(mode: Mode, wanted: Selection) -> Self {
        Self { mode, wanted, ready: ReadyTasks::default(), asked: BTreeMap::new(), left_since: HashMap::new() }
    }

    /// A listener has a moment to take an offer itself. One that does not may be dead, so it is sent a wake.
    pub fn make(&mut self, follower: &mut Follower<Writer>, changes: &mut Changes) -> Result<()> {
        if !self.mode.sends() {
            return Ok(());
        }
        self.follow(follower, changes);
        let matches = self.matches(follower.view());
        if matches.is_empty() {
            return Ok(());
        }
        // Surveyed now, an offer goes in one message with whatever else is due to its taker.
        changes.subjects.extend(matches.iter().map(|(news, ..)| news.wait.subject.clone()));
        write_followed(follower, |tx| {
            matches.iter().try_for_each(|(news, party, park)| make_offer(tx, news, party, park).map(drop))
        })
    }

    fn follow(&mut self, follower: &mut Follower<Writer>, changes: &Changes) {
        if changes.restarted {
            *self = Self::new(self.mode, self.wanted.clone());
        }
        for subject in &changes.subjects {
            follower.project(subject, |view| self.ready.update(view, subject));
            let view = follower.view();
            let task = subject.task_id().and_then(|id| view.find_task(id)).filter(|task| !view.is_finished(task));
            match task.is_some_and(|task| {
                task.rounds.values().any(|round| round.clock().is_some() && round.verdict.is_none())
            }) {
                true => self.asked.insert(subject.clone(), None),
                false => self.asked.remove(subject),
            };
        }
    }

    fn matches(&mut self, view: View<'_>) -> Vec<Match> {
        let (wanted, stays) = (&self.wanted, self.mode.stays());
        let left_before = std::mem::take(&mut self.left_since);
        if self.ready.is_empty() && self.asked.is_empty() {
            return Vec::new();
        }
        let is_listening = |taker: &Taker<'_>| !view.has_passed(taker.park.listening_until);
        let can_be_woken = |taker: &Taker<'_>| own_address(view, taker.party).is_some_and(|to| to.has_transport());
        let mut takers: Vec<_> = view.parks_near([]).map(|(party, park)| Taker { party, park }).collect();
        takers.retain(|taker| taker.is_free(view) && (is_listening(taker) || can_be_woken(taker)));
        // Those who listen, then those with nothing to wait for, then whoever has waited longest.
        takers.sort_by_key(|taker| (!is_listening(taker), std::cmp::Reverse(taker.park.reason), taker.park.id));

        if takers.is_empty() {
            return Vec::new();
        }

        let requests = requests_by_name(view, &mut self.asked);
        let (mut matches, mut spoken_for) = (Vec::<Match>::new(), HashSet::new());
        for taker in takers {
            let is_free = |news: &News| !spoken_for.contains(&news.key) && wanted.admits(news);
            let name = match &taker.park.focus {
                Focus::Domain(domain) => Some(domain.as_str()),
                Focus::Mine | Focus::Task(_) | Focus::Track(_) | Focus::Wait { .. } => {
                    taker.park.role.as_ref().map(Role::as_str)
                }
            };
            let requests = name.and_then(|name| requests.get(name)).into_iter().flatten().copied();
            let requests = requests.filter(|news| is_free(news) && could_review(view, news, taker));
            let request = requests
                .map(|news| (news, taker.standing(view, news)))
                .filter(|(_, standing)| *standing != Standing::Closed);
            let request = request.min_by_key(|(news, standing)| (*standing != Standing::Theirs, news.wait.since));
            let best = request.map(|(news, standing)| (news.clone(), standing));
            let Some((news, Standing::Open)) = best.or_else(|| self.ready.best_among(view, taker, is_free)) else {
                continue;
            };
            // Its wake is still being tried. A second offer would add nothing but a fact.
            let mailbox = view.mailbox(&news.wait.subject);
            if mailbox.is_some_and(|mailbox| mailbox.offers_of(&news.key).any(|offer| offer.to == *taker.party)) {
                continue;
            }
            if is_listening(&taker) {
                let since = left_before.get(&news.key).copied().unwrap_or(view.now);
                self.left_since.insert(news.key.clone(), since);
                if !stays || view.now < since + PULL_FIRST {
                    spoken_for.insert(news.key);
                    continue;
                }
            }
            if can_be_woken(&taker) && matches.iter().all(|(_, party, _)| party != taker.party) {
                spoken_for.insert(news.key.clone());
                matches.push((news, taker.party.clone(), taker.park.clone()));
            }
        }
        matches
    }
}

/// Each request under its domain and under its reviewer's role, so that a taker looks only at those that could be its own.
fn requests_by_name<'a>(
    view: View<'_>,
    asked: &'a mut BTreeMap<Subject, Option<Vec<News>>>,
) -> HashMap<&'a str, Vec<&'a News>> {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for (subject, requests) in asked {
        let is_request = |news: &News| news.kind == NewsKind::ReviewRequested;
        for request in &*requests.get_or_insert_with(|| news_of(view, subject).into_iter().filter(is_request).collect())
        {
            let (domain, reviewer) =
                (request.wait.domain.as_ref().map(|domain| domain.as_str()), request.actor.as_ref().map(Party::name));
            for name in domain.into_iter().chain(reviewer.filter(|_| reviewer != domain)) {
                by_name.entry(name).or_default().push(request);
            }
        }
    }
    by_name
}
