//! A receiver that stays down costs retries, and no more facts.

use fairway_model::wakes::Outcome;
use fairway_tests::Story;
use fairway_watcher::courier::{Courier, Mode, Receipt, Selection};

const CONFIG: &str = "coordinator.notification_ack_timeout = '20m'
provider_targets = [{ domain = 'ops', target = 'ops' }, { domain = 'coordinator', type = 'notifier', target = 'hook' }]
external_notifiers = [{ name = 'hook', type = 'webhook', mode = 'send', target_env = 'HOOK' }]";

#[test]
fn fifty_stale_reviews_and_a_dead_webhook_add_no_fact_after_the_first_day() {
    let mut story = Story::new(CONFIG);
    (0..50).for_each(|number| _ = story.in_review(&format!("T-{number}"), "ops"));
    let mut courier = Courier::new(story.connect(), "test:1".into(), Mode::Watch, Selection::default());
    let mut pass = |story: &mut Story, span, causes: [&str; 2]| {
        story.after(span);
        let mut tries = 0;
        loop {
            for message in courier.tick().unwrap().claimed {
                let outcome = match message.transport.prints() {
                    true => Outcome::Accepted("printed".into()),
                    false => Outcome::failed(causes[tries % 2]),
                };
                courier.receive(Receipt { ticket: message.ticket, outcome: Some(outcome) });
                tries += 1;
            }
            if !courier.pause().is_zero() {
                return tries;
            }
        }
    };
    let (before, causes) = (story.writer.head().unwrap(), [["HTTP 503", "timed out"], ["timed out", "HTTP 503"]]);
    (0..10).for_each(|turn| _ = pass(&mut story, "2h", causes[turn % 2]));
    let after_a_day = story.writer.head().unwrap();
    assert!(after_a_day - before <= 50 * 10, "{} facts", after_a_day - before);
    (0..10).for_each(|turn| assert_eq!(pass(&mut story, "72h", causes[turn % 2]), 50));
    assert_eq!(story.writer.head().unwrap(), after_a_day);
}
