//! What a started agent reads first.

use askama::Template;
use fairway_model::sessions::Duty;
use fairway_model::{Interface, NextStep, Role, TaskId};
use fairway_rules::starts::Errand;
use fairway_rules::waits::review_waits;
use fairway_state::{Task, View};

use super::{by_urgency, filled, prompt};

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
}

enum Place {
    Fresh,
    Inherited,
    Own,
    Copy,
    /// With no git, every agent works in the project's folder.
    Shared,
}

pub fn start_prompt(view: View<'_>, task: &Task, errand: &Errand, interface: Interface, has_git: bool) -> String {
    let is_continued = errand.continued_session(view).is_some();
    let was_begun =
        task.started && !errand.is_ready_work() || task.runs.iter().any(|run| run.start.duty == Duty::Author);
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

    let (id, name) = (|| task.id().clone(), |step: NextStep| interface.name(&step));
    let mut steps = Vec::new();
    if errand.duty == Duty::Author && !is_continued {
        steps.push(match errand.is_ready_work() {
            true => format!("Claim it: {}", name(NextStep::Claim { task: id(), role: None })),
            false => format!("Take it over: {}", name(NextStep::TakeOver(id()))),
        });
        steps.push(format!("Read it: {}", name(NextStep::ShowTask(id()))));
        // An agent with the tools has the hooks too, which give it the memory as it starts.
        let tracks = view
            .tracks_of(task)
            .into_iter()
            .filter(|track| interface == Interface::Shell && view.track(track).is_some());
        steps.extend(
            tracks.take(TRACKS).map(|track| format!("Read its track's memory: {}", name(NextStep::ReadMemory(track)))),
        );
        steps.extend(
            matches!(place, Place::Inherited).then(|| format!("See what was left: {}", name(NextStep::GitStatus))),
        );
    }
    if errand.is_ready_work() {
        steps.push(if has_git { "Do the work, and commit it." } else { "Do the work." }.into());
        steps.extend(
            (!view.config.checks.is_empty()).then(|| format!("Run its checks: {}", name(NextStep::RunChecks(id())))),
        );
        steps.push(format!("Once it is right, ask for review: {}", name(NextStep::RouteReview(id()))));
    } else if news.is_none() {
        steps.push(format!(
            "See where it stands, and take the next step that this names: {}",
            name(NextStep::Why(id()))
        ));
    }
    filled(&Start { role: &errand.role, task: task.id(), place, steps, news })
}
