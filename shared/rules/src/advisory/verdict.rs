//! What the guard made of an answer, and how that is shown.

use std::fmt;

use fairway_model::advisory::{AdviceAction, Finding, Recommendation};
use fairway_model::{NextStep, Seq, Subject, text};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Assurance, Case};

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[schemars(rename = "AdviceVerdict")]
pub struct Verdict {
    pub ok: bool,
    /// Absent when the answer was too broken to read.
    pub recommendation: Option<Recommendation>,
    #[serde(flatten)]
    pub assurance: Assurance,
    pub high_risk: bool,
    /// Every reason for rejecting it.
    pub issues: Vec<String>,
    pub warnings: Vec<String>,
    /// What someone who agrees could run. Fairway does not run it.
    pub suggested_command: Option<String>,
    pub recorded: bool,
    pub advice_id: Option<Seq>,
    /// What it cites besides its own task.
    #[serde(skip)]
    pub others: Vec<Subject>,
}

impl Verdict {
    pub fn confidence(&self) -> f64 {
        self.recommendation.as_ref().map_or(0.0, |advice| advice.grounds.confidence)
    }
}

impl Case<'_> {
    pub(super) fn command_for(&self, finding: &Finding) -> Option<String> {
        let (id, track) = (self.task.id(), self.view.tracks_of(self.task).into_iter().next());
        match finding {
            Finding::NextAction { action } => {
                let task = id.clone();
                let step = match (action, track) {
                    (AdviceAction::RefreshMemory, Some(track)) => NextStep::RefreshMemory(track),
                    (AdviceAction::RefreshMemory, None) => {
                        return Some(format!("fairway memory update --track TRACK --task {id}"));
                    }
                    (AdviceAction::RenderPacket, Some(track)) => NextStep::ReadMemory(track),
                    (AdviceAction::RenderPacket, None) => NextStep::ShowTask(task),
                    (AdviceAction::InspectTask, _) => NextStep::Why(task),
                    (AdviceAction::RouteReview, _) => NextStep::RouteReview(task),
                    (AdviceAction::RecordEvidence, _) => NextStep::Check { task, needs: Default::default() },
                    (AdviceAction::CreateFollowUp, _) => NextStep::ListFindings,
                    (AdviceAction::WakeProvider, _) => return Some(format!("fairway wait wake --task {id}")),
                    (AdviceAction::RunPreflight, _) => NextStep::MergeReady(task),
                    (AdviceAction::RecordCheckpoint, _) => NextStep::Checkpoint(task),
                };
                Some(step.to_string())
            }
            Finding::RankReady { ranked_tasks } => {
                ranked_tasks.first().map(|best| NextStep::Claim { task: best.clone(), role: None }.to_string())
            }
            Finding::RefreshMemory { track_id, current_objective, blockers, next_actions } => {
                let flags = std::iter::once(("current-objective", current_objective))
                    .chain(blockers.iter().map(|blocker| ("blocker", blocker)))
                    .chain(next_actions.iter().map(|action| ("next-action", action)));
                // The mark goes with the words into memory. It also keeps a leading @ or - from naming a file.
                let flag = |(flag, said): (&str, &String)| {
                    Some(format!(
                        "--{flag} {}",
                        shlex::try_quote(&format!("(unchecked) {}", text::one_line(said))).ok()?
                    ))
                };
                Some(format!("fairway memory update --track {track_id} {}", text::joined(flags.filter_map(flag), " ")))
            }
            Finding::ClassifyState { .. }
            | Finding::SummarizeEvidence { .. }
            | Finding::StaleSessions { .. }
            | Finding::DraftHandoff { .. }
            | Finding::LabelBlocked { .. } => None,
        }
    }
}

fn labelled(f: &mut fmt::Formatter<'_>, label: &str, said: &str) -> fmt::Result {
    writeln!(f, "  {label:<12}{}", text::one_line(said))
}

/// Every line is marked, so that none can pass for one of Fairway's.
fn quoted(f: &mut fmt::Formatter<'_>, key: &str, said: &str) -> fmt::Result {
    text::printable(&format!("{key}: {said}")).lines().try_for_each(|line| writeln!(f, "  unchecked   > {line}"))
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.recommendation.as_ref().filter(|_| self.ok) {
            Some(advice) => {
                let from = advice.provider.as_ref().map(|name| format!(" from {name}")).unwrap_or_default();
                writeln!(f, "valid advice on {}{from}: {advice}", advice.task_id)?;
                let grounds = &advice.grounds;
                labelled(f, "on record", &self.assurance.on_record)?;
                grounds.cited_fairway_facts.iter().try_for_each(|cited| labelled(f, "cites", cited))?;
                advice.finding.prose().into_iter().try_for_each(|(key, said)| quoted(f, key, said))?;
                quoted(f, "rationale", &grounds.rationale)?;
                grounds.risk_flags.iter().try_for_each(|flag| quoted(f, "risk", flag))?;
                let person = if grounds.requires_human { ", and a person must decide" } else { "" };
                labelled(f, "confidence", &format!("{}{person}", grounds.confidence))?;
                self.suggested_command.iter().try_for_each(|command| labelled(f, "to act", command))?;
            }
            None => writeln!(f, "advice rejected")?,
        }
        self.issues.iter().try_for_each(|issue| writeln!(f, "  - {}", text::one_line(issue)))?;
        self.warnings.iter().try_for_each(|warning| labelled(f, "warning", warning))?;
        match self.advice_id {
            Some(id) => write!(f, "recorded as advice {id}, which meets no gate; nothing was applied"),
            None => write!(f, "nothing was applied, and no advice was recorded"),
        }
    }
}
