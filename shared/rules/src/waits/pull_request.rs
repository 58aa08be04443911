//! A task's pull request, and each CI run that failed on it, as waits.

use std::collections::BTreeMap;

use fairway_model::config::Forge;
use fairway_model::forge::PullState;
use fairway_model::wakes::NewsKind;
use fairway_model::{Event, NextStep, Occasion, Party, Stamp, Status, WaitId, facts_of};
use fairway_state::{Task, View};

use super::{Action, Cause, Turn, Wait, WaitKind, WaitState};
use crate::gates::{
    Closeout, GateKind, Obstacle, after_red_run, closeout, failed_ci_runs, goes_through_the_forge, obstacle_of,
};
use crate::review::policy_of;

/// The source of a deadline after which a poll has to confirm the row.
const NEXT_POLL: &str = "forge.interval";

pub(super) fn pull_request_rows(view: View<'_>, task: &Task) -> Vec<Wait> {
    let is_held = !view.is_finished(task) && !task.status.is(Status::TODO) && !task.status.is(Status::BLOCKED);
    let Some(forge) = view.config.forge.as_ref().filter(|_| is_held) else { return Vec::new() };
    let mut rows = failed_run_rows(task);
    rows.extend(
        Case { view, task, forge, has_red_run: !rows.is_empty() }.row().map(|row| or_to_a_person(view, task, row)),
    );
    rows
}

/// Whether a reminder is due, should a poll that begins now find nothing new.
pub fn awaits_a_poll(view: View<'_>, task: &Task) -> bool {
    let is_due = |row: &Wait| row.deadline_source.as_deref() == Some(NEXT_POLL) && view.has_passed(row.expires_at);
    pull_request_rows(view, task).iter().any(is_due)
}

/// Whether only the forge can show what happens next, so that its author need not run until there is news.
pub(crate) fn is_left_to_the_forge(view: View<'_>, task: &Task) -> bool {
    pull_request_rows(view, task).iter().any(ends_in_a_wait)
}

fn ends_in_a_wait(row: &Wait) -> bool {
    row.suggested_command.as_ref().is_some_and(|step| step.bare().is_a_wait())
}

/// An author may be unable to push, open or merge, and would then wait for good.
fn or_to_a_person(view: View<'_>, task: &Task, mut row: Wait) -> Wait {
    let told = row.causes.first().filter(|cause| !cause.kind.is_for_a_person() && ends_in_a_wait(&row));
    if let Some(Occasion::CameTrue { fact } | Occasion::Stale { fact }) = told.map(|cause| cause.key.occasion)
        && view.has_passed(view.config.response_due(row.since.max(task.last_activity.at)))
    {
        let key = row.wait_id.key(Occasion::Blocked { fact });
        row.causes.push(Cause { key, kind: NewsKind::Stalled, actor: Some(Party::Escalation) });
        (row.state, row.next_actor) = (WaitState::Stale, Party::Escalation.into());
    }
    row
}

fn failed_run_rows(task: &Task) -> Vec<Wait> {
    let newest: BTreeMap<_, _> =
        failed_ci_runs(task).filter_map(|failure| Some((failure.ci.as_ref()?.short_name(), failure))).collect();
    let rows = newest.into_iter().map(|(name, failure)| {
        let (id, author) = (task.id(), task.author_party());
        let reason = format!("check {name} failed in CI (fact {})", failure.id);
        let reason = failure.notes.as_ref().map_or(reason.clone(), |link| format!("{reason}: {link}"));
        let wait_id = WaitId::CiRun(id.clone(), name);
        let mut row = Wait::new(wait_id, WaitKind::PullRequest, id.into(), author.clone(), failure.created_at);
        (row.state, row.waiting_on, row.wake_when) = (WaitState::Ready, "CI".into(), "the check failed");
        (row.commit_sha, row.outcome, row.blocking) = (failure.commit_sha.clone(), Some("fail"), true);
        row.advise(Action::ResolveMergeBlockers, reason, Some(after_red_run(task)));
        row.fire(NewsKind::Ready, Occasion::CameTrue { fact: failure.id }, author);
        row
    });
    rows.collect()
}

struct Case<'a> {
    view: View<'a>,
    task: &'a Task,
    forge: &'a Forge,
    has_red_run: bool,
}

impl Case<'_> {
    fn row(&self) -> Option<Wait> {
        let Self { view, task, .. } = *self;
        if let Some(outage) = task.forge_outage() {
            let mut row = self.pending(outage.stamp(), "the forge cannot be read");
            let (reason, step) = Obstacle::Outage.advice(task);
            (row.state, row.since) = (WaitState::Stale, outage.since);
            row.advise(Action::MendForge, reason, Some(step));
            row.fire(NewsKind::ForgeFailing, Occasion::Stale { fact: outage.id }, Party::Escalation);
            return Some(row);
        }
        if !goes_through_the_forge(view, task) {
            return None;
        }
        let Some(obstacle) = obstacle_of(task) else { return self.clear_row() };
        let state = task.pull_request().map(|pull| pull.state);
        let ended = || task.pull_request_since(|pull| Some(pull.state) == state);
        let head = task.pull_request().map(|pull| pull.fact.head.as_str());
        let pushed = || task.pull_request_since(|pull| Some(pull.head.as_str()) == head);
        match obstacle {
            Obstacle::Outage => None,
            Obstacle::Closed => Some(self.news(obstacle, ended()?, "it was closed without a merge")),
            Obstacle::MergedUnseen => Some(self.news(obstacle, ended()?, "it was merged")),
            Obstacle::Missing if state == Some(PullState::Merged) && self.is_offered() => {
                Some(self.news(obstacle, ended()?, "it was merged, and work is left"))
            }
            Obstacle::Conflict => self.conflict_row(),
            _ if !self.is_offered() => None,
            Obstacle::Unfetched => Some(self.news(obstacle, pushed()?, "someone else pushed to it")),
            Obstacle::Missing => Some(self.reminder(obstacle, "none is open")),
            Obstacle::Unpushed => Some(self.reminder(obstacle, "it lacks the newest commit")),
            Obstacle::WrongBase => Some(self.reminder(obstacle, "its base is not the trunk")),
            Obstacle::Draft => Some(self.reminder(obstacle, "it is a draft")),
            Obstacle::Running => {
                let since =
                    task.pull_request_since(|pull| Some(pull.head.as_str()) == head && !pull.running.is_empty());
                Some(self.running_row(since?))
            }
        }
    }

    /// Whether its author has put the work forward. One that needs no review does so by opening a pull request.
    fn is_offered(&self) -> bool {
        let is_proposed = || self.task.pull_request().is_some_and(|pull| !pull.draft);
        self.task.status.is(Status::REVIEW)
            || is_proposed() && policy_of(self.view, self.task).required_domains().next().is_none()
    }

    fn pending(&self, since: Stamp, wake_when: &'static str) -> Wait {
        let (id, pull) = (self.task.id(), self.task.pull_request());
        let (wait_id, author) = (WaitId::PullRequest(id.clone()), self.task.author_party());
        let mut row = Wait::new(wait_id, WaitKind::PullRequest, id.into(), author, since.at);
        row.waiting_on = pull.as_ref().map_or("a pull request".into(), |it| format!("pull request #{}", it.number));
        (row.wake_when, row.commit_sha) = (wake_when, pull.map(|pull| pull.head.clone()));
        row
    }

    fn tell_author(&self, row: &mut Wait, since: Stamp) {
        row.state = WaitState::Ready;
        row.fire(NewsKind::Ready, Occasion::CameTrue { fact: since.seq }, self.task.author_party());
    }

    fn advised(&self, obstacle: Obstacle, since: Stamp, wake_when: &'static str) -> Wait {
        let (mut row, (reason, step)) = (self.pending(since, wake_when), obstacle.advice(self.task));
        row.advise(Action::ResolveMergeBlockers, reason, Some(step));
        row
    }

    fn news(&self, obstacle: Obstacle, since: Stamp, wake_when: &'static str) -> Wait {
        let mut row = self.advised(obstacle, since, wake_when);
        self.tell_author(&mut row, since);
        row
    }

    /// Nobody is told to do what they may just have done. They get some time, and then a poll must find it undone.
    fn is_overdue(&self, row: &mut Wait, since: Stamp) -> bool {
        let due = since.at + self.forge.interval;
        let later = &self.task.facts[self.task.facts.partition_point(|fact| fact.seq <= since.seq)..];
        match later.iter().find(|fact| matches!(fact.event, Event::ForgeUnchanged {}) && fact.at >= due) {
            Some(confirmed) => row.since = confirmed.at,
            None => row.expire(Some(due), NEXT_POLL),
        }
        row.expires_at.is_none()
    }

    fn reminder(&self, obstacle: Obstacle, wake_when: &'static str) -> Wait {
        let task = self.task;
        let commit = task.sighting().and_then(|seen| Some(&seen.fact.content.as_ref()?.commit));
        let at_it = facts_of!(task, GitSeen).rev().take_while(|it| it.content.as_ref().map(|it| &it.commit) == commit);
        let pull = task.pull_request().map(|seen| seen.fact);
        let unchanged = task.pull_request_since(|then| {
            pull.is_some_and(|now| (&now.head, &now.base, now.draft) == (&then.head, &then.base, then.draft))
        });
        let stamps = at_it.last().map(|seen| seen.stamp()).into_iter().chain(unchanged);
        let since = stamps.fold(task.status_since, Stamp::max);
        let mut row = self.advised(obstacle, since, wake_when);
        if self.is_overdue(&mut row, since) {
            self.tell_author(&mut row, since);
        }
        row
    }

    fn conflict_row(&self) -> Option<Wait> {
        let head = &self.task.pull_request()?.fact.head;
        let since = self.task.pull_request_since(|pull| pull.conflicts && pull.head == *head)?;
        let is_told_by_git = self.task.sighting().is_some_and(|seen| seen.conflicts_with.is_some());
        (!is_told_by_git || self.approved().is_none_or(|approved| approved.seq == 0))
            .then(|| self.news(Obstacle::Conflict, since, "it conflicts with its base"))
    }

    fn running_row(&self, since: Stamp) -> Wait {
        let (mut row, (reason, step)) = (self.pending(since, "CI finishes"), Obstacle::Running.advice(self.task));
        row.expire(self.view.config.response_due(since.at), "notification_ack_timeout");
        if self.view.has_passed(row.expires_at) {
            let step = step.after("find out why its CI run does not finish, and start it again");
            (row.state, row.since) = (WaitState::Stale, row.expires_at.unwrap_or(row.since));
            row.advise(Action::ResolveMergeBlockers, reason, Some(step));
            row.fire(NewsKind::Stale, Occasion::Stale { fact: since.seq }, self.task.author_party());
        } else {
            row.next_actor = Turn::Forge;
            row.advise(Action::AwaitForge, reason, Some(step));
        }
        row
    }

    fn approved(&self) -> Option<Stamp> {
        self.task.approved_by(policy_of(self.view, self.task).required_domains())
    }

    /// The pull request has the task's content, and its CI has finished.
    fn clear_row(&self) -> Option<Wait> {
        let Self { view, task, .. } = *self;
        let cleared = task.facts.iter().rfind(|fact| fact.event.is_from_the_forge())?.stamp();
        let approved = self.approved().filter(|_| self.is_offered() && !self.has_red_run)?;
        let since = cleared.max(approved);
        let mut row = self.pending(since, "the forge no longer holds it up");
        let Closeout::Held(gate) = closeout(view, task) else { return None };
        match (gate.blocking, gate.kind) {
            (false, GateKind::PullRequest) if !self.forge.authors_merge => {
                let pushed = task.pull_request_since(|pull| pull.is_open() && task.is_at(&pull.head))?;
                (row.wake_when, row.next_actor) = ("it is merged", Party::Escalation.into());
                row.advise(Action::MergePullRequest, gate.detail, gate.suggested_command);
                // The forge may be set to merge it by itself.
                if self.is_overdue(&mut row, since) {
                    let occasion = Occasion::Recorded { fact: pushed.max(approved).seq };
                    row.fire(NewsKind::Mergeable, occasion, Party::Escalation);
                }
                return Some(row);
            }
            (false, GateKind::PullRequest) => row.advise(Action::RunMergeReady, gate.detail, gate.suggested_command),
            (true, _) if cleared > approved => {
                row.advise(Action::ResolveMergeBlockers, gate.detail, gate.suggested_command)
            }
            _ => return None,
        }
        row.prompt_command = Some(NextStep::MergeReady(task.id().clone()));
        // An approval that came last is news of its own.
        if cleared > approved || self.is_overdue(&mut row, since) {
            self.tell_author(&mut row, since);
        }
        Some(row)
    }
}
