//! `/live`: the control room for live operations. It shows them, and can start nothing.

use askama::Template;
use fairway_model::live::Phase;
use fairway_rules::live::{AuthorizationState, BudgetStatus, LiveFilter, live_windows, retry_budgets};

use super::badges::{ACT, BLOCKED, Badge, CLOSED, FAILED, GOOD, IDLE, STALE, WAITING};
use super::frame::Section;
use super::lists::{List, Lists};
use super::widgets::{Icon, Page, phase_name, words};
use crate::access::Visit;
use crate::query::Query;
use crate::reply::Reply;
use crate::shown::{FailureRow, WindowRow};

const MOST_LISTED: usize = 25;

#[derive(Template)]
#[template(path = "live.html")]
struct ControlRoom<'a> {
    p: Page<'a>,
    windows: List<WindowRow>,
    budgets: List<BudgetStatus>,
    findings: List<FailureRow>,
    /// An authorisation that cannot be read again may have lapsed.
    is_current: bool,
}

impl ControlRoom<'_> {
    fn may_run(&self, window: &WindowRow) -> bool {
        self.is_current && window.authorization_state == AuthorizationState::Authorized && !window.missed
    }

    /// Whether the operation may run now, and why.
    fn ruling(&self, window: &WindowRow) -> (Badge, String) {
        let by = window.authorized_by.as_ref().map(|name| format!(" by {}", self.p.line(name))).unwrap_or_default();
        let (look, why) = match window.authorization_state {
            _ if self.may_run(window) => {
                let label = if window.authorization_note.is_some() { "May run, on a condition" } else { "May run" };
                return (Badge::new(GOOD, label), format!("It was authorised{by}."));
            }
            AuthorizationState::Authorized if !self.is_current => (FAILED, "Its authorisation cannot be checked."),
            AuthorizationState::Authorized => (FAILED, "Its deadline has passed."),
            AuthorizationState::Lapsed => (FAILED, "Its authorisation has lapsed."),
            AuthorizationState::NotReady => (BLOCKED, "It cannot be authorised yet."),
            AuthorizationState::AwaitingAuthorization => (BLOCKED, "A person has yet to authorise it."),
            AuthorizationState::Ended if window.phase == Phase::Blocked => (BLOCKED, "It was stopped."),
            AuthorizationState::Ended => (CLOSED, "The run is over."),
        };
        (Badge::new(look, "Must not run"), why.into())
    }
}

fn standing(window: &WindowRow) -> Badge {
    match window.phase {
        _ if window.missed => Badge::new(STALE, "Overdue"),
        Phase::Blocked => Badge::new(BLOCKED, "Blocked"),
        Phase::Done => Badge::new(GOOD, "Done"),
        _ => Badge::new(WAITING, "Open"),
    }
}

/// Every phase in order: those that were passed, the current one, and those to come.
fn steps(window: &WindowRow) -> Vec<(Badge, bool)> {
    let last = if window.phase == Phase::Blocked { Phase::Blocked } else { Phase::Done };
    let phases = Phase::ALL.iter().filter(|phase| phase.is_open() || **phase == last);
    let step = |&phase: &Phase| {
        let look = match phase {
            Phase::Blocked => BLOCKED,
            _ if phase == window.phase && phase.is_open() => ACT,
            _ if phase <= window.phase && window.passed.contains(&phase) => GOOD,
            _ => IDLE,
        };
        (Badge::new(look, phase_name(phase)), phase == window.phase)
    };
    phases.map(step).collect()
}

fn allowance(budget: &BudgetStatus) -> Badge {
    match budget.reset_reviewed {
        _ if budget.exhausted => Badge::new(FAILED, "No retries left"),
        Some(false) => Badge::new(STALE, "Reset awaits review"),
        Some(true) | None => Badge::new(GOOD, "Retries left"),
    }
}

fn spent_percent(budget: &BudgetStatus) -> f64 {
    super::charts::percent(budget.spent.into(), budget.budget.into())
}

pub fn live(visit: &Visit) -> Reply {
    let lists = Lists::new(&Query::parse(visit.uri.query(), Lists::PARAMETERS)?)?.or("windows");
    let (p, filter) = (Page::new(visit, visit.lens()), LiveFilter::default());
    let windows = live_windows(p.view, &filter).into_iter().filter(|window| p.sees(&window.task_id));
    let budgets = retry_budgets(p.view, &filter).into_iter().filter(|budget| p.sees(&budget.task_id));
    let findings = visit.picture.plan().failures.iter().filter(|finding| p.sees(&finding.task_id));
    let page = ControlRoom {
        windows: lists.cut("windows", windows, MOST_LISTED).map(|window| WindowRow::of(window, p.lens)),
        budgets: lists.cut("budgets", budgets, MOST_LISTED),
        findings: lists.cut("failures", findings, MOST_LISTED).map(|finding| FailureRow::of(finding, p.lens)),
        is_current: visit.picture.is_current(),
        p,
    };
    visit.framed(Section::Live, "Control room", &page)
}
