//! Monitors: a CI run, a deploy or the like that a task is waiting for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::git::RanOn;
use crate::{MonitorId, Time};

vocabulary! {
    #[derive(Default)]
    pub enum MonitorKind("kind of monitor") {
        Ci = "ci",
        Deploy = "deploy",
        Uat = "uat",
        Commit = "commit",
        #[default]
        Other = "other",
    }
}

vocabulary! {
    pub enum MonitorOutcome("result") {
        Pass = "pass" | "success" | "passed",
        Fail = "fail" | "failure" | "failed",
        Blocked = "blocked",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Monitor {
    pub monitor_id: MonitorId,
    pub kind: MonitorKind,
    /// The `[[monitors]]` entry that the watcher polls. With none, someone runs `monitor finish`.
    pub using: Option<String>,
    /// What is being watched, such as a pull request's number or a run's id.
    pub reference: Option<String>,
    pub branch: Option<String>,
    pub commit_sha: Option<String>,
    /// For a CI run in git.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ran_on: Option<RanOn>,
    pub deadline: Option<Time>,
    /// These five are notes for people. None is ever run.
    pub owner: Option<String>,
    pub process: Option<String>,
    pub command: Option<String>,
    pub success: Option<String>,
    pub failure: Option<String>,
}

impl Monitor {
    pub fn new(monitor_id: MonitorId, kind: MonitorKind) -> Self {
        Self {
            monitor_id,
            kind,
            using: None,
            reference: None,
            branch: None,
            commit_sha: None,
            ran_on: None,
            deadline: None,
            owner: None,
            process: None,
            command: None,
            success: None,
            failure: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MonitorResult {
    pub monitor_id: MonitorId,
    pub result: MonitorOutcome,
    pub artifact_path: Option<String>,
    pub duration_seconds: Option<f64>,
    pub notes: Option<String>,
}
