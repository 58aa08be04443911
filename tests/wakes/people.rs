//! Messages for people: Slack and Teams against a receiver on loopback, email against a real mail server.

use fairway_tests::{Background, Sandbox, eventually, require, reserved_address};
use serde_json::{Value, json};

use crate::receiver::Reply;
use crate::webhooks::hooked;
use crate::{Work, assert_has, through};

fn config(kind: &str, keys: &str) -> String {
    let settings = "watcher.escalate_to = 'hook'\ndashboard.public_url = 'https://example.com/fairway/'\n";
    [settings, &through(kind, keys)].concat()
}

fn ask(sandbox: &Sandbox) {
    sandbox.ok("add T-1 --title 'Ship <!channel> & [it](https://example.org)\r\nBcc: eve@example.org' --role backend");
    sandbox.ok("wait add --task T-1 --on answer --reason 'Drop the *old* table?'");
}

#[test]
fn slack_gets_a_question_as_plain_text_with_a_link() {
    let (sandbox, receiver) = hooked(&config("slack", ""), &[]);
    ask(&sandbox);
    sandbox.ok("wait wake --send").says("notification_delivered");
    let body = receiver.requests()[0].json();
    assert_eq!(body["mrkdwn"], false);
    let text = body["text"].as_str().unwrap();
    for words in ["Ship &lt;!channel&gt; &amp; ", "Question: Drop the *old* table?", "then: fairway wait answer wait:"]
    {
        assert_has(text, words);
    }
    assert!(text.ends_with("https://example.com/fairway/tasks/T-1"), "{text}");
    sandbox.ok("wait wake --send").says("no wake is due");
}

#[test]
fn a_credential_in_a_title_or_a_question_does_not_leave_the_machine() {
    let (sandbox, receiver) = hooked(&config("slack", ""), &[]);
    sandbox.all(
        "add T-1 --title 'Rotate ghp_abcdefghijklmnop' --role backend
         wait add --task T-1 --on answer --reason 'Is postgres://app:hunter2@db right?'
         wait wake --send",
    );
    assert_has(&receiver.requests()[0].body, "Rotate [redacted]");
    assert_has(&receiver.requests()[0].body, "Is postgres://app:[redacted]@db right?");
}

#[test]
fn many_long_questions_make_one_message_that_slack_does_not_split() {
    let (sandbox, receiver) = hooked(&config("slack", ""), &[]);
    sandbox.ok(&format!("add T-1 --title {} --role backend", "title".repeat(100)));
    for number in 0..10 {
        sandbox.ok(&format!("wait add --task T-1 --on answer --reason {number}{}", "why".repeat(2000)));
    }
    sandbox.ok("wait wake --send");
    let [request] = &receiver.requests()[..] else { panic!("{:?}", receiver.requests()) };
    assert_has(&request.body, "And 4 more");
    assert!(request.json()["text"].as_str().unwrap().chars().count() < 4000);
}

#[test]
fn teams_gets_a_card_of_text_runs_and_its_reply_is_no_proof() {
    let (sandbox, receiver) = hooked(&config("teams", ""), &[Reply::Status(202)]);
    ask(&sandbox);
    assert_eq!(sandbox.json("wait wake --send")[0]["state"], "sent");
    let card = receiver.requests()[0].json()["attachments"][0]["content"].take();
    let blocks = card["body"].as_array().unwrap();
    assert!(blocks.iter().all(|block| block["inlines"][0]["type"] == "TextRun"));
    assert!(blocks.iter().any(|block| block["inlines"][0]["text"] == "Question: Drop the *old* table?"));
    assert_eq!(card["actions"][0]["url"], "https://example.com/fairway/tasks/T-1");
}

struct MailServer {
    smtp: String,
    api: String,
    client: reqwest::blocking::Client,
    _process: Background,
}

impl MailServer {
    fn start(sandbox: &Sandbox) -> Option<Self> {
        let mut command = sandbox.program(require("mailpit")?);
        let [smtp, http] = [(); 2].map(|()| reserved_address().to_string());
        command.args(["--smtp-allowed-recipients", "@example.com$"]);
        command.args(["--smtp", &smtp, "--listen", &http, "--database", "mail.db"]);
        let process =
            Background::start(command.args(["--disable-version-check", "--smtp-disable-rdns", "--enable-chaos"]));
        eventually("the mail server", || {
            std::net::TcpStream::connect(&http).and(std::net::TcpStream::connect(&smtp)).ok()
        });
        fairway_watcher::install_tls();
        let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
        Some(Self { smtp: format!("smtp://{smtp}"), api: format!("http://{http}/api/v1"), client, _process: process })
    }

    fn answer_recipients_with(&self, code: u16, percent: u8) {
        let chaos = json!({ "Recipient": { "ErrorCode": code, "Probability": percent } });
        self.client.put(format!("{}/chaos", self.api)).json(&chaos).send().unwrap().error_for_status().unwrap();
    }

    fn get(&self, path: &str) -> Value {
        self.client.get(format!("{}/{path}", self.api)).send().unwrap().json().unwrap()
    }
}

#[test]
fn email_is_retried_after_a_passing_failure_and_arrives_once() {
    let mut sandbox = Sandbox::with_config(&config("email", "from = 'fairway@example.com'\nto = ['ada@example.com']"));
    let Some(server) = MailServer::start(&sandbox) else { return };
    ask(sandbox.set("HOOK", &server.smtp));
    server.answer_recipients_with(550, 100);
    sandbox.run("wait wake --send").exits(1);
    assert_has(&sandbox.wake_in("T-1", "notification_failed")["reason"], "SMTP 550");
    server.answer_recipients_with(451, 100);
    let _watcher = sandbox.watch();
    sandbox.wake_in("T-1", "retrying");
    server.answer_recipients_with(451, 0);
    let signature = sandbox.wake_in("T-1", "sent")["signature"].take();

    assert_eq!(server.get("messages")["total"], 1);
    let email = server.get("message/latest");
    assert_eq!(email["Subject"], "Fairway: T-1: a question awaits an answer");
    assert_eq!((&email["To"][0]["Address"], &email["Bcc"]), (&json!("ada@example.com"), &json!([])));
    assert_eq!(email["MessageID"], format!("{}@example.com", signature.as_str().unwrap()));
    for words in ["Task: Ship <!channel> &", "Drop the *old* table?", "https://example.com/fairway/tasks/T-1"] {
        assert_has(&email["Text"], words);
    }
}

#[test]
fn a_recipient_that_is_refused_costs_the_others_nothing() {
    let mut sandbox =
        Sandbox::with_config(&config("email", "to = ['ada@example.com', 'left@example.org', 'bo@example.com']"));
    let Some(server) = MailServer::start(&sandbox) else { return };
    ask(sandbox.set("HOOK", &server.smtp));
    sandbox.ok("wait wake --send");
    assert_has(&sandbox.wake_in("T-1", "sent")["reason"], "SMTP 250, but not for left@example.org: SMTP 550");
    assert_eq!(server.get("messages")["total"], 2);
}
