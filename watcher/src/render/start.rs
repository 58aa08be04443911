//! What a started agent reads first.

use askama::Template;
use fairway_model::sessions::Duty;
use fairway_model::{Interface, NextStep, Role, TaskId, TrackId};
use fairway_rules::starts::Errand;
use fairway_rules::waits::review_waits;
use fairway_state::{Task, View};

use super::{by_urgency, filled, is_review, prompt};

/// How many tracks' memory it is sent to read.
const TRACKS: usize = 3;

#[derive(Template)]
#[template(path = "start.txt")]
struct Start<'a> {
    role: &'a Role,
    task: &'a TaskId,
    place: Place,
    steps: Vec<String>,
    news: Option<String>,
    last_step: Option<String>,
}

enum Place {
    Fresh,
    Inherited,
    Own,
    Copy,
    /// With no git, every agent works in the project's folder.
    Shared,
}

/// What the agent has to work with.
#[derive(Clone, Copy)]
pub struct Means {
    pub interface: Interface,
    pub has_git: bool,
    /// It goes on in its own thread, and so knows the task.
    pub remembers: bool,
}

pub fn start_prompt(view: View<'_>, task: &Task, errand: &Errand, means: Means) -> String {
    let Means { interface, has_git, remembers } = means;
    let (is_author, is_continued) = (errand.duty == Duty::Author, errand.continued_session(view).is_some());
    let was_begun = !errand.is_ready_work() || task.runs.iter().any(|run| run.start.duty == Duty::Author);
    let place = match errand.duty {
        _ if !has_git => Place::Shared,
        Duty::Author if is_continued => Place::Own,
        Duty::Author if was_begun => Place::Inherited,
        Duty::Author => Place::Fresh,
        Duty::Reviewer | Duty::Listener => Place::Copy,
    };
    let mut told = by_urgency(&errand.wakes);
    told.retain(|(news, _)| !news.is_ready_work());
    let news = (!told.is_empty()).then(|| prompt::prompt(view, interface, &told, &review_waits(view, task)));

    let (id, say) = (|| task.id().clone(), |words: &str, step: NextStep| format!("{words}: {}", interface.name(&step)));
    let mut steps = Vec::new();
    if errand.is_ready_work() {
        steps.push(say("Claim it", NextStep::Claim { task: id(), role: None }));
    } else if is_author && !is_continued {
        steps.push(say("Take it over", NextStep::TakeOver(id())));
    }
    // A reviewer begins from its packet.
    if !remembers && errand.duty != Duty::Reviewer {
        let words = if task.reopening().is_some() { "Read it, and why it was reopened" } else { "Read it" };
        steps.push(say(words, NextStep::ShowTask(id())));
        // An agent with the tools has the hooks too, which give it the memory as it starts.
        let is_unread = |track: &TrackId| interface == Interface::Shell && view.track(track).is_some();
        let tracks = view.tracks_of(task).into_iter().filter(is_unread).take(TRACKS);
        steps.extend(tracks.map(|track| say("Read its track's memory", NextStep::ReadMemory(track))));
    }
    if let Place::Inherited = place {
        steps.push(say("See what was left", NextStep::GitStatus { worktree: None }));
    }
    let (go_on, mut last_step) =
        (say("See where it stands, and take the next step that this names", NextStep::Why(id())), None);
    if errand.is_ready_work() {
        steps.push(if has_git { "Do the work, and commit it." } else { "Do the work." }.into());
        steps.extend((!view.config.checks.is_empty()).then(|| say("Run its checks", NextStep::RunChecks(id()))));
        steps.push(say("Once it is right, ask for review", NextStep::RouteReview(id())));
    } else if news.is_none() {
        steps.push(go_on);
    } else if is_author && !told.iter().any(|(news, _)| is_review(news)) {
        // Other news says what has happened, and not how the work goes on.
        last_step = Some(go_on);
    }
    filled(&Start { role: &errand.role, task: task.id(), place, steps, news, last_step })
}
