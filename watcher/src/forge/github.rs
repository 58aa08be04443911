//! What only GitHub does in its own way.

use std::collections::HashSet;

use fairway_model::tasks::EvidenceResult;
use fairway_rules::decisions::forge::{LineComment, RunReport};
use serde::Deserialize;

use super::api::{Answer, Api, Page};
use super::wire::{CommitStatus, Reference, bounded, run_report};

pub const LAST_UPDATED_FIRST: &[(&str, &str)] = &[("state", "closed"), ("sort", "updated"), ("direction", "desc")];

/// The newest of each name. The combined status would repeat the repository, and so change with every push to it.
pub async fn statuses(api: &mut Api, commit: &str) -> Answer<Vec<CommitStatus>> {
    let mut all = api.list::<Vec<CommitStatus>>(&format!("commits/{commit}/statuses"), &[]).await?;
    let mut names = HashSet::new();
    all.sort_by_key(|status| std::cmp::Reverse(status.id));
    all.retain(|status| names.insert(status.context.to_lowercase()));
    Ok(all)
}

#[derive(Clone, Deserialize)]
struct CheckRuns {
    check_runs: Vec<CheckRun>,
}

#[derive(Clone, Deserialize)]
struct CheckRun {
    id: u64,
    name: String,
    status: String,
    conclusion: Option<String>,
    html_url: Option<String>,
}

impl Page for CheckRuns {
    type Item = CheckRun;

    fn items(self) -> Vec<CheckRun> {
        self.check_runs
    }
}

pub async fn check_runs(api: &mut Api, commit: &str) -> Answer<Vec<RunReport>> {
    let runs = api.list::<CheckRuns>(&format!("commits/{commit}/check-runs"), &[("filter", "latest")]).await?;
    let report = |run: CheckRun| {
        let result = (run.status == "completed").then_some(match run.conclusion.as_deref() {
            Some("success") => EvidenceResult::Pass,
            Some("neutral" | "skipped") => EvidenceResult::Skipped,
            Some("cancelled") => EvidenceResult::Blocked,
            _ => EvidenceResult::Fail,
        });
        run_report(&run.name, run.id, result, run.html_url.as_deref())
    };
    Ok(runs.into_iter().map(report).collect())
}

/// A pull request's own `base.sha` does not follow the branch.
pub async fn tip_of(api: &mut Api, branch: &str) -> Answer<String> {
    Ok(api.get::<Reference>(&format!("git/ref/heads/{branch}")).await?.object.sha)
}

#[derive(Clone, Deserialize)]
struct Comment {
    id: u64,
    pull_request_review_id: Option<u64>,
    body: Option<String>,
    path: Option<String>,
    original_line: Option<u32>,
    side: Option<String>,
    in_reply_to_id: Option<u64>,
}

/// Each with the id of its review. The list under a review gives places in the diff, and not lines.
pub async fn comments(api: &mut Api, pull: u64) -> Answer<Vec<(u64, LineComment)>> {
    let all = api.list::<Vec<Comment>>(&format!("pulls/{pull}/comments"), &[]).await?;
    let read = |Comment { id, pull_request_review_id, body, path, original_line, side, in_reply_to_id }| {
        let line = original_line.filter(|_| side.as_deref() != Some("LEFT"));
        Some((pull_request_review_id?, LineComment { id, text: bounded(body), path, line, reply_to: in_reply_to_id }))
    };
    Ok(all.into_iter().filter_map(read).collect())
}
