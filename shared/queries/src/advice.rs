//! Reading what a piece of advice is asked or judged by.

use fairway_model::advisory::Job;
use fairway_model::config::Adapter;
use fairway_model::{Result, Subject, TaskId};
use fairway_rules::advisory::{Case, Citation, Draft, OTHERS_SHOWN, Packet, Redactor, Submission, Target, Verdict};
use fairway_store::{Reader, Scope};

use crate::{ReadyFilter, ready_tasks};

/// What must be read from the store before a case can be judged.
pub struct Needs {
    pub scope: Scope,
    /// The ready tasks to rank, best first, or the tasks whose sessions are in question.
    pub members: Vec<TaskId>,
}

pub fn prepare_case(reader: &mut Reader, id: &TaskId, job: Job, draft: &Draft) -> Result<Needs> {
    let record = reader.records_of([id])?.pop().ok_or_else(|| reader.no_such_task(id))?;
    let members = match job {
        Job::RankReady => {
            let within = (!reader.children(id)?.is_empty()).then(|| id.clone());
            let ready = ready_tasks(reader, &ReadyFilter { within, ..ReadyFilter::default() })?;
            ready.iter().map(|task| task.id.clone()).collect()
        }
        Job::StaleSessions => reader.descendants_of([id])?,
        _ => Vec::new(),
    };
    let others = record.dependencies.iter().take(OTHERS_SHOWN).chain(members.iter().take(OTHERS_SHOWN));
    let mut subjects: Vec<_> = std::iter::once(id).chain(others).map(Subject::from).collect();
    for citation in draft.grounds.cited_fairway_facts.iter().flat_map(|text| text.parse::<Citation>()) {
        subjects.extend(match citation.target {
            Target::Subject(subject) => Some(subject),
            Target::Fact(_, seq) => reader.fact(seq)?.map(|fact| fact.subject),
            Target::Newest(_, task) => Some(Subject::Task(task)),
        });
    }
    let scope = if job == Job::RefreshMemory { Scope::OpenAnd(subjects) } else { Scope::Subjects(subjects) };
    Ok(Needs { scope, members })
}

/// Judges an answer by the facts as they are now, and writes nothing.
pub fn check_advice(reader: &mut Reader, submission: &Submission) -> Result<Verdict> {
    reader.consistently(|reader| {
        let (id, job) = (&submission.task_id, submission.draft.job);
        let needs = prepare_case(reader, id, job, &submission.draft)?;
        let snapshot = reader.snapshot(needs.scope, None)?;
        let view = snapshot.view();
        Ok(Case { view, task: view.task(id)?, job, members: &needs.members }.judge(submission, false))
    })
}

pub fn advice_packet(
    reader: &mut Reader,
    id: &TaskId,
    job: Job,
    adapter: &Adapter,
    redactor: &Redactor,
) -> Result<Packet> {
    reader.consistently(|reader| {
        let needs = prepare_case(reader, id, job, &Draft::default())?;
        let snapshot = reader.snapshot(needs.scope, None)?;
        let view = snapshot.view();
        let case = Case { view, task: view.task(id)?, job, members: &needs.members };
        case.packet(adapter, redactor)
    })
}
