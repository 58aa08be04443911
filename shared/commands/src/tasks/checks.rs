//! Evidence, and the files that it is bound to.

use std::path::{Path, PathBuf};

use fairway_append::{Record, Writer};
use fairway_host::{ProjectRepo, Purpose};
use fairway_model::config::DeclaredCheck;
use fairway_model::git::{RanOn, Revision, Sighting, Standing};
use fairway_model::tasks::{Evidence, EvidenceResult, Withdrawal};
use fairway_model::text::credentials::{is_label, looks_secret};
use fairway_model::{Error, Event, Recorded, Result, Seq, TaskId, text};
use fairway_rules::decisions::withdrawal::decide_withdrawal;
use fairway_rules::gates::{counts_for, required_checks};
use fairway_state::Task;
use fairway_store::Scope;
use fairway_watching::secret_variables;

use super::looking::{look_in, suppose};
use super::{look_at_git, record_sighting_if_open};

/// A task as it stands before something is run for it.
pub struct Workplace {
    task: Task,
    seen: Sighting,
    repo: Option<ProjectRepo>,
    root: PathBuf,
    /// The declared checks that it needs.
    pub checks: Vec<DeclaredCheck>,
}

/// The files that a command is about to run on.
pub struct Start {
    top: PathBuf,
    artifact: Option<String>,
    ran_on: Option<RanOn>,
    state: Option<String>,
}

pub struct CheckOutcome {
    pub evidence: Recorded<Evidence>,
    pub warnings: Vec<String>,
}

impl Workplace {
    pub fn of(writer: &mut Writer, id: &TaskId) -> Result<Self> {
        let (mut snapshot, caller) = (writer.snapshot(Scope::TaskAlone(id.clone()), None)?, writer.caller.clone());
        let repo = ProjectRepo::open(&writer.project);
        let seen = look_in(&repo, writer, &caller, snapshot.view().task(id)?, &Revision::default(), Purpose::Judging)?
            .sighting;
        suppose(&mut snapshot, &caller, id, seen.clone());
        let (task, repo) = (snapshot.view().task(id)?, repo.and_then(Result::ok));
        let (checks, root) = (required_checks(snapshot.view(), task), writer.project.root.clone());
        Ok(Self { task: task.clone(), seen, repo, root, checks })
    }

    /// Where declared checks run: the project's folder in the task's worktree.
    pub fn folder(&self) -> PathBuf {
        self.repo.as_ref().map_or_else(|| self.root.clone(), |repo| repo.project_in(&repo.worktree_of(&self.seen)))
    }

    /// The declared check that `words` would run, if they are run in `folder`.
    pub fn check_run_by(&self, words: &[String], folder: &Path) -> Option<&DeclaredCheck> {
        let project = self.repo.as_ref().map_or_else(|| self.root.clone(), |repo| repo.project_in(repo.here()));
        self.checks.iter().find(|check| check.is_run_by(words)).filter(|_| project == folder)
    }

    /// For a run in the task's worktree, or else where the caller is.
    pub fn start(&self, in_its_worktree: bool, artifact: Option<&str>) -> Start {
        let Some(repo) = &self.repo else {
            return Start { top: self.root.clone(), artifact: None, ran_on: None, state: None };
        };
        if !in_its_worktree && !repo.holds_the_caller() {
            let is_anywhere = self.seen.standing.is_none() || self.seen.standing == Some(Standing::NoChanges);
            let ran_on = if is_anywhere { self.seen.content.clone().map(RanOn::Files) } else { Some(RanOn::Unknown) };
            return Start { top: self.root.clone(), artifact: None, ran_on, state: None };
        }
        let top = if in_its_worktree { repo.worktree_of(&self.seen) } else { repo.here().into() };
        let (ran_on, state) = repo.files_at(&top, &self.task, &self.seen, artifact).unzip();
        Start { top, artifact: artifact.map(Into::into), ran_on, state: state.flatten() }
    }

    /// Records the evidence of a command that was just run, and what the task's work looks like after it.
    pub fn record(&self, writer: &mut Writer, start: Start, mut evidence: Evidence) -> Result<CheckOutcome> {
        let (id, mut warnings) = (self.task.id(), Vec::new());
        let now = self.repo.as_ref().map(ProjectRepo::after_a_run).filter(|now| now.is_ok());
        let now = now.or_else(|| ProjectRepo::open(&writer.project));
        if let Some((repo, before)) = self.repo.as_ref().zip(start.state.as_deref()) {
            evidence.commit_sha = repo.head_at(&start.top);
            let head = evidence.commit_sha.as_deref();
            evidence.with_landing = head.and_then(|head| repo.landing_in(&self.seen, head)).map(Into::into);
            let is_intact =
                |now: &ProjectRepo| !repo.was_disturbed(now, &start.top, &self.task, before, start.artifact.as_deref());
            if evidence.result == EvidenceResult::Pass && !now.iter().flatten().any(is_intact) {
                evidence.ran_on = Some(RanOn::Unknown);
                warnings.push("files changed while it ran, so this pass counts for nothing; run it again".into());
            }
        }
        if evidence.ran_on.is_none() && start.ran_on == Some(RanOn::Unknown) {
            warnings.push(format!("git cannot tell that it ran on the work of {id}, so the run does not count for it"));
        }
        let is_uncommitted = start.state.is_some() && start.state != evidence.commit_sha;
        let evidence = Evidence { ran_on: evidence.ran_on.or(start.ran_on), witnessed: true, ..evidence };
        let evidence = evidence.without_secrets(&secrets_at_hand(writer));
        // A connection may not outlive a long command. The config is kept, so a broken edit meanwhile loses no result.
        writer.reconnect()?;
        let (snapshot, caller) = (writer.snapshot(Scope::TaskAlone(id.clone()), None)?, writer.caller.clone());
        let seen =
            look_in(&now, writer, &caller, snapshot.view().task(id)?, &Revision::default(), Purpose::Judging)?.sighting;
        writer.write(|tx| {
            let mut warnings = warnings.clone();
            record_sighting_if_open(tx, id, &seen)?;
            let evidence = tx.note(id, evidence.clone(), Event::Evidence)?;
            let task = tx.task(id)?;
            if matches!(evidence.ran_on, Some(RanOn::Files(_)))
                && !tx.view().is_finished(&task)
                && !counts_for(&task, &evidence)
            {
                warnings.push(match is_uncommitted && !seen.uncommitted_paths.is_empty() {
                    true => "it ran on uncommitted files, so it counts once they are committed as they are".into(),
                    false => format!("this checkout does not have the work of {id}, so the run does not count for it"),
                });
            }
            Ok(CheckOutcome { evidence, warnings })
        })
    }
}

/// The values of the caller's variables that the config, or their own names, say are secret.
fn secrets_at_hand(writer: &Writer) -> Vec<String> {
    let config = writer.config();
    let is_secret = |(name, value): &(String, String)| {
        secret_variables(&config).any(|named| named == name) || is_label(name) && looks_secret(value)
    };
    let all = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    all.filter(is_secret).map(|(_, value)| value).collect()
}

/// Evidence on the caller's word is for the task's files as they are now.
pub fn record_evidence(writer: &mut Writer, id: &TaskId, mut evidence: Evidence) -> Result<Recorded<Evidence>> {
    text::required(&evidence.command_text, "--command-text")?;
    if evidence.duration_seconds.is_some_and(|seconds| !seconds.is_finite() || seconds < 0.0) {
        return Err(Error::usage("--duration-seconds must be zero or more"));
    }
    evidence = evidence.without_secrets(&secrets_at_hand(writer));
    if fairway_host::refs_stamp(&writer.project).is_none() {
        return writer.write(|tx| tx.note(id, evidence.clone(), Event::Evidence));
    }
    let place = Workplace::of(writer, id)?;
    let artifact = evidence.artifact_path.as_deref();
    let is_work =
        |path: &String| artifact.is_none_or(|artifact| !Path::new(path).starts_with(artifact.trim_start_matches("./")));
    evidence.ran_on = match place.seen.uncommitted_paths.iter().any(is_work) {
        true => place.start(true, artifact).ran_on,
        false => place.seen.standing.as_ref().and(place.seen.content.clone()).map(RanOn::Files),
    };
    writer.write(|tx| {
        record_sighting_if_open(tx, id, &place.seen)?;
        tx.note(id, evidence.clone(), Event::Evidence)
    })
}

/// Sets aside the failed check or CI run that fact `fact_id` recorded.
pub fn withdraw_failure(writer: &mut Writer, id: &TaskId, fact_id: Seq, reason: &str) -> Result<Vec<Withdrawal>> {
    let seen = look_at_git(writer, id, &Revision::default(), Purpose::Judging)?.sighting;
    writer.write(|tx| {
        record_sighting_if_open(tx, id, &seen)?;
        let withdrawals = decide_withdrawal(&*tx.task(id)?, fact_id, reason)?;
        for withdrawal in &withdrawals {
            tx.record(id, Event::Withdrawn(withdrawal.clone().into()))?;
        }
        Ok(withdrawals)
    })
}
