use fairway_commands::live::{BudgetRequest, record_phase, record_retry_budget};
use fairway_commands::waits::{WaitRequest, add_wait};
use fairway_model::Party;
use fairway_model::live::WindowPhase;
use fairway_model::waits::AddedWait;
use fairway_queries::read_plan;
use fairway_rules::coordinator::PlanOptions;
use fairway_rules::live::AuthorizationState;
use fairway_rules::waits::{Action, WaitState};
use fairway_rules::wakes::due_wakes;
use fairway_tests::Story;

use crate::{CONFIG, Operations, PACKET, id, refused};

fn woken(story: &mut Story) -> Vec<String> {
    let wakes = due_wakes(story.snapshot().view(), &(&id("DRILL")).into());
    let news = wakes.iter().flat_map(|wake| wake.news.iter().map(move |news| (wake, news)));
    let live = news.filter(|(_, news)| news.wait.wake_when == "live_window_deadline_missed");
    live.map(|(wake, _)| wake.recipient.to_string()).collect()
}

fn plans_a_reset(story: &mut Story) -> bool {
    let plan = read_plan(&mut story.writer, PlanOptions::default(), None).unwrap();
    plan.actions.iter().any(|action| action.action == Action::RecordCausalReset)
}

#[test]
fn a_drill_goes_through_a_missed_window_an_exhausted_budget_and_a_reset_to_done() {
    let story = &mut Story::new(CONFIG);
    story.in_review("DRILL", "ops,security");
    story.phase("DRILL", "packet_ready", "").unwrap();
    story.review("DRILL", "ops", "approve").phase("DRILL", "approvals_ready", "").unwrap();
    refused(story.phase("DRILL", "execution_authorized", "10:00"), "no standing approval from security");
    story.review("DRILL", "security", "approve");
    assert_eq!(story.window("DRILL").authorization_state, AuthorizationState::AwaitingAuthorization);

    // The operator has until 10:00, and misses it.
    let authorization = WindowPhase {
        authorized_by: Some("release-lead".into()),
        next_owner: "operator".parse().ok(),
        target_close_by: Some(Story::time("10:00")),
        ..WindowPhase::new("execution_authorized".parse().unwrap())
    };
    record_phase(&mut story.writer, &id("DRILL"), authorization).unwrap();
    let wait = AddedWait::new("live_window_deadline_missed".parse().unwrap(), Party::coordinator());
    let parked =
        add_wait(&mut story.writer, WaitRequest { task_id: Some(id("DRILL")), deadline: None, wait }).unwrap().wait_id;
    assert_eq!(story.at("09:59").wait(&parked.to_string()).state, WaitState::Pending);
    assert!(woken(story).is_empty());
    assert_eq!(story.at("10:00").wait(&parked.to_string()).state, WaitState::Ready);
    assert_eq!(story.wait("live:DRILL").state, WaitState::Stale);
    assert_eq!(woken(story), ["role:coordinator", "role:operator"]);
    assert_eq!(story.window("DRILL").authorization_state, AuthorizationState::Lapsed);
    refused(story.phase("DRILL", "operator_running", ""), "expired");
    assert_eq!(story.failures("DRILL", 0, 1).remaining, 3);

    // Three runs reach the behaviour under test, and fail.
    for failures in 1..=3 {
        story.after("10m").phase("DRILL", "execution_authorized", "12:00").unwrap();
        story.phase("DRILL", "operator_running", "").unwrap();
        story.evidence("DRILL", "./drill", "fail", "callback missing").phase("DRILL", "closeout_required", "").unwrap();
        assert_eq!(story.failures("DRILL", failures, 1).exhausted, failures == 3);
        for phase in ["blocked", "packet_ready", "approvals_ready"] {
            story.phase("DRILL", phase, "").unwrap();
        }
    }
    assert!(plans_a_reset(story));
    let packet = format!("packet retry DRILL {PACKET} --expires-at 1h");
    story.sandbox.run(&packet).exits(1).says("exhausted (3 of 3 spent)").says("--reset-task");
    refused(story.phase("DRILL", "execution_authorized", ""), "exhausted");

    // A reset brings the packet back at once, and live runs once it is reviewed.
    story.in_review("RESET", "security");
    let reset = BudgetRequest {
        reset_task: Some(id("RESET")),
        reset_reason: Some("the proxy drops the cookie".into()),
        ..BudgetRequest::default()
    };
    assert_eq!(record_retry_budget(&mut story.writer, &id("DRILL"), reset).unwrap().remaining, 3);
    assert!(!plans_a_reset(story));
    story.sandbox.ok(&packet).says("attempt 4").says("not authorization").says("RESET has not been reviewed");
    refused(story.phase("DRILL", "execution_authorized", ""), "causal reset RESET has not been reviewed");
    story.review("RESET", "security", "approve").set_status("RESET", "done");
    for phase in ["execution_authorized", "operator_running", "closeout_required", "done"] {
        story.after("5m").phase("DRILL", phase, "").unwrap();
    }
    let window = story.after("7d").window("DRILL");
    assert_eq!((window.open, window.missed, window.steps.len()), (false, false, 6));
    assert!(story.wait("live:DRILL").settled);
}
