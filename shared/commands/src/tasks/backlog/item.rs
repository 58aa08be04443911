//! A task of another tracker, still in that tracker's words.

use fairway_model::Time;
use fairway_model::text::{self, lenient};

use super::fields::Field;
use super::words::{moment, says_nothing, squashed, tick};
use super::{Remarks, Said, markdown};

#[derive(Debug, Default)]
pub struct Item {
    pub place: String,
    /// Its id there. Without one, it is known by its title and its parent.
    pub key: Option<String>,
    /// What its id here starts with, where the key alone would say little.
    pub prefix: Option<&'static str>,
    pub aliases: Vec<String>,
    pub title: Option<String>,
    description: Vec<String>,
    sections: Vec<String>,
    details: Vec<String>,
    pub criteria: Vec<String>,
    pub status: Option<String>,
    pub category: Option<String>,
    pub resolution: Option<String>,
    /// Why it is no work to hand out, though its status is that of open work.
    pub hold: Option<String>,
    pub priority: Option<String>,
    pub kind: Option<String>,
    pub role: Option<String>,
    pub reviews: Vec<String>,
    pub tags: Vec<String>,
    pub parent: Option<String>,
    /// Its parent's place among the items, in a format that nests them.
    pub inside: Option<usize>,
    pub blocked_by: Vec<String>,
    /// Those of `blocked_by` that are known to be unfinished.
    pub open_blockers: Vec<String>,
    pub blocks: Vec<String>,
    pub children: Vec<String>,
    pub sequence: Option<i64>,
    pub created_at: Option<Time>,
    pub is_ticked: bool,
    pub finished_at: Option<Time>,
    pub comments: Vec<Said>,
}

impl Item {
    pub fn at(place: String) -> Self {
        Self { place, ..Self::default() }
    }

    /// Takes one value of the field that its tracker calls `name`.
    pub(super) fn take(&mut self, field: Field, name: &str, typed: &str, remarks: &mut Remarks) {
        let typed = typed.replace("\r\n", "\n");
        let (value, is_prose) = (typed.trim(), matches!(field, Field::Title | Field::Description | Field::Section));
        if value.is_empty() || !is_prose && value.len() < 16 && says_nothing(value) {
            return;
        }
        let first = |slot: &mut Option<String>| _ = slot.get_or_insert_with(|| value.into());
        let mut unread = || remarks.note(format!("left out, because the {} is not understood", heading(name)), value);
        match field {
            Field::Key => first(&mut self.key),
            Field::Alias => self.aliases.push(value.into()),
            Field::Title => self.title = Some(text::joined(value.lines().map(str::trim), " ")),
            Field::Description => self.description.push(typed.trim_end().trim_start_matches('\n').into()),
            Field::Section => self.sections.push(format!("## {}\n\n{value}", heading(name))),
            Field::Detail => self.detail(&heading(name), value),
            Field::Url => {
                self.detail("Link", value);
                self.aliases.push(value.into());
            }
            Field::Criteria => self.criteria.extend(markdown::criteria(value, remarks)),
            Field::Status => first(&mut self.status),
            Field::Category => first(&mut self.category),
            Field::Resolution => first(&mut self.resolution),
            Field::Priority => first(&mut self.priority),
            Field::Kind => first(&mut self.kind),
            Field::Role => first(&mut self.role),
            Field::Reviews => self.reviews.extend(lenient::split(value).map(Into::into)),
            Field::Tags => self.tags.push(value.into()),
            Field::Tagged(start) => self.tags.push(format!("{start}:{}", value.trim_start_matches('@'))),
            // Jira gives a number too, which would not find a parent that came in an earlier file.
            Field::Parent if squashed(name) == "parentkey" => self.parent = Some(value.into()),
            Field::Parent => first(&mut self.parent),
            Field::BlockedBy => self.blocked_by.push(value.into()),
            Field::Blocks => self.blocks.push(value.into()),
            Field::Sequence => match value.parse::<f64>() {
                Ok(number) => self.sequence = Some(number as i64),
                Err(_) => unread(),
            },
            Field::Created => match moment(value) {
                Some(time) => self.created_at = Some(time),
                None => unread(),
            },
            Field::Finished if value.parse::<Time>().is_ok_and(|never| never.millis() <= 0) => {}
            Field::Finished => match (moment(value), tick(value)) {
                (Some(time), _) => (self.finished_at, self.is_ticked) = (Some(time), true),
                (None, Some(is_ticked)) => self.is_ticked |= is_ticked,
                (None, None) => {
                    self.is_ticked |=
                        value.starts_with(|c: char| c.is_ascii_digit()) && value.contains(['/', '.', '-']);
                    unread();
                }
            },
            Field::Archived if tick(value) == Some(false) => {}
            Field::Archived => self.hold = Some("archived".into()),
            Field::Comment => self.comments.push(comment_in_a_cell(value)),
            Field::Derived => {}
            Field::Unknown => remarks.leave(name),
        }
        // Linear's column holds the time of a cancellation.
        if field == Field::Finished && squashed(name) == "canceled" && tick(value) != Some(false) {
            self.resolution = Some(name.into());
        }
    }

    pub fn detail(&mut self, label: &str, value: &str) {
        self.details.push(format!("{label}: {value}"));
    }

    pub fn take_notes(&mut self) -> Option<String> {
        let details = (!self.details.is_empty()).then(|| std::mem::take(&mut self.details).join("\n"));
        let parts = self.description.drain(..).chain(self.sections.drain(..)).chain(details);
        text::given(Some(text::joined(parts, "\n\n")))
    }
}

/// `testStrategy`, `TEST_STRATEGY` and `Custom field (Test strategy)` as "Test strategy".
fn heading(name: &str) -> String {
    let (mut words, mut after_lower_case) = (String::new(), false);
    let name = name.trim().strip_prefix("Custom field (").map_or(name.trim(), |name| name.trim_end_matches(')'));
    for c in name.chars() {
        words.extend((after_lower_case && c.is_uppercase()).then_some(' '));
        after_lower_case = c.is_lowercase();
        match c {
            '_' | '-' => words.push(' '),
            _ if words.is_empty() => words.extend(c.to_uppercase()),
            _ => words.extend(c.to_lowercase()),
        }
    }
    words
}

/// Jira writes `time;author;text`.
fn comment_in_a_cell(cell: &str) -> Said {
    let is_dated =
        |time: &str| time.len() <= 32 && time.starts_with(|c: char| c.is_ascii_digit()) && time.contains(':');
    match cell.splitn(3, ';').collect::<Vec<_>>()[..] {
        [time, author, text] if is_dated(time) => {
            Said { author: Some(author.into()), at: moment(time), text: text.into() }
        }
        _ => Said { text: cell.into(), ..Said::default() },
    }
}
