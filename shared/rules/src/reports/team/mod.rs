//! Who worked, waited and was stuck in a period, by role, and when a role's work lay with nobody on it.

mod intervals;
mod seats;
mod stints;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use fairway_model::{Role, SessionId, TaskId, Time, facts_of, vocabulary};
use fairway_state::{SessionHistory, Task, View};
use schemars::JsonSchema;
use serde::Serialize;

pub use intervals::Interval;
use stints::Stint;
pub use stints::Stretch;

use super::idle::{self, Idleness};
use super::{Period, Pickup, UsageTotals};
use crate::liveness::{SessionState, is_in_hand};
use crate::review::route_for;
use crate::tasks::is_ready;
use crate::usage::estimated_cost;

vocabulary! {
    /// A session's state, as roughly as a timeline shows it.
    pub enum Condition("condition") {
        Stuck = "stuck",
        Working = "working",
        Waiting = "waiting",
        Idle = "idle",
    }
}

impl Condition {
    pub fn of(state: SessionState) -> Self {
        use SessionState::*;
        match state {
            Working => Self::Working,
            Parked => Self::Waiting,
            Idle | Complete => Self::Idle,
            AtPrompt | Failed | Gone | Stale | OutOfUsage | MissingProof | Interrupted => Self::Stuck,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Team {
    #[serde(flatten)]
    pub period: Period,
    /// In the config's order, and then by name.
    pub roles: Vec<TeamRole>,
    /// When some role had work to pick up, and no agent of any role was working.
    pub standstills: Vec<Interval>,
    pub usage: UsageTotals,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct TeamRole {
    pub role: Role,
    /// How many agents the watcher may run at once.
    pub most_started: u32,
    pub agents: Vec<Seat>,
    /// What the role could pick up now, the oldest first.
    pub queue: Vec<Queued>,
    /// Its tasks in progress that no agent is seen on.
    pub unseen: Vec<TaskId>,
    /// When the role had work to pick up, and none of its agents was working.
    pub unattended: Vec<Interval>,
    /// With the usage that names no session.
    pub usage: UsageTotals,
}

/// One agent at a time: a place that the watcher fills turn by turn, or a session that someone started.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Seat {
    /// Whether the watcher starts its agents.
    pub started: bool,
    /// The newest agent's, as are the next two.
    pub session_id: SessionId,
    pub program: Option<String>,
    pub worktree: Option<String>,
    /// Whether that session has not ended.
    pub is_present: bool,
    /// With none, the seat is empty. Its start can lie before the period.
    pub now: Option<Stretch>,
    /// When the newest agent left.
    pub left_at: Option<Time>,
    /// Cut to the period.
    pub timeline: Vec<Stretch>,
    pub usage: UsageTotals,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Queued {
    pub task_id: TaskId,
    pub waiting_for: Pickup,
    pub since: Time,
}

impl Seat {
    pub fn condition(&self) -> Option<Condition> {
        self.now.as_ref().map(|now| Condition::of(now.state))
    }

    fn of(row: &[Stint<'_>], period: Period) -> Option<Self> {
        let cut = |stretch: &Stretch| {
            let (start, end) = period.clip(stretch.start, Some(stretch.end))?;
            (start < end).then(|| Stretch { start, end, ..stretch.clone() })
        };
        let (last, timeline): (_, Vec<_>) =
            (row.last()?, row.iter().flat_map(|stint| &stint.stretches).filter_map(cut).collect());
        (last.lasts || !timeline.is_empty()).then(|| Self {
            started: last.session.started_for.is_some(),
            session_id: last.id.clone(),
            program: last.session.provider.clone(),
            worktree: last.session.worktree_name().map(Into::into),
            is_present: last.end.is_none(),
            now: last.stretches.last().filter(|_| last.lasts).cloned(),
            left_at: last.end,
            timeline,
            usage: UsageTotals::default(),
        })
    }
}

impl TeamRole {
    fn new(view: View<'_>, role: Role) -> Self {
        let most_started = view.config.start_of(&role).map_or(0, |start| start.max);
        let (agents, queue, unseen, unattended, usage) = Default::default();
        Self { role, most_started, agents, queue, unseen, unattended, usage }
    }

    fn working(&self) -> impl Iterator<Item = Interval> {
        let stretches = self.agents.iter().flat_map(|seat| &seat.timeline);
        stretches.filter(|it| it.state == SessionState::Working).map(|it| Interval { start: it.start, end: it.end })
    }
}

/// The roles so far, each made when it is first named.
struct Roles<'a>(View<'a>, BTreeMap<Role, TeamRole>);

impl Roles<'_> {
    fn entry(&mut self, role: &Role) -> &mut TeamRole {
        self.1.entry(role.clone()).or_insert_with(|| TeamRole::new(self.0, role.clone()))
    }
}

/// Each session's stints: when one began, and in which seat of which role.
type Seating<'a> = HashMap<&'a SessionId, BTreeMap<Time, (Role, usize)>>;

/// The period must end at the view's time, and the world must hold what changed in it.
pub fn team(view: View<'_>, histories: &HashMap<SessionId, SessionHistory>, period: Period) -> Team {
    let mut roles = Roles(view, BTreeMap::new());
    view.config.roles.iter().for_each(|role| _ = roles.entry(&role.name));
    let seating = seat_agents(&mut roles, histories, period);
    let queued = queue_work(&mut roles, period);
    let usage = share_usage(&mut roles, &seating, period);
    let mut roles: Vec<_> = roles.1.into_values().collect();
    roles.sort_by_key(|it| view.config.roles.iter().position(|role| role.name == it.role).unwrap_or(usize::MAX));
    let working: Vec<_> = roles.iter().flat_map(TeamRole::working).collect();
    Team { period, standstills: intervals::without(&queued, &working), roles, usage }
}

fn seat_agents<'a>(
    roles: &mut Roles<'a>,
    histories: &HashMap<SessionId, SessionHistory>,
    period: Period,
) -> Seating<'a> {
    let (view, mut by_role, mut seating) = (roles.0, BTreeMap::<_, Vec<_>>::new(), Seating::new());
    for (id, presence, _) in view.sessions() {
        let stints = histories.get(id).into_iter().flat_map(|history| stints::stints_of(view, id, presence, history));
        for stint in stints.filter(|stint| stint.lingers_at(period.since).is_some()) {
            by_role.entry(stint.session.role.clone()).or_default().push(stint);
        }
    }
    for (role, stints) in by_role {
        let entry = roles.entry(&role);
        for row in seats::rows_of(stints, entry.most_started as usize) {
            let Some(seat) = Seat::of(&row, period) else { continue };
            for stint in row {
                seating.entry(stint.id).or_default().insert(stint.start, (role.clone(), entry.agents.len()));
            }
            entry.agents.push(seat);
        }
    }
    seating
}

fn takers(view: View<'_>, known: &BTreeSet<Role>, task: &Task, stretch: &idle::Stretch) -> Vec<Role> {
    match (stretch.awaits, &stretch.domain) {
        (Pickup::Reviewer, Some(domain)) => {
            vec![route_for(view, task, domain).map_or_else(|| domain.as_role(), |route| route.reviewer)]
        }
        (Pickup::Claim, _) => {
            let fitting: Vec<_> = known.iter().filter(|role| view.config.hands_to(task, role)).cloned().collect();
            if fitting.is_empty() { vec![task.role.clone()] } else { fitting }
        }
        (Pickup::Reviewer | Pickup::Author, _) => vec![task.owner.clone()],
    }
}

/// The idle time of the reports, by the role that could have ended it. Returns all of it.
fn queue_work(roles: &mut Roles<'_>, period: Period) -> Vec<Interval> {
    let view = roles.0;
    let known = roles.1.keys().filter(|&role| *role != Role::agent()).cloned().collect();
    let seats = roles.1.values().flat_map(|role| role.agents.iter().map(move |seat| (&role.role, seat)));
    let taken: HashSet<_> = seats
        .filter(|(_, seat)| seat.condition() == Some(Condition::Working))
        .filter_map(|(role, seat)| Some((role.clone(), seat.now.as_ref()?.task_id.clone()?)))
        .collect();
    let seats = roles.1.values().flat_map(|role| &role.agents);
    let shown: HashSet<_> = seats.filter_map(|seat| seat.now.as_ref()?.task_id.clone()).collect();

    let tasks: Vec<_> = view.tasks().collect();
    let (idleness, mut queued) = (Idleness::of(view, &tasks, period), BTreeMap::<_, Vec<_>>::new());
    for task in tasks {
        for stretch in idleness.stretches_of(task.id()) {
            let can_go_on = !view.is_finished(task) && (stretch.awaits != Pickup::Claim || is_ready(view, task));
            if stretch.is_open && !can_go_on {
                continue;
            }
            for role in takers(view, &known, task, stretch) {
                let (task_id, queue) = (task.id().clone(), &mut roles.entry(&role).queue);
                let is_listed = queue.last().is_some_and(|last| last.task_id == task_id);
                if stretch.is_open && !is_listed && !taken.contains(&(role.clone(), task_id.clone())) {
                    queue.push(Queued { task_id, waiting_for: stretch.awaits, since: stretch.began });
                }
                queued.entry(role).or_default().push(Interval { start: stretch.start, end: stretch.end });
            }
        }
        let has_an_agent = view.live_session(&task.author_party()).is_some() || shown.contains(task.id());
        if is_in_hand(task) && !has_an_agent && view.holds(task).children.is_empty() {
            let role = roles.entry(&task.owner);
            let is_listed = role.queue.last().is_some_and(|last| last.task_id == *task.id());
            role.unseen.extend((!is_listed).then(|| task.id().clone()));
        }
    }
    for (role, queued) in &queued {
        let role = roles.entry(role);
        role.unattended = intervals::without(queued, &role.working().collect::<Vec<_>>());
        role.queue.sort_by_key(|queued| queued.since);
    }
    queued.into_values().flatten().collect()
}

fn share_usage(roles: &mut Roles<'_>, seating: &Seating<'_>, period: Period) -> UsageTotals {
    let (view, mut total) = (roles.0, UsageTotals::default());
    let of_tasks = view.tasks().flat_map(|task| facts_of!(task, Usage).map(move |usage| (Some(task), usage)));
    let all = of_tasks.chain(view.usage_of_no_task().map(|usage| (None, usage)));
    for (task, usage) in all.filter(|(_, usage)| period.contains(usage.created_at)) {
        let cost = estimated_cost(&usage, view.config);
        total.add(usage.fact, cost);
        let stints = usage.session_id.as_ref().and_then(|id| seating.get(id));
        // A turn is counted as it ends, which can be the instant at which the next begins.
        let seated =
            stints.and_then(|stints| stints.range(..usage.created_at).next_back().or(stints.first_key_value()));
        let named = usage.role.as_ref().or(task.map(|task| &task.owner));
        let Some(role) = seated.map(|(_, (role, _))| role).or(named) else { continue };
        let role = roles.entry(role);
        role.usage.add(usage.fact, cost);
        seated.into_iter().for_each(|(_, (_, seat))| role.agents[*seat].usage.add(usage.fact, cost));
    }
    total
}
