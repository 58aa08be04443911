//! Whether a party has anything to stay listening for.

use fairway_model::sessions::Focus;
use fairway_model::{Party, Role, Subject};
use fairway_state::View;

use super::offers::is_with_another;
use super::{News, concerns, news_among};
use crate::reach::role_of;
use crate::waits::{Wait, WaitKind, WaitState, waits_of};

/// Whether `party` has news that it was not told, or is held up by something that will bring some.
pub fn is_kept_waiting(view: View<'_>, party: &Party, role: Option<&Role>) -> bool {
    view.subjects().any(|subject| is_kept_waiting_by(view, &subject, party, role))
}

/// Like [`is_kept_waiting`], of one subject.
pub fn is_kept_waiting_by(view: View<'_>, subject: &Subject, party: &Party, role: Option<&Role>) -> bool {
    let registered = role_of(view, party, None);
    let role = role.or(registered.as_ref());
    let is_me = |other: &Party| {
        let ended = view.contact(other).leaves_its_news();
        other == party
            || (ended || matches!(other, Party::Role(_)))
                && role.is_some()
                && role_of(view, other, None).as_ref() == role
    };
    let holds_me_up = |wait: &Wait| {
        let task = wait.task_id.as_ref().and_then(|id| view.task(id).ok());
        let mine = is_me(&wait.recipient) || task.is_some_and(|task| is_me(&task.author_party()));
        let open = !wait.settled && (wait.state == WaitState::Pending || wait.is_stuck());
        let round = task.zip(wait.domain.as_ref()).and_then(|(task, domain)| task.rounds.get(domain));
        open && match wait.kind {
            WaitKind::Review => mine && round.is_some_and(|round| round.clock().is_some()),
            WaitKind::PullRequest => mine && wait.suggested_command.as_ref().is_some_and(|it| it.bare().is_a_wait()),
            WaitKind::Generic | WaitKind::Monitor => is_me(&wait.recipient),
            // These are someone's turn to act, or always pending, so there is no answer to wait for.
            WaitKind::CompletionHandback
            | WaitKind::LiveWindow
            | WaitKind::ReviewComplete
            | WaitKind::Landed
            | WaitKind::ProviderSession
            | WaitKind::TrackMemory
            | WaitKind::Budget
            | WaitKind::Task => false,
        }
    };
    let rows = waits_of(view, subject);
    let told = |key| view.mailbox(subject).is_some_and(|mailbox| mailbox.was_told(party, key));
    let is_others = |news: &News| {
        news.is_ready_work() || news.needs_offer(party, &Focus::Mine) && is_with_another(view, news, party)
    };
    rows.iter().any(holds_me_up)
        || (news_among(view, subject, rows).iter()).any(|news| {
            concerns(view, news, party, role, &Focus::Mine, view.head()) && !told(&news.key) && !is_others(news)
        })
}
