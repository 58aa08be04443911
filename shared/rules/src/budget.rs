//! Whether a budget is spent. It then holds every start and wake, and never a turn that is running.

use fairway_model::spending::{DaySpending, Spending};
use fairway_model::{Event, NextStep, Party, TaskId, Time, text};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use crate::usage::{cost_of, missing_price, money};

/// What an agent is told, where it would otherwise ask again.
pub const SPENT: &str =
    "a budget is spent, and only a person can lift that; end your turn, and you are woken once they have";

/// How one budget stands.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct BudgetRow {
    /// With none, it is the day's.
    pub task_id: Option<TaskId>,
    pub tokens: u64,
    pub token_limit: Option<u64>,
    /// Null while some usage has no price.
    pub cost: Option<f64>,
    pub cost_limit: Option<f64>,
    /// When the day's begins again.
    pub renews_at: Option<Time>,
    /// Why it holds starts and wakes, if it does.
    pub stop: Option<Stop>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Stop {
    pub reason: String,
    /// The change to the config that lifts it.
    pub edit: String,
    /// The command that lifts it, for another budget's worth.
    pub command: NextStep,
    /// The fact from which the budget counts, and a number for the limit that was reached. Another of either is news.
    #[serde(skip)]
    pub occasion: (fairway_model::Seq, u32),
    #[serde(skip)]
    pub since: Time,
}

impl BudgetRow {
    /// "1.20 of 5.00", for each limit that is set.
    pub fn standing(&self) -> String {
        let tokens = self.token_limit.map(|limit| format!("{} of {limit} tokens", self.tokens));
        let cost = self.cost.map_or("an unknown part".into(), money);
        text::listed(
            tokens.into_iter().chain(self.cost_limit.map(|limit| format!("{cost} of {} in cost", money(limit)))),
        )
    }
}

/// The one test for whoever would start or wake an agent, for `task` or for none.
pub fn is_over_budget(view: View<'_>, task: Option<&TaskId>) -> bool {
    let of_task = || task_budget(view, view.find_task(task?)?);
    day_budget(view).is_some_and(|day| day.stop.is_some()) || of_task().is_some_and(|task| task.stop.is_some())
}

/// Whether news is kept from a party that asks for it. An agent that got it would work on, so only a person does.
pub fn holds_back(view: View<'_>, party: &Party, task: Option<&TaskId>) -> bool {
    !matches!(party, Party::User(_)) && is_over_budget(view, task)
}

/// What has been spent today, as the next record of it must begin.
pub fn spent_today(view: View<'_>) -> DaySpending {
    let today = view.day_spending().filter(|day| view.has_passed(day.start) && !view.has_passed(day.end()));
    today.map_or_else(|| DaySpending::begin(view.now, view.head() + 1), |day| day.fact.clone())
}

/// With none, the config sets no limit.
pub fn day_budget(view: View<'_>) -> Option<BudgetRow> {
    let limits = (view.config.budget.day_tokens, view.config.budget.day_cost);
    let day = (limits != (None, None)).then(|| spent_today(view))?;
    let last = view.day_spending().map_or(day.start, |day| day.created_at);
    Some(BudgetRow { renews_at: Some(day.end()), ..stand(view, None, &day.spending, limits, last) })
}

/// With none, the config sets no limit, or the task is finished.
pub fn task_budget(view: View<'_>, task: &Task) -> Option<BudgetRow> {
    let limits = (view.config.budget.task_tokens, view.config.budget.task_cost);
    if limits == (None, None) || view.is_finished(task) {
        return None;
    }
    let (mut spending, mut last) = (Spending::default(), task.created_at);
    for fact in &task.facts {
        match &fact.event {
            Event::Usage(usage) => {
                usage.spend().into_iter().for_each(|spend| spending.add(spend));
                last = fact.at;
            }
            Event::BudgetRenewed => spending = Spending { since: fact.seq, spent: Vec::new() },
            _ => {}
        }
    }
    Some(stand(view, Some(task.id()), &spending, limits, last))
}

/// The day's, and then those of the unfinished tasks that have used any, most tokens first.
pub fn list_budgets(view: View<'_>) -> Vec<BudgetRow> {
    let tasks = view.open_tasks().filter_map(|task| task_budget(view, task));
    let mut tasks: Vec<_> = tasks.filter(|row| row.tokens > 0).collect();
    tasks.sort_by_key(|row| (row.stop.is_none(), std::cmp::Reverse(row.tokens)));
    day_budget(view).into_iter().chain(tasks).collect()
}

/// `last` is when it last grew.
fn stand(
    view: View<'_>,
    task: Option<&TaskId>,
    spending: &Spending,
    (token_limit, cost_limit): (Option<u64>, Option<f64>),
    last: Time,
) -> BudgetRow {
    let costs = spending.spent.iter().map(|spend| cost_of(spend, view.config));
    let cost = costs.sum::<Option<f64>>().map(|cost| (cost * 1e10).round() / 1e10 + 0.0);
    let (tokens, unpriced) = (spending.tokens(), || missing_price(&spending.spent, view.config));
    let (scope, whose) = task.map_or(("day", "today".into()), |id| ("task", id.to_string()));
    let raise = |unit| format!("raise {scope}_{unit} under [budget]");
    let stop = match (token_limit, cost_limit, cost) {
        (Some(limit), ..) if tokens >= limit => {
            Some((format!("{whose} has used {tokens} tokens, of a budget of {limit}"), raise("tokens"), limit as f64))
        }
        (_, Some(limit), Some(cost)) if cost >= limit => {
            Some((format!("{whose} has cost {}, of a budget of {}", money(cost), money(limit)), raise("cost"), limit))
        }
        (_, Some(_), None) => unpriced().map(|(model, edit)| {
            (format!("what {whose} has cost is not known, since {model} has no price"), edit, 0.0)
        }),
        _ => None,
    };
    let stop = stop.map(|(reason, edit, limit)| Stop {
        occasion: (spending.since, u32::from_str_radix(&text::digest(format!("{edit} {limit}"))[..7], 16).unwrap_or(0)),
        command: NextStep::RenewBudget(task.cloned()),
        since: last,
        reason,
        edit,
    });
    BudgetRow { task_id: task.cloned(), tokens, token_limit, cost, cost_limit, renews_at: None, stop }
}
