//! Finding tasks and tracks by their words.

use fairway_model::text::words::Search;
use fairway_model::{Result, Status, Subject, TaskId, text, vocabulary};
use fairway_state::World;
use fairway_store::Reader;
use schemars::JsonSchema;
use serde::Serialize;

use crate::tasks::statuses_named;

const EXCERPT: usize = 120;

vocabulary! {
    pub enum HitKind("kind") {
        Task = "task",
        Track = "track",
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Hit {
    pub kind: HitKind,
    pub id: String,
    /// Of a task.
    pub status: Option<Status>,
    pub title: String,
    /// `title`, `notes`, `acceptance`, `tags` or `comment`, or a part of a track's memory.
    pub found_in: &'static str,
    /// The words where they stand, unless that is the title.
    pub excerpt: Option<String>,
}

/// Best first. A task whose id was typed leads. With `statuses`, only tasks that have one of them.
pub fn find_subjects(reader: &mut Reader, typed: &str, statuses: &[Status], limit: usize) -> Result<Vec<Subject>> {
    let mut found = reader.search(&typed.parse()?, statuses, limit)?;
    let is_typed = |id: &TaskId| id.as_str().eq_ignore_ascii_case(typed.trim());
    found.sort_by_key(|subject| !subject.task_id().is_some_and(is_typed));
    Ok(found)
}

/// `statuses` are as typed.
pub fn search(reader: &mut Reader, typed: &str, statuses: &[String], limit: usize) -> Result<Vec<Hit>> {
    text::required(typed, "what to search for")?;
    let search: Search = typed.parse()?;
    reader.consistently(|reader| {
        let statuses = statuses_named(reader, statuses)?;
        let (found, mut world) = (find_subjects(reader, typed, &statuses, limit)?, World::default());
        reader.load_facts(&mut world, &found, None)?;
        Ok(found.iter().filter_map(|subject| hit(&world, subject, &search)).collect())
    })
}

fn hit(world: &World, subject: &Subject, search: &Search) -> Option<Hit> {
    let texts = world.texts_of(subject)?;
    let heading = format!("{} {}", texts.id, texts.title);
    // The part that adds the most to what the title shows.
    let adds = |text: &str| search.terms_in(&format!("{heading} {text}"));
    let best = texts.others.iter().rev().filter(|_| !search.matches(&heading)).max_by_key(|(_, text)| adds(text));
    Some(Hit {
        kind: if subject.task_id().is_some() { HitKind::Task } else { HitKind::Track },
        id: texts.id.into(),
        status: subject.task_id().and_then(|id| world.status_of(id)).cloned(),
        title: texts.title.into(),
        found_in: best.map_or("title", |(part, _)| part),
        excerpt: best.map(|(_, text)| search.excerpt(text, EXCERPT)),
    })
}
