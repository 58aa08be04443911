//! Finds keys and passwords in text, by their shape or by a label beside them.

use std::borrow::Cow;
use std::sync::OnceLock;

use regex_lite::{Captures, Regex};

pub const MARK: &str = "[redacted]";

/// A shorter value, such as the dummy key of a local server, would match ordinary words.
pub const SHORTEST_SECRET: usize = 6;

/// How readily a labelled word is taken for a secret. In "add a --token flag" it is none, and in a command it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reading {
    Prose,
    Command,
    /// Where hiding too much does no harm.
    Wary,
}

struct Shape {
    /// A match has one of these, in any case. Most text has none, and is spared the pattern.
    cues: &'static [&'static str],
    /// Group 1 is the secret. `LABEL` and `VALUE` stand for those constants.
    pattern: &'static str,
    /// Under a milder reading, the value must also look like a secret.
    certain_from: Reading,
}

const LABEL: &str = r"(?i:secret|token|passw(?:or)?d|passphrase|pwd|credentials?|[_-]pass|(?:api|access|private|secret|signing)[ _-]?key)";
const LABEL_CUES: &[&str] = &["secret", "token", "pass", "pwd", "credential", "key"];
const VALUE: &str = r#"("[^\s"][^"\n]*"|'[^\s'][^'\n]*'|[^\s"'`=][^\s"'`]*)"#;

const SHAPES: [Shape; 13] = {
    use Reading::{Command, Prose, Wary};
    const fn shape(certain_from: Reading, cues: &'static [&'static str], pattern: &'static str) -> Shape {
        Shape { cues, pattern, certain_from }
    }
    [
        shape(Prose, &["private key"], r"(-----BEGIN [A-Z ]*PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]*-----|$))"),
        shape(Prose, &["://"], r"://[^\s/:@]*:([^\s/]+)@"),
        shape(Prose, &["hooks"], r"(?:hooks\.slack\.com/\w+|discord\.com/api/webhooks)/([\w/-]+)"),
        shape(Prose, &["?"], r#"[?&](?:\w*LABEL|key|sig|[\w-]*[Ss]ignature)=([^\s"'`&)]+)"#),
        shape(Prose, &["authorization:"], r#"(?i)\bauthorization:\s*(?:basic|bearer|token)\s+([^\s"'`]{6,})"#),
        shape(Command, &["bearer", "cookie:"], r#"(?i)\b(?:bearer\s+|cookie:\s*)([^\s"'`]{6,})"#),
        shape(Prose, LABEL_CUES, r"LABEL=VALUE"),
        shape(Prose, LABEL_CUES, r#"LABEL["']:\s*("[^"\n]+"|'[^'\n]+')"#),
        shape(Command, LABEL_CUES, r#"(?:\B--[a-z-]*LABEL +|LABEL: +)("[^"\n]+"|'[^'\n]+'|[^\s"'`-][^\s"'`]*)"#),
        shape(
            Wary,
            LABEL_CUES,
            r#"(?i)(?:(?:LABEL|_key)["']?(?:\s*=\s*|:\s*)|\B--[a-z-]*key\s+|\bpass(?:word|phrase) is\s+)VALUE"#,
        ),
        shape(Prose, &["curl"], r#"\bcurl\b.*?\s(?:-u|--user)\s+['"]?([^\s:'"]+:[^\s'"]+)"#),
        shape(
            Wary,
            &["sk-", "k_live_", "k_test_", "hf_", "npm_"],
            r"\b_*((?:sk-|[sr]k_(?:live|test)_)[\w-]{12,}|(?:hf|npm)_[A-Za-z0-9]{20,})",
        ),
        shape(
            Prose,
            &[
                "ghp_",
                "gho_",
                "ghu_",
                "ghs_",
                "ghr_",
                "github_pat_",
                "glpat-",
                "xox",
                "whsec_",
                "aiza",
                "eyj",
                "akia",
                "asia",
            ],
            r"\b_*((?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|whsec_|AIza|eyJ)[\w.+/=-]{8,}|(?:AKIA|ASIA)[A-Z0-9]{12,})",
        ),
    ]
};

/// A variable, a placeholder, a path or a switch stands where a secret might.
fn is_stand_in(value: &str) -> bool {
    let is_path = value.starts_with(['/', '~', '.']) && value.contains('/') && !value.contains(char::is_uppercase);
    is_path
        || value.starts_with(['$', '<', '{', ':'])
        || value.contains(MARK)
        || ["true", "false", "null", "0", "1", "..."].contains(&value)
}

/// It is neither a word nor code.
pub fn looks_secret(value: &str) -> bool {
    let is_odd = |c: char| c.is_ascii_digit() || "!@#$%^*+".contains(c);
    let humps = value.as_bytes().windows(2).filter(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
    value.len() >= SHORTEST_SECRET
        && !value.contains(['<', '('])
        && (value.trim_end_matches(['!', '*']).contains(is_odd) || humps.count() > 4)
}

/// Whether a variable of this name holds a credential.
pub fn is_label(name: &str) -> bool {
    let last = name.rsplit('_').next().unwrap_or(name).to_ascii_lowercase();
    ["key", "pass", "pat"].contains(&last.as_str())
        || ["secret", "token", "password", "passphrase"].iter().any(|label| last.ends_with(label))
}

pub fn without_credentials(text: &str, reading: Reading) -> Cow<'_, str> {
    static COMPILED: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];
    let (lower, mut text) = (text.to_ascii_lowercase(), Cow::Borrowed(text));
    for (shape, compiled) in SHAPES.iter().zip(&COMPILED) {
        if !shape.cues.iter().any(|cue| lower.contains(cue)) {
            continue;
        }
        let compile = || Regex::new(&shape.pattern.replace("LABEL", LABEL).replace("VALUE", VALUE));
        let hide = |found: &Captures<'_>| {
            let (whole, secret) = (found.get(0).expect("it matched"), found.get(1).expect("each shape has one"));
            let value = secret.as_str().trim_matches(['"', '\'']);
            match !is_stand_in(value) && (reading >= shape.certain_from || looks_secret(value)) {
                true => [&text[whole.start()..secret.start()], MARK, &text[secret.end()..whole.end()]].concat(),
                false => whole.as_str().into(),
            }
        };
        let pattern = compiled.get_or_init(|| compile().expect("the pattern is a constant"));
        if let Cow::Owned(hidden) = pattern.replace_all(&text, hide) {
            text = hidden.into();
        }
    }
    text
}

/// For values that are known to be secret. The longest goes first, in case it holds another.
pub fn without_values(text: &str, values: &[String]) -> String {
    let mut values: Vec<_> = values.iter().map(|it| it.trim()).filter(|it| it.len() >= SHORTEST_SECRET).collect();
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    values.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MARK))
}
