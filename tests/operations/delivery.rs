use fairway_commands::tasks::{StatusRequest, set_status};
use fairway_model::wakes::Outcome;
use fairway_model::{Span, Time};
use fairway_queries::scope_of;
use fairway_rules::reports::{DeliveryReport, Period, delivery_report};
use fairway_rules::wakes::due_wakes;
use fairway_tests::{Story, column};
use fairway_watching::record_wake;
use serde_json::{Value, json};

use crate::{CONFIG, Operations, id};

fn report(story: &mut Story, since: Time, until: Time) -> DeliveryReport {
    let period = Period::new(since, until).unwrap();
    delivery_report(story.writer.snapshot(scope_of(period), Some(until)).unwrap().view(), period, None)
}

fn ten_to_four(story: &Story) -> Value {
    story.sandbox.json(&format!("delivery report --since {} --at {}", Story::time("10:00"), Story::time("16:00")))
}

#[test]
fn figures_equal_those_worked_out_on_paper() {
    let story = &mut Story::new(CONFIG);
    story.at("04:00").in_review("EARLIER", "ops").review("EARLIER", "ops", "approve").set_status("EARLIER", "done");
    story.at("05:00").add("C", "").at("05:30").claim("C");
    story.at("06:00").add("A", "ops,security").at("07:00").claim("A");
    story.at("08:00").set_status("C", "blocked");
    story.at("09:00").route("A");
    // The period starts at 10:00, with C blocked and both of A's reviews open.
    story.at("10:20").set_status("C", "in_progress");
    story.at("10:30").add("B", "ops");
    story.at("11:00").review("A", "ops", "approve").claim("B");
    story.at("11:30").set_status("B", "blocked").at("11:45").set_status("B", "blocked");
    story.at("12:00").review("A", "security", "changes").set_status("C", "done").add("E", "");
    story.at("12:15").set_status("B", "in_progress").set_status("E", "cancelled");
    story.at("13:00").route("A").add("F", "ops").claim("F").at("13:10").route("F");
    story.at("13:30").review("A", "security", "approve");
    let force =
        StatusRequest { status: "done".into(), force: true, reason: Some("outage".into()), ..Default::default() };
    set_status(&mut story.at("13:40").writer, &id("F"), force).unwrap();
    story.at("14:00").set_status("A", "done");
    story.at("15:00").route("B").add("G", "").at("15:30").set_status("G", "blocked");
    // It ends at 16:00, with G blocked and B's review open.
    story.at("17:00").review("B", "ops", "approve").set_status("B", "done").set_status("A", "todo");

    let (report, hour) = (ten_to_four(story), 3600.0);
    let summary = json!({
        "created_tasks": 4, "completed_tasks": 3, "cancelled_tasks": 1, "completed_per_day": 12.0,
        // F took 40m, C 7h and A 8h.
        "lead_time": { "count": 3, "median_seconds": 7.0 * hour, "p90_seconds": 8.0 * hour },
        "cycle_time": { "count": 3, "median_seconds": 6.5 * hour, "p90_seconds": 7.0 * hour },
        "total_blocked_seconds": (20.0 + 45.0 + 30.0) * 60.0,
        // A from 10:00 to 12:00 and for 30m more, F for 30m, and B for 1h.
        "total_review_wait_seconds": 4.0 * hour,
        // Those four hours, A's 90m after its verdicts, and B's 30m before its claim.
        "total_idle_seconds": 6.0 * hour,
    });
    assert_eq!(report["summary"], summary);
    let domains = json!([
        { "domain": "ops", "total_seconds": 2.5 * hour, "open": 1, "count": 1, "median_seconds": 2.0 * hour,
          "p90_seconds": 2.0 * hour, "verdicts": 1, "changes_requested": 0, "usefulness_ratio": 0.0 },
        { "domain": "security", "total_seconds": 2.5 * hour, "open": 0, "count": 2, "median_seconds": 1.75 * hour,
          "p90_seconds": 3.0 * hour, "verdicts": 2, "changes_requested": 1, "usefulness_ratio": 0.5 },
    ]);
    assert_eq!(report["review_waits_by_domain"], domains);
    let blocked = json!([{ "role": "backend", "total_seconds": 95.0 * 60.0, "open": 1, "count": 2,
                           "median_seconds": (45.0 + 140.0) * 30.0, "p90_seconds": 140.0 * 60.0 }]);
    assert_eq!(report["blocked_by_role"], blocked);
    assert_eq!(report["overhead"]["review_usefulness_ratio"], 1.0 / 3.0);
    assert_eq!(report["outcome_sources"], json!([{ "source": "review_changes", "count": 1, "tasks": 1 }]));
    assert_eq!(column(&report["overrides"], "reason"), ["outage"]);
    assert_eq!(column(&report["series"], "completed"), ["0", "0", "1", "1", "1", "0", "0"]);
    assert_eq!(column(&report["rows"], "task_id"), ["A", "B", "F", "G", "C"]);
}

#[test]
fn waiting_equals_a_count_of_the_minutes_in_which_a_task_waited() {
    let (story, random) = (&mut Story::new(CONFIG), &mut fastrand::Rng::with_seed(6));
    story.add("T", "ops,security").claim("T");
    let (mut blocked, mut asked, mut minutes) = (false, [false; 2], Vec::new());
    for _ in 0..150 {
        match random.usize(..8) {
            0 => {
                blocked = !blocked;
                // Going from blocked to in_progress withdraws no request.
                story.set_status("T", if blocked { "blocked" } else { "in_progress" });
            }
            1 => {
                story.route("T");
                asked = [true; 2];
            }
            domain @ (2 | 3) => {
                story.review("T", ["ops", "security"][domain - 2], "changes");
                asked[domain - 2] = false;
            }
            _ => {}
        }
        minutes.push([blocked, asked[0] || asked[1], asked[0]]);
        story.after("1m");
    }
    for _ in 0..20 {
        let from = random.usize(..150);
        let to = random.usize(from..=150);
        let time = |minute: usize| Story::time("09:00") + Span::seconds(60 * minute as i64);
        let report = report(story, time(from), time(to));
        let ops = report.review_waits_by_domain.iter().find(|row| row.domain.as_str() == "ops");
        let measured = [
            report.summary.total_blocked_seconds,
            report.summary.total_review_wait_seconds,
            ops.map_or(0.0, |row| row.waiting.total_seconds),
        ];
        let counted =
            [0, 1, 2].map(|kind| 60.0 * minutes[from..to].iter().filter(|minute| minute[kind]).count() as f64);
        assert_eq!(measured, counted, "minutes {from} to {to}");
    }
}

#[test]
fn a_wake_is_timed_from_its_news_to_its_sending_to_its_recipients_next_fact() {
    let story = &mut Story::new(CONFIG);
    story.by("backend").in_review("T", "ops").by("ops").at("10:30").review("T", "ops", "changes");
    let wake = due_wakes(story.snapshot().view(), &(&id("T")).into()).remove(0);
    let (accepted, delivered) = (Outcome::Accepted("queued".into()), Outcome::Delivered("answered".into()));
    for (time, outcome) in [("10:31", Outcome::failed("HTTP 503")), ("10:32", accepted), ("10:33", delivered)] {
        story.by("").at(time).writer.write(|tx| record_wake(tx, &wake, &wake.signature, &outcome)).unwrap();
    }
    story.by("ops").at("10:35").evidence("T", "someone else", "pass", "");
    assert_eq!(ten_to_four(story)["wake_latency"]["unanswered"], 1);
    story.by("backend").at("10:42").route("T");
    let once = |seconds: f64| json!({ "count": 1, "median_seconds": seconds, "p90_seconds": seconds });
    let expected = json!({ "wakes": 1, "news_to_wake": once(120.0), "wake_to_action": once(600.0), "unanswered": 0 });
    assert_eq!(ten_to_four(story)["wake_latency"], expected);
}

#[test]
fn the_third_like_setback_in_the_period_is_a_loop() {
    let story = &mut Story::new(CONFIG);
    story.add("T", "ops").claim("T").evidence("T", "lint", "fail", "").at("11:00");
    for round in 0..3 {
        story.route("T").review("T", "ops", "changes").evidence("T", "test", "fail", "");
        story.evidence("T", "lint", if round < 2 { "fail" } else { "pass" }, "");
    }
    let loops = ten_to_four(story)["loops"].clone();
    assert_eq!(column(&loops, "kind"), ["review_changes", "failed_check"]);
    assert_eq!((&loops[0]["domain"], &loops[1]["command_text"]), (&json!("ops"), &json!("test")));
}

#[test]
fn a_week_reads_no_more_when_older_history_grows_a_hundredfold() {
    let effort = |old_tasks: usize| {
        let story = &mut Story::new(CONFIG);
        for number in 0..old_tasks {
            story.add(&format!("OLD-{number}"), "").set_status(&format!("OLD-{number}"), "done");
        }
        story.after("30d").in_review("NEW", "ops").review("NEW", "ops", "approve").set_status("NEW", "done");
        let (period, before) = (Period::ending(story.writer.now(), Span::hours(168)), story.writer.effort());
        let snapshot = story.writer.snapshot(scope_of(period), None).unwrap();
        assert_eq!(delivery_report(snapshot.view(), period, None).summary.completed_tasks, 1);
        (story.writer.effort().0 - before.0, story.writer.effort().1 - before.1)
    };
    assert_eq!(effort(100), effort(1));
}
