//! CI results, as evidence about one commit.

use std::collections::BTreeMap;

use fairway_model::Event;
use fairway_model::config::Forge;
use fairway_model::forge::CiRun;
use fairway_model::git::{Content, RanOn};
use fairway_model::tasks::{Evidence, EvidenceResult};
use fairway_state::Task;

/// Keeps the facts of one push bounded. Failures and unfinished runs are kept first.
const RUNS_KEPT: usize = 300;

/// A commit status or a check run.
#[derive(Debug, Clone, PartialEq)]
pub struct RunReport {
    pub run: CiRun,
    /// With none, it has not finished. `Blocked` is one that was cancelled.
    pub result: Option<EvidenceResult>,
    pub url: Option<String>,
}

impl RunReport {
    /// Of several runs with one name, the lowest decides. A run is often cancelled in favour of its twin.
    fn rank(&self) -> impl Ord + use<> {
        let rank = match self.result {
            Some(EvidenceResult::Fail) => 0,
            None => 1,
            Some(EvidenceResult::Partial) => 2,
            Some(EvidenceResult::Pass) => 3,
            Some(EvidenceResult::Blocked) => 4,
            Some(EvidenceResult::Skipped) => 5,
        };
        (rank, std::cmp::Reverse(self.run.id))
    }
}

/// One report for each name that counts.
fn deciding<'r>(forge: &Forge, reports: &'r [RunReport]) -> Vec<&'r RunReport> {
    let mut by_name = BTreeMap::<&str, &RunReport>::new();
    for report in reports.iter().filter(|report| !forge.ignores(&report.run.name)) {
        let kept = by_name.entry(&report.run.name).or_insert(report);
        *kept = std::cmp::min_by_key(*kept, report, |it| it.rank());
    }
    let mut reports: Vec<_> = by_name.into_values().collect();
    reports.sort_by_key(|it| matches!(it.result, Some(EvidenceResult::Pass | EvidenceResult::Skipped)));
    reports.truncate(RUNS_KEPT);
    reports
}

pub fn unfinished(forge: &Forge, reports: &[RunReport]) -> Vec<String> {
    deciding(forge, reports).into_iter().filter(|it| it.result.is_none()).map(|it| it.run.name.clone()).collect()
}

/// The results on `commit` that the task does not have yet.
pub fn decide_runs(forge: &Forge, task: &Task, commit: &str, reports: &[RunReport]) -> Vec<Event> {
    let new = deciding(forge, reports).into_iter().filter_map(|RunReport { run, result, url }| {
        let result = result.map(|it| if it == EvidenceResult::Blocked { EvidenceResult::Fail } else { it })?;
        // A second failure is news, and is not covered by the withdrawal of the first.
        let is_known = task.ci_result(&run.name, commit).is_some_and(|known| {
            known.result == result && (result != EvidenceResult::Fail || known.ci.as_ref() == Some(run))
        });
        (!is_known).then(|| Evidence {
            commit_sha: Some(commit.into()),
            ran_on: Some(RanOn::Files(Content::bare(commit.into()))),
            notes: url.clone(),
            ci: Some(run.clone()),
            witnessed: true,
            ..Evidence::new(format!("CI: {}", run.name), result)
        })
    });
    new.map(|evidence| Event::Evidence(evidence.into())).collect()
}
