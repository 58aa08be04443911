//! The packet: all that a provider is told. It is bounded, and what people wrote is in it only as cleaned excerpts.

use fairway_model::advisory::{AdviceAction, Finding, Job, WorkState};
use fairway_model::config::{Adapter, Trust};
use fairway_model::{Error, NextStep, Result, Role, SessionId, Status, TaskId, TrackId, facts_of};
use fairway_state::Task;
use schemars::JsonSchema;
use serde::Serialize;

use super::case::forbids;
use super::lookup::{self, latest_runs};
use super::{Case, Draft, OTHERS_SHOWN, Redactor};
use crate::coordinator::actions_on;
use crate::live::live_window;
use crate::memory::track_report;

pub const PACKET_BYTES: usize = 12 * 1024;

const DETAIL_CHARACTERS: usize = 160;

const EACH_KIND_SHOWN: usize = 8;

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "AdvicePacket")]
pub struct Packet {
    pub job: Job,
    pub task: Brief,
    /// What the deterministic plan says should happen next.
    pub plan: Option<String>,
    /// The facts that may be cited, most telling first.
    pub facts: Vec<CitableFact>,
    pub facts_omitted: usize,
    #[serde(flatten)]
    pub choices: Choices,
    #[serde(skip)]
    own_answer: Draft,
    /// Stand-ins for session ids that are also the addresses of threads.
    #[serde(skip)]
    aliases: Vec<(SessionId, SessionId)>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Brief {
    pub id: TaskId,
    pub title: String,
    pub status: Status,
    pub author_role: Role,
    pub notes: Option<String>,
    pub acceptance_checks: Vec<String>,
    /// Why actions on it are high-risk.
    pub hazards: Vec<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CitableFact {
    pub cite: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

/// What an answer may choose from. A job's packet has only the lists that the job needs.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Choices {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowed_actions: Option<Vec<AdviceAction>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roles: Option<Vec<Role>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub states: Option<Vec<WorkState>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quiet_sessions: Option<Vec<SessionId>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready_tasks: Option<Vec<TaskId>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub track_id: Option<TrackId>,
}

/// JSON without a literal `@`, after which agent CLIs read a path and attach that file to the prompt.
pub fn inert_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it has only text keys").replace('@', "\\u0040")
}

impl Packet {
    /// The answer of `rules-only`.
    pub fn own_answer(&self) -> Draft {
        self.own_answer.clone()
    }

    /// Reads a provider's reply to this packet.
    pub fn read_reply(&self, reply: &str, redactor: &Redactor) -> Draft {
        let mut draft = Draft::read(reply, Some(self.job), redactor);
        for (alias, real) in &self.aliases {
            for cited in &mut draft.grounds.cited_fairway_facts {
                *cited = cited.replace(alias.as_str(), real.as_str());
            }
            if let Some(Finding::StaleSessions { stale_sessions }) = &mut draft.finding {
                stale_sessions.iter_mut().filter(|named| *named == alias).for_each(|named| *named = real.clone());
            }
        }
        draft
    }
}

impl Case<'_> {
    pub fn packet(&self, adapter: &Adapter, redactor: &Redactor) -> Result<Packet> {
        Packer { case: self, redactor, facts: Vec::new(), omitted: 0, aliases: Vec::new() }.pack(adapter)
    }
}

struct Packer<'a> {
    case: &'a Case<'a>,
    redactor: &'a Redactor,
    facts: Vec<CitableFact>,
    omitted: usize,
    aliases: Vec<(SessionId, SessionId)>,
}

impl Packer<'_> {
    fn pack(mut self, adapter: &Adapter) -> Result<Packet> {
        let (case, redactor) = (self.case, self.redactor);
        let Case { view, task, job, .. } = *case;
        self.add(lookup::cite(view, task, &["status"]), blocked_reason(task));
        let choices = self.choices(adapter)?;
        if !matches!(job, Job::RankReady | Job::StaleSessions) {
            self.history();
        }
        let brief = Brief {
            id: task.id().clone(),
            title: redactor.excerpt(&task.title, DETAIL_CHARACTERS),
            status: task.status.clone(),
            author_role: task.owner.clone(),
            notes: task.notes.as_ref().map(|notes| redactor.excerpt(notes, 500)),
            acceptance_checks: task
                .acceptance_checks
                .iter()
                .take(3)
                .map(|check| redactor.excerpt(check, 120))
                .collect(),
            hazards: case.hazards(),
        };
        let next = actions_on(view, task).into_iter().next();
        let mut packet = Packet {
            job,
            task: brief,
            plan: next.map(|next| redactor.excerpt(&format!("{}: {}", next.action, next.reason), DETAIL_CHARACTERS)),
            own_answer: case.own_answer(&choices, redactor),
            facts: self.facts,
            facts_omitted: self.omitted,
            choices,
            aliases: self.aliases,
        };
        while inert_json(&packet).len() > PACKET_BYTES && packet.facts.len() > 1 {
            packet.facts.pop();
            packet.facts_omitted += 1;
        }
        Ok(packet)
    }

    fn add(&mut self, cite: String, detail: Option<&str>) {
        self.facts
            .push(CitableFact { cite, detail: detail.map(|detail| self.redactor.excerpt(detail, DETAIL_CHARACTERS)) });
    }

    /// The first `most` items. The rest are counted.
    fn first<T>(&mut self, most: usize, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items = items.into_iter();
        let first = items.by_ref().take(most).collect();
        self.omitted += items.count();
        first
    }

    fn choices(&mut self, adapter: &Adapter) -> Result<Choices> {
        let (case, none) = (self.case, Choices::default());
        let Case { view, task, .. } = *case;
        let (id, roles) = (task.id(), || Some(case.roles().into_iter().take(2 * OTHERS_SHOWN).collect()));
        Ok(match case.job {
            Job::NextAction => {
                let only_harmless = adapter.trust == Trust::Low && !case.hazards().is_empty();
                let mut actions = AdviceAction::ALL.to_vec();
                actions.retain(|&action| {
                    adapter.allows(action)
                        && forbids(view, task, action).is_none()
                        && (action.is_harmless() || !only_harmless)
                });
                if actions.is_empty() {
                    let message = format!("no action that {} may recommend is allowed on {id} now", adapter.name);
                    return Err(Error::refused(message).hint("add inspect_task to its allowed_actions"));
                }
                Choices { allowed_actions: Some(actions), roles: roles(), ..none }
            }
            Job::DraftHandoff => Choices { roles: roles(), ..none },
            Job::ClassifyState => Choices {
                states: Some(WorkState::ALL.iter().copied().filter(|&state| case.may_be(state)).collect()),
                ..none
            },
            Job::StaleSessions => Choices { quiet_sessions: Some(self.sessions()), ..none },
            Job::RankReady => {
                let ready = self.first(OTHERS_SHOWN, case.members.iter().cloned());
                for other in ready.iter().flat_map(|id| view.task(id)) {
                    self.add(lookup::cite(view, other, &["role", "priority", "ready"]), Some(&other.title));
                }
                Choices { ready_tasks: Some(ready), ..none }
            }
            Job::LabelBlocked if !case.is_blocked() => {
                return Err(
                    Error::refused(format!("{id} is not blocked")).advise("see {}", [NextStep::Why(id.clone())])
                );
            }
            Job::LabelBlocked | Job::SummarizeEvidence => none,
            Job::RefreshMemory => {
                let hint = format!("put it in one with `fairway memory update --track TRACK --task {id}`");
                let track = view.tracks_of(task).into_iter().next();
                let track = track.ok_or_else(|| Error::refused(format!("{id} is in no track")).hint(hint))?;
                self.track(&track);
                Choices { track_id: Some(track), ..none }
            }
        })
    }

    /// Lists the sessions, and returns those that may be called stale.
    fn sessions(&mut self) -> Vec<SessionId> {
        let mut quiet = Vec::new();
        for session in self.first(OTHERS_SHOWN, self.case.sessions()) {
            let mut id = session.id.clone();
            if self.redactor.clean(id.as_str()) != id.as_str() {
                id = format!("hidden-{:02}", self.aliases.len() + 1).parse().expect("a valid id");
                self.aliases.push((id.clone(), session.id.clone()));
            }
            let heard = format!("last heard from {}", session.last_heartbeat_at.relative_to(self.case.view.now));
            self.add(format!("session:{id} state={} role={}", session.state, session.registration.role), Some(&heard));
            quiet.extend(self.case.may_be_stale(&session).then_some(id));
        }
        quiet
    }

    fn track(&mut self, id: &TrackId) {
        let view = self.case.view;
        let report = track_report(view, id);
        if report.last_refreshed_at.is_some() {
            let objective = report.profile.current_objective.map(|objective| format!("current objective: {objective}"));
            self.add(format!("track:{id} stale={}", report.stale), objective.as_deref());
        }
        let others = report.active_tasks.iter().filter(|other| other.id != *self.case.task.id());
        for other in self.first(OTHERS_SHOWN, others.flat_map(|other| view.task(&other.id))) {
            let news = blocked_reason(other)
                .or(other.checkpoints().next_back().map(|checkpoint| checkpoint.fact.summary.as_str()));
            let detail = fairway_model::text::joined([other.title.as_str()].into_iter().chain(news), ": ");
            self.add(lookup::cite(view, other, &["status"]), Some(&detail));
        }
    }

    fn history(&mut self) {
        let Case { view, task, .. } = *self.case;
        self.add(lookup::cite(view, task, &["review"]), None);
        self.add(lookup::cite(view, task, &["evidence"]), None);
        for domain in self.first(EACH_KIND_SHOWN, self.case.domains()) {
            let reason = task.rounds.get(&domain).and_then(|round| round.verdict.as_ref()?.reason.as_deref());
            self.add(lookup::cite(view, task, &[&format!("review.{domain}")]), reason);
        }
        for run in self.first(EACH_KIND_SHOWN, latest_runs(task)) {
            let detail = fairway_model::text::joined([&run.command_text].into_iter().chain(&run.notes), ": ");
            self.add(format!("evidence:{} result={}", run.id, run.result), Some(&detail));
        }
        if live_window(view, task).is_some() {
            self.add(lookup::cite(view, task, &["live_window"]), None);
        }
        if let Some(checkpoint) = task.checkpoints().next_back() {
            self.add(format!("checkpoint:{} state={}", checkpoint.id, checkpoint.state), Some(&checkpoint.summary));
        }
        if let Some(handoff) = facts_of!(task, Handoff).next_back() {
            self.add(format!("handoff:{} to={}", handoff.id, handoff.to_role), Some(&handoff.payload));
        }
        for dependency in self.first(OTHERS_SHOWN, &task.dependencies).into_iter().flat_map(|id| view.task(id)) {
            self.add(lookup::cite(view, dependency, &["status"]), Some(&format!("a dependency: {}", dependency.title)));
        }
    }
}

pub(super) fn blocked_reason(task: &Task) -> Option<&str> {
    facts_of!(task, StatusChanged).next_back().filter(|_| task.status.is(Status::BLOCKED))?.fact.reason.as_deref()
}
