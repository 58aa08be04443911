//! The wakes that are due: news that a party has not been told, with where to tell it.

use std::collections::BTreeMap;

use super::{News, NewsKind, Reach};
use crate::review::ReviewStatus;
use crate::{Party, Seq, Subject, Time, View};

/// The news of one subject for one party.
#[derive(Debug, Clone, PartialEq)]
pub struct Wake {
    pub subject: Subject,
    pub recipient: Party,
    /// With none, nobody can be reached.
    pub reach: Option<Reach>,
    /// Most urgent first. A request to a reviewer travels alone.
    pub news: Vec<News>,
    pub signature: String,
    /// Until when it is muted.
    pub held_until: Option<Time>,
}

impl Wake {
    pub fn kind(&self) -> NewsKind {
        self.news[0].kind
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.news.iter().map(|news| news.key.as_str())
    }
}

impl View<'_> {
    /// The parks that `news` ends.
    pub fn parks_on(&self, news: &News) -> impl Iterator<Item = (&Party, Seq)> {
        let concerned = self
            .parks()
            .filter(move |(party, park)| self.concerns(news, party, park.role.as_ref(), &park.focus, park.id));
        concerned.map(|(party, park)| (party, park.id))
    }

    /// Whether the recipient is asking for this news itself, and so should have a moment to get it that way.
    pub fn is_being_pulled(&self, wake: &Wake) -> bool {
        self.parks().any(|(party, park)| {
            let same = *party == wake.recipient
                || matches!(&wake.recipient, Party::Role(role) if park.role.as_ref() == Some(role));
            let wants = |news| self.concerns(news, party, park.role.as_ref(), &park.focus, park.id);
            (same || wake.kind() == NewsKind::ReviewRequested)
                && self.now < park.listening_until
                && wake.news.iter().any(wants)
        })
    }

    /// Planning again after they are recorded as sent finds nothing.
    pub fn due_wakes(&self, subject: &Subject) -> Vec<Wake> {
        self.wakes_for(subject, &self.news(subject))
    }

    /// Like [`View::due_wakes`], for news that is at hand.
    pub fn wakes_for(&self, subject: &Subject, news: &[News]) -> Vec<Wake> {
        let Some(mailbox) = self.world.mailbox(subject) else { return Vec::new() };
        let mut wakes = BTreeMap::new();
        for news in news {
            let parked = self.parks_on(news).map(|(party, _)| party).filter(|party| !matches!(party, Party::User(_)));
            let recipients: std::collections::BTreeSet<_> = news.actor.iter().chain(parked).collect();
            for recipient in recipients.into_iter().filter(|party| !mailbox.was_told(party, &news.key)) {
                let reach = self.reach_for(&news.wait, recipient);
                let in_person = reach.as_ref().is_some_and(|reach| !reach.stand_in && reach.address.has_transport());
                let alone = match news.kind {
                    NewsKind::ReviewRequested
                        if !in_person || news.wait.delivery_status != Some(ReviewStatus::MissingNotification) =>
                    {
                        continue;
                    }
                    NewsKind::Question if !in_person => continue,
                    NewsKind::ReviewRequested => Some(news.key.clone()),
                    _ => None,
                };
                let place = (recipient.clone(), reach.as_ref().map(|reach| reach.address.clone()), alone);
                wakes.entry(place).or_insert_with(|| (reach, Vec::new())).1.push(news.clone());
            }
        }
        let mutes =
            [None, subject.task_id().cloned()].into_iter().filter_map(|scope| self.world.mutes.get(&scope).copied());
        let held_until = mutes.max().filter(|&until| self.now < until);
        let wake = |((recipient, ..), (reach, news)): ((Party, _, _), (_, Vec<News>))| {
            let signature = self.signature(&news[0].wait, &recipient, news.iter().map(|news| news.key.as_str()));
            Wake { subject: subject.clone(), recipient, reach, news, signature, held_until }
        };
        wakes.into_iter().map(wake).collect()
    }
}
