//! Seeded properties of the parsers and the text handling that we wrote ourselves.

use std::path::Path;

use fairway_commands::tasks::Backlog;
use fairway_database::Location;
use fairway_model::config::Config;
use fairway_model::{Fact, Span, Subject, TaskId, Time, When, text};
use fairway_rules::waits::list_waits;
use fairway_state::{View, World};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Pieces that mean something to one parser or another.
const PIECES: &[&str] = &[
    "0",
    "1",
    "9999999999999999999",
    "-",
    "+",
    ".",
    ":",
    ",",
    " ",
    "\t",
    "\n",
    "\r\n",
    "h",
    "m",
    "M",
    "d",
    "y",
    "ns",
    " ago",
    "2027-03-01",
    "T14:30",
    "Z",
    "+01:00",
    "task:",
    "session:",
    "user:",
    "[",
    "]",
    "{",
    "}",
    "\"",
    "'",
    "&a ",
    "*a",
    "<<: ",
    "? ",
    "!!binary ",
    "---\n",
    "#",
    "=",
    "@",
    "/",
    "?",
    "%",
    "\\",
    "null",
    "é",
    "İ",
    "😀",
    "\0",
    "\u{1b}[2J",
    "\u{9b}",
    "\u{202e}",
    "\u{2028}",
    "\u{feff}",
];

fn soup() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..8).prop_map(|pieces| pieces.concat())
}

/// `original`, with a few short stretches replaced.
fn mutated(original: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec((any::<prop::sample::Index>(), 0..12_usize, soup()), 1..4).prop_map(move |edits| {
        edits.into_iter().fold(original.to_owned(), |mut text, (place, length, replacement)| {
            let start = text.floor_char_boundary(place.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + length), &replacement);
            text
        })
    })
}

const BACKLOG: &str = "base: &base {role: backend, tags: 'a, b'}\ntasks:\n- id: T-1\n  <<: *base\n  title: One\n  \
                       depends_on: 7\n  completed_at: 2027-03-01\n  notes: |\n    Text\n---\n[{id: 7, title: Two, sequence: 2}]\n";

const FACTS: &str = r#"{"seq":1,"at":"2027-03-01T00:00:00Z","actor":"a","role":null,"session":null,"subject":"track:main","event":{"type":"wait_added","data":{"condition":"manual","waiter":"role:ops","deadline":"2027-03-02"}}}
{"seq":2,"at":"2027-03-01T00:00:00Z","actor":"a","session":"s","subject":"track:main","event":{"type":"wait_settled","data":{"wait_id":"wait:1","how":"answered","keys":["wait:1 ready 1"],"text":"x"}}}"#;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn whatever_parses_prints_as_something_that_parses_to_the_same(typed in soup(), time in mutated("2027-03-01T14:30:00.5+01:00")) {
        fn again<T: std::str::FromStr + ToString + PartialEq>(typed: &str) -> bool {
            typed.parse::<T>().ok().is_none_or(|value| value.to_string().parse().ok() == Some(value))
        }
        prop_assert!(again::<Span>(&typed) && again::<Subject>(&typed) && again::<TaskId>(&typed) && again::<Time>(&time));
        for when in [&typed, &time].into_iter().filter_map(|typed| typed.parse::<When>().ok()) {
            prop_assert!(when.resolve(Time::system()).to_string().parse::<Time>().is_ok());
        }
    }

    #[test]
    fn a_name_needs_no_quotes_and_is_never_a_flag(typed in soup()) {
        if let Ok(id) = typed.parse::<TaskId>() {
            prop_assert_eq!(shlex::split(id.as_str()), Some(vec![id.to_string()]));
            prop_assert!(!id.as_str().starts_with(['-', '.']));
        }
    }

    #[test]
    fn shown_text_cannot_drive_a_terminal(stored in soup(), width in 0..12_usize) {
        let is_harmless = |shown: &str| !shown.contains(|c: char| c.is_control() || matches!(c, '\u{202e}' | '\u{2028}'));
        prop_assert!(is_harmless(&text::one_line(&stored)) && text::printable(&stored).split('\n').all(is_harmless));
        let excerpt = text::excerpt(&stored, width);
        prop_assert!(is_harmless(&excerpt) && excerpt.chars().count() <= width + 1);
    }

    #[test]
    fn a_csv_cell_stays_one_cell_and_is_never_a_formula(cell in soup()) {
        let written = text::csv([["first", &cell, "last"]]);
        let rows: Vec<_> = csv::ReaderBuilder::new().has_headers(false).from_reader(written.as_bytes()).into_records().collect();
        prop_assert!(matches!(rows.as_slice(), [Ok(row)] if row.len() == 3 && !row[1].trim_start().starts_with(['=', '+', '-', '@'])));
    }

    #[test]
    fn no_password_in_a_url_is_shown(before in soup(), after in soup()) {
        let shown = match Location::parse(&format!("postgres://user:{before}hunter2{after}@host/name"), Path::new("/")) {
            Ok(location) => location.to_string(),
            Err(error) => error.to_string(),
        };
        prop_assert!(!shown.contains("hunter2"), "{}", shown);
    }

    #[test]
    fn a_mangled_backlog_is_read_or_refused_with_a_line(source in mutated(BACKLOG)) {
        if let Err(error) = Backlog::parse(&source, Path::new("file")) {
            prop_assert!(["line ", "document ", "is empty"].iter().any(|place| error.message.contains(place)), "{}", error);
        }
    }

    #[test]
    fn a_mangled_config_is_read_or_refused_with_a_line(source in mutated(include_str!("../../templates/config.toml"))) {
        match Config::parse(&source, Path::new("file")) {
            Ok(config) => prop_assert!(config.remarks.iter().all(|remark| remark.describe(&source).starts_with("line "))),
            Err(error) => prop_assert!(error.message[5..].starts_with(|c: char| c.is_ascii_digit()), "{}", error),
        }
    }

    #[test]
    fn any_facts_that_can_be_read_can_be_projected_and_written_again(lines in mutated(FACTS)) {
        let facts: Vec<Fact> = lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        for fact in &facts {
            prop_assert_eq!(&serde_json::from_str::<Fact>(&serde_json::to_string(fact).unwrap()).unwrap(), fact);
        }
        let (world, config) = (World::replay(facts), Config::default());
        let waits = list_waits(View::new(&world, &config, Time::system()), &Default::default());
        prop_assert!(waits.len() <= 1);
    }
}
