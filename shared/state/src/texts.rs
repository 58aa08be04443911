//! What people and agents wrote in a task or a track, which is what search covers.

use fairway_model::{Event, Fact, Seq, Subject};

use crate::World;

pub struct Texts<'a> {
    pub id: &'a str,
    pub title: &'a str,
    /// Each with the part that it is in.
    pub others: Vec<(&'static str, &'a str)>,
}

/// Whether `fact` can change its subject's texts.
pub fn rewords(fact: &Fact) -> bool {
    matches!(fact.event, Event::Defined(_) | Event::Commented(_) | Event::Memory(_))
}

impl World {
    /// The last fact that [`rewords`] the subject.
    pub fn last_rewording(&self, subject: &Subject) -> Option<Seq> {
        match subject {
            Subject::Task(id) => self.tasks.get(id)?.facts.iter().rfind(|fact| rewords(fact)).map(|fact| fact.seq),
            Subject::Track(id) => self.tracks.get(id)?.refreshed.map(|refreshed| refreshed.seq),
            Subject::Party(_) | Subject::Project => None,
        }
    }

    pub fn texts_of(&self, subject: &Subject) -> Option<Texts<'_>> {
        fn part<'a>(name: &'static str) -> impl Fn(&'a String) -> (&'static str, &'a str) {
            move |text| (name, text)
        }
        match subject {
            Subject::Task(id) => {
                let task = self.tasks.get(id)?;
                let others = (task.tags.iter().map(part("tags")))
                    .chain(task.acceptance_checks.iter().map(part("acceptance")))
                    .chain(task.notes.iter().map(part("notes")))
                    .chain(task.comments().map(|comment| &comment.fact.text).map(part("comment")));
                Some(Texts { id: task.id().as_str(), title: &task.title, others: others.collect() })
            }
            Subject::Track(id) => {
                let track = self.tracks.get(id)?;
                let (profile, entries) = (&track.profile, track.entries.iter().rev());
                let others = (profile.current_objective.iter().map(part("objective")))
                    .chain(profile.purpose.iter().map(part("purpose")))
                    .chain(profile.active_scope.iter().map(part("scope")))
                    .chain(profile.operating_mode.iter().map(part("mode")))
                    .chain(entries.map(|entry| (entry.content.section.as_str(), entry.content.text.as_str())));
                let title = profile.title.as_deref().unwrap_or_default();
                Some(Texts { id: track.id.as_str(), title, others: others.collect() })
            }
            Subject::Party(_) | Subject::Project => None,
        }
    }
}
