//! `/tracks` and `/tracks/<id>`: track memory, and what is true of each track's work now.

use std::collections::HashMap;

use askama::Template;
use fairway_model::memory::Section as Part;
use fairway_model::{Error, NextStep, TrackId, text};
use fairway_queries::track_snapshot;
use fairway_rules::coordinator::{Class, PlanAction};
use fairway_rules::memory::{track_ids, track_memory, track_report};
use fairway_rules::waits::Wait;

use super::badges::{Badge, CLOSED, GOOD, IDLE};
use super::frame::Section;
use super::lists::{List, Lists};
use super::markdown::Markdown;
use super::rows::{Row, action_badge};
use super::sentences::Folded;
use super::situation::Situation;
use super::widgets::{Icon, Link, Page};
use crate::access::{Lens, Visit};
use crate::query::Query;
use crate::reply::Reply;
use crate::shown::{EntryRow, MemberRow, SessionRow, Shown, TrackRow};
use crate::tables::Table;

const MOST_LISTED: usize = 25;
const MOST_ON_A_CARD: usize = 3;

const PARTS: [(Part, &str); 6] = [
    (Part::Blocker, "Blockers"),
    (Part::NextAction, "Next actions"),
    (Part::OpenQuestion, "Open questions"),
    (Part::Decision, "Decisions"),
    (Part::Milestone, "Milestones"),
    (Part::HandoffPromptRef, "Handoff references"),
];

fn refresh(track: &TrackRow) -> NextStep {
    NextStep::RefreshMemory(track.track_id.clone())
}

fn freshness(track: &TrackRow) -> Badge {
    match track.last_refreshed_at {
        None => Badge::new(IDLE, "No memory yet"),
        _ if track.stale => Situation::Outdated.badge(),
        _ if track.retired => Badge::new(CLOSED, "Retired"),
        _ => Badge::new(GOOD, "Fresh"),
    }
}

/// Next actions in the order written, and the others newest first. Those that are out of date come last.
fn entries(track: &TrackRow, part: Part) -> Vec<&EntryRow> {
    let mut rows: Vec<_> = track.entries.iter().filter(|row| row.section == part).collect();
    if part != Part::NextAction {
        rows.reverse();
    }
    rows.sort_by_key(|row| row.outdated);
    rows
}

/// A task that is blocked or stuck now, whatever the memory says.
struct Obstacle {
    state: Badge,
    task: Link,
    reason: Folded,
}

fn obstacle(p: &Page<'_>, action: &PlanAction) -> Option<Obstacle> {
    let shown = action.row(p.lens);
    Some(Obstacle {
        state: action_badge(action),
        task: p.task_id(&shown.task_id?),
        reason: p.quoted(action.action, &shown.reason),
    })
}

fn obstacles(visit: &Visit) -> HashMap<TrackId, Vec<&PlanAction>> {
    let (lens, mut by_track) = (visit.lens(), HashMap::<_, Vec<_>>::new());
    for action in &visit.picture.plan().actions {
        let stops_work = action.classification == Class::Blocked || action.wait.as_ref().is_some_and(Wait::is_stuck);
        let task = action.task_id.as_ref().filter(|_| stops_work && lens.sees_action(action));
        for id in task.and_then(|id| lens.view.task(id).ok()).into_iter().flat_map(|task| lens.view.tracks_of(task)) {
            by_track.entry(id).or_default().push(action.as_ref());
        }
    }
    by_track
}

#[derive(Template)]
#[template(path = "tracks.html")]
struct Tracks<'a> {
    p: Page<'a>,
    tracks: Vec<TrackRow>,
    /// How many unfinished tasks each has, and how many open waits those have.
    work: HashMap<TrackId, (usize, usize)>,
    obstacles: HashMap<TrackId, Vec<&'a PlanAction>>,
    table: Table,
}

/// The start of one part of a track's page.
struct Glimpse<'t> {
    part: Part,
    heading: &'static str,
    obstacles: Vec<Obstacle>,
    texts: Vec<&'t str>,
    more: usize,
}

impl Tracks<'_> {
    fn extent(&self, track: &TrackRow) -> String {
        let (tasks, waits) = self.work.get(&track.track_id).copied().unwrap_or_default();
        format!("{}, {}", text::counted(tasks, "open task"), text::counted(waits + track.waits, "wait"))
    }

    fn glimpses<'t>(&self, track: &'t TrackRow) -> [Glimpse<'t>; 2] {
        [PARTS[0], PARTS[1]].map(|(part, heading)| {
            let stopped = self.obstacles.get(&track.track_id).filter(|_| part == Part::Blocker);
            let stopped = stopped.map_or(&[][..], Vec::as_slice);
            let current = entries(track, part).into_iter().filter(|row| !row.outdated);
            let mut texts: Vec<_> = current.map(|row| row.text.as_str()).collect();
            let more = stopped.len().saturating_sub(MOST_ON_A_CARD) + texts.len().saturating_sub(MOST_ON_A_CARD);
            texts.truncate(MOST_ON_A_CARD);
            let obstacles =
                stopped.iter().take(MOST_ON_A_CARD).filter_map(|action| obstacle(&self.p, action)).collect();
            Glimpse { part, heading, obstacles, texts, more }
        })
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
    visit.framed(Section::Tracks, "Tracks", &Tracks { p, tracks, work, obstacles: obstacles(visit), table })
}

#[derive(Template)]
#[template(path = "track.html")]
struct Track<'a> {
    p: Page<'a>,
    track: &'a TrackRow,
    /// Its blocked tasks, then its waits.
    waits: List<Row>,
    parts: [(Part, &'static str, List<&'a EntryRow>); 6],
    tasks: List<&'a MemberRow>,
    sessions: List<&'a SessionRow>,
}

pub fn track(visit: &Visit) -> Reply {
    let lists = Lists::new(&Query::parse(visit.uri.query(), Lists::PARAMETERS)?)?;
    let open = visit.lens();
    let id = visit
        .id
        .parse()
        .ok()
        .filter(|id| open.sees_track(id))
        .ok_or_else(|| Error::not_found("there is no such track"))?;
    let show = |lens: Lens<'_>| {
        let (p, report) = (Page::new(visit, lens), track_report(lens.view, &id));
        let mut waits: Vec<_> =
            report.review_waits.iter().chain(&report.waits).filter(|wait| lens.sees_wait(wait)).collect();
        waits.sort_by_cached_key(|wait| wait.urgency());
        let blocked = obstacles(visit).remove(&id).into_iter().flatten().filter(|action| action.wait.is_none());
        let rows = blocked.cloned().chain(waits.into_iter().cloned().map(PlanAction::from));
        let track = &TrackRow::of(&report, lens);
        let page = Track {
            track,
            waits: lists.cut("open", rows, MOST_LISTED).map(|action| p.action_row(&action)),
            parts: PARTS
                .map(|(part, heading)| (part, heading, lists.cut(part.as_str(), entries(track, part), MOST_LISTED))),
            tasks: lists.cut("tasks", &track.tasks, MOST_LISTED),
            sessions: lists.cut("sessions", &track.sessions, MOST_LISTED),
            p,
        };
        visit.framed(Section::Tracks, id.as_str(), &page)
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
