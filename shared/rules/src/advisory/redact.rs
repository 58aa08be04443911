//! Keeps keys and destinations out of what goes to a model, and out of what is kept of its answer.

use std::sync::LazyLock;

use fairway_model::config::{Config, TargetType};
use fairway_model::text;
use fairway_model::text::credentials::{MARK, Reading, without_credentials, without_values};
use regex_lite::{Captures, Regex};

/// Addresses, mail addresses, threads and logins, which are no credentials and still no business of a model's.
/// Group 1, where a pattern has one, says what the secret was and is kept.
const PATTERNS: &[&str] = &[
    r"(?i)\b[a-z][a-z0-9+]*://\S+",
    r"(\B(?:-u|--user)\s+)\S+:\S+",
    r"[\w.+-]+@[\w-]+\.[\w.-]*[A-Za-z]{2}\b",
    r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
];

static SECRETS: LazyLock<Vec<Regex>> = LazyLock::new(|| PATTERNS.iter().map(|pattern| fixed(pattern)).collect());

static LONG_WORD: LazyLock<Regex> = LazyLock::new(|| fixed(r"[\w+/=-]{24,}"));

pub(super) fn fixed(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a constant")
}

/// Names and paths are long too, but they seldom turn from letters to digits, or from small letters to capitals.
fn looks_random(word: &str) -> bool {
    let turns = |from: fn(&u8) -> bool, to: fn(&u8) -> bool| {
        word.as_bytes().windows(2).filter(|pair| from(&pair[0]) && to(&pair[1])).count()
    };
    let (numbers, humps) =
        (turns(u8::is_ascii_alphabetic, u8::is_ascii_digit), turns(u8::is_ascii_lowercase, u8::is_ascii_uppercase));
    numbers > 0 && (numbers + humps) * 10 >= word.len()
}

#[derive(Clone, Default)]
pub struct Redactor {
    known: Vec<String>,
}

impl Redactor {
    /// Knows the config's thread ids by heart, and `values`: those of the variables that the config names.
    pub fn new(config: &Config, values: impl IntoIterator<Item = String>) -> Self {
        let threads = config.provider_targets.iter().filter(|target| target.kind == TargetType::Thread);
        Self { known: threads.map(|thread| thread.target.clone()).chain(values).collect() }
    }

    pub(super) fn without_known(&self, text: &str) -> String {
        without_values(text, &self.known)
    }

    pub fn clean(&self, text: &str) -> String {
        let hide = |text: String, secret: &Regex| secret.replace_all(&text, format!("${{1}}{MARK}")).into_owned();
        let text =
            SECRETS.iter().fold(without_credentials(&self.without_known(text), Reading::Wary).into_owned(), hide);
        let judge = |word: &Captures<'_>| if looks_random(&word[0]) { MARK } else { &word[0] }.to_owned();
        LONG_WORD.replace_all(&text, judge).into_owned()
    }

    /// One clean line. It is cleaned before it is cut, because half a key no longer looks like one.
    pub fn excerpt(&self, text: &str, characters: usize) -> String {
        let text = self.without_known(text);
        // Only the start can show, so only the start is searched, up to the end of a word.
        let start = match text.char_indices().nth(8 * characters) {
            Some((end, _)) => text[..end].trim_end_matches(|c: char| c.is_ascii_graphic()).to_owned() + "…",
            None => text,
        };
        text::excerpt(&self.clean(&text::joined(start.split_whitespace(), " ")), characters)
    }
}
