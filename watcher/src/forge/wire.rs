//! What the replies of both forges have in common. Whatever goes on into a page, a URL or git is checked here.

use fairway_model::Time;
use fairway_model::forge::{CiRun, PullRequest, PullState};
use fairway_model::review::Verdict;
use fairway_model::tasks::EvidenceResult;
use fairway_model::text;
use fairway_rules::decisions::forge::{PullReview, ReviewState, RunReport};
use serde::Deserialize;

use super::api::{Answer, Failure};
use crate::transport::http;

/// GitHub's own limit. It keeps a text within the limit of a fact.
const TEXT_CHARACTERS: usize = 65_536;
const NAME_CHARACTERS: usize = 255;

#[derive(Debug, Clone, Deserialize)]
pub struct Account {
    login: String,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
struct Repository {
    id: i64,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Side {
    #[serde(rename = "ref")]
    pub name: String,
    label: Option<String>,
    pub sha: String,
    repo: Option<Repository>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Pull {
    pub number: u64,
    html_url: Option<String>,
    state: String,
    #[serde(default)]
    pub draft: bool,
    user: Option<Account>,
    pub head: Side,
    pub base: Side,
    pub mergeable: Option<bool>,
    merge_commit_sha: Option<String>,
    merged_at: Option<Time>,
    pub closed_at: Option<Time>,
    pub updated_at: Time,
}

pub fn commit_id(text: &str) -> Option<String> {
    (matches!(text.len(), 40 | 64) && text.bytes().all(|digit| digit.is_ascii_hexdigit())).then(|| text.to_lowercase())
}

fn web_address(text: Option<&str>) -> Option<String> {
    Some(http::parse_url(text.filter(|text| text.len() <= 2048)?).ok()?.into())
}

pub fn bounded(text: Option<String>) -> String {
    text.unwrap_or_default().chars().take(TEXT_CHARACTERS).collect()
}

impl Pull {
    /// With none, it comes from a fork, where anyone can give a branch any name.
    pub fn branch(&self) -> Option<&str> {
        // Once the branch is deleted, Gitea has its name only in the label.
        let label = self.head.label.as_deref().filter(|_| self.head.name.starts_with("refs/pull/"));
        (self.head.repo.is_some() && self.head.repo == self.base.repo).then(|| label.unwrap_or(&self.head.name))
    }

    /// Without what takes further requests.
    pub fn read(&self) -> Answer<PullRequest> {
        let state = match (self.merged_at, self.state.as_str()) {
            (Some(_), _) => PullState::Merged,
            (None, "open") => PullState::Open,
            (None, _) => PullState::Closed,
        };
        let headless = || Failure::Particular(format!("pull request #{} names no commit", self.number));
        Ok(PullRequest {
            number: self.number,
            url: web_address(self.html_url.as_deref()),
            state,
            draft: self.draft,
            author: self.user.as_ref().map(|user| text::excerpt(&user.login, NAME_CHARACTERS)).unwrap_or_default(),
            branch: self.branch().unwrap_or_default().into(),
            base: self.base.name.clone(),
            head: commit_id(&self.head.sha).ok_or_else(headless)?,
            // Before the merge, GitHub gives a trial merge here.
            merged_as: self.merge_commit_sha.as_deref().filter(|_| state == PullState::Merged).and_then(commit_id),
            head_in_doubt: false,
            conflicts: false,
            running: Vec::new(),
        })
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct CommitStatus {
    pub id: u64,
    pub context: String,
    #[serde(alias = "status")]
    pub state: String,
    pub description: Option<String>,
    target_url: Option<String>,
}

pub fn run_report(name: &str, id: u64, result: Option<EvidenceResult>, url: Option<&str>) -> RunReport {
    RunReport { run: CiRun { name: text::excerpt(name, NAME_CHARACTERS), id }, result, url: web_address(url) }
}

impl CommitStatus {
    pub fn report(&self) -> RunReport {
        let result = match self.state.as_str() {
            "pending" => None,
            "success" => Some(EvidenceResult::Pass),
            "warning" => Some(EvidenceResult::Partial),
            "skipped" => Some(EvidenceResult::Skipped),
            _ => Some(EvidenceResult::Fail),
        };
        run_report(&self.context, self.id, result, self.target_url.as_deref())
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Review {
    id: u64,
    user: Option<Account>,
    state: String,
    #[serde(default)]
    dismissed: bool,
    commit_id: Option<String>,
    submitted_at: Option<Time>,
    body: Option<String>,
}

impl Review {
    /// Without its comments. With none, it is a draft or a request for a review.
    pub fn read(self) -> Option<PullReview> {
        let state = match self.state.as_str() {
            "COMMENT" | "COMMENTED" => ReviewState::Commented,
            "DISMISSED" => ReviewState::Dismissed,
            "APPROVED" | "REQUEST_CHANGES" if self.dismissed => ReviewState::Dismissed,
            "APPROVED" => ReviewState::Given(Verdict::Approve),
            "CHANGES_REQUESTED" | "REQUEST_CHANGES" => ReviewState::Given(Verdict::Changes),
            _ => return None,
        };
        Some(PullReview {
            id: self.id,
            account: self.user?.login,
            state,
            commit: self.commit_id.as_deref().and_then(commit_id),
            submitted_at: self.submitted_at?,
            body: bounded(self.body),
            comments: Vec::new(),
        })
    }
}

/// A branch, or another ref.
#[derive(Debug, Clone, Deserialize)]
pub struct Reference {
    pub object: Target,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Target {
    pub sha: String,
}
