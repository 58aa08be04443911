//! Fairway's reasons as a page shows them: with local times, in plain words, and folded where they are long.

use askama::Template;
use askama::filters::HtmlSafe;
use fairway_model::live::Phase;
use fairway_model::waits::Condition;
use fairway_rules::waits::Action;

use super::markdown::Markdown;
use super::widgets::{Moment, Page, phase_name, words};

enum Part {
    Words(String),
    Code(String),
    Time(Moment),
}

#[derive(Template)]
#[template(path = "parts/sentence.html")]
pub struct Sentence {
    parts: Vec<Part>,
}

impl Sentence {
    fn of(mut text: &str) -> Self {
        let mut sentence = Self { parts: Vec::new() };
        while let Some((before, (code, after))) =
            text.split_once('`').and_then(|(before, rest)| Some((before, rest.split_once('`')?)))
        {
            sentence.add_prose(before);
            sentence.parts.push(if code.is_empty() { Part::Words("``".into()) } else { Part::Code(code.into()) });
            text = after;
        }
        sentence.add_prose(text);
        sentence
    }

    fn add_prose(&mut self, text: &str) {
        const BREAKS: [char; 3] = [' ', ',', ';'];
        for word in text.split_inclusive(BREAKS) {
            let bare = word.trim_end_matches(BREAKS).trim_end_matches(':');
            let part = match bare.ends_with('Z').then(|| bare.parse().ok()).flatten() {
                Some(time) => Part::Time(Moment::clock(time)),
                None => Part::Words(in_words(bare).unwrap_or_else(|| bare.into())),
            };
            self.parts.extend([part, Part::Words(word[bare.len()..].into())]);
        }
    }
}

/// For a phase or a condition whose name is no word. Any other name is somebody's own, and stays as typed.
fn in_words(name: &str) -> Option<String> {
    let phase = Phase::ALL.iter().find(|phase| phase.as_str() == name).map(|&phase| format!("“{}”", phase_name(phase)));
    let condition = || Condition::ALL.iter().any(|it| it.as_str() == name).then(|| format!("“{}”", words(name)));
    phase.or_else(condition).filter(|_| name.contains('_'))
}

#[derive(Template)]
#[template(path = "parts/folded.html")]
pub struct Folded {
    /// With none, the whole is short.
    start: Option<String>,
    whole: String,
}

fn as_sentence(text: &str) -> String {
    format!(r#"<span class="sentence">{}</span>"#, Sentence::of(text))
}

impl Page<'_> {
    /// A whole reason, in which each time is shown as all others are, and Fairway's own names read as words.
    pub fn sentence(&self, text: impl AsRef<str>) -> Sentence {
        Sentence::of(&self.line(text))
    }

    /// For a list: the start of a long text, which opens to the whole.
    pub fn folded(&self, text: impl AsRef<str>) -> Folded {
        self.folded_as(text.as_ref(), as_sentence)
    }

    /// `markup` must escape the text.
    fn folded_as(&self, text: &str, markup: fn(&str) -> String) -> Folded {
        let (start, whole) = (self.brief(text), self.line(text));
        // The start has no links: it is a control itself, and an address in it may be cut.
        Folded { start: (start != whole).then(|| as_sentence(&start)), whole: markup(&whole) }
    }

    /// The reason for `action`, folded. One that quotes what somebody wrote is Markdown.
    pub fn quoted(&self, action: Action, reason: &str) -> Folded {
        match action {
            Action::ResolveBlocker
            | Action::AnswerQuestion
            | Action::ProvideInput
            | Action::AddressReviewChanges
            | Action::ActOnHandback => self.folded_as(reason, |text| Markdown::new(text).to_string()),
            _ => self.folded(reason),
        }
    }
}

impl HtmlSafe for Sentence {}
impl HtmlSafe for Folded {}
