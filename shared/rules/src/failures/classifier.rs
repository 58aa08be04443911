//! Recognises a class of failure in text, by whole words. What fits no rule gets no class.

use fairway_model::config::Config;
use fairway_model::failures::FailureClass;

/// Most specific first: a browser that is missing is not a setup failure in general.
const BUILT_IN: &[(FailureClass, &str)] = &[
    (
        FailureClass::RedactionFinding,
        "redaction finding, redaction * failed, unredacted, not redacted, secret detected, secrets detected, \
         secret found, leaks found, leaked * secret, leaked * token, leaked * credential, secret * leaked, \
         token * leaked, cannot contain secrets",
    ),
    (
        FailureClass::BrowserSurface,
        "browser launch, browser * failed to launch, launch * browser, browsertype launch, chromium * failed to launch, \
         chrome failed to start, missing x server, no usable sandbox, browser * permission, permission * browser, \
         browser has been closed",
    ),
    (
        FailureClass::CallbackMissing,
        "callback * missing, missing * callback, no callback, callback * not received, callback * never, \
         callback * timed out, waiting for * callback, redirect_uri_mismatch",
    ),
    (
        FailureClass::ArtifactContract,
        "artifact * missing, missing * artifact, artifact * not found, no artifact, schema mismatch, \
         schema validation failed, not match * schema, failed validating * schema, is a required property",
    ),
    (
        FailureClass::CommitBoundary,
        "uncommitted, not committed, not yet committed, unstaged changes, dirty worktree, dirty working tree, \
         local changes * would be overwritten, commit your changes",
    ),
    (
        FailureClass::UndeliveredHandoff,
        "handoff * not delivered, handoff * never delivered, handoff * undelivered, undelivered * handoff, \
         handback * not delivered, notification failed",
    ),
    (
        FailureClass::ProviderApi,
        "4xx client error, http 4xx, http 1 1 4xx, http 2 4xx, http error 4xx, status 4xx, status code 4xx, \
         returned 4xx, returned error 4xx, provider 4xx, api * 4xx, 400 bad request, 401 unauthorized, \
         403 forbidden, 404 not found, 422 unprocessable, 429 too many requests, rate limit exceeded, \
         unknown provider behavior, unknown provider behaviour",
    ),
    (
        FailureClass::SetupGate,
        "setup gate, setup * failed, error at setup, readback * failed, readback * mismatch, command not found, \
         no such command, modulenotfounderror, cannot find module, is not installed, could not find cargo toml",
    ),
];

const LONGEST_GAP: usize = 6;

/// "no secrets detected" reports nothing.
const DENIALS: &[&str] = &["no", "0", "zero", "without"];

struct Phrase<'a> {
    class: FailureClass,
    text: &'a str,
    words: Vec<String>,
}

pub struct Classifier<'a>(Vec<Phrase<'a>>);

/// An underscore joins, so that a test named `handles_missing_callback` is one word.
fn words(text: &str, also: Option<char>) -> Vec<String> {
    let apart = |c: char| !c.is_alphanumeric() && c != '_' && Some(c) != also;
    text.split(apart).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Without the escape sequences that colour it, which would stick to the next word.
fn plain(line: &str) -> String {
    let mut parts = line.split("\u{1b}[");
    let first = parts.next().into_iter();
    first
        .chain(parts.map(|part| part.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, rest)| rest)))
        .collect()
}

/// A test runner lists what passed beside what failed.
fn reports_a_pass(line: &str) -> bool {
    let line = line.trim();
    line.starts_with(['✓', '✔']) || line.starts_with("ok ") || line.ends_with("... ok") || line.contains(" PASSED")
}

fn begins(line: &[String], phrase: &[String]) -> bool {
    let Some((wanted, rest)) = phrase.split_first() else { return true };
    if wanted == "*" {
        return (0..=LONGEST_GAP.min(line.len())).any(|gap| begins(&line[gap..], rest));
    }
    let client_error = |word: &str| wanted == "4xx" && word.len() == 3 && matches!(word.parse(), Ok(400..=499_u16));
    line.first().is_some_and(|word| word == wanted || client_error(word)) && begins(&line[1..], rest)
}

impl<'a> Classifier<'a> {
    pub fn new(config: &'a Config) -> Self {
        let configured =
            config.failure_rules.iter().flat_map(|rule| rule.words.iter().map(|text| (rule.class, text.as_str())));
        let built_in = BUILT_IN
            .iter()
            .flat_map(|&(class, phrases)| phrases.split(", ").chain([class.as_str()]).map(move |text| (class, text)));
        Self(
            configured
                .chain(built_in)
                .map(|(class, text)| Phrase { class, text, words: words(text, Some('*')) })
                .collect(),
        )
    }

    /// The class of the first rule that fits, and the rule's phrase. Nothing of `text` is in the answer.
    pub fn classify(&self, text: &str) -> Option<(FailureClass, &'a str)> {
        let lines = text.split(['\n', '\r']).map(plain).filter(|line| !reports_a_pass(line));
        let lines: Vec<_> = lines.map(|line| words(&line, None)).collect();
        let holds = |line: &Vec<String>, phrase: &Phrase<'_>| {
            let denied = |start: usize| start > 0 && DENIALS.contains(&line[start - 1].as_str());
            (0..line.len()).any(|start| begins(&line[start..], &phrase.words) && !denied(start))
        };
        self.0
            .iter()
            .find(|phrase| lines.iter().any(|line| holds(line, phrase)))
            .map(|phrase| (phrase.class, phrase.text))
    }
}
