//! Fits a packet to a budget. Every part shrinks with one measure, so that a long one cannot crowd out the rest.

use fairway_model::review::ChangedFiles;
use fairway_model::{Error, Result};

use super::ReviewPacket;

pub const DEFAULT_BUDGET: usize = 8000;

const SMALLEST_ROOM: usize = 20;
const LARGEST_ROOM: usize = 1 << 28;

const CUT: &str = "… [cut]";

/// `room` is how many bytes an ordinary text may have.
struct Shears {
    room: usize,
    omitted: Vec<String>,
}

impl Shears {
    fn note(&mut self, loss: String) {
        if !self.omitted.contains(&loss) {
            self.omitted.push(loss);
        }
    }

    fn cut(&mut self, text: &mut String, shares: usize, what: &str) {
        let end = (0..=(self.room * shares).min(text.len())).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0);
        if end + CUT.len() < text.len() {
            text.replace_range(end.., CUT);
            self.note(format!("the end of {what}"));
        }
    }

    /// Keeps one item for each `room_each` of room.
    fn shorten<T>(&mut self, items: &mut Vec<T>, total: usize, room_each: usize, what: &str) {
        items.truncate(self.room / room_each);
        if items.len() < total {
            self.note(format!("{} of {total} {what}", total - items.len()));
        }
    }

    fn files(&mut self, changes: &mut ChangedFiles, room_each: usize, what: &str) {
        // The largest are kept.
        changes.files.sort_by_key(|file| std::cmp::Reverse(file.added + file.removed));
        self.shorten(&mut changes.files, changes.count, room_each, what);
        changes.files.sort_by(|a, b| a.path.cmp(&b.path));
    }
}

impl ReviewPacket {
    fn cut_to(mut self, room: usize) -> Self {
        let mut shears = Shears { room, omitted: Vec::new() };
        let (criteria, checks, comments) = (self.acceptance_checks.len(), self.checks.len(), self.comments.len());
        shears.cut(&mut self.title, 2, "the title");
        self.notes.iter_mut().for_each(|notes| shears.cut(notes, 3, "the notes"));
        self.note_to_reviewers.iter_mut().for_each(|note| shears.cut(note, 3, "the author's note"));
        shears.shorten(&mut self.acceptance_checks, criteria, 8, "criteria");
        self.acceptance_checks.iter_mut().for_each(|criterion| shears.cut(criterion, 2, "a criterion"));
        let answers = self.answers.len();
        shears.shorten(&mut self.answers, answers, 40, "answers");
        for answer in &mut self.answers {
            shears.cut(&mut answer.question, 1, "a question");
            shears.cut(&mut answer.answer, 2, "an answer");
        }
        self.changes.iter_mut().for_each(|changes| shears.files(changes, 12, "files"));
        shears.shorten(&mut self.checks, checks, 20, "checks");
        for check in &mut self.checks {
            shears.cut(&mut check.name, 1, "a check");
            // A run says last why it failed.
            if let Some(notes) = check.notes.as_mut().filter(|notes| notes.len() > room + CUT.len()) {
                let start = (notes.len() - room..).find(|&start| notes.is_char_boundary(start)).unwrap_or(0);
                notes.replace_range(..start, "[cut] …");
                shears.note("the start of a check's output".into());
            }
        }
        if let Some(look) = &mut self.last_look {
            look.verdict.reason.iter_mut().for_each(|reason| shears.cut(reason, 1, "the last reason"));
            if let Some(since) = &mut look.since {
                shears.files(&mut since.changes, 24, "files changed since");
                shears.cut(&mut since.patch, 3, "the patch");
            }
        }
        shears.shorten(&mut self.comments, comments, 16, "comments");
        for comment in &mut self.comments {
            shears.cut(&mut comment.text, 2, "a comment");
            // The newest replies are kept.
            let earlier = comment.replies.len().saturating_sub(1 + room / 100);
            if comment.replies.drain(..earlier).count() > 0 {
                shears.note("earlier replies".into());
            }
            comment.replies.iter_mut().for_each(|reply| shears.cut(&mut reply.text, 2, "a comment"));
        }
        Self { omitted: shears.omitted, ..self }
    }

    /// As much of it as fits in `budget` bytes, as `size` measures them.
    pub fn within(self, budget: usize, size: impl Fn(&Self) -> usize) -> Result<Self> {
        let cut = |room| Some(self.clone().cut_to(room)).filter(|packet| size(packet) <= budget);
        let (mut fits, mut too_roomy) = (SMALLEST_ROOM, budget.clamp(SMALLEST_ROOM, LARGEST_ROOM));
        if let Some(packet) = cut(too_roomy) {
            return Ok(packet);
        }
        let mut best = cut(fits).ok_or_else(|| {
            let least = size(&self.clone().cut_to(SMALLEST_ROOM));
            Error::usage(format!("this packet needs a budget of at least {least} bytes"))
        })?;
        while too_roomy - fits > 1 {
            let room = fits.midpoint(too_roomy);
            match cut(room) {
                Some(packet) => (best, fits) = (packet, room),
                None => too_roomy = room,
            }
        }
        Ok(best)
    }
}
