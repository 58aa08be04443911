//! Work that was repeated by hand often enough to hand to a tool.

use std::collections::{BTreeMap, BTreeSet};

use fairway_model::failures::FailureClass;
use fairway_model::{Event, Fact, Role, TaskId, Time, text, vocabulary};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::outcomes::facts_in;
use super::{Cell, Period, Report, Table};
use crate::failures::{Classifier, class_of};

/// Once is manual, twice is a checklist, and the third time is for a tool.
pub const DEFAULT_THRESHOLD: usize = 3;

const TASKS_SHOWN: usize = 5;

vocabulary! {
    pub enum CandidateKind("kind") {
        Command = "command",
        Evidence = "evidence",
        Notification = "notification",
        Handoff = "handoff",
        Checkpoint = "checkpoint",
    }
}

vocabulary! {
    pub enum Surface("surface") {
        Script = "script",
        FairwayCli = "fairway_cli",
        DashboardPanel = "dashboard_panel",
        Watcher = "watcher",
        PacketTemplate = "packet_template",
    }
}

vocabulary! {
    pub enum Cost("cost") {
        Low = "low",
        Medium = "medium",
        High = "high",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Candidate {
    pub kind: CandidateKind,
    /// For `command`, a recorded command line.
    pub pattern: String,
    pub frequency: usize,
    pub recent_task_ids: Vec<TaskId>,
    pub last_seen_at: Time,
    pub estimated_coordination_cost: Cost,
    /// The role that did it most often.
    pub likely_owner: Role,
    pub suggested_surface: Surface,
    pub recommended_action: &'static str,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct AutomationReport {
    #[serde(flatten)]
    pub period: Period,
    pub threshold: usize,
    /// Most frequent first.
    pub candidates: Vec<Candidate>,
}

/// `text` with what differs from run to run taken out: the task's own id, and commit ids.
fn masked(text: &str, id: &TaskId) -> String {
    let in_word = |c: char| c.is_alphanumeric() || c == '-' || c == '_' || c == '.' && id.as_str().contains('.');
    let is_commit = |word: &str| {
        (7..=64).contains(&word.len())
            && word.bytes().all(|byte| byte.is_ascii_hexdigit())
            && word.contains(|c: char| c.is_ascii_digit())
    };
    let spaced = text::joined(text.split_whitespace(), " ");
    let pieces = spaced.split_inclusive(|c| !in_word(c)).flat_map(|piece| {
        match piece.split_at(piece.trim_end_matches(|c| !in_word(c)).len()) {
            (word, end) if word == id.as_str() => ["<task>", end],
            (word, end) if is_commit(word) => ["<commit>", end],
            (word, end) => [word, end],
        }
    });
    pieces.collect()
}

fn patterns(task: &Task, fact: &Fact, classifier: &Classifier<'_>) -> Vec<(CandidateKind, String)> {
    use CandidateKind as Kind;
    match &fact.event {
        Event::Evidence(evidence) if evidence.ci.is_none() => {
            let class = evidence.is_failure().then(|| class_of(evidence, classifier).0);
            let failure =
                class.filter(|&class| class != FailureClass::Unclassified).map(|class| format!("failure:{class}"));
            let kind = evidence.artifact_type.as_ref().map(|kind| format!("{kind}:{}", evidence.result));
            let command = (Kind::Command, masked(&evidence.command_text, task.id()));
            [command].into_iter().chain(failure.or(kind).map(|pattern| (Kind::Evidence, pattern))).collect()
        }
        Event::Notified(told) if !told.automatic => {
            vec![(Kind::Notification, format!("{}:{}", told.domain, told.state))]
        }
        Event::Handoff(handoff) => vec![(Kind::Handoff, format!("{} to {}", handoff.from_role, handoff.to_role))],
        Event::Checkpoint(checkpoint) => vec![(Kind::Checkpoint, masked(&checkpoint.summary, task.id()))],
        _ => Vec::new(),
    }
}

fn remedy(kind: CandidateKind, newest: &Event) -> (Surface, &'static str) {
    match (kind, newest) {
        (CandidateKind::Command, Event::Evidence(evidence)) if evidence.duration_seconds.is_none() => {
            (Surface::FairwayCli, "run it through `fairway check`, which records the evidence itself")
        }
        (CandidateKind::Command, _) => (Surface::Script, "run it from a script, a hook or a [[monitors]] entry"),
        (CandidateKind::Evidence, Event::Evidence(evidence)) if evidence.is_failure() => {
            (Surface::Script, "catch it in a non-live preflight; see `fairway audit failure-routing`")
        }
        (CandidateKind::Evidence, _) => (Surface::Script, "collect this evidence with one script"),
        (CandidateKind::Notification, _) => {
            (Surface::Watcher, "add a [[provider_targets]] entry, and run `fairway watch --send`")
        }
        (CandidateKind::Handoff, _) => {
            (Surface::PacketTemplate, "render it with `fairway memory packet` or `fairway packet retry`")
        }
        (CandidateKind::Checkpoint, _) => {
            (Surface::DashboardPanel, "park with `fairway wait add`, and let the dashboard show the status")
        }
    }
}

fn candidate(kind: CandidateKind, pattern: String, mut seen: Vec<(&Task, &Fact)>) -> Option<Candidate> {
    seen.sort_by_key(|(_, fact)| std::cmp::Reverse(fact.seq));
    let (_, newest) = *seen.first()?;
    let mut roles = BTreeMap::<_, usize>::new();
    seen.iter().for_each(|(task, fact)| *roles.entry(fact.role.as_ref().unwrap_or(&task.owner)).or_default() += 1);
    let mut listed = BTreeSet::new();
    let (suggested_surface, recommended_action) = remedy(kind, &newest.event);
    Some(Candidate {
        kind,
        pattern,
        frequency: seen.len(),
        recent_task_ids: seen
            .iter()
            .map(|(task, _)| task.id())
            .filter(|&id| listed.insert(id))
            .take(TASKS_SHOWN)
            .cloned()
            .collect(),
        last_seen_at: newest.at,
        estimated_coordination_cost: match seen.len() {
            ..5 => Cost::Low,
            5..10 => Cost::Medium,
            10.. => Cost::High,
        },
        likely_owner: roles.into_iter().max_by_key(|&(_, count)| count)?.0.clone(),
        suggested_surface,
        recommended_action,
    })
}

pub fn automation_candidates(view: View<'_>, period: Period, threshold: usize) -> AutomationReport {
    let classifier = Classifier::new(view.config);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for task in view.tasks() {
        for fact in facts_in(task, period) {
            patterns(task, fact, &classifier)
                .into_iter()
                .for_each(|key| groups.entry(key).or_default().push((task, fact)));
        }
    }
    let frequent = groups.into_iter().filter(|(_, seen)| seen.len() >= threshold);
    let mut candidates: Vec<_> =
        frequent.filter_map(|((kind, pattern), seen)| candidate(kind, pattern, seen)).collect();
    candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.frequency));
    AutomationReport { period, threshold, candidates }
}

impl Report for AutomationReport {
    fn title(&self) -> String {
        format!(
            "Work repeated {} or more from {} to {}",
            text::counted(self.threshold, "time"),
            self.period.since,
            self.period.until
        )
    }

    fn tables(&self) -> Vec<Table> {
        let rows = self.candidates.iter().map(|row| {
            [
                Cell::text(row.kind),
                Cell::text(&row.pattern),
                row.frequency.into(),
                Cell::text(row.estimated_coordination_cost),
                Cell::text(&row.likely_owner),
                Cell::text(text::listed(&row.recent_task_ids)),
                Cell::text(row.suggested_surface),
                Cell::text(row.recommended_action),
            ]
        });
        vec![Table::new(
            "candidates",
            ["kind", "pattern", "frequency", "cost", "owner", "recent_tasks", "surface", "action"],
            rows,
        )]
    }
}
