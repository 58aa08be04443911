//! Which task each of a session's model calls goes to, by what the session was given and recorded around it.

use std::collections::BTreeMap;

use fairway_model::spending::{Charge, ModelCall, Tokens};
use fairway_model::{Event, Fact, Status, TaskId, Time};

/// What a fact says of a session's work.
enum Mark<'a> {
    /// What follows is for this task.
    Given(&'a TaskId),
    Claimed(&'a TaskId),
    /// What led up to this was for that task.
    Recorded {
        task: &'a TaskId,
        is_last: bool,
    },
    TurnEnded,
}

fn mark(fact: &Fact) -> Option<Mark<'_>> {
    let recorded = |is_last| Some(Mark::Recorded { task: fact.subject.task_id()?, is_last });
    match &fact.event {
        Event::Claimed(_) => fact.subject.task_id().map(Mark::Claimed),
        Event::Woken { subject, .. } => subject.task_id().map(Mark::Given),
        Event::Activity(activity) if !activity.doing.is_mid_turn() => Some(Mark::TurnEnded),
        Event::Reviewed(_) => recorded(true),
        Event::StatusChanged(change) if change.finished && !change.to_status.is(Status::CANCELLED) => recorded(true),
        Event::Routed(_) | Event::Evidence(_) | Event::Checkpoint(_) | Event::Handoff(_) | Event::Handback(_) => {
            recorded(false)
        }
        _ => None,
    }
}

fn pass(charge: &mut Option<Charge>, mark: &Mark<'_>) {
    let to = |task: &TaskId, is_over| Some(Charge { task_id: task.clone(), is_over });
    *charge = match *mark {
        Mark::Given(task) | Mark::Claimed(task) => to(task, false),
        Mark::Recorded { task, is_last } => to(task, is_last),
        Mark::TurnEnded => charge.take().filter(|charge| !charge.is_over),
    };
}

/// The calls that go to one task and one model.
#[derive(Debug, Clone, PartialEq)]
pub struct Share {
    pub task_id: Option<TaskId>,
    pub model: Option<String>,
    pub tokens: Tokens,
    pub first: Time,
    pub last: Time,
}

/// `facts` are by or about the session, since `charge` was noted, and move it on. Both lists are oldest first.
///
/// `otherwise` takes the calls that nothing ties to a task.
pub fn share_out(
    calls: &[ModelCall],
    facts: &[Fact],
    charge: &mut Option<Charge>,
    otherwise: Option<&TaskId>,
) -> Vec<Share> {
    let mut marks = facts.iter().filter_map(|fact| Some((fact.at, mark(fact)?))).peekable();
    let mut shares = BTreeMap::<_, Share>::new();
    for call in calls {
        while let Some((_, mark)) = marks.next_if(|(at, _)| *at < call.at) {
            pass(charge, &mark);
        }
        let task_id = match (marks.peek().map(|(_, mark)| mark), &*charge) {
            (Some(&Mark::Recorded { task, .. }), _) => Some(task),
            (Some(&Mark::Claimed(task)), None | Some(Charge { is_over: true, .. })) => Some(task),
            (_, Some(charge)) => Some(&charge.task_id),
            // A quick turn can be over before its wake is recorded.
            (Some(&Mark::Given(task)), None) => Some(task),
            (_, None) => otherwise,
        };
        let (task_id, model) = (task_id.cloned(), call.model.clone());
        let empty = Share { task_id, model, tokens: Tokens::default(), first: call.at, last: call.at };
        let share = shares.entry((empty.task_id.clone(), empty.model.clone())).or_insert(empty);
        (share.tokens, share.last) = (share.tokens.plus(call.tokens), call.at);
    }
    marks.for_each(|(_, mark)| pass(charge, &mark));
    shares.into_values().collect()
}
