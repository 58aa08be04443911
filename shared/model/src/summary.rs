//! A fact in one line, for logs and timelines.

use crate::git::Content;
use crate::review::place_in_code;
use crate::text::{abridged, counted, excerpt, listed};
use crate::{Event, Fact};

const CHARACTERS: usize = 240;

impl Fact {
    /// Safe for a terminal. It quotes what people wrote, so it never enters a prompt.
    pub fn summary(&self) -> String {
        excerpt(&sentence(&self.event), CHARACTERS)
    }

    /// The same sentence, with all of its text as it was stored.
    pub fn in_full(&self) -> String {
        sentence(&self.event)
    }

    /// Given the fact that defined its task before, an edit says what it changed.
    pub fn summary_after(&self, earlier: Option<&Self>) -> String {
        match (&self.event, earlier.map(|earlier| &earlier.event)) {
            (Event::Defined(after), Some(Event::Defined(before))) => after.edit_since(before),
            _ => self.summary(),
        }
    }
}

fn with(head: String, detail: Option<&String>) -> String {
    detail.map_or_else(|| head.clone(), |detail| format!("{head}: {detail}"))
}

fn at_commit(content: Option<&Content>) -> String {
    content.map(|content| format!(" at {}", content.short())).unwrap_or_default()
}

fn sentence(event: &Event) -> String {
    match event {
        Event::Defined(task) => with(format!("defined for {}", task.role), Some(&task.title)),
        Event::Imported { .. } => "read from a backlog file".into(),
        Event::StateImported(state) => format!("imported as {}", state.status),
        Event::Claimed(claim) if claim.taken_from.is_some() => {
            with(format!("taken over by {}", claim.role), claim.reason.as_ref())
        }
        Event::Claimed(claim) => format!("claimed by {}", claim.role),
        Event::StatusChanged(change) => {
            let forced = if change.overridden.is_empty() { "" } else { ", forced" };
            with(format!("moved from {} to {}{forced}", change.from_status, change.to_status), change.reason.as_ref())
        }
        Event::DomainsDropped(dropped) if dropped.domains.is_empty() => {
            with("dropped a dependency or a gate".into(), dropped.reason.as_ref())
        }
        Event::DomainsDropped(dropped) => {
            with(format!("dropped the review by {}", listed(&dropped.domains)), dropped.reason.as_ref())
        }
        Event::GitSeen(seen) => {
            let dirty = Some(&seen.uncommitted_paths)
                .filter(|paths| !paths.is_empty())
                .map(|paths| format!("uncommitted {}", abridged(paths, 3)));
            with(
                format!("saw {}{}", seen.branch.as_deref().unwrap_or("the worktree"), at_commit(seen.content.as_ref())),
                dirty.as_ref(),
            )
        }
        Event::PullRequestSeen(pull) => {
            let running = Some(&pull.running).filter(|runs| !runs.is_empty());
            let conflict = if pull.conflicts { ", in conflict" } else { "" };
            with(
                format!("saw pull request {}, at {}{conflict}", pull.label(), crate::git::short(&pull.head)),
                running.map(|runs| format!("running {}", abridged(runs, 3))).as_ref(),
            )
        }
        Event::ReviewDismissed(it) => format!("the review for {} by {} was dismissed", it.domain, it.reviewer),
        Event::ForgeFailing(outage) => with("the forge cannot be read".into(), Some(&outage.cause)),
        Event::ForgeUnchanged {} => "read the forge again".into(),
        Event::ForgeAnswered {} => "the forge answers again".into(),
        Event::Evidence(evidence) => with(format!("evidence, {}", evidence.result), Some(&evidence.command_text)),
        Event::Withdrawn(withdrawal) => {
            with(format!("withdrew failure {}", withdrawal.fact_id), Some(&withdrawal.reason))
        }
        Event::Handoff(handoff) => with(format!("handed off to {}", handoff.to_role), Some(&handoff.payload)),
        Event::Routed(routing) => with(
            format!(
                "routed to {}{}",
                listed(routing.asks.iter().map(|ask| &ask.domain)),
                at_commit(routing.content.as_ref())
            ),
            routing.reason.as_ref(),
        ),
        Event::Reviewed(review) => with(
            format!(
                "{} for {} by {}{}{}",
                review.verdict,
                review.domain,
                review.reviewer,
                review.relay(),
                at_commit(review.content.as_ref())
            ),
            review.reason.as_ref(),
        ),
        Event::Commented(comment) => {
            let about = match (comment.reply_to, place_in_code(comment.path.as_deref(), comment.line)) {
                (Some(first), _) => format!(", in reply to {first}"),
                (None, Some(place)) => format!(" on {place}"),
                (None, None) => String::new(),
            };
            with(format!("comment {} by {}{about}", comment.number, comment.author), Some(&comment.text))
        }
        Event::CommentResolved(resolution) => format!("resolved comment {}", resolution.number),
        Event::MergeOrdered(order) if order.behind.is_empty() => "no approved work has to merge before it".into(),
        Event::MergeOrdered(order) => {
            format!("approved work goes before it: {}", listed(order.behind.iter().map(|it| &it.task_id)))
        }
        Event::Notified(notice) => {
            with(format!("notification to {}, {}", notice.domain, notice.state), notice.reason.as_ref())
        }
        Event::Checkpoint(checkpoint) => with(format!("checkpoint, {}", checkpoint.state), Some(&checkpoint.summary)),
        Event::Handback(handback) => with(format!("handed back to {}", handback.to_role), Some(&handback.next_action)),
        Event::HandbackSuperseded(it) => with(format!("superseded handback {}", it.handoff_id), Some(&it.reason)),
        Event::MonitorStarted(monitor) => format!("started {} monitor {}", monitor.kind, monitor.monitor_id),
        Event::MonitorFinished(end) => format!("monitor {} finished, {}", end.monitor_id, end.result),
        Event::WaitAdded(wait) => {
            with(format!("{} waits for {}", wait.waiter.name(), wait.condition), wait.reason.as_ref())
        }
        Event::WaitSettled(settlement) => {
            with(format!("{} {}", settlement.how, settlement.wait_id), settlement.text.as_ref())
        }
        Event::Wake(wake) => {
            with(format!("wake for {} ({}), {}", wake.recipient.name(), wake.kind, wake.state), wake.reason.as_ref())
        }
        Event::Offered(offer) => format!("{} is offered to {}", offer.key.wait, offer.to.name()),
        Event::AgentStarted(start) => {
            format!("session {} is started as {}, for {}", start.session_id, start.duty, start.role)
        }
        Event::AgentExited(exit) => with(format!("the started agent {}", exit.ending.as_deed()), exit.reason.as_ref()),
        Event::Unheard { wake } => format!("the turn that wake {wake} started has failed"),
        Event::Woken { subject, .. } => format!("was given news of {subject}"),
        Event::Activity(activity) => format!("the agent is {}", activity.doing),
        Event::SessionRegistered(session) => format!("session is {}, as {}", session.status, session.role),
        Event::SessionEnded(end) => with(format!("session is over, {}", end.status), end.reason.as_ref()),
        Event::ProcessExited { .. } => "its process has exited".into(),
        Event::Parked(park) => format!("parked on {}", park.focus),
        Event::Unparked { .. } => "had news, and is no longer parked".into(),
        Event::LeftTrack { track_id } => format!("left track {track_id}"),
        Event::Memory(change) => format!("memory refreshed, with {}", counted(change.entries.len(), "new item")),
        Event::FollowUpCreated(it) => format!("created {} to follow up {}", it.task_id, it.finding),
        Event::Adopted(adoption) => format!("adopted the project {} from the Go Fairway", adoption.project),
        Event::Silenced { .. } => "what was news when it was adopted wakes nobody".into(),
        Event::Muted { task_id, until } => {
            format!("wakes for {} are held until {until}", task_id.as_ref().map_or("every task", |id| id.as_str()))
        }
        Event::WindowPhase(phase) => format!("live window in phase {}", phase.phase),
        Event::RetryBudget(_) => "retry budget recorded".into(),
        Event::Usage(usage) => {
            let (tokens, role) = (usage.total().map_or("some".into(), |total| total.to_string()), usage.role.as_ref());
            format!("{} used {tokens} tokens", role.map_or("an agent", |role| role.as_str()))
        }
        Event::Metered(_) => "its tokens are counted".into(),
        Event::DaySpent(day) => format!("{} tokens count against the day's budget", day.spending.tokens()),
        Event::BudgetRenewed => "the budget counts from here".into(),
        Event::Advice(advice) => format!("advice, which decides nothing: {}", advice.recommendation),
    }
}
