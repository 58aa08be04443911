//! Text as the words that search goes by. A word holds only letters and digits, so it is never query syntax.

use std::collections::HashSet;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::{Error, Result, text};

/// Joins two neighbours into a word of their own. To both engines it is a letter.
const JOINT: char = 'ǂ';
const LONGEST_WORD: usize = 64;
const MOST_TERMS: usize = 32;
/// A shorter word matches only itself.
const SHORTEST_PREFIX: usize = 3;
/// Past this, a word is listed only if it is new.
const REPEATS_BYTES: usize = 32 << 10;
/// Postgres takes at most 1 MB of words and their positions.
const INDEXED_BYTES: usize = 256 << 10;

#[derive(Debug)]
struct Word {
    folded: String,
    /// Where it starts in the text.
    at: usize,
    /// It belongs with the word before, as in `T-12`, `v2.1`, or a script that has no spaces.
    joined: bool,
}

fn has_no_spaces(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{323af}')
}

/// In lower case and without accents.
fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word[..word.len().min(LONGEST_WORD)].to_ascii_lowercase();
    }
    let plain = word.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).nfc().flat_map(char::to_lowercase);
    let folded: String = plain.filter(|c| c.is_alphanumeric()).take(LONGEST_WORD).collect();
    folded.replace('ß', "ss").replace('ς', "σ")
}

fn words(text: &str) -> impl Iterator<Item = Word> {
    let has_digit = |word: &str| word.bytes().any(|byte| byte.is_ascii_digit());
    let (mut end, mut last) = (0, "");
    let split = std::iter::from_fn(move || {
        let at = end + text[end..].find(char::is_alphanumeric)?;
        let mut rest = text[at..].char_indices();
        let alone = rest.next().is_some_and(|(_, first)| has_no_spaces(first));
        let goes_on = |c: char| is_combining_mark(c) || !alone && c.is_alphanumeric() && !has_no_spaces(c);
        let word = rest.find(|&(_, c)| !goes_on(c)).map_or(&text[at..], |(length, _)| &text[at..at + length]);
        let joined = match &text[end..at] {
            "" => alone && last.starts_with(has_no_spaces),
            "-" | "_" | "." => !last.is_empty() && (has_digit(last) || has_digit(word)),
            _ => false,
        };
        (end, last) = (at + word.len(), word);
        Some(Word { folded: fold(word), at, joined })
    });
    split.filter(|word| !word.folded.is_empty())
}

/// Each word, and after it the pair that it ends, if it does.
fn with_pairs(text: &str) -> impl Iterator<Item = (usize, String)> {
    let mut last = String::new();
    words(text).flat_map(move |Word { folded, at, joined }| {
        let pair = joined.then(|| (at, format!("{last}{JOINT}{folded}")));
        last.clone_from(&folded);
        [(at, folded)].into_iter().chain(pair)
    })
}

/// What the index holds of `texts`: their words, with a space after each.
pub fn indexed<'t>(texts: impl IntoIterator<Item = &'t str>) -> String {
    let (mut listed, mut late) = (String::new(), HashSet::new());
    for (_, word) in texts.into_iter().flat_map(with_pairs) {
        if listed.len() >= INDEXED_BYTES {
            break;
        }
        if listed.len() < REPEATS_BYTES || late.insert(word.clone()) {
            listed.extend([word.as_str(), " "]);
        }
    }
    listed
}

/// One thing that a match must have.
#[derive(Debug, Clone, PartialEq)]
pub struct Term {
    pub word: String,
    /// A word that starts with one of these matches too.
    pub prefixes: Vec<String>,
}

impl Term {
    fn exact(word: String) -> Self {
        Self { word, prefixes: Vec::new() }
    }

    fn loose(word: String) -> Self {
        let stem = Stemmer::create(Algorithm::English).stem(&word).into_owned();
        // The stem of both "retry" and "retries" is "retri".
        let singular = stem.strip_suffix('i').map(|rest| format!("{rest}y"));
        let whole = (!word.starts_with(&stem) || stem.chars().count() < SHORTEST_PREFIX).then(|| word.clone());
        let mut prefixes: Vec<_> = [stem].into_iter().chain(singular).chain(whole).collect();
        prefixes.retain(|it| it.chars().count() >= SHORTEST_PREFIX && it.chars().any(char::is_alphabetic));
        prefixes.dedup();
        Self { word, prefixes }
    }

    fn matches(&self, word: &str) -> bool {
        self.word == word || self.prefixes.iter().any(|prefix| word.starts_with(prefix))
    }
}

/// What someone searches for. A match has every term.
#[derive(Debug, Clone, PartialEq)]
pub struct Search(Vec<Term>);

impl std::str::FromStr for Search {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let (words, mut terms): (Vec<_>, Vec<_>) = (words(typed).collect(), Vec::new());
        for (place, word) in words.iter().enumerate() {
            let term = match place.checked_sub(1).filter(|_| word.joined) {
                Some(last) => Term::exact(format!("{}{JOINT}{}", words[last].folded, word.folded)),
                None if words.get(place + 1).is_some_and(|next| next.joined) => continue,
                None => Term::loose(word.folded.clone()),
            };
            terms.extend((!terms.contains(&term)).then_some(term));
            if terms.len() > MOST_TERMS {
                return Err(Error::usage(format!("a search takes up to {MOST_TERMS} words")).hint("keep the rarest"));
            }
        }
        Ok(Self(terms))
    }
}

impl Search {
    /// With none, nothing matches.
    pub fn terms(&self) -> &[Term] {
        &self.0
    }

    /// Where each term that `text` has first occurs.
    fn places(&self, text: &str) -> Vec<usize> {
        let mut places = vec![None; self.0.len()];
        for (at, word) in with_pairs(text) {
            for (term, place) in self.0.iter().zip(&mut places) {
                *place = place.or_else(|| term.matches(&word).then_some(at));
            }
        }
        places.into_iter().flatten().collect()
    }

    pub fn terms_in(&self, text: &str) -> usize {
        self.places(text).len()
    }

    pub fn matches(&self, text: &str) -> bool {
        !self.0.is_empty() && self.terms_in(text) == self.0.len()
    }

    /// One line of `text`, from a little before the first term.
    pub fn excerpt(&self, text: &str, characters: usize) -> String {
        let first = self.places(text).into_iter().min().unwrap_or(0);
        let earliest = text[..first].char_indices().rev().nth(characters / 4).map_or(0, |(at, _)| at);
        let start = text[earliest..first].find(' ').filter(|_| earliest > 0).map_or(earliest, |gap| earliest + gap);
        let line = text::joined(text[start..].split_whitespace().take(characters), " ");
        format!("{}{}", if start > 0 { "…" } else { "" }, text::excerpt(&line, characters))
    }
}
