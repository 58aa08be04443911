//! `/live`: the control room for live operations. It shows them, and can start nothing.

use askama::Template;
use fairway_model::live::Phase;
use fairway_rules::live::{AuthorizationState, BudgetStatus, LiveFilter, live_windows, retry_budgets};

use super::badges::{ACT, BLOCKED, Badge, CLOSED, FAILED, GOOD, IDLE, PERSON, STALE, WAITING};
use super::frame::Section;
use super::widgets::{Icon, Page, words};
use crate::access::Visit;
use crate::reply::Reply;
use crate::shown::{FailureRow, WindowRow};
use crate::tables::Table;

const MOST_LISTED: usize = 25;

#[derive(Template)]
#[template(path = "live.html")]
struct ControlRoom<'a> {
    p: Page<'a>,
    windows: Vec<WindowRow>,
    table: Table,
    budgets: Vec<BudgetStatus>,
    findings: Vec<FailureRow>,
}

fn standing(window: &WindowRow) -> Badge {
    match window.phase {
        _ if window.missed => Badge::new(FAILED, "Deadline missed"),
        Phase::Blocked => Badge::new(BLOCKED, "Blocked"),
        Phase::Done => Badge::new(GOOD, "Done"),
        _ if window.authorization_state == AuthorizationState::Lapsed => Badge::new(FAILED, "Authorisation lapsed"),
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
        (Badge::new(look, words(phase.as_str())), phase == window.phase)
    };
    phases.map(step).collect()
}

fn authorization(window: &WindowRow) -> Badge {
    let look = match window.authorization_state {
        AuthorizationState::NotReady => IDLE,
        AuthorizationState::AwaitingAuthorization => PERSON,
        AuthorizationState::Authorized => GOOD,
        AuthorizationState::Lapsed => FAILED,
        AuthorizationState::Ended => CLOSED,
    };
    Badge::new(look, words(window.authorization_state.as_str()))
}

fn allowance(budget: &BudgetStatus) -> Badge {
    match budget.reset_reviewed {
        _ if budget.exhausted => Badge::new(FAILED, "Exhausted"),
        Some(false) => Badge::new(STALE, "Reset awaits review"),
        Some(true) | None => Badge::new(GOOD, "Holds"),
    }
}

fn spent_percent(budget: &BudgetStatus) -> f64 {
    super::charts::percent(budget.spent.into(), budget.budget.into())
}

pub fn live(visit: &Visit) -> Reply {
    let (p, mut table) = (Page::new(visit, visit.lens()), Table::paged(visit)?);
    let (view, filter) = (p.view, LiveFilter::default());
    let windows = table.cut(live_windows(view, &filter).into_iter().filter(|window| p.sees(&window.task_id)).collect());
    let windows = windows.into_iter().map(|window| WindowRow::of(window, p.lens)).collect();
    let budgets = retry_budgets(view, &filter).into_iter().filter(|budget| p.sees(&budget.task_id)).collect();
    let findings = visit.picture.plan().failures.iter().filter(|finding| p.sees(&finding.task_id));
    let findings = findings.map(|finding| FailureRow::of(finding, p.lens)).collect();
    visit.framed(Section::Live, "Control room", &ControlRoom { p, windows, table, budgets, findings })
}
