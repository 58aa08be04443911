//! What each phase asks of its next actor.

use fairway_model::live::Phase;

/// What a phase asks of its next actor.
pub(super) struct Duty {
    pub next_action: &'static str,
    pub if_missed: &'static str,
    pub forbidden: &'static [&'static str],
}

pub(super) fn duty_of(phase: Phase) -> Duty {
    let (next_action, if_missed, forbidden): (_, _, &[_]) = match phase {
        Phase::PacketReady => (
            "get the packet approved in every required domain",
            "chase the missing reviews, or block the window",
            &["any live action", "using live credentials"],
        ),
        Phase::ApprovalsReady => (
            "have a person authorise execution for a bounded window",
            "ask again for authorisation, or block the window",
            &["any live action", "changing the approved packet"],
        ),
        Phase::ExecutionAuthorized => (
            "record that the run starts, then run what was approved",
            "do not start; get a new authorisation",
            &["anything outside the approved packet", "starting after the deadline"],
        ),
        Phase::OperatorRunning => (
            "finish the run and record its evidence",
            "stop, record the evidence so far, and close out",
            &["anything outside the approved packet", "running past the deadline", "a second attempt"],
        ),
        Phase::CloseoutRequired => (
            "hand back the result, and record done or blocked",
            "have the coordinator decide between done and blocked",
            &["any further live action"],
        ),
        Phase::Done => ("close the task", "nothing: the window is closed", &["any further live action"]),
        Phase::Blocked => (
            "remove the cause, then prepare a new packet",
            "nothing: the window is closed",
            &["any live action", "reusing the earlier authorisation"],
        ),
    };
    Duty { next_action, if_missed, forbidden }
}
