//! `/tracks` and `/tracks/<id>`: track memory, and what is true of each track's work now.

use std::collections::HashMap;

use askama::Template;
use fairway_shared::memory::{Disposition, EntryRow, Section as Part, TrackReport};
use fairway_shared::{Error, TrackId, text};

use super::badges::{Badge, CLOSED, GOOD, IDLE, STALE};
use super::frame::Section;
use super::rows::Row;
use super::widgets::{Command, Icon, Page};
use crate::access::{Lens, Visit};
use crate::query::Query;
use crate::reply::Reply;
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

fn freshness(track: &TrackReport) -> Badge {
    match (track.last_refreshed_at, track.stale_at) {
        (None, _) => Badge::new(IDLE, "No memory yet"),
        _ if track.stale => Badge::new(STALE, "Stale"),
        (_, None) if track.profile.disposition.is_some_and(|kept| kept >= Disposition::Archived) => {
            Badge::new(CLOSED, "Retired")
        }
        _ => Badge::new(GOOD, "Fresh"),
    }
}

/// A track's memory can cite tasks that have left it, and `--from-checkpoints` quotes them.
fn within_scope(lens: Lens<'_>, mut report: TrackReport) -> TrackReport {
    report.entries.retain(|row| {
        row.entry
            .content
            .task_ids
            .iter()
            .all(|id| lens.sees(id) || lens.view.world.tracks[&report.track_id].tasks.contains(id))
    });
    report
}

/// Newest first, and those that are out of date last.
fn entries<'t>(track: &'t TrackReport, part: &Part) -> Vec<&'t EntryRow> {
    let mut rows: Vec<_> = track.entries.iter().rev().filter(|row| row.entry.content.section == *part).collect();
    rows.sort_by_key(|row| row.outdated);
    rows
}

fn current(track: &TrackReport, part: Part) -> Vec<&str> {
    entries(track, &part)
        .into_iter()
        .filter(|row| !row.outdated)
        .take(3)
        .map(|row| row.entry.content.text.as_str())
        .collect()
}

fn refresh_command(track: &TrackReport) -> String {
    format!("fairway memory update --track {} --from-checkpoints", track.track_id)
}

#[derive(Template)]
#[template(path = "tracks.html")]
struct Tracks<'a> {
    p: Page<'a>,
    tracks: Vec<TrackReport>,
    /// How many unfinished tasks each has, and how many open waits those have.
    work: HashMap<TrackId, (usize, usize)>,
    table: Table,
}

impl Tracks<'_> {
    fn extent(&self, track: &TrackReport) -> String {
        let (tasks, waits) = self.work.get(&track.track_id).copied().unwrap_or_default();
        format!("{}, {}", text::counted(tasks, "open task"), text::counted(waits + track.waits.len(), "wait"))
    }
}

pub fn tracks(visit: &Visit) -> Reply {
    let (p, mut table) = (Page::new(visit, visit.lens()), Table::paged(visit)?);
    let ids = table.cut(p.view.track_ids().into_iter().filter(|id| p.sees_track(id)).collect());
    let mut tracks: Vec<_> = ids.iter().map(|id| within_scope(p.lens, p.view.track_memory(id))).collect();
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
    track: TrackReport,
    rows: Vec<Row>,
}

impl Track<'_> {
    fn properties(&self) -> Vec<(&'static str, String)> {
        let profile = &self.track.profile;
        let given = [
            ("Purpose", &profile.purpose),
            ("Scope", &profile.active_scope),
            ("Mode", &profile.operating_mode),
            ("Owner", &profile.owner),
        ];
        given.into_iter().filter_map(|(name, value)| Some((name, self.p.brief(value.as_ref()?)))).collect()
    }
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
        let (p, track) = (Page::new(visit, lens), within_scope(lens, lens.view.track_report(&id)));
        let mut waits: Vec<_> = track.review_waits.iter().chain(&track.waits).collect();
        waits.sort_by_cached_key(|wait| wait.urgency());
        let rows = waits.into_iter().take(MOST_LISTED).map(|wait| p.wait_row(wait)).collect();
        visit.framed(Section::Tracks, id.as_str(), &Track { p, track, rows })
    };
    if open.view.world.tracks.contains_key(&id) {
        return show(open);
    }
    match visit.archive(|reader| reader.track_snapshot(&id, None)) {
        // The hint names other tracks.
        Err(error) if visit.audience.is_scoped() => Err(Error { hint: None, ..error }.into()),
        snapshot => visit.look_at(&snapshot?, show),
    }
}
