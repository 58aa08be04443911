//! A view as one audience may see it: which subjects, and what of the text that people typed.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use fairway_model::sessions::with_agents_named;
use fairway_model::text::credentials::{Reading, without_credentials};
use fairway_model::{Party, Result, SessionId, Subject, TaskId, TrackId, text};
use fairway_rules::coordinator::PlanAction;
use fairway_rules::waits::{Action, Wait};
use fairway_state::{Task, View};

use super::{Audience, Secrets};
use crate::catalog;
use crate::feed::Picture;

/// Markdown gives these brackets no meaning.
const HIDDEN: &str = "‹not shared›";
const BRIEF_CHARACTERS: usize = 240;

#[derive(Clone, Copy)]
pub struct Lens<'a> {
    pub view: View<'a>,
    pub audience: &'a Audience,
    picture: &'a Picture,
    /// Those of `view`, found when first needed.
    secrets: &'a OnceLock<Secrets>,
}

impl<'a> Lens<'a> {
    pub fn new(view: View<'a>, audience: &'a Audience, picture: &'a Picture, secrets: &'a OnceLock<Secrets>) -> Self {
        Self { view, audience, picture, secrets }
    }

    pub fn is_local(&self) -> bool {
        *self.audience == Audience::Local
    }

    pub fn sees(&self, id: &TaskId) -> bool {
        let Audience::Part { tasks, tracks } = self.audience else { return true };
        let in_track = |task| self.view.tracks_of(task).iter().any(|track| tracks.contains(track));
        tasks.contains(id) || !tracks.is_empty() && self.view.task(id).is_ok_and(in_track)
    }

    pub fn sees_track(&self, id: &TrackId) -> bool {
        let Audience::Part { tracks, .. } = self.audience else { return true };
        tracks.contains(id)
    }

    pub fn sees_subject(&self, subject: &Subject) -> bool {
        match subject {
            Subject::Task(id) => self.sees(id),
            Subject::Track(id) => self.sees_track(id),
            Subject::Party(_) | Subject::Project => !self.audience.is_scoped(),
        }
    }

    pub fn sees_wait(&self, wait: &Wait) -> bool {
        self.sees_subject(&wait.subject)
    }

    pub fn sees_action(&self, action: &PlanAction) -> bool {
        match (&action.wait, &action.task_id) {
            _ if action.action == Action::StartWatcher => self.is_local(),
            _ if !self.audience.is_scoped() => true,
            (Some(wait), _) => self.sees_wait(wait),
            (None, task) => task.as_ref().is_some_and(|id| self.sees(id)) && !action.spans_tasks(),
        }
    }

    pub fn tasks(self) -> impl Iterator<Item = &'a Task> {
        self.view.tasks().filter(move |task| self.sees(task.id()))
    }

    pub fn open_tasks(self) -> impl Iterator<Item = &'a Task> {
        self.tasks().filter(move |task| !self.view.is_finished(task))
    }

    /// A value that only local viewers get.
    pub fn inside<T: Clone>(&self, value: &Option<T>) -> Option<T> {
        value.as_ref().filter(|_| self.is_local()).cloned()
    }

    /// Text that is fit for a page.
    pub fn say(&self, text: impl AsRef<str>) -> String {
        text::printable(&self.typed(text.as_ref()))
    }

    /// Like [`Lens::line`], of limited length. A link must lead to the whole.
    pub fn brief(&self, text: impl AsRef<str>) -> String {
        text::excerpt(&self.line(text), BRIEF_CHARACTERS)
    }

    /// Like [`Lens::say`], as one line, with agents named by role and worktree.
    pub fn line(&self, text: impl AsRef<str>) -> String {
        let label = |id: &SessionId| {
            let known = self.view.world.parties.get(&Party::Session(id.clone())).filter(|_| self.is_local());
            Some(known?.session.as_ref()?.label(id))
        };
        let typed = self.typed(text.as_ref());
        text::one_line(&with_agents_named(&typed, label).unwrap_or(typed)).into_owned()
    }

    /// What someone typed. A link gets it as it is, but for credentials, private values and the ids of tasks outside its scope.
    pub fn typed(&self, text: &str) -> String {
        if self.is_local() {
            return text.into();
        }
        let text = &*without_credentials(text, Reading::Prose);
        let secrets = self.secrets.get_or_init(|| Secrets::of(self.view, &self.picture.project));
        let text = &*secrets.with_folders_marked(text);
        let Ok(foreign) = self.foreign_tasks_in(text) else { return HIDDEN.into() };
        let hide = |word: &str| {
            let is_hidden = |part: &str| secrets.holds(part) || foreign.contains(part);
            let Range { start, end } = readings(word).find(|part| is_hidden(&word[part.clone()]))?;
            Some([&word[..start], HIDDEN, &word[end..]].concat())
        };
        let piece = |piece: &str| hide(piece).unwrap_or_else(|| piece.into());
        each_word(text, ends_word, |word| hide(word).unwrap_or_else(|| each_word(word, ends_id, piece)))
    }

    /// The database is asked, because finished tasks are not in the picture.
    fn foreign_tasks_in(&self, text: &str) -> Result<BTreeSet<TaskId>> {
        let words = text.split(|c| ends_word(c) || ends_id(c)).flat_map(|word| readings(word).map(|part| &word[part]));
        let unseen = words.filter(|_| self.audience.is_scoped()).filter_map(|word| word.parse().ok());
        let unseen: BTreeSet<TaskId> = unseen.filter(|id| !self.sees(id)).collect();
        if unseen.is_empty() {
            return Ok(unseen);
        }
        self.picture.archive.read(self.picture, |reader| {
            let named: BTreeSet<_> = reader.records_of(&unseen)?.iter().map(|task| task.id.clone()).collect();
            let members = if named.is_empty() { None } else { catalog::members(self.audience, reader)? };
            Ok(&named - &members.unwrap_or_default())
        })
    }
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || "\"'`()[]{}<>,;=*|".contains(c)
}

fn ends_id(c: char) -> bool {
    !c.is_ascii_alphanumeric() && !"-_.".contains(c)
}

/// Where in `word` a name may be, shortest first. The marks at its ends may be emphasis, a sentence's, or the name's own.
fn readings(word: &str) -> impl Iterator<Item = Range<usize>> {
    const MOST_OWN_MARKS: usize = 3;
    let is_mark = |c: char| "_~-.:!?".contains(c);
    let start = word.len() - word.trim_start_matches(is_mark).len();
    let end = word.trim_end_matches(is_mark).len().max(start);
    let ends = end..=word.len().min(end + MOST_OWN_MARKS);
    let starts = (start.saturating_sub(MOST_OWN_MARKS)..=start).rev();
    starts.flat_map(move |start| ends.clone().map(move |end| start..end))
}

/// Rewrites each word of `text`, keeping what is between words.
fn each_word(text: &str, is_break: fn(char) -> bool, rewrite: impl Fn(&str) -> String) -> String {
    let rewritten = text.split_inclusive(is_break).map(|part| {
        let word = part.trim_end_matches(is_break);
        rewrite(word) + &part[word.len()..]
    });
    rewritten.collect()
}
