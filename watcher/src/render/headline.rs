//! A piece of news in one line, made of ids and states alone.

use fairway_model::wakes::NewsKind;
use fairway_model::{NextStep, Subject};
use fairway_rules::waits::{Action, WaitKind, WaitState};
use fairway_rules::wakes::News;
use fairway_state::View;

use super::routed_commit;
use crate::transport::tmux;

pub fn name_of(subject: &Subject) -> String {
    match subject {
        Subject::Task(id) => id.to_string(),
        Subject::Track(id) => format!("track {id}"),
        Subject::Party(_) | Subject::Project => subject.to_string(),
    }
}

/// What the wait came to. Its row may say instead that an earlier try at this wake failed.
pub fn state_of(news: &News) -> WaitState {
    match news.kind {
        NewsKind::Ready => WaitState::Ready,
        NewsKind::Stale => WaitState::Stale,
        NewsKind::ReviewFailed
        | NewsKind::Failed
        | NewsKind::ReviewStale
        | NewsKind::Question
        | NewsKind::AtPrompt
        | NewsKind::TurnsFailing
        | NewsKind::OverBudget
        | NewsKind::Stalled
        | NewsKind::AwaitingInput
        | NewsKind::Blocked
        | NewsKind::ReviewStuck
        | NewsKind::ForgeFailing
        | NewsKind::Mergeable
        | NewsKind::ChangesRequested
        | NewsKind::Conflicts
        | NewsKind::Approved
        | NewsKind::ReviewRequested
        | NewsKind::TaskFinished
        | NewsKind::Settled => news.wait.state,
    }
}

fn why_stuck(news: &News) -> &'static str {
    match (news.wait.action, news.wait.state, &news.wait.prompt_command) {
        (Action::Reroute, ..) => "someone else has to be asked",
        (_, WaitState::NotificationFailed, _) => "the request did not arrive",
        (.., Some(NextStep::RecordNotification { .. })) => "no reviewer is there to hear of it",
        _ => "the request has not reached the reviewer in time",
    }
}

/// Whether it is about a review that a person can give on the task's pull request.
pub fn is_for_the_forge(view: View<'_>, news: &News) -> bool {
    let task = news.wait.task_id.as_ref().and_then(|id| view.find_task(id));
    view.config.forge.as_ref().zip(news.wait.domain.as_ref()).is_some_and(|(forge, domain)| forge.reviews_for(domain))
        && task.is_some_and(|task| task.pull_request().is_some_and(|pull| pull.is_open()))
}

/// Enough for a person to find the agent's terminal.
fn where_it_is(view: View<'_>, news: &News) -> String {
    let Subject::Party(party) = &news.wait.subject else { return String::new() };
    let Some(session) = view.live_session(party) else { return String::new() };
    let agent = session.thread.as_ref().map(|thread| thread.provider.to_string());
    let pane = session.pane.as_ref().filter(|pane| tmux::check_id(&pane.pane).is_ok());
    let signs = [agent, Some(format!("role {}", session.role)), pane.map(|pane| format!("tmux pane {}", pane.pane))];
    format!(" ({})", fairway_model::text::listed(signs.into_iter().flatten()))
}

pub fn headline(view: View<'_>, news: &News) -> String {
    let wait = &news.wait;
    let task = wait.task_id.as_ref().and_then(|id| view.task(id).ok());
    let domain = wait.domain.as_ref().map_or("", |domain| domain.as_str());
    let what = match news.kind {
        NewsKind::ReviewFailed | NewsKind::ReviewStuck if wait.action == Action::MappingRequired => {
            format!("nobody can be asked for the {domain} review")
        }
        NewsKind::ReviewFailed => format!("the request for the {domain} review did not arrive"),
        NewsKind::ReviewStuck if is_for_the_forge(view, news) => {
            format!("the {domain} review awaits you on its pull request")
        }
        NewsKind::Stalled if wait.kind == WaitKind::PullRequest => "its pull request is stuck".into(),
        NewsKind::ForgeFailing => "its pull request cannot be read from the forge".into(),
        NewsKind::Mergeable => "its pull request meets every gate, and awaits your merge".into(),
        NewsKind::ReviewStuck => format!("the {domain} review needs you: {}", why_stuck(news)),
        NewsKind::AtPrompt => format!("its agent asks for permission{}", where_it_is(view, news)),
        NewsKind::TurnsFailing => format!("its agent's turns keep failing{}", where_it_is(view, news)),
        NewsKind::Ready if wait.action == Action::ResumeTurn => "its last turn failed, and can go on now".into(),
        NewsKind::Ready if news.is_ready_work() => "it is ready to be claimed".into(),
        NewsKind::OverBudget if task.is_some() => "its budget has paused the work on it".into(),
        NewsKind::OverBudget => "the day's budget has paused all work".into(),
        NewsKind::Stalled => wait.wake_when.into(),
        NewsKind::AwaitingInput => "it awaits input".into(),
        NewsKind::Blocked => "it is blocked".into(),
        NewsKind::ReviewStale => format!("the {domain} review is stale"),
        NewsKind::ChangesRequested => format!("{domain} asked for changes"),
        NewsKind::Conflicts => "it conflicts with the trunk, and has to be rebased".into(),
        NewsKind::Approved => "every required review has approved".into(),
        NewsKind::Question => "a question awaits an answer".into(),
        NewsKind::ReviewRequested => {
            let commit = task.zip(wait.domain.as_ref()).and_then(|(task, domain)| routed_commit(task, domain));
            format!("{domain} is asked to review {}", commit.map_or("it".into(), |commit| format!("commit {commit}")))
        }
        NewsKind::TaskFinished => format!("the task is {}", task.map_or("finished", |task| task.status.as_str())),
        NewsKind::Failed | NewsKind::Stale | NewsKind::Ready | NewsKind::Settled => {
            format!("{} ({}) is {}", wait.wait_id, wait.wake_when, state_of(news))
        }
    };
    format!("{}: {what}", name_of(&wait.subject))
}
