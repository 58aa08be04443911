//! One task's rows become its facts, in the order in which they happened.

use std::collections::HashMap;
use std::sync::Arc;

use fairway_append::{Record, Table};
use fairway_model::config::Config;
use fairway_model::review::{Ask, Routing, Verdict};
use fairway_model::tasks::{Claim, Definition, ImportedState, Transition};
use fairway_model::{Domain, Error, Event, Fact, Result, Role, Span, Status, TaskId, Time};
use fairway_rules::review::{policy_of, route_for};
use fairway_rules::tasks::new_definition;
use fairway_state::Task;

use super::Converter;
use super::records::{self, Ids, hands_to, monitor_end};
use super::row::Row;

/// The owner that the Go Fairway gives a task that was claimed without a role.
const NO_ROLE: &str = "manual";

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Row,
    /// A monitor's one row holds both its start and its end.
    MonitorEnd,
    /// Routing left no row of its own, only a mark on the task's state.
    Routing,
}

struct Step<'r> {
    /// Decides the order: within a table the row id does, whatever the clock said.
    place: Time,
    at: Time,
    part: Part,
    row: &'r Row<'r>,
}

impl Converter<'_, '_> {
    /// `rows` are sorted by table, then by row id.
    pub(super) fn task(&mut self, rows: &[Row<'_>]) -> Result<()> {
        let of = |table| rows.iter().find(move |row| row.table() == table);
        let Some(first) = of(Table::TaskDefinitions) else {
            rows.iter().for_each(|row| self.orphan(row));
            return Ok(());
        };
        let Some((definition, created_at)) = self.sound(first, |this| this.definition(first)) else { return Ok(()) };
        let id = definition.id.clone();
        if !self.is_new(&id, first)? {
            return Ok(());
        }
        let stated = of(Table::TaskState).ok_or_else(|| Error::refused("it has no row in task_state"));
        let state = self.sound(of(Table::TaskState).unwrap_or(first), |this| State::read(stated?, &this.tx.config));
        let creation = of(Table::TaskStateHistory).filter(|row| row.get("from_status").is_none());
        let creator = first.get("created_by").or(creation.and_then(|row| row.get("actor")));
        let given = Arc::new(definition);
        let mut defined = self.fact(&id, created_at, creator, Event::Defined(given.clone()));
        if state.as_ref().is_none_or(|state| !state.finished) {
            self.keep_built_in_reviews(&mut defined);
        }
        let has_gained_reviews = matches!(&defined.event, Event::Defined(stored) if *stored != given);
        self.tx.append(defined).map_err(|error| error.at(first.place()))?;
        // Its backlog file lacks those reviews, and must not take them away.
        if has_gained_reviews {
            let noted = self.fact(&id, created_at, creator, Event::Imported { given: Some(given) });
            self.tx.append(noted).map_err(|error| error.at(first.place()))?;
        }
        self.tasks += 1;

        let mut steps = self.steps(rows, created_at);
        let unfinished = state.as_ref().filter(|state| !state.finished);
        let verdicts = newest_verdicts(rows);
        if let Some(state) =
            unfinished.filter(|state| is_pending(state.row) || state.row.get("review_required") == Some("1"))
        {
            insert_routing(&mut steps, state);
        }
        let last_move = steps.iter().rposition(|step| step.row.table() == Table::TaskStateHistory);
        let mut ids = Ids::for_rows(rows);
        for (place, step) in steps.iter().enumerate() {
            if unfinished.is_some() {
                self.keep_objection(&id, step, &verdicts)?;
            }
            let (task, row, next) = (self.tx.task(&id)?, step.row, self.tx.next_seq());
            let events = self.sound(row, |this| match (step.part, row.table()) {
                (Part::Routing, _) => Ok(Vec::from_iter(this.routing(&task, row, &verdicts))),
                (Part::MonitorEnd, _) => monitor_end(row).map(|event| vec![event]),
                (Part::Row, Table::TaskStateHistory) => {
                    movement(&task, row, state.as_ref().filter(|_| Some(place) == last_move), &this.tx.config)
                }
                (Part::Row, _) => records::events(row, &mut ids, next, &this.tx.config),
            });
            drop(task);
            for event in events.into_iter().flatten() {
                let fact = self.fact(
                    &id,
                    step.at,
                    row.get("actor").or(row.get("reviewer").filter(|_| step.part == Part::Row)),
                    event,
                );
                self.citations.resolve(row, self.tx.append(fact).map_err(|error| error.at(row.place()))?);
            }
        }
        let Some(state) = state else { return Ok(()) };
        let last = steps.iter().map(|step| step.at).fold(state.updated_at, Time::max);
        for event in ids.cancel_open_waits().filter(|_| state.finished) {
            self.tx.append(self.fact(&id, last, None, event))?;
        }
        self.settle_on(&id, &state)
    }

    fn orphan(&mut self, row: &Row<'_>) {
        match (row.table(), row.get("task_id")) {
            (Table::ProviderUsageEvents, None) => {
                row.adjusted("task_id", "left out, because usage belongs to a task", "none")
            }
            (_, task) => {
                self.damaged(row, format_args!("its task \"{}\" is not in task_definitions", task.unwrap_or("")))
            }
        }
    }

    fn definition(&self, row: &Row<'_>) -> Result<(Definition, Time)> {
        let title = row.text("title").ok_or_else(|| Error::refused("title is empty"))?;
        let blank = new_definition(row.required_name("id")?, title, row.required_name("role")?, &self.tx.config);
        let definition = Definition {
            kind: row.text("kind").unwrap_or(blank.kind.clone()),
            parent_id: row.name("parent_id"),
            priority: row.parsed("priority")?,
            sequence: row.parsed("sequence")?,
            notes: row.text("notes"),
            acceptance_checks: row.texts("acceptance_checks")?,
            dependencies: row.names("dependencies")?,
            profile: row.text("profile"),
            owning_domain: row.text("owning_domain"),
            owning_layer: row.text("owning_layer"),
            source_paths: row.texts("source_paths")?,
            target_paths: row.texts("target_paths")?,
            review_domains: row.names("review_domains")?,
            tags: row.texts("tags")?,
            risk_level: row.text("risk_level"),
            migration_type: row.text("migration_type"),
            ..blank
        };
        Ok((definition, row.required("created_at")?))
    }

    fn is_new(&mut self, id: &TaskId, row: &Row<'_>) -> Result<bool> {
        self.tx.load_subjects([&id.into()])?;
        let taken = self.tx.view().task(id).is_ok();
        if taken {
            self.damaged(row, format_args!("this project has a task {id} already"));
        }
        Ok(!taken)
    }

    fn keep_built_in_reviews(&mut self, defined: &mut Fact) {
        let (Some(task), Event::Defined(definition)) = (Task::begin(defined.clone()), &mut defined.event) else {
            return;
        };
        for domain in self.profiles.required_of(&task, &self.tx.config) {
            if !definition.review_domains.contains(&domain) {
                Arc::make_mut(definition).review_domains.push(domain);
            }
        }
    }

    fn steps<'r>(&mut self, rows: &'r [Row<'r>], created_at: Time) -> Vec<Step<'r>> {
        let (mut steps, mut handoffs) = (Vec::<Step<'_>>::new(), HashMap::new());
        for row in rows.iter().filter(|row| row.table() > Table::TaskState) {
            let (start, end) = match row.table() {
                Table::TaskStateHistory => ("at", None),
                Table::TaskWatchers => ("started_at", Some("finished_at")),
                _ => ("created_at", None),
            };
            let times =
                |_: &mut Self| Ok((row.required::<Time>(start)?, end.map(|end| row.parsed::<Time>(end)).transpose()?));
            let Some((at, ended)) = self.sound(row, times) else { continue };
            let before =
                steps.last().filter(|step| step.row.table() == row.table() && end.is_none()).map(|step| step.place);
            let handoff = row.get("handoff_id").and_then(|id| handoffs.get(id)).copied();
            let (at, place) = (at.max(created_at), [before, handoff].into_iter().flatten().fold(at, Time::max));
            handoffs.extend(row.get("id").filter(|_| row.table() == Table::TaskHandoffs).map(|id| (id, place)));
            steps.push(Step { place, at, part: Part::Row, row });
            steps.extend(ended.flatten().map(|end| Step {
                place: end.max(place),
                at: end.max(at),
                part: Part::MonitorEnd,
                row,
            }));
        }
        steps.sort_by_key(|step| step.place);
        steps
    }

    /// There any reviewer's objection stands. Here only a required domain's does, so that domain becomes required.
    fn keep_objection(&mut self, id: &TaskId, step: &Step<'_>, verdicts: &Verdicts<'_>) -> Result<()> {
        let objects = |row: &Row<'_>| {
            row.parsed("verdict").is_ok_and(|verdict| verdict.is_some_and(|given: Verdict| given != Verdict::Approve))
        };
        let Some((domain, _)) = verdicts.iter().find(|(_, row)| std::ptr::eq(**row, step.row) && objects(row)) else {
            return Ok(());
        };
        let task = self.tx.task(id)?;
        if policy_of(self.tx.view(), &task).covers(domain) {
            return Ok(());
        }
        let asks = vec![Ask { domain: domain.clone(), reviewer: None }];
        let routing = Routing { asks, added: vec![domain.clone()], content: None, branch: None, reason: None };
        self.tx.append(self.fact(id, step.at, None, Event::Routed(routing.into()))).map(drop)
    }

    /// Any verdict takes the place of the mark that routing left, so then those who have given none are still asked.
    fn routing(&self, task: &Task, state: &Row<'_>, verdicts: &Verdicts<'_>) -> Option<Event> {
        let has_answered = |domain: &Domain| {
            let gave = |row: &&Row<'_>| row.name("reviewer").as_ref() == Some(domain);
            !is_pending(state) && (verdicts.contains_key(domain) || verdicts.values().any(gave))
        };
        if !is_pending(state) {
            let what = "a verdict hid who was asked, so only required domains without one are; route any other again";
            state.adjusted("review_status", what, task.id().as_str());
        }
        let (view, reviewer) = (self.tx.view(), state.name::<Domain>("reviewer"));
        let policy = policy_of(view, task);
        let answers_for = |reviewer: &Domain, domain| {
            route_for(view, task, domain).is_some_and(|route| route.reviewer == reviewer.as_role())
        };
        let is_asked = |reviewer: &Domain| {
            policy.covers(reviewer) || policy.required_domains().any(|domain| answers_for(reviewer, domain))
        };
        let added: Vec<_> =
            reviewer.into_iter().filter(|reviewer| !is_asked(reviewer) && !has_answered(reviewer)).collect();
        let asks: Vec<_> = policy
            .required_domains()
            .chain(&added)
            .filter(|domain| !has_answered(domain))
            .map(|domain| Ask { domain: domain.clone(), reviewer: None })
            .collect();
        let reason = state.text("review_note").filter(|_| is_pending(state));
        (is_pending(state) || !asks.is_empty())
            .then(|| Event::Routed(Routing { asks, added, content: None, branch: None, reason }.into()))
    }

    /// `task_state` has the last word, because the history does not hold every change.
    fn settle_on(&mut self, id: &TaskId, state: &State<'_>) -> Result<()> {
        let (task, row) = (self.tx.task(id)?, state.row);
        let at = state.updated_at.max(task.updated_at);
        if !self.tx.config.states.allowed.contains(&state.status) {
            row.adjusted("status", "kept, though [states] allowed lacks it", state.status.as_str());
        }
        // There a handoff makes its receiver the owner, who here would count as the author and could not review.
        let handed_to = |owner: &Role| task.facts.iter().any(|fact| hands_to(&fact.event) == Some(owner));
        let owner = owner_in(row, "owner")
            // Its `update --role` moves the owner, also of a task that was claimed.
            .filter(|owner| (*owner == task.role || task.author.is_none()) && !handed_to(owner))
            .unwrap_or(task.owner.clone());
        let (branch, commit_sha) =
            (state.branch.clone().or(task.branch.clone()), state.commit_sha.clone().or(task.commit_sha.clone()));
        let typed = row
            .typed_time("completed_at")
            .filter(|&typed| task.completed_at.is_none_or(|moved| moved.since(typed) > Span::seconds(60)));
        let completed_at = state.finished.then(|| typed.or(task.completed_at).unwrap_or(at));
        let claimant = row
            .get("claimant")
            .filter(|&claimant| task.claimant.as_deref() != Some(claimant) && state.status.is(Status::IN_PROGRESS));
        let stated = ImportedState {
            status: state.status.clone(),
            owner: Some(owner.clone()),
            branch,
            completed_at,
            commit_sha,
        };
        let agrees = (&task.status, &task.owner, &task.branch, task.completed_at, &task.commit_sha)
            == (&stated.status, &owner, &stated.branch, stated.completed_at, &stated.commit_sha);
        if !agrees {
            self.tx.append(self.fact(id, at, None, Event::StateImported(stated.into())))?;
        }
        if claimant.is_some() {
            let claim = Claim {
                role: owner,
                status: state.status.clone(),
                branch: None,
                outset: None,
                taken_from: None,
                reason: None,
            };
            self.tx.append(self.fact(id, at, claimant, Event::Claimed(claim.into())))?;
        }
        Ok(())
    }
}

/// The row of each domain's newest verdict.
type Verdicts<'r> = HashMap<Domain, &'r Row<'r>>;

fn newest_verdicts<'r>(rows: &'r [Row<'r>]) -> Verdicts<'r> {
    let reviews = rows.iter().filter(|row| row.table() == Table::TaskReviews);
    reviews.filter_map(|row| Some((records::review_domain(row).ok()?, row))).collect()
}

fn is_pending(state: &Row<'_>) -> bool {
    state.get("review_status") == Some("pending")
}

struct State<'r> {
    row: &'r Row<'r>,
    status: Status,
    finished: bool,
    branch: Option<String>,
    commit_sha: Option<String>,
    updated_at: Time,
}

impl<'r> State<'r> {
    fn read(row: &'r Row<'r>, config: &Config) -> Result<Self> {
        let status = status_in(row, "status", config)?;
        let (branch, commit_sha) = (branch_in(row, "branch", config), row.commit("commit_sha"));
        Ok(Self {
            row,
            finished: config.states.is_terminal(&status),
            status,
            branch,
            commit_sha,
            updated_at: row.required("updated_at")?,
        })
    }
}

fn status_in(row: &Row<'_>, column: &str, config: &Config) -> Result<Status> {
    config.states.named(row.get(column).unwrap_or_default()).or_else(|_| row.required_name(column))
}

fn owner_in(row: &Row<'_>, column: &str) -> Option<Role> {
    row.name(column).filter(|role: &Role| role.as_str() != NO_ROLE)
}

/// A claim there records whatever branch it ran on, and the main one is no task's own.
fn branch_in(row: &Row<'_>, column: &str, config: &Config) -> Option<String> {
    row.text(column).filter(|branch| branch != config.fairway.main_branch.as_deref().unwrap_or("main"))
}

/// `last` is the state that this move led to, if nothing came after it.
fn movement(task: &Task, row: &Row<'_>, last: Option<&State<'_>>, config: &Config) -> Result<Vec<Event>> {
    let (status, reason) = (status_in(row, "to_status", config)?, row.text("reason"));
    let unclaimed = task.status.is(Status::TODO) || task.status.is(Status::BLOCKED);
    let event = if unclaimed && status.is(Status::IN_PROGRESS) {
        let role = owner_in(row, "to_owner").unwrap_or(task.role.clone());
        let branch = branch_in(row, "to_branch", config).or(last.and_then(|state| state.branch.clone()));
        Event::Claimed(Claim { role, status, branch, outset: None, taken_from: None, reason }.into())
    } else if status != task.status || status.is(Status::BLOCKED) && reason.is_some() {
        let commit_sha = row.commit("to_commit_sha").or(last.and_then(|state| state.commit_sha.clone()));
        let (from_status, finished) = (task.status.clone(), config.states.is_terminal(&status));
        Event::StatusChanged(
            Transition {
                outset: None,
                tells_holder: false,
                from_status,
                to_status: status,
                finished,
                reason,
                commit_sha,
                overridden: Vec::new(),
            }
            .into(),
        )
    } else {
        return Ok(Vec::new());
    };
    Ok(vec![event])
}

/// A routing that is still pending came after the last verdict, and before whatever was then done to reach a reviewer.
fn insert_routing<'r>(steps: &mut Vec<Step<'r>>, state: &State<'r>) {
    let answered = steps.iter().rposition(|step| step.row.table() == Table::TaskReviews).map_or(0, |place| place + 1);
    let reaches_out = |step: &Step<'_>| matches!(step.row.table(), Table::TaskHandoffs | Table::TaskNotifications);
    let later = |step: &Step<'_>| reaches_out(step) || step.at > state.updated_at;
    let place = steps[answered..].iter().position(later).map_or(steps.len(), |place| answered + place);
    let at = steps.get(place).map_or(state.updated_at, |step| step.at.min(state.updated_at));
    steps.insert(place, Step { place: at, at, part: Part::Routing, row: state.row });
}
