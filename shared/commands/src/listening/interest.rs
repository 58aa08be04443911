//! What one listener wants to hear of. The listener and its host's listener both ask here, so they cannot disagree.

use fairway_model::sessions::Park;
use fairway_model::waits::Condition;
use fairway_model::{Fact, Party, Recorded, Seq, Subject};
use fairway_rules::budget::holds_back;
use fairway_rules::reach::own_address;
use fairway_rules::wakes::{News, concerns, hands_over_window, is_kept_waiting_by};
use fairway_state::{Task, View};
use serde::{Deserialize, Serialize};

/// The provider of news that its recipient asked for.
pub(super) const PULL: &str = "wait_block";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Interest {
    pub party: Party,
    pub park: Park,
    /// The fact that recorded the park.
    pub parked: Fact,
    /// What happens from this fact on is news.
    pub since: Seq,
}

impl Interest {
    pub fn recorded_park(&self) -> Recorded<Park> {
        self.parked.recorded(self.park.clone())
    }

    /// What of `news` is for this listener, and new to it.
    pub fn untold_among(&self, view: View<'_>, news: &[News]) -> Vec<News> {
        let role = self.park.role.as_ref();
        let wanted = |news: &News| {
            !news.is_ready_work() && concerns(view, news, &self.party, role, &self.park.focus, self.since)
                || self.park.takes_work && hands_over_window(view, news, role)
        };
        let is_due =
            |news: &News| !self.has_had(view, news) && !holds_back(view, &self.party, news.wait.task_id.as_ref());
        news.iter().filter(|news| wanted(news) && is_due(news)).cloned().collect()
    }

    /// A push counts only if it went to the caller itself, and not while the caller was listening here.
    fn has_had(&self, view: View<'_>, news: &News) -> bool {
        let own_target = own_address(view, &self.party).map(|address| address.target);
        let role = self.park.role.clone().map(Party::Role);
        let mut attempts = view.mailbox(&news.wait.subject).into_iter().flat_map(|mailbox| mailbox.attempts(&news.key));
        attempts.any(|wake| {
            let through_role =
                role.as_ref() == Some(&wake.recipient) && own_target.is_some() && wake.target == own_target;
            let pushed_meanwhile = wake.id > self.since && wake.provider.as_deref() != Some(PULL);
            wake.went_out() && !wake.stand_in && !pushed_meanwhile && (wake.recipient == self.party || through_role)
        })
    }

    /// Whether the task's work reaching the trunk would be news.
    pub fn awaits_landing(&self, task: &Task) -> bool {
        let is_callers = |party: &Party| {
            *party == self.party || matches!(party, Party::Role(it) if Some(it) == self.park.role.as_ref())
        };
        let mut waits = task.mailbox.open_waits().filter(|added| added.wait.condition == Condition::Landed);
        match self.park.focus.task_id() == Some(task.id()) {
            true => waits.next().is_some() || task.approved_contents().next().is_some(),
            false => waits.any(|added| is_callers(&added.wait.waiter)),
        }
    }

    /// The time tells this park from one that has its number in a restored log.
    pub fn is_parked(&self, view: View<'_>) -> bool {
        let mut parks = view.presence(&self.party).into_iter().flat_map(|presence| &presence.parks);
        parks.any(|park| park.stamp() == self.parked.stamp())
    }

    pub fn is_kept_waiting_by(&self, view: View<'_>, subject: &Subject) -> bool {
        is_kept_waiting_by(view, subject, &self.party, self.park.role.as_ref())
    }
}
