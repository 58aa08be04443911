//! What may enter a packet, and how much.

use fairway_model::advisory::Job;
use fairway_model::text::credentials::{Reading, without_credentials};
use fairway_rules::advisory::{PACKET_BYTES, Redactor, inert_json};
use serde_json::json;

use crate::mock::{KEY, Reply};
use crate::project::{CONFIG, Project, advice};

const THREAD: &str = "019e5c1a-7b2d-7c3e-9f40-1a2b3c4d5e6f";

#[test]
fn what_looks_like_a_secret_is_taken_out() {
    for (before, secret, after) in [
        ("use ", "sk-proj-abcdefgh1234", " today"),
        ("use ", "ghp_abcdefghijklmnop", " today"),
        ("use ", "xoxb-1234-abcdefgh", " today"),
        ("use ", "AKIAABCDEFGHIJKLMNOP", " today"),
        ("use ", "eyJhbGciOi.eyJzdWIi.c2lnbmF0dXJl", " today"),
        ("use ", "9f86d081884c7d659a2feaa0c55ad015", " today"),
        ("use ", "wJa1rXUtnFEMI/K7MDENG/bPxRfiCYzq8TeXa", " today"),
        ("post to ", "https://hooks.example/T1/B2/x", " today"),
        ("connect to ", "postgres://app:hunter2@db/app", ""),
        ("mail ", "oncall@example.com", " today"),
        ("wake ", THREAD, " today"),
        ("export DB_PASSWORD=", "hunter2", " today"),
        ("AWS_SECRET_ACCESS_KEY=", "hunter2", ""),
        ("{\"api_key\": ", "\"hunter 2\"", "}"),
        ("the password is ", "hunter2", " today"),
        ("deploy --api-token ", "hunter2", " --fast"),
        ("curl -u ", "app:hunter2", " -s"),
        ("Authorization: Basic ", "YXBwOmh1", ""),
        ("with ", "-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----", " today"),
    ] {
        assert_eq!(
            Redactor::default().clean(&format!("{before}{secret}{after}")),
            format!("{before}[redacted]{after}")
        );
    }
}

#[test]
fn ordinary_text_is_left_alone() {
    for text in [
        "OPS-FAIRWAY-REVIEW-WAIT-DASHBOARD-SSE-001 is a task-for-somebody-else",
        "cargo test --workspace in shared/src/advisory/oauth2_provider.rs",
        "Rotate the token, and document the password policy",
        "AbstractSingletonProxyFactoryBean failed at commit 4fdfd24 since 2027-01-02T09:00:00Z",
    ] {
        assert_eq!(Redactor::default().clean(text), text);
    }
}

#[test]
fn a_credential_is_taken_out_of_prose_and_of_commands_and_the_rest_stays() {
    let hides = |reading, (before, secret, after): (&str, &str, &str)| {
        assert_eq!(
            without_credentials(&format!("{before}{secret}{after}"), reading),
            format!("{before}[redacted]{after}")
        );
    };
    for case in [
        ("psql postgres://app:", "p@ss", "@db/app"),
        ("curl -H 'Authorization: Bearer ", "abcdefgh", "' https://example.com/a"),
        ("curl 'https://example.com/a?access_token=", "abc", "&page=2'"),
        ("curl -s -u ", "app:hunter", " https://example.com"),
        ("post to https://hooks.slack.com/services/", "T1/B2/x", " today"),
        ("env 'DB_PASSWORD=", "swordfish", "' make"),
        ("STRIPE_KEY=", "a1b2c3d4", " make"),
        ("deploy --api-token ", "hunter2", " --fast"),
        ("The password is ", "hunter2", " today"),
        ("password: ", "hunter2", ""),
        ("{\"api_key\": ", "\"two words\"", "}"),
        ("use ", "sk-ant-api03-abcdefgh", " today"),
        ("use ", "ghp_abcdefghijklmnop", " today"),
    ] {
        hides(Reading::Prose, case);
        hides(Reading::Command, case);
    }
    hides(Reading::Command, ("mysql --password ", "swordfish", " shop"));
    for text in [
        "POST /api/v1/refunds fails at 9f86d081884c7d659a2feaa0c55ad0159f86d081",
        "see https://example.com:8443/acme/shop/pull/7?tab=files, or mail kim@example.com",
        "cargo test token::expires && npm run test:token:unit",
        "make test SORT_KEY=name MAX_TOKENS=4096 USE_TOKEN=true",
        "docker run -u 1000:1000 -e TOKEN=$TOKEN --secret ./run/key npm_package_version",
        "let token = next_token(); if token == other1 { renew() }",
    ] {
        assert_eq!(without_credentials(text, Reading::Prose), text);
        assert_eq!(without_credentials(text, Reading::Command), text);
    }
    for text in [
        "secret: Option<u32>",
        "Add a --token flag",
        "Reset password: send the mail",
        "Accept Bearer tokens",
        "The password is wrong!",
    ] {
        assert_eq!(without_credentials(text, Reading::Prose), text);
    }
}

#[test]
fn a_secret_that_the_excerpt_would_cut_in_two_is_taken_out_whole() {
    let excerpt = Redactor::default().excerpt("the value 9f86d081884c7d659a2feaa0c55ad015", 22);
    assert_eq!(excerpt, "the value [redacted]");
}

#[test]
fn no_key_or_destination_reaches_a_model_the_log_or_the_screen() {
    let mut project = Project::new();
    project.sandbox.set("HOOK_TOKEN", "plain-words-only");
    project.configure(&format!(
        "sessions = {{ stale_after = \"1ms\" }}\n{CONFIG}
         [[external_notifiers]]\nname = \"hook\"\ntoken_env = \"HOOK_TOKEN\"
         [[provider_targets]]\ndomain = \"security\"\ntype = \"thread\"\nprovider = \"codex\"\ntarget = \"{THREAD}\""
    ));
    let secrets = [KEY, "plain-words-only", THREAD, "hunter2", &project.mock.url];
    let leaky = format!("{KEY} plain-words-only {THREAD} password=hunter2 {}", project.mock.url);
    let head = project.facts();
    project
        .ask(
            &advice(
                json!({"rationale": leaky, "risk_flags": [leaky], "requires_human": true, "action": "inspect_task"}),
            ),
            "--provider hosted --record-evidence",
        )
        .ok();
    assert_eq!(project.facts(), head + 3, "the advice, its usage, and the total of the day");
    secrets.iter().fold(project.ok("log --json"), |log, secret| log.never_says(secret));

    project.all(&format!(
        "update T-1 --title '{leaky}' --notes '{leaky}' --acceptance '{leaky}'
         record evidence T-1 --command-text '{leaky}' --result fail --notes '{leaky}'
         record review T-1 --domain ops --reviewer olga --verdict changes --reason '{leaky}'
         record handoff T-1 --to ops --payload '{leaky}'
         checkpoint record T-1 --summary '{leaky}'
         memory update --track auth --task T-1 --current-objective '{leaky}'
         session upsert --id {THREAD} --role backend --task-id T-1
         set-status T-1 blocked --reason '{leaky}'"
    ));
    for job in Job::ALL {
        let echo = Reply::json(&advice(json!({"action": leaky, "cited_fairway_facts": [leaky], leaky.clone(): 1})));
        project.mock.script([echo.clone(), echo]);
        let run = project.run(&format!("advisory ask T-1 --job {job} --provider hosted --show-packet --json")).exits(1);
        let sent = json!(project.mock.requests()).to_string();
        assert_eq!(project.mock.requests().len(), 2);
        for secret in secrets {
            assert!(!sent.contains(secret) && !run.to_string().contains(secret), "{secret} in {sent}\n{run}");
        }
    }
    let by_alias = json!({"action": null, "stale_sessions": ["hidden-01"], "cited_fairway_facts": ["session:hidden-01 state=stale"]});
    let answer = project.ask(&advice(by_alias), "--job stale-sessions --provider hosted").ok().json();
    assert_eq!(answer["recommendation"]["stale_sessions"], json!([THREAD]));
}

#[test]
fn a_packet_keeps_to_its_budget_and_counts_what_it_leaves_out() {
    let project = Project::new();
    let long = "@語 ".repeat(3000);
    project.ok(&format!("update T-1 --title '@{long}' --notes '@{long}' --acceptance '{long}' --acceptance '{long}!'"));
    for run in 0..12 {
        project.evidence("T-1", &format!("{run} {long}"), "pass");
        project.ok(&format!("add D-{run} --title 'x{long}' --role backend"));
    }
    project.ok(&format!(
        "update T-1 --dependencies {}",
        fairway_model::text::joined((0..12).map(|run| format!("D-{run}")), ",")
    ));
    project.mock.script([Reply::json(&advice(json!({})))]);
    let packet = &project.json("advisory ask T-1 --provider hosted --show-packet")["packet"];
    assert!((PACKET_BYTES - 1000..=PACKET_BYTES).contains(&inert_json(packet).len()));
    let (listed, omitted) =
        (packet["facts"].as_array().unwrap().len() as u64, packet["facts_omitted"].as_u64().unwrap());
    assert_eq!(listed + omitted, 5 + 12 + 12);
    assert!(!project.mock.prompts()[0].contains('@'), "an agent CLI would read @ as a file to attach");
}
