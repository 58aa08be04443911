//! `/graph`: what waits for what in an epic, a track or around a task, with progress and the critical path.

mod drawing;
mod layout;
mod ordering;
mod selection;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};

use askama::Template;
use drawing::Drawing;
use fairway_model::{Error, Result, Status, TaskId, TrackId};
use fairway_queries::{GraphOf, GraphTasks, progress_among, read_graph};
use fairway_rules::memory::track_ids;
use fairway_rules::tasks::{Precedence, is_ready};
use layout::{Layout, NODE_HEIGHT};
use selection::Selection;

use super::badges::Badge;
use super::charts::percent;
use super::frame::Section;
use super::situation::Situation;
use super::widgets::{Icon, Page};
use crate::access::{Lens, Visit};
use crate::catalog;
use crate::query::Query;
use crate::reply::{Content, Failure, Reply};
use crate::shown::{GraphRow, NodeRow};
use crate::tables::{Table, natural};

const PARAMETERS: [&str; 8] = ["epic", "track", "task", "depth", "finished", "zoom", "page", "format"];
const USUAL_DEPTH: usize = 2;
const DEEPEST: usize = 20;
/// In a larger graph the finished tasks would push what is left out of sight, so they are drawn only when asked for.
const MOST_WITH_FINISHED: usize = 60;
const MOST_OFFERED: usize = 12;
const MOST_NAMED: usize = 8;

struct Node<'a> {
    task: &'a NodeRow,
    x: i32,
    y: i32,
    is_critical: bool,
    /// The paths of its arrows, from finished tasks and from the others.
    met: String,
    unmet: String,
}

#[derive(Template)]
#[template(path = "graph.html")]
struct GraphPage<'a> {
    p: Page<'a>,
    of: &'a GraphOf,
    /// Of the epic or the task.
    title: String,
    graph: &'a GraphRow,
    critical: HashSet<&'a TaskId>,
    drawing: Drawing,
    nodes: Vec<Node<'a>>,
    critical_arrows: String,
    shows_finished: bool,
    fits: bool,
    /// How many were to be drawn, and did not fit.
    undrawn: usize,
    listed: Vec<&'a NodeRow>,
    table: Table,
    epics: Vec<TaskId>,
    tracks: Vec<TrackId>,
}

impl GraphPage<'_> {
    fn badge(&self, task: &NodeRow) -> Badge {
        match task.status.is(Status::TODO) {
            true if task.can_start => Situation::CanStart.badge(),
            true => Situation::Held.badge(),
            false => self.p.status(&task.status),
        }
    }

    /// Each state that a task here has, in the order of the work, with how many have it.
    fn states(&self) -> Vec<(Badge, usize)> {
        let mut tasks: Vec<_> = self.graph.tasks.iter().filter(|task| !task.outside).collect();
        tasks.sort_by_key(|task| (task.step > 0, task.status.is(Status::TODO), &task.status, !task.can_start));
        let alike = tasks.chunk_by(|a, b| (&a.status, a.can_start) == (&b.status, b.can_start));
        alike.map(|tasks| (self.badge(tasks[0]), tasks.len())).collect()
    }

    fn finished(&self) -> usize {
        self.graph.tasks.iter().filter(|task| task.step == 0).count()
    }

    fn share_done(&self) -> f64 {
        percent(self.graph.progress.done as f64, self.graph.progress.total as f64)
    }

    fn is_centre(&self, task: &NodeRow) -> bool {
        matches!(self.of, GraphOf::Around(id, _) if *id == task.id)
    }
}

fn subject_of(query: &Query, lens: Lens<'_>) -> Result<GraphOf> {
    let (epic, track, task) = (query.get("epic")?, query.get("track")?, query.get("task")?);
    match (epic, track, task, query.number("depth", DEEPEST)?) {
        (None, None, None, None) => Ok(GraphOf::OpenWork),
        (Some(id), None, None, None) => Ok(GraphOf::Epic(id)),
        (None, Some(id), None, None) if lens.sees_track(&id) => Ok(GraphOf::Track(id)),
        (None, Some(_), None, None) => Err(Error::not_found("there is no such track")),
        (None, None, Some(id), depth) => Ok(GraphOf::Around(id, depth.unwrap_or(USUAL_DEPTH))),
        _ => Err(Error::usage("a graph is of one epic, one track or one task")
            .hint("give only one of epic, track and task, and depth only with task")),
    }
}

fn rows_of(tasks: &GraphTasks, precedence: &Precedence<'_>, lens: Lens<'_>) -> GraphRow {
    let (view, id) = (lens.view, |place: usize| precedence.tasks[place].id.clone());
    let outside: HashSet<_> = tasks.awaited.iter().map(|task| &task.id).collect();
    let nodes = precedence.tasks.iter().zip(&precedence.waits_for).zip(precedence.steps());
    let nodes = nodes.map(|((task, waits_for), step)| NodeRow {
        id: task.id.clone(),
        title: lens.typed(&task.title),
        status: task.status.clone(),
        can_start: is_ready(view, task),
        outside: outside.contains(&task.id),
        step,
        waits_for: waits_for.iter().copied().map(id).collect(),
    });
    GraphRow {
        progress: progress_among(tasks.members.clone(), |status| view.config.states.closes(status)),
        // One task is no path.
        critical_path: Some(precedence.critical_path())
            .filter(|path| path.len() > 1)
            .into_iter()
            .flatten()
            .map(id)
            .collect(),
        tasks: nodes.collect(),
        loops: precedence.loops.iter().map(|&(task, other)| [id(task), id(other)]).collect(),
    }
}

/// The unfinished tasks that have children and no unfinished parent.
fn epics(lens: Lens<'_>) -> Vec<TaskId> {
    let is_open = |id: &TaskId| lens.sees(id) && lens.view.task(id).is_ok_and(|task| !lens.view.is_finished(task));
    let parents: BTreeSet<_> = lens.open_tasks().filter_map(|task| task.parent_id.as_ref()).collect();
    let tops =
        lens.open_tasks().filter(|task| parents.contains(task.id()) && !task.parent_id.as_ref().is_some_and(is_open));
    let mut tops: Vec<_> = tops.map(|task| task.id().clone()).collect();
    tops.sort_by(|a, b| natural(a).cmp(&natural(b)));
    tops
}

/// The boxes, and the path of the critical arrows.
fn draw<'a>(graph: &'a GraphRow, drawn: &Selection, drawing: &Drawing) -> (Vec<Node<'a>>, String) {
    let task = |node: usize| &graph.tasks[drawn.tasks[node]];
    let step_of =
        |node: usize| graph.critical_path.get(task(node).step.checked_sub(1)?).filter(|&id| *id == task(node).id);
    let path: Vec<_> = (0..drawn.tasks.len()).filter(|&node| step_of(node).is_some()).collect();
    let pairs = path.windows(2).filter(|pair| drawn.sources[pair[1]].contains(&pair[0]));
    let critical = pairs.map(|pair| drawing.arrows([pair[0]], pair[1])).collect();
    let nodes = drawn.sources.iter().enumerate().map(|(node, sources)| {
        let (met, unmet): (Vec<_>, Vec<_>) = sources.iter().partition(|&&source| task(source).step == 0);
        let ((x, y), met, unmet) = (drawing.corner(node), drawing.arrows(met, node), drawing.arrows(unmet, node));
        Node { task: task(node), x, y, is_critical: step_of(node).is_some(), met, unmet }
    });
    (nodes.collect(), critical)
}

pub fn graph(visit: &Visit) -> Reply {
    let (query, lens) = (Query::parse(visit.uri.query(), PARAMETERS)?, visit.lens());
    let (of, as_json) = (subject_of(&query, lens)?, query.choice("format", &[("json", true)])?.is_some());
    let finished = query.choice("finished", &[("shown", true), ("hidden", false)])?;
    let fits = query.choice("zoom", &[("fit", true)])?.is_some();
    let tasks = visit.archive(|reader| {
        let within = catalog::members(&visit.audience, reader)?;
        read_graph(reader, &of, within.as_ref())
    })?;
    let mut ranked: Vec<_> = tasks.members.iter().chain(&tasks.awaited).collect();
    ranked.sort_by_cached_key(|task| task.rank());
    let precedence = Precedence::of(&ranked, &Vec::from_iter(&tasks.above), lens.view.config);
    let graph = &rows_of(&tasks, &precedence, lens);
    if as_json {
        return serde_json::to_string(graph).map(Content::json).map_err(Failure::internal);
    }

    let centre = if let GraphOf::Epic(id) | GraphOf::Around(id, _) = &of { Some(id) } else { None };
    let is_all_finished = graph.tasks.iter().all(|task| task.step == 0);
    let shows_finished = finished.unwrap_or(graph.tasks.len() <= MOST_WITH_FINISHED || is_all_finished);
    let critical: HashSet<_> = graph.critical_path.iter().collect();
    let mut places: Vec<_> = (0..graph.tasks.len()).collect();
    places.sort_by_key(|&place| (graph.tasks[place].step == 0, graph.tasks[place].step));
    let mut table = Table::new(query)?;
    let listed = table.cut(places.iter().map(|&place| &graph.tasks[place]).collect());
    let is_centre = |place: usize| Some(&graph.tasks[place].id) == centre;
    places.retain(|&place| shows_finished || graph.tasks[place].step > 0 || is_centre(place));
    places.sort_by_key(|&place| (!is_centre(place), !critical.contains(&graph.tasks[place].id)));
    let drawn = Selection::of(&precedence, &places);
    let drawing = Drawing::new(Layout::of(&drawn.sources));
    let (nodes, critical_arrows) = draw(graph, &drawn, &drawing);
    let named = tasks.members.iter().chain(&tasks.above).find(|task| Some(&task.id) == centre);
    let page = GraphPage {
        p: Page::new(visit, lens),
        of: &of,
        title: named.map(|task| task.title.clone()).unwrap_or_default(),
        undrawn: places.len() - nodes.len(),
        epics: epics(lens),
        tracks: track_ids(lens.view).into_iter().filter(|id| lens.sees_track(id)).collect(),
        graph,
        critical,
        drawing,
        nodes,
        critical_arrows,
        shows_finished,
        fits,
        listed,
        table,
    };
    visit.framed(Section::Graph, "Dependency graph", &page)
}
