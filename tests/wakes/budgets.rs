//! A spent budget holds every wake that could start a turn, loses none, and tells a person once.

use fairway_commands::budget::renew_budget;
use fairway_commands::listening::park_as;
use fairway_commands::tasks::{ClaimRequest, claim_task};
use fairway_model::Span;
use fairway_model::sessions::{Focus, Park};
use fairway_model::spending::Tokens;
use fairway_model::usage::Usage;
use fairway_rules::wakes::WakeState;
use fairway_watching::record_usage;

use crate::timeline::{Timeline, id};
use crate::{REVIEWERS, assert_has, notifier, target, through};

const PRICE: &str =
    "[[provider_model_prices]]\nprovider = 'claude'\ninput_per_million = 1000\noutput_per_million = 1000\n";

fn config(budget: &str) -> String {
    format!("{}[budget]\n{budget}\n", through("webhook", ""))
}

pub fn input(input: u64) -> Tokens {
    Tokens { input, ..Tokens::default() }
}

impl Timeline {
    fn limit(&mut self, budget: &str) -> &mut Self {
        self.configure(&config(budget));
        self
    }

    pub fn uses(&mut self, task: &str, tokens: Tokens) -> &mut Self {
        let usage = Usage { provider: "claude".into(), model: Some("large".into()), ..tokens.into() };
        record_usage(&mut self.writer, &id(task), usage).unwrap();
        self
    }

    /// Makes one wake due, for the task's author.
    fn approved(&mut self, task: &str) -> &mut Self {
        self.in_review(task, "ops").review(task, "ops", "approve");
        self
    }

    /// No agent is woken, and this is all that a person is told.
    #[track_caller]
    fn told(&mut self) -> String {
        self.silence();
        std::mem::take(&mut self.printed).concat()
    }

    /// The waits whose news `who` gets at once, asking for its own and for ready work.
    fn pulled_by(&mut self, who: &str) -> Vec<String> {
        self.by(who);
        let mut listener = park_as(self.connect(), Park::asked(Focus::Mine, true), Span::ZERO).unwrap();
        listener.poll().unwrap().iter().map(|news| news.wait.wait_id.to_string()).collect()
    }
}

#[test]
fn a_tasks_budget_holds_its_wakes_alone_until_it_is_renewed() {
    let mut timeline = Timeline::new(&config("task_tokens = 1000"));
    timeline.approved("T-1").uses("T-1", input(600)).uses("T-1", input(400));
    insta::assert_snapshot!(timeline.told());
    assert_eq!(timeline.wakes()[0].state, WakeState::OverBudget);
    assert_has(timeline.approved("T-2").uses("T-2", input(999)).text(), "T-2");
    // The turn that was running goes on, and that is no news.
    assert_eq!(timeline.uses("T-1", input(50)).restart().told(), "");

    assert_eq!(renew_budget(&mut timeline.writer, Some(&id("T-1"))).unwrap().tokens, 0);
    assert_has(timeline.text(), "T-1");
    assert_has(timeline.uses("T-1", input(1000)).told(), "T-1 has used 1000 tokens");
    timeline.set_status("T-1", "done");
    assert!(timeline.waits().iter().all(|wait| wait.task_id != Some(id("T-1"))));
}

#[test]
fn the_days_budget_counts_finished_tasks_and_lasts_24_hours_from_its_first_usage() {
    let mut timeline = Timeline::new(&config("day_tokens = 1000"));
    timeline.add("T-0", "").claim("T-0");
    timeline.uses("T-0", input(900)).set_status("T-0", "done");
    timeline.at("23:50");
    timeline.approved("T-1").uses("T-1", input(100)).approved("T-2");
    insta::assert_snapshot!(timeline.told());
    timeline.after("9h9m");
    assert_eq!(timeline.restart().told(), "");
    timeline.after("1m");
    assert_eq!(timeline.send(&crate::timeline::delivered()).len(), 2);
    assert_eq!(timeline.uses("T-1", input(999)).told(), "");
    assert_has(timeline.uses("T-1", input(1)).told(), "today has used 1000 tokens");
    timeline.sandbox.ok("db check");
}

#[test]
fn an_edit_lifts_a_stop_and_the_next_limit_is_news_again() {
    let mut timeline = Timeline::new(&config(""));
    timeline.add("T-0", "");
    timeline.uses("T-0", input(5000)).limit(&format!("day_cost = 5\n{PRICE}")).approved("T-1");
    assert_has(timeline.told(), "today has cost 5.00, of a budget of 5.00");
    assert_has(timeline.limit(&format!("day_cost = 6\n{PRICE}")).text(), "T-1");
    assert_has(timeline.uses("T-0", input(1000)).approved("T-2").told(), "of a budget of 6.00");
    renew_budget(&mut timeline.writer, None).unwrap();
    assert_has(timeline.text(), "T-2");
}

#[test]
fn a_budget_in_money_stops_at_each_missing_price_and_names_it() {
    let mut timeline = Timeline::new(&config("task_cost = 100"));
    timeline.approved("T-1").uses("T-1", Tokens { cache_write: 30, cache_write_1h: 10, ..input(1) });
    insta::assert_snapshot!(timeline.told());
    let mut prices = format!("task_cost = 100\n{PRICE}");
    for key in ["cache_write_per_million", "cache_write_1h_per_million"] {
        assert_has(timeline.limit(&prices).told(), &format!("set {key} in"));
        prices += &format!("{key} = 2000\n");
    }
    assert_has(timeline.limit(&prices).text(), "T-1");
}

#[test]
fn an_agent_that_asks_gets_no_news_request_or_work_and_a_person_does() {
    let mut timeline = Timeline::new(&format!("{REVIEWERS}[budget]\nday_tokens = 10"));
    timeline.by("backend");
    timeline.approved("T-1").in_review("T-2", "ops").add("T-3", "").add_with("T-4", "", Default::default());
    timeline.uses("T-1", input(10));
    for who in ["backend", "backend/agent", "ops", "ops/reviewer"] {
        assert_eq!(timeline.pulled_by(who), [""; 0], "{who}");
    }
    let refusal = claim_task(&mut timeline.by("backend").writer, ClaimRequest::default()).unwrap_err();
    assert_has(refusal, "budget is spent");
    // What it was doing is not cut short.
    timeline.claim("T-4").set_status("T-1", "done");
    assert_has(renew_budget(&mut timeline.by("backend/agent").writer, None).unwrap_err(), "only a person");

    renew_budget(&mut timeline.by("").writer, None).unwrap();
    assert_eq!(timeline.pulled_by("ops"), ["T-2/ops"]);
    assert_eq!(timeline.pulled_by("backend"), ["task:T-3"]);
}

#[test]
fn a_reviewer_who_is_a_person_is_still_asked() {
    let reviewer = [target("ops", "notifier", "chat", ""), notifier("chat", "slack", "")].concat();
    let mut timeline = Timeline::new(&format!("{reviewer}[budget]\ntask_tokens = 10"));
    timeline.in_review("T-1", "ops");
    // What comes for a person is gathered for a moment.
    timeline.uses("T-1", input(10)).silence();
    timeline.after("5s");
    assert_has(timeline.text(), "ops is asked to review");
}

#[test]
fn a_budget_that_is_mistyped_or_zero_is_an_error() {
    let sandbox = fairway_tests::Sandbox::new();
    for (line, words) in [
        ("day_token = 5", "day_tokens"),
        ("day_tokens = 0", "more than zero"),
        ("task_cost = -1", "more than zero"),
        ("task_cost = nan", "more than zero"),
        ("day_cost = '$5'", "config.toml:2"),
    ] {
        sandbox.configure(&format!("[budget]\n{line}\n"));
        sandbox.run("config validate").exits(1).says(words);
    }
}

#[test]
fn a_budget_that_will_miss_usage_or_cannot_price_it_is_warned_of() {
    let sandbox = fairway_tests::Sandbox::new();
    let roles = "roles = [{ name = 'a', start = { agent = 'codex' } }, { name = 'b', start = { command = ['work'] } }]";
    sandbox.configure(&format!("{roles}\n[budget]\nday_cost = 5\n{PRICE}"));
    sandbox.ok("config validate").says("starts codex, which has no price").says("whose tokens no budget sees");
    sandbox.configure("[budget]\ntask_cost = 5");
    sandbox.ok("config validate").says("the first turn will stop it");
}
