//! `/agents`: who is working, waiting and stuck, now and through a period, and which work has nobody on it.

mod timeline;

use askama::Template;
use fairway_model::{Role, Span, text};
use fairway_queries::read_team;
use fairway_rules::coordinator::PlanAction;
use fairway_rules::reports::{Cell, Condition, DIGEST_PERIOD, Interval, Pickup, rough_count};
use fairway_rules::waits::WaitKind;
use timeline::Axis;

use super::badges::{Badge, FAILED, GOOD, IDLE, STALE, WAITING, WORKING};
use super::frame::Section;
use super::reports::period_of;
use super::rows::Row;
use super::widgets::{Icon, Page, element_id};
use crate::access::{Lens, Visit};
use crate::query::Query;
use crate::reply::{Content, Reply};
use crate::shown::{CostRow, RoleRow, SeatRow, Shown, TeamRow};
use crate::tables::Table;

const PERIODS: [&str; 5] = ["1h", "4h", DIGEST_PERIOD, "24h", "7d"];
/// Of each role, beside the other roles. Its own page has the rest.
const MOST_AGENTS: usize = 8;
const MOST_TASKS: usize = 3;
const MOST_TROUBLES: usize = 10;

struct Group<'t> {
    role: &'t RoleRow,
    /// Each with its number in the role.
    seats: Vec<(usize, &'t SeatRow)>,
}

#[derive(Template)]
#[template(path = "agents.html")]
struct AgentsPage<'a> {
    p: Page<'a>,
    table: Table,
    since: &'a str,
    team: &'a TeamRow,
    axis: Axis,
    groups: Vec<Group<'a>>,
    /// The role whose page this is.
    chosen: Option<Role>,
    troubles: Vec<Row>,
    more_troubles: usize,
}

fn condition_of(seat: &SeatRow) -> Option<Condition> {
    seat.now.as_ref().map(|now| Condition::of(now.state))
}

fn count_in(role: &RoleRow, condition: Condition) -> usize {
    role.agents.iter().filter(|seat| condition_of(seat) == Some(condition)).count()
}

/// It has work to pick up, and none of its agents is working.
fn is_unattended(role: &RoleRow) -> bool {
    !role.queue.is_empty() && count_in(role, Condition::Working) == 0
}

fn has_a_part(role: &RoleRow) -> bool {
    let is_quiet = role.agents.is_empty() && role.queue.is_empty() && role.unseen.is_empty();
    !is_quiet || !role.unattended.is_empty() || role.most_started > 0 || role.usage.total_tokens.is_some()
}

fn length_of(intervals: &[Interval]) -> Span {
    Span::from_millis(intervals.iter().map(|it| it.end.since(it.start).millis()).sum())
}

fn pickup_name(pickup: &Pickup) -> &'static str {
    match pickup {
        Pickup::Claim => "to start",
        Pickup::Reviewer => "to review",
        Pickup::Author => "to take up again",
    }
}

impl AgentsPage<'_> {
    fn count(&self, condition: Condition) -> usize {
        self.team.roles.iter().map(|role| count_in(role, condition)).sum()
    }

    /// The answer to "is the team idle?".
    fn verdict(&self) -> Badge {
        let (working, stuck) = (self.count(Condition::Working), self.count(Condition::Stuck));
        let wanting: Vec<_> = self.team.roles.iter().filter(|role| is_unattended(role)).map(|it| &it.role).collect();
        let agents = |count| format!("{} {}", text::counted(count, "agent"), if count == 1 { "is" } else { "are" });
        let mut sentences =
            vec![if working == 0 { "No agent is working.".into() } else { format!("{} working.", agents(working)) }];
        sentences.extend((stuck > 0).then(|| format!("{} stuck.", agents(stuck))));
        sentences.push(match wanting.as_slice() {
            [] if self.team.roles.iter().all(|role| role.queue.is_empty()) => "No work waits to be picked up.".into(),
            [] => "Every role with work has an agent working.".into(),
            roles => format!("Work waits for {}, with nobody on it.", text::abridged(roles, 4)),
        });
        // An agent that died leaves no stuck row once another has taken its place.
        let unseen: Vec<_> = self.team.roles.iter().flat_map(|role| &role.unseen).collect();
        sentences.extend((!unseen.is_empty()).then(|| format!("No agent is seen on {}.", text::abridged(&unseen, 3))));
        let look = match () {
            _ if stuck > 0 => FAILED,
            _ if !wanting.is_empty() || !unseen.is_empty() => STALE,
            _ if working > 0 => GOOD,
            _ => IDLE,
        };
        Badge::new(look, sentences.join(" "))
    }

    fn tallies(&self) -> [(Badge, usize); 4] {
        [
            (WORKING, "Working", Condition::Working),
            (WAITING, "Waiting", Condition::Waiting),
            (FAILED, "Stuck", Condition::Stuck),
            (IDLE, "Idle", Condition::Idle),
        ]
        .map(|(look, name, condition)| (Badge::new(look, name), self.count(condition)))
    }

    fn standstill(&self) -> String {
        let seconds = length_of(&self.team.standstills).millis() / 1000;
        Cell::Seconds(if seconds < 60 { seconds } else { seconds / 60 * 60 } as f64).to_string()
    }

    /// A price if there is one, and the tokens.
    fn cost(&self, usage: &CostRow) -> (Option<String>, Option<String>) {
        let over = if usage.unpriced_records > 0 { "over " } else { "" };
        let tokens = usage.total_tokens.map(|count| format!("{} tokens", rough_count(count as f64)));
        match usage.estimated_cost {
            Some(cost) => (Some(format!("{over}{}", self.p.money(cost))), tokens),
            None => (tokens, None),
        }
    }

    fn staffing(&self, role: &RoleRow) -> String {
        let present = |started| role.agents.iter().filter(|seat| seat.is_present && seat.started == started).count();
        match (role.most_started, present(true), present(false)) {
            (0, 0, 0) => "no agent".into(),
            (0, started, others) => text::counted(started + others, "agent"),
            (most, started, 0) => format!("{started} of {most} running"),
            (most, started, others) => format!("{started} of {most} running, and {others} more"),
        }
    }

    fn whereabouts(&self, seat: &SeatRow) -> String {
        let program = seat.program.as_deref().and_then(|program| program.rsplit('/').next());
        let folder = seat.worktree.as_deref().filter(|_| seat.now.is_some());
        self.p.line(text::joined(program.into_iter().chain(folder), " · "))
    }

    fn without_a_part(&self) -> String {
        text::listed(self.team.roles.iter().filter(|role| !has_a_part(role)).map(|role| &role.role))
    }

    fn most_tasks(&self) -> usize {
        if self.chosen.is_some() { 10 * MOST_TASKS } else { MOST_TASKS }
    }
}

fn group<'t>(role: &'t RoleRow, table: Option<&mut Table>) -> Group<'t> {
    let mut seats: Vec<_> = (1..).zip(&role.agents).collect();
    if let Some(table) = table {
        return Group { role, seats: table.cut(seats) };
    }
    seats.sort_by_key(|(_, seat)| (seat.now.is_none(), condition_of(seat)));
    seats.truncate(MOST_AGENTS);
    seats.sort_by_key(|(number, _)| *number);
    Group { role, seats }
}

fn is_about_an_agent(action: &PlanAction) -> bool {
    let kind = action.wait.as_ref().map(|wait| wait.kind);
    action.session_id.is_some() || matches!(kind, Some(WaitKind::ProviderSession | WaitKind::Budget))
}

pub fn agents(visit: &Visit) -> Reply {
    let query = Query::parse(visit.uri.query(), ["since", "role", "page", "format"])?;
    let as_json = query.choice("format", &[("json", true)])?.is_some();
    let (since, period) = period_of(visit, &query, DIGEST_PERIOD)?;
    let (team, snapshot) = visit.archive(|reader| read_team(reader, (*visit.picture.world).clone(), period))?;
    let roles: Vec<_> = team.roles.iter().map(|role| (role.role.as_str(), role.role.clone())).collect();
    let chosen = query.choice("role", &roles)?;
    let show = |lens: Lens<'_>| {
        if as_json {
            let mut team = team.clone();
            team.roles.retain(|role| chosen.as_ref().is_none_or(|chosen| *chosen == role.role));
            return Ok(Content::json(lens.json(&team)));
        }
        let (team, mut table) = (&team.row(lens), Table::new(query.clone())?);
        let groups = match team.roles.iter().find(|role| Some(&role.role) == chosen.as_ref()) {
            Some(role) => vec![group(role, Some(&mut table))],
            None => team.roles.iter().filter(|role| has_a_part(role)).map(|role| group(role, None)).collect(),
        };
        let (p, actions) = (Page::new(visit, lens), visit.picture.plan().actions.iter());
        let troubles: Vec<_> = actions.filter(|action| is_about_an_agent(action) && p.sees_action(action)).collect();
        let page = AgentsPage {
            troubles: troubles.iter().take(MOST_TROUBLES).map(|action| p.action_row(action)).collect(),
            more_troubles: troubles.len().saturating_sub(MOST_TROUBLES),
            axis: Axis::of(team),
            chosen: chosen.clone(),
            p,
            table,
            since,
            team,
            groups,
        };
        visit.framed(Section::Agents, "Agents", &page)
    };
    visit.look_at(&snapshot, show)
}
