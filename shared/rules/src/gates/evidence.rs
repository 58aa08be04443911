//! Its checks passed on this content.

use fairway_model::config::{DeclaredCheck, Enforcement, WorkstreamGate};
use fairway_model::git::{Content, RanOn, Standing};
use fairway_model::live::Phase;
use fairway_model::tasks::{Evidence, EvidenceResult};
use fairway_model::{EvidenceNeeds, NextStep, Recorded, Seq, config, facts_of};
use fairway_state::{Task, View};

use super::pull_request::{is_current_run, is_running};
use super::{Gate, GateKind};
use crate::review::trunk_config;

/// Words that turn a mention of a sign-off into the lack of one.
const DENIALS: &str = "no not non never without none false pending await awaits awaiting wait waits waiting need needs \
    needed require requires required request requested requesting ask asked missing lack lacks lacking yet todo tbd \
    refused denied declined rejected revoked withdrawn withheld before until unless if once when will outstanding \
    cannot later skip skipped expected";

/// Whether a run was on the task's content. With `None`, nothing says what it was on.
fn was_on_content(task: &Task, ran_on: Option<&RanOn>, commit: Option<&str>) -> Option<bool> {
    let in_git = task.sighting().filter(|seen| seen.standing.is_some());
    match (ran_on, in_git) {
        (Some(RanOn::Unknown), _) => Some(false),
        (_, None) => Some(true),
        (Some(RanOn::Files(content)), Some(seen)) => Some(seen.covers(content)),
        (None, Some(seen)) if seen.standing == Some(Standing::NoChanges) => Some(true),
        (None, Some(seen)) => commit.map(|commit| {
            let mut known = task.known_contents().filter(|known| known.commit.starts_with(commit));
            seen.covers(&Content::bare(commit.into())) || known.any(|known| seen.covers(known))
        }),
    }
}

/// A failure that names no content is taken to be on what had last been seen.
pub(super) fn blames_content(task: &Task, at: Seq, ran_on: Option<&RanOn>, commit: Option<&str>) -> bool {
    was_on_content(task, ran_on, commit).unwrap_or_else(|| {
        let then = facts_of!(task, GitSeen).rfind(|seen| seen.id < at).and_then(|seen| seen.fact.content.as_ref());
        then.zip(task.sighting()).is_none_or(|(then, now)| now.covers(then))
    })
}

/// Whether the evidence is about the task's content as it was last seen.
pub fn counts_for(task: &Task, evidence: &Evidence) -> bool {
    if evidence.ci.is_some() {
        return is_current_run(task, evidence);
    }
    was_on_content(task, evidence.ran_on.as_ref(), evidence.commit_sha.as_deref())
        .unwrap_or(task.completed_at.is_some())
}

pub(super) fn is_withdrawn(task: &Task, id: Seq) -> bool {
    facts_of!(task, Withdrawn).any(|withdrawal| withdrawal.fact_id == id)
}

pub(super) fn is_of_a_live_run(task: &Task, id: Seq) -> bool {
    let then = facts_of!(task, WindowPhase).rfind(|step| step.id < id);
    then.is_some_and(|step| matches!(step.phase, Phase::OperatorRunning | Phase::CloseoutRequired))
}

/// A live run is judged by its own evidence, and the retry budget counts those that failed before it.
fn is_of_an_earlier_attempt(task: &Task, id: Seq) -> bool {
    let mut later = facts_of!(task, WindowPhase).filter(|step| step.id > id).map(|step| step.phase);
    is_of_a_live_run(task, id)
        && later.any(|it| it == Phase::PacketReady)
        && later.any(|it| it == Phase::OperatorRunning)
}

pub(super) fn failures(task: &Task) -> Vec<Recorded<&Evidence>> {
    let stands = |it: &Recorded<&Evidence>| {
        it.result == EvidenceResult::Fail
            && !is_withdrawn(task, it.id)
            && !is_of_an_earlier_attempt(task, it.id)
            && match it.ci {
                Some(_) => is_current_run(task, it),
                None => blames_content(task, it.id, it.ran_on.as_ref(), it.commit_sha.as_deref()),
            }
    };
    task.evidence().filter(stands).collect()
}

pub(super) fn is_same_check(one: &Evidence, other: &Evidence) -> bool {
    match (&one.ci, &other.ci) {
        (None, None) => one.ran_the_same_as(other) || one.check.is_some() && one.check == other.check,
        (one, other) => one.as_ref().map(|run| &run.name) == other.as_ref().map(|run| &run.name),
    }
}

/// What gates count. A pass says nothing once its command has failed since.
fn standing_evidence(task: &Task) -> impl Iterator<Item = Recorded<&Evidence>> {
    let failures = failures(task);
    task.evidence().filter(move |evidence| {
        let mut later = failures.iter().rev().take_while(|failure| failure.id > evidence.id);
        counts_for(task, evidence)
            && (evidence.result != EvidenceResult::Pass || !later.any(|it| is_same_check(it, evidence)))
    })
}

fn is_required(check: &DeclaredCheck, task: &Task) -> bool {
    check.match_paths.is_empty() || task.touches(&check.match_paths)
}

/// The declared checks that the task needs, or will need once its files are committed.
pub fn required_checks(view: View<'_>, task: &Task) -> Vec<DeclaredCheck> {
    let will_need = |check: &DeclaredCheck| {
        let mut paths = task.uncommitted_paths().iter();
        paths.any(|path| check.match_paths.iter().any(|pattern| pattern.matches_in(task.folder(), path)))
    };
    let mut checks = view.config.checks.clone();
    for check in trunk_config(view, task).into_iter().flat_map(|trunks| trunks.checks) {
        let runs_anyway =
            |own: &DeclaredCheck| own.name == check.name && own.command == check.command && is_required(own, task);
        checks.extend((!checks.iter().any(runs_anyway)).then_some(check));
    }
    checks.retain(|check| is_required(check, task) || will_need(check));
    checks
}

/// Whether a run on the task's changes also had the rest of the files that those now go with.
///
/// Two changes that each pass can fail together. So unlike an approval, a declared check does not outlast a rebase.
fn had_the_same_trunk(task: &Task, evidence: &Evidence) -> bool {
    let Some(seen) = task.sighting().filter(|seen| seen.standing != Some(Standing::NoChanges)) else { return true };
    let (Some(RanOn::Files(then)), Some(now)) = (&evidence.ran_on, &seen.fact.content) else { return true };
    if evidence.with_landing.is_some() && evidence.with_landing.as_deref() == seen.landed_at() {
        return true;
    }
    !needs_a_run_on_the_trunk(task) && (then.commit == now.commit || then.base == now.base)
}

/// What a forge merges is for its own branch protection to hold up, since this clone may never have those files.
fn needs_a_run_on_the_trunk(task: &Task) -> bool {
    task.sighting().is_some_and(|seen| seen.landed_among_other_work)
        && task.pull_request().is_none_or(|pull| pull.merged_as.is_none())
}

/// The passes of a declared check on the task's changes, whatever trunk they had.
fn passes_of<'t>(task: &'t Task, check: &DeclaredCheck) -> impl Iterator<Item = Recorded<&'t Evidence>> {
    let (name, command) = (&check.name, check.command_text());
    standing_evidence(task).filter(move |it| {
        let ran_here = it.check.as_ref() == Some(name) && it.command_text == command;
        it.result == EvidenceResult::Pass && (ran_here || it.ci.as_ref().is_some_and(|run| run.name == *name))
    })
}

/// Whether `gate` is a check that has passed on these changes, and only has to run again on a newer trunk.
pub(super) fn awaits_a_rerun(view: View<'_>, task: &Task, gate: &Gate) -> bool {
    let mut checks = view.config.checks.iter().filter(|check| gate.kind == GateKind::Check && check.name == gate.name);
    checks.any(|check| passes_of(task, check).next().is_some())
}

pub(super) fn check_gates(view: View<'_>, task: &Task) -> impl Iterator<Item = Gate> {
    view.config.checks.iter().filter(|check| is_required(check, task)).map(move |check| {
        let (name, run) = (&check.name, NextStep::RunChecks(task.id().clone()));
        let outcome = match passes_of(task, check).map(|it| it.ci.is_some() || had_the_same_trunk(task, &it)).max() {
            Some(true) => Ok(format!("check {name} passed")),
            _ if is_running(view, task, name) => {
                Err((format!("check {name} is still running in CI"), NextStep::AwaitTask(task.id().clone())))
            }
            _ if needs_a_run_on_the_trunk(task) => Err((
                format!("check {name} has not passed on the trunk, which has other work too"),
                run.after("merge the newest trunk into the checkout that you work in"),
            )),
            Some(false) => Err((format!("check {name} has not passed since the work moved to a newer trunk"), run)),
            None => Err((format!("check {name} has not passed on this content"), run)),
        };
        Gate::new(GateKind::Check, name, true, outcome)
    })
}

pub(super) fn any_evidence_gate(view: View<'_>, task: &Task) -> Option<Gate> {
    view.config.gates.require_evidence_before_done.then(|| {
        let is_pass = |evidence: &Recorded<&Evidence>| evidence.result == EvidenceResult::Pass;
        let lack = match task.evidence().filter(is_pass).map(|pass| counts_for(task, &pass)).max() {
            Some(true) => "what passed has failed since",
            Some(false) => "what passed ran on other content",
            None => "it has no evidence with result pass",
        };
        let step = match view.config.checks.iter().any(|check| is_required(check, task)) {
            true => NextStep::RunChecks(task.id().clone()),
            false => NextStep::Check { task: task.id().clone(), needs: EvidenceNeeds::default() },
        };
        let outcome = standing_evidence(task).find(is_pass).map(|_| "it has passing evidence".into());
        Gate::new(GateKind::Evidence, "require_evidence_before_done", true, outcome.ok_or((lack.into(), step)))
    })
}

/// Some sentence mentions a sign-off, and none that does denies it or asks for it.
fn says_signed_off(notes: &str) -> bool {
    let notes =
        notes.to_lowercase().replace(['-', '_'], " ").replace("signed off", "signoff").replace("sign off", "signoff");
    let mut mentions = notes.split_inclusive(['.', ';', '?', '!', '\n']).filter(|it| it.contains("signoff")).peekable();
    let denies = |sentence: &str| {
        let mut words = sentence.split(|c: char| !c.is_alphanumeric());
        let negated = ["n't", "n\u{2019}t", "?", "unsignoff"].iter().any(|mark| sentence.contains(mark));
        negated || words.any(|word| DENIALS.split_whitespace().any(|denial| denial == word))
    };
    mentions.peek().is_some() && !mentions.any(denies)
}

pub(crate) fn workstream_gates<'a>(view: View<'a>, task: &Task) -> impl Iterator<Item = &'a WorkstreamGate> {
    let applies =
        move |kinds: &[String]| kinds.is_empty() || kinds.iter().any(|kind| kind.eq_ignore_ascii_case(&task.kind));
    let profiles = view.config.workstream_profiles.iter().filter(move |profile| applies(&profile.task_kinds));
    profiles.flat_map(|profile| &profile.gates).filter(move |gate| applies(&gate.task_kinds))
}

/// Judges `gate` by the evidence recorded after fact `after`.
pub(crate) fn workstream_gate(view: View<'_>, task: &Task, gate: &WorkstreamGate, after: Seq) -> Gate {
    let counts = |evidence: &Recorded<&Evidence>| {
        let accepted =
            if gate.accepted_results.is_empty() { &[EvidenceResult::Pass][..] } else { &gate.accepted_results };
        evidence.id > after
            && evidence.ci.is_none()
            && accepted.contains(&evidence.result)
            && (gate.evidence_type.is_none() || gate.evidence_type == evidence.artifact_type)
            && (!gate.artifact_required || evidence.has_artifact())
            && (!gate.owner_signoff_required || evidence.notes.as_deref().is_some_and(says_signed_off))
            && gate
                .expires_after
                .and_then(|life| config::after(evidence.created_at, life))
                .is_none_or(|end| !view.has_passed(end))
    };
    let (found, needed) = (standing_evidence(task).filter(counts).count(), gate.required_evidence_count.max(1));
    let detail = format!("gate {} has {found} of the {needed} pieces of evidence that it needs", gate.name);
    let command = NextStep::Check { task: task.id().clone(), needs: gate.evidence_needs() };
    let outcome = if found >= needed { Ok(detail) } else { Err((detail, command)) };
    Gate::new(GateKind::Workstream, &gate.name, gate.mode == Enforcement::Blocking, outcome)
}

/// The declared checks and the blocking workstream gates that apply.
pub(crate) fn evidence_gate_names<'a>(view: View<'a>, task: &Task) -> Vec<&'a str> {
    let checks = view.config.checks.iter().filter(|check| is_required(check, task)).map(|check| check.name.as_str());
    let gates = workstream_gates(view, task).filter(|gate| gate.mode == Enforcement::Blocking);
    checks.chain(gates.map(|gate| gate.name.as_str())).collect()
}
