//! The news that a listener has found and its caller has not had, and which of it is the caller's to take now.

use std::collections::BTreeMap;

use fairway_append::{Writer, write_followed};
use fairway_model::sessions::ParkReason;
use fairway_model::wakes::NewsKind;
use fairway_model::{NewsKey, Result, Subject};
use fairway_rules::wakes::{News, ReadyTasks, Standing, Taker, has_another_taker};
use fairway_state::View;
use fairway_store::Follower;
use fairway_watching::make_offer;

/// News stays here while another has its offer, or while the caller cannot act.
#[derive(Default)]
pub(super) struct Untold {
    pub news: BTreeMap<Subject, Vec<News>>,
    /// The offers that this very listener took. Several listeners can be one role.
    pub taken: Vec<NewsKey>,
}

impl Untold {
    pub fn set(&mut self, subject: &Subject, news: Vec<News>) {
        match news.is_empty() {
            true => self.news.remove(subject),
            false => self.news.insert(subject.clone(), news),
        };
    }

    /// What is the taker's, and the offers that it could take. With none, it cannot act now.
    pub fn sort(&self, view: View<'_>, taker: Taker<'_>) -> Option<(Vec<News>, Vec<News>)> {
        if taker.park.reason != ParkReason::Asked && !taker.is_free(view) {
            return None;
        }
        let mut found: Vec<_> = self.news.values().flatten().collect();
        found.sort_by_key(|news| (news.kind, news.wait.since));
        let (mut theirs, mut open) = (Vec::new(), Vec::new());
        let mut has_a_request = false;
        for news in found {
            let own = !news.needs_offer(taker.party, &taker.park.focus) || self.taken.contains(&news.key);
            let is_request = news.kind == NewsKind::ReviewRequested;
            match if own { Standing::Theirs } else { taker.standing(view, news) } {
                Standing::Theirs => theirs.push(news.clone()),
                // Requests are shared out among the reviewers who are listening.
                Standing::Open if is_request && has_a_request && has_another_taker(view, news, taker.party) => continue,
                Standing::Open => open.push(news.clone()),
                Standing::Closed => continue,
            }
            has_a_request |= is_request;
        }
        Some((theirs, open))
    }

    /// Most urgent first. With no other news, the best ready task.
    pub fn take(&mut self, follower: &mut Follower<Writer>, ready: &ReadyTasks, taker: Taker<'_>) -> Result<Vec<News>> {
        let Some((mut theirs, open)) = self.sort(follower.view(), taker) else { return Ok(Vec::new()) };
        theirs.extend(self.win(follower, taker, open)?);
        theirs.sort_by_key(|news| (news.kind, news.wait.since));
        if !theirs.is_empty() {
            // An offer that it holds and has not heard of needs no turn of its own.
            let view = follower.view();
            let is_unheard = |news: &News| {
                view.mailbox(&news.wait.subject).is_some_and(|mailbox| {
                    mailbox.offers_of(&news.key).next().is_some() && !mailbox.was_told(taker.party, &news.key)
                })
            };
            let held = ready.best_among(view, taker, is_unheard).filter(|(_, standing)| *standing == Standing::Theirs);
            theirs.extend(held.map(|(news, _)| news));
            return Ok(theirs);
        }
        let mut lost = Vec::new();
        // Whoever wins the best task leaves the next best to the others.
        while let Some((news, standing)) = ready.best_among(follower.view(), taker, |news| !lost.contains(&news.key)) {
            if standing == Standing::Theirs {
                return Ok(vec![news]);
            }
            lost.push(news.key.clone());
            let won = self.win(follower, taker, vec![news])?;
            if !won.is_empty() {
                return Ok(won);
            }
        }
        Ok(Vec::new())
    }

    /// Those of the `open` offers that no other takes first.
    fn win(&mut self, follower: &mut Follower<Writer>, taker: Taker<'_>, open: Vec<News>) -> Result<Vec<News>> {
        if open.is_empty() {
            return Ok(open);
        }
        let won = write_followed(follower, |tx| {
            let won = |news: News| make_offer(tx, &news, taker.party, taker.park).map(|won| won.then_some(news));
            open.into_iter().map(won).filter_map(Result::transpose).collect::<Result<Vec<_>>>()
        })?;
        self.taken.extend(won.iter().map(|news| news.key.clone()));
        Ok(won)
    }
}
