//! `/tracks` and `/tracks/<id>`: track memory, and what is true of each track's work now.

use std::collections::HashMap;

use askama::Template;
use fairway_model::memory::Section as Part;
use fairway_model::{Error, TrackId, text};
use fairway_queries::track_snapshot;
use fairway_rules::memory::{track_ids, track_memory, track_report};

use super::badges::{Badge, CLOSED, GOOD, IDLE, STALE};
use super::frame::Section;
use super::rows::Row;
use super::widgets::{Icon, Page};
use crate::access::{Lens, Visit};
use crate::query::Query;
use crate::reply::Reply;
use crate::shown::{EntryRow, TrackRow};
use crate::tables::Table;

const MOST_LISTED: usize = 25;

const PARTS: [(Part, &str); 6] = [
    (Part::Blocker, "Blockers"),
    (Part::NextAction, "Next actions"),
    (Part::OpenQuestion, "Open questions"),
    (Part::Decision, "Decisions"),
    (Part::Milestone, "Milestones"),
    (Part::HandoffPromptRef, "Handoff references"),
];

fn freshness(track: &TrackRow) -> Badge {
    match track.last_refreshed_at {
        None => Badge::new(IDLE, "No memory yet"),
        _ if track.stale => Badge::new(STALE, "Stale"),
        _ if track.retired => Badge::new(CLOSED, "Retired"),
        _ => Badge::new(GOOD, "Fresh"),
    }
}

/// Newest first, and those that are out of date last.
fn entries<'t>(track: &'t TrackRow, part: &Part) -> Vec<&'t EntryRow> {
    let mut rows: Vec<_> = track.entries.iter().rev().filter(|row| row.section == *part).collect();
    rows.sort_by_key(|row| row.outdated);
    rows
}

fn current(track: &TrackRow, part: Part) -> Vec<&str> {
    entries(track, &part).into_iter().filter(|row| !row.outdated).take(3).map(|row| row.text.as_str()).collect()
}

fn refresh_command(track: &TrackRow) -> String {
    format!("fairway memory update --track {} --from-checkpoints", track.track_id)
}

#[derive(Template)]
#[template(path = "tracks.html")]
struct Tracks<'a> {
    p: Page<'a>,
    tracks: Vec<TrackRow>,
    /// How many unfinished tasks each has, and how many open waits those have.
    work: HashMap<TrackId, (usize, usize)>,
    table: Table,
}

impl Tracks<'_> {
    fn extent(&self, track: &TrackRow) -> String {
        let (tasks, waits) = self.work.get(&track.track_id).copied().unwrap_or_default();
        format!("{}, {}", text::counted(tasks, "open task"), text::counted(waits + track.waits, "wait"))
    }
}

pub fn tracks(visit: &Visit) -> Reply {
    let (p, mut table) = (Page::new(visit, visit.lens()), Table::paged(visit)?);
    let ids = table.cut(track_ids(p.view).into_iter().filter(|id| p.sees_track(id)).collect());
    let mut tracks: Vec<_> = ids.iter().map(|id| TrackRow::of(&track_memory(p.view, id), p.lens)).collect();
    tracks.sort_by_key(|track| !track.stale);
    let mut work: HashMap<_, (usize, usize)> = HashMap::new();
    for task in p.view.open_tasks() {
        for id in p.view.tracks_of(task) {
            let waits = visit.picture.agenda.entry(&task.id().into()).into_iter().flat_map(|entry| &entry.waits);
            let counts = work.entry(id).or_default();
            *counts = (counts.0 + 1, counts.1 + waits.filter(|wait| !wait.settled).count());
        }
    }
    visit.framed(Section::Tracks, "Tracks", &Tracks { p, tracks, work, table })
}

#[derive(Template)]
#[template(path = "track.html")]
struct Track<'a> {
    p: Page<'a>,
    track: TrackRow,
    rows: Vec<Row>,
}

pub fn track(visit: &Visit) -> Reply {
    Query::parse(visit.uri.query(), [])?;
    let open = visit.lens();
    let id = visit
        .id
        .parse()
        .ok()
        .filter(|id| open.sees_track(id))
        .ok_or_else(|| Error::not_found("there is no such track"))?;
    let show = |lens: Lens<'_>| {
        let (p, track) = (Page::new(visit, lens), track_report(lens.view, &id));
        let mut waits: Vec<_> =
            track.review_waits.iter().chain(&track.waits).filter(|wait| lens.sees_wait(wait)).collect();
        waits.sort_by_cached_key(|wait| wait.urgency());
        let rows = waits.into_iter().take(MOST_LISTED).map(|wait| p.wait_row(wait)).collect();
        visit.framed(Section::Tracks, id.as_str(), &Track { p, track: TrackRow::of(&track, lens), rows })
    };
    if open.view.world.tracks.contains_key(&id) {
        return show(open);
    }
    match visit.archive(|reader| track_snapshot(reader, &id, None)) {
        // The hint names other tracks.
        Err(error) if visit.audience.is_scoped() => Err(Error { hint: None, ..error }.into()),
        snapshot => visit.look_at(&snapshot?, show),
    }
}
