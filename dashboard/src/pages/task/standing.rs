//! The four things that make a task done: its reviews, its checks, its pull request and its landing.

use askama::Template;
use askama::filters::HtmlSafe;
use fairway_model::forge::PullState;
use fairway_model::tasks::EvidenceResult;
use fairway_model::{Domain, Recorded, text};
use fairway_rules::gates::{Gate, GateKind, counts_for, red_runs};
use fairway_rules::review::{lapse_of, policy_of};
use fairway_rules::waits::{WaitKind, waits_of};
use fairway_state::Task;

use crate::pages::badges::{Badge, CLOSED, FAILED, IDLE, MERGE, STALE, WAITING, WORKING};
use crate::pages::situation::Situation;
use crate::pages::widgets::{Icon, Page};
use crate::shown::{Landing, PullRow, Shown};

const MOST_NAMED: usize = 3;

#[derive(Template)]
#[template(path = "parts/standing.html")]
pub struct Standing<'a> {
    p: Page<'a>,
    reviews: Vec<(Domain, Badge)>,
    checks: (Badge, String),
    pull: Option<PullRow>,
    landing: (Badge, String),
}

impl HtmlSafe for Standing<'_> {}

impl<'a> Standing<'a> {
    pub fn of(p: &Page<'a>, task: &Task, gates: &[Gate]) -> Self {
        let (pull, (landing, detail)) = (PullRow::of(task, p.lens), Landing::of(task, p.lens));
        let landing = match landing {
            Landing::Landed => Badge::new(MERGE, "Landed"),
            Landing::NotYet if p.view.is_finished(task) => Badge::new(STALE, "Not seen to land"),
            Landing::NotYet => Badge::new(IDLE, "Not yet"),
            Landing::NothingToLand => Badge::new(CLOSED, "Nothing to land"),
            Landing::Lost => Badge::new(FAILED, "Lost"),
            Landing::Reverted => Badge::new(FAILED, "Reverted"),
            Landing::Unknown => Badge::new(CLOSED, "Not known"),
        };
        let checks = checks(p, task, gates, pull.as_ref().map_or(0, |pull| pull.running));
        Self { p: p.clone(), reviews: reviews(p, task), checks, pull, landing: (landing, detail) }
    }

    fn pull_badge(&self, pull: &PullRow) -> Badge {
        match pull.state {
            PullState::Merged => Badge::new(MERGE, "Merged"),
            PullState::Closed => Badge::new(CLOSED, "Closed, not merged"),
            PullState::Open if pull.conflicts => Badge::new(STALE, "Conflicts"),
            PullState::Open if pull.draft => Badge::new(IDLE, "Draft"),
            PullState::Open => Badge::new(WORKING, "Open"),
        }
    }
}

/// Each review that the task needs, and each other that has a verdict.
fn reviews(p: &Page<'_>, task: &Task) -> Vec<(Domain, Badge)> {
    let (policy, waits) = (policy_of(p.view, task), waits_of(p.view, &task.id().into()));
    let mut domains: Vec<_> = policy.required_domains().collect();
    let judged = task.rounds.iter().filter(|(domain, round)| round.verdict.is_some() && !domains.contains(domain));
    domains.extend(judged.map(|(domain, _)| domain).collect::<Vec<_>>());
    let badge = |domain: &Domain| {
        let round = task.rounds.get(domain);
        let is_asked = round.is_some_and(|round| round.clock().is_some() && round.withdrawn.is_none());
        let wait = waits.iter().find(|wait| wait.kind == WaitKind::Review && wait.domain.as_ref() == Some(domain));
        match (round.and_then(|round| round.verdict.as_ref()), wait.map(Situation::of_wait)) {
            _ if round.is_some_and(|round| lapse_of(task, round).is_some()) => {
                Badge::new(STALE, "Changed since approval")
            }
            (Some(review), _) => Badge::verdict(review.verdict),
            _ if p.view.is_finished(task) => Badge::new(CLOSED, "No verdict"),
            (None, Some(situation)) if is_asked || situation == Situation::NoReviewer => situation.badge(),
            (None, _) => Badge::new(IDLE, "Not requested yet"),
        }
    };
    domains.into_iter().map(|domain| (domain.clone(), badge(domain))).collect()
}

/// Only what ran on the task's present content counts, as for its gates.
fn checks(p: &Page<'_>, task: &Task, gates: &[Gate], running: usize) -> (Badge, String) {
    let unmet = gates.iter().filter(|gate| gate.kind == GateKind::Check && !gate.ok);
    let unmet: Vec<_> = unmet.map(|gate| gate.row(p.lens).detail).collect();
    let first_unmet = || text::abridged(&unmet, 1);
    if !red_runs(task).is_empty() {
        return (Situation::Failed.badge(), first_unmet());
    }
    if running > 0 {
        return (Badge::new(WAITING, "Running"), format!("{} to finish", text::counted(running, "CI run")));
    }
    if !unmet.is_empty() {
        return (Badge::new(IDLE, "Not passed yet"), first_unmet());
    }
    // A failure that is not red has been withdrawn, or has passed since.
    let mut current: Vec<_> =
        task.evidence().rev().filter(|it| it.result != EvidenceResult::Fail && counts_for(task, it)).collect();
    let mut seen = std::collections::HashSet::new();
    current.retain(|it| seen.insert(it.fact.command_text.as_str()));
    let worst = current.iter().find(|it| it.result != EvidenceResult::Pass).or(current.first());
    let Some(worst) = worst.map(|it| it.result) else {
        return match task.evidence().next() {
            Some(_) => {
                (Badge::new(IDLE, "None that counts"), "Earlier runs were on other content, or withdrawn".into())
            }
            None => (Badge::new(CLOSED, "None recorded"), String::new()),
        };
    };
    current.retain(|it| it.result == worst);
    let is_reported = current.iter().any(|it| !it.witnessed && it.ci.is_none());
    let names = current.into_iter().filter_map(|it| Recorded::cloned(it).row(p.lens).command_text);
    let names = text::abridged(&names.map(|name| text::excerpt(&name, 40)).collect::<Vec<_>>(), MOST_NAMED);
    let source = is_reported.then(|| "reported, not run by Fairway".to_owned());
    (Badge::evidence(&worst), text::joined(text::given(Some(names)).into_iter().chain(source), "; "))
}
