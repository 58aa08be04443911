//! Recorded advice. It is a fact of its own kind, so no gate can mistake it for evidence of the work.

use std::fmt;

use fairway_model::advisory::{Advice, Recommendation};
use fairway_model::{Actor, Error, Recorded, Result, Seq, Time, facts_of, text};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::assurance::assurance_of;
use super::case::forbids;
use super::lookup::look_up;
use super::{Assurance, Draft, Redactor};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct AdviceRow {
    pub id: Seq,
    pub created_at: Time,
    /// Who recorded it.
    pub actor: Actor,
    #[serde(flatten)]
    pub recommendation: Recommendation,
    #[serde(flatten)]
    pub assurance: Assurance,
    pub high_risk: bool,
    pub authorized_by: Option<String>,
    pub outdated: bool,
    /// Which cited facts have changed since, or why its action is no longer allowed.
    pub outdated_because: Vec<String>,
}

/// It is shown among facts, so it has none of the adviser's own words.
impl fmt::Display for AdviceRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let advice = &self.recommendation;
        let (age, from) =
            (if self.outdated { "outdated " } else { "" }, advice.provider.as_deref().unwrap_or(&self.actor));
        let person = if advice.grounds.requires_human { ", a person must decide" } else { "" };
        write!(
            f,
            "{age}advice from {}: {advice} (confidence {}{person})",
            text::one_line(from),
            advice.grounds.confidence
        )?;
        match self.outdated_because.first() {
            Some(why) => write!(f, "; {}", text::one_line(why)),
            None => write!(f, "; it cites {}", text::excerpt(&text::listed(&advice.grounds.cited_fairway_facts), 200)),
        }
    }
}

/// A recommendation that another tool recorded. It was judged then, so it is only read.
pub fn adopted_advice(json: &str) -> Result<Advice> {
    let Draft { task_id, finding, grounds, provider, issues, .. } = Draft::read(json, None, &Redactor::default());
    let Some((task_id, finding)) = task_id.zip(finding).filter(|_| issues.is_empty()) else {
        return Err(Error::refused(format!("it is no recommendation: {}", text::joined(issues, "; "))));
    };
    let recommendation = Recommendation { finding, task_id, grounds, provider };
    Ok(Advice { recommendation, high_risk: false, authorized_by: None, cites: Vec::new() })
}

/// Oldest first.
pub fn advice_on(view: View<'_>, task: &Task) -> Vec<AdviceRow> {
    let row = |Recorded { id, created_at, actor, fact }: Recorded<&Advice>| {
        let Advice { recommendation, high_risk, authorized_by, .. } = fact.clone();
        let stands =
            |cited: &str| cited.parse().is_ok_and(|cited| look_up(view, &cited).is_ok_and(|found| found.changed < id));
        let changed = recommendation.grounds.cited_fairway_facts.iter().filter(|cited| !stands(cited));
        let mut outdated_because: Vec<_> = changed.map(|cited| format!("\"{cited}\" has changed")).collect();
        outdated_because.extend(recommendation.finding.action().and_then(|action| forbids(view, task, action)));
        let outdated = !outdated_because.is_empty();
        let assurance = assurance_of(view, task, Some(&recommendation.finding));
        AdviceRow {
            id,
            created_at,
            actor,
            recommendation,
            assurance,
            high_risk,
            authorized_by,
            outdated,
            outdated_because,
        }
    };
    facts_of!(task, Advice).map(row).collect()
}
