//! `/tasks/<id>`: what a reviewer asked for, how the task stands and why it is not done, then all that is known of it.

mod discussion;
mod rounds;
mod standing;
mod timeline;

use askama::Template;
use discussion::Discussion;
use fairway_model::limits::TEXT_BYTES;
use fairway_model::{Domain, Recorded, Result, TrackId, text};
use fairway_rules::advisory::{AdviceRow, advice_on};
use fairway_rules::coordinator::PlanAction;
use fairway_rules::gates::gates_of;
use fairway_rules::review::{PolicyStatus, policy_of};
use fairway_rules::waits::review_waits;
use fairway_state::Task;
use rounds::Rounds;
use standing::Standing;

use super::badges::Badge;
use super::frame::Section;
use super::markdown::Markdown;
use super::rows::{Row, action_badge, began};
use super::widgets::{Icon, Page, words};
use crate::access::Visit;
use crate::reply::Reply;
use crate::shown::{EvidenceRow, FactRow, GateRow, ReviewWaitRow, Shown, TaskRow, WhyRow};
use crate::tables::Table;

const MOST_LISTED: usize = 25;
const MOST_EVIDENCE: usize = 10;
const MOST_IN_A_CHAIN: usize = 5;
/// Of a fact or a run's output. Each may be 256 KiB, a page has many, and the API has them whole.
const ENTRY_CHARACTERS: usize = 4000;

struct Relatives {
    heading: &'static str,
    /// The parameter of the graph that has them all.
    graph: &'static str,
    tasks: Vec<TaskRow>,
    more: usize,
}

#[derive(Template)]
#[template(path = "task.html")]
struct TaskPage<'a> {
    p: Page<'a>,
    task: TaskRow,
    reviewers: Vec<Domain>,
    asked: Option<Discussion<'a>>,
    standing: Standing<'a>,
    why: WhyRow,
    lead: Badge,
    /// The wait that `why` leads with.
    first: Option<Row>,
    rows: Vec<Row>,
    more_rows: usize,
    discussion: Option<Discussion<'a>>,
    gates: Vec<GateRow>,
    rounds: Option<Rounds>,
    /// Reviews that were waived, inherited, deferred or dropped.
    excused: Vec<ReviewWaitRow>,
    evidence: Vec<EvidenceRow>,
    more_evidence: usize,
    advice: Vec<AdviceRow>,
    relatives: Vec<Relatives>,
    tracks: Vec<TrackId>,
    timeline: Vec<(Badge, FactRow)>,
    table: Table,
}

impl TaskPage<'_> {
    fn entry(&self, text: &str) -> String {
        let cut = text.char_indices().nth(ENTRY_CHARACTERS);
        cut.map_or_else(|| text.into(), |(end, _)| format!("{}… (the JSON has the rest)", &text[..end]))
    }

    /// Each is whole, so the page is bounded by leaving some out.
    fn criteria(&self) -> &[String] {
        let sizes = self.task.acceptance_checks.iter().scan(0, |bytes, check| {
            *bytes += check.len() + 100;
            Some(*bytes)
        });
        &self.task.acceptance_checks[..sizes.take_while(|&bytes| bytes <= 2 * TEXT_BYTES).count()]
    }

    fn is_epic(&self) -> bool {
        self.relatives.iter().any(|group| group.graph == "epic")
    }

    fn properties(&self) -> Vec<(&'static str, String)> {
        let (task, p) = (&self.task, &self.p);
        let given = [
            ("Role", Some(task.owner.to_string())),
            ("Claimed by", task.claimant.clone()),
            ("Kind", Some(task.kind.clone())),
            ("Priority", task.priority.map(|rank| rank.to_string())),
            ("Risk", task.risk_level.clone()),
            ("Profile", task.profile.clone()),
            ("Reviews", Some(text::listed(&self.reviewers))),
            ("Tags", Some(text::listed(&task.tags))),
            ("Branch", task.branch.clone()),
            ("Commit", task.commit_sha.as_ref().map(|commit| commit.chars().take(12).collect())),
        ];
        given.into_iter().filter_map(|(name, value)| Some((name, p.line(text::given(value)?)))).collect()
    }
}

fn relatives(visit: &Visit, task: &Task) -> Result<Vec<Relatives>> {
    // The banner says why they are missing while the database is away.
    if !visit.picture.is_current() {
        return Ok(Vec::new());
    }
    visit.archive(|reader| {
        let members = crate::catalog::members(&visit.audience, reader)?;
        let groups = [
            ("Part of", "task", task.parent_id.iter().cloned().collect()),
            ("Depends on", "task", task.dependencies.clone()),
            ("Needed by", "task", reader.dependents(task.id())?),
            ("Subtasks", "epic", reader.children(task.id())?),
        ];
        let mut relatives = Vec::new();
        for (heading, graph, mut ids) in groups {
            ids.retain(|id| members.as_ref().is_none_or(|members| members.contains(id)));
            ids.sort_by_cached_key(|id| {
                (
                    visit.lens().view.task(id).map_or(true, |task| task.completed_at.is_some()),
                    id.as_str().len(),
                    id.clone(),
                )
            });
            let mut tasks = reader.records_of(ids.iter().take(MOST_LISTED))?;
            tasks.sort_by_cached_key(|task| (task.completed_at.is_some(), task.rank()));
            let tasks: Vec<_> = tasks.iter().map(|task| task.row(visit.lens())).collect();
            relatives.extend((!ids.is_empty()).then(|| Relatives {
                heading,
                graph,
                more: ids.len() - tasks.len(),
                tasks,
            }));
        }
        Ok(relatives)
    })
}

pub fn task(visit: &Visit) -> Reply {
    let mut table = Table::paged(visit)?;
    visit.with_task(&visit.id, |lens, task| {
        let (p, view) = (Page::new(visit, lens), lens.view);
        let (mut why, actions) = WhyRow::of(task, lens);
        let top = actions.first().filter(|_| !why.finished);
        let lead = top.map_or_else(|| p.status(&task.status), action_badge);
        let wait = top.and_then(|action| action.wait.as_ref());
        let first = wait.map(|wait| p.wait_row(wait));
        why.since = wait.map_or(why.since, began);
        let row = |action: &PlanAction| {
            let mut row = p.action_row(action);
            row.subject.take_if(|_| action.task_id.as_ref() == Some(task.id()));
            row
        };
        let (reviews, gates) = (review_waits(view, task), gates_of(view, task));
        let [asked, discussion] = Discussion::of(&p, task);
        let facts = table.cut(task.facts.iter().rev().collect());
        let page = TaskPage {
            rows: actions.iter().skip(top.iter().len()).take(MOST_LISTED).map(row).collect(),
            first,
            more_rows: actions.len().saturating_sub(top.iter().len() + MOST_LISTED),
            more_evidence: task.evidence().count().saturating_sub(MOST_EVIDENCE),
            asked,
            discussion,
            standing: Standing::of(&p, task, &gates),
            gates: gates.iter().map(|gate| gate.row(lens)).collect(),
            rounds: Rounds::new(&task.round_spans(), &reviews, view.now),
            excused: reviews
                .iter()
                .filter(|wait| wait.policy_status != PolicyStatus::Required)
                .map(|wait| wait.row(lens))
                .collect(),
            evidence: task
                .evidence()
                .rev()
                .take(MOST_EVIDENCE)
                .map(|evidence| Recorded::cloned(evidence).row(lens))
                .collect(),
            advice: if p.is_local() { advice_on(view, task) } else { Vec::new() },
            relatives: relatives(visit, task)?,
            tracks: view.tracks_of(task).into_iter().filter(|id| p.sees_track(id)).collect(),
            timeline: facts.iter().map(|fact| timeline::entry(&p, task, fact)).collect(),
            table,
            p,
            task: task.record.row(lens),
            reviewers: policy_of(view, task).required_domains().cloned().collect(),
            why,
            lead,
        };
        Ok(visit.framed(Section::Board, &format!("{} {}", task.id(), text::excerpt(&lens.say(&task.title), 80)), &page))
    })?
}
