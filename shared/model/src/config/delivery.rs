//! Where wakes go, and the programs that the watcher may run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::lenient::list;
use crate::{Domain, Span};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Watcher {
    /// The notifiers that get what needs a person. Default: every `desktop` and `ntfy` notifier that sends.
    #[serde(deserialize_with = "list")]
    pub escalate_to: Vec<String>,
    /// The pause between pasting into a tmux pane and pressing Enter. Default `300ms`.
    pub paste_delay: Span,
    /// How long a receiver may take to answer. Default `15s`.
    pub send_timeout: Span,
    /// How often one review may ask started agents for changes before a person is told. Default 5; 0 is no limit.
    pub max_review_rounds: usize,
}

impl Default for Watcher {
    fn default() -> Self {
        Self {
            escalate_to: Vec::new(),
            paste_delay: Span::from_millis(300),
            send_timeout: Span::seconds(15),
            max_review_rounds: 5,
        }
    }
}

vocabulary! {
    #[derive(Default)]
    pub enum TargetType("target type") {
        #[default]
        Generic = "generic",
        Notifier = "notifier" | "webhook",
        Thread = "thread",
        Tmux = "tmux",
        Cli = "cli",
    }
}

/// How a review domain or a role is reached. The entry for `coordinator` stands in for roles that have none.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
pub struct ProviderTarget {
    pub domain: Domain,
    /// For a thread: `codex`, `claude` or `gemini`. Otherwise a label.
    pub provider: Option<String>,
    /// Default `generic`, which is told by hand or by `wait block`.
    #[serde(rename = "type", default)]
    pub kind: TargetType,
    /// A notifier's name, a thread id, a tmux pane or a label.
    pub target: String,
    /// For `cli`: the program and its arguments. It gets the prompt on standard input.
    #[serde(default)]
    pub command: Vec<String>,
}

vocabulary! {
    #[derive(Default)]
    pub enum NotifierType("notifier type") {
        #[default]
        Noop = "noop",
        Log = "log",
        Webhook = "webhook",
        Slack = "slack",
        Teams = "teams",
        Email = "email",
        Desktop = "desktop",
        Ntfy = "ntfy",
    }
}

impl NotifierType {
    /// What shows the messages of a `desktop` notifier.
    pub const DESKTOP_PROGRAM: &str = if cfg!(target_os = "macos") { "osascript" } else { "notify-send" };
}

vocabulary! {
    #[derive(Default)]
    pub enum NotifierMode("notifier mode") {
        #[default]
        DryRun = "dry_run",
        Send = "send",
        Disabled = "disabled",
    }
}

/// A destination outside Fairway. Addresses and credentials come only from the variables that it names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Notifier {
    pub name: String,
    #[serde(rename = "type", default)]
    pub kind: NotifierType,
    /// Only `send` delivers. Default `dry_run`.
    #[serde(default)]
    pub mode: NotifierMode,
    /// The variable that holds the URL, or a log's file. A log without one prints to the watcher's output, and
    /// an ntfy notifier uses the phone that `notify phone` saved.
    pub target_env: Option<String>,
    /// The variable that holds the bearer token of a webhook or an ntfy topic.
    pub token_env: Option<String>,
    /// The variable that holds a webhook's signing secret (`whsec_…`).
    pub secret_env: Option<String>,
    /// For email: the sender.
    pub from: Option<String>,
    /// For email: the recipients.
    #[serde(default, deserialize_with = "list")]
    pub to: Vec<String>,
    /// The domains that `notify send` may name. With none, all.
    #[serde(default, deserialize_with = "list")]
    pub domains: Vec<Domain>,
    /// The label that `notify send` records when given no `--template`.
    pub template_name: Option<String>,
    /// Messages over this rate wait their turn. Default 4 for Teams, 12 for other notifiers that a person reads, and
    /// no limit for the rest. 0 is no limit.
    pub rate_limit_per_minute: Option<u32>,
}

impl Notifier {
    pub fn variables(&self) -> impl Iterator<Item = &String> {
        [&self.target_env, &self.token_env, &self.secret_env].into_iter().flatten()
    }

    /// The keys that it sets and its type does not read.
    pub(super) fn unused_keys(&self) -> impl Iterator<Item = &'static str> {
        use NotifierType::*;
        let takes_token = self.kind == Webhook || self.kind == Ntfy && self.target_env.is_some();
        let unused = [
            ("target_env", self.target_env.is_some() && self.kind == Desktop),
            ("token_env", self.token_env.is_some() && !takes_token),
            ("secret_env", self.secret_env.is_some() && self.kind != Webhook),
            ("from", self.from.is_some() && self.kind != Email),
            ("to", !self.to.is_empty() && self.kind != Email),
        ];
        unused.into_iter().filter(|&(_, unused)| unused && self.kind != Noop).map(|(key, _)| key)
    }

    /// With none, there is no limit.
    pub fn messages_per_minute(&self) -> Option<u32> {
        use NotifierType::*;
        let by_default = match self.kind {
            // A flow posts 25 cards in five minutes, and fails the rest after it has answered that it took them.
            Teams => Some(4),
            // An ntfy server allows one request in five seconds.
            Slack | Email | Desktop | Ntfy => Some(12),
            Noop | Log | Webhook => None,
        };
        self.rate_limit_per_minute.or(by_default).filter(|&limit| limit > 0)
    }
}

impl super::Config {
    /// The notifiers that get what needs a person.
    pub fn escalation_notifiers(&self) -> impl Iterator<Item = &Notifier> {
        self.external_notifiers.iter().filter(|notifier| match self.watcher.escalate_to.as_slice() {
            [] => {
                notifier.mode == NotifierMode::Send
                    && matches!(notifier.kind, NotifierType::Desktop | NotifierType::Ntfy)
            }
            named => named.contains(&notifier.name),
        })
    }
}

/// A program that the watcher polls for `monitor start --using NAME`.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MonitorProgram {
    pub name: String,
    /// The program and its arguments. No shell is involved.
    pub command: Vec<String>,
    /// Default `30s`.
    pub interval: Span,
    /// How long one poll may run. Default `1m`.
    pub timeout: Span,
    /// Exit codes that mean passed. Default `[0]`.
    #[serde(alias = "pass_exit_codes", deserialize_with = "list")]
    pub pass: Vec<i32>,
    /// Exit codes that mean failed. Default `[1]`.
    #[serde(alias = "fail_exit_codes", deserialize_with = "list")]
    pub fail: Vec<i32>,
    /// Exit codes that mean not finished yet.
    #[serde(alias = "pending_exit_codes", deserialize_with = "list")]
    pub pending: Vec<i32>,
}

impl Default for MonitorProgram {
    fn default() -> Self {
        Self {
            name: String::new(),
            command: Vec::new(),
            interval: Span::seconds(30),
            timeout: Span::seconds(60),
            pass: vec![0],
            fail: vec![1],
            pending: Vec::new(),
        }
    }
}
