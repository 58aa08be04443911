//! `/digest`: what waits for a person now, and what a period landed, lost and cost.

use askama::Template;
use fairway_model::{TaskId, text};
use fairway_rules::reports::{
    DIGEST_PERIOD, Digest, FailureKind, FailureRow, LandedRow, Pickup, UsageRow, digest, rough_count,
};

use super::badges::{Badge, FAILED, GOOD, PERSON};
use super::charts::Share;
use super::frame::Section;
use super::lists::{List, Lists};
use super::reports::{duration, period_of};
use super::rows::Row;
use super::widgets::Page;
use crate::access::{Lens, Visit};
use crate::query::Query;
use crate::reply::Reply;

const PERIODS: [&str; 4] = [DIGEST_PERIOD, "24h", "3d", "7d"];
const MOST_LISTED: usize = 25;

#[derive(Template)]
#[template(path = "digest.html")]
struct DigestPage<'a> {
    p: Page<'a>,
    query: &'a Query,
    since: &'a str,
    digest: &'a Digest,
    /// The section that it leads to, a name, a figure, and a line beneath it.
    tiles: [(&'static str, &'static str, String, String); 5],
    yours: Badge,
    waiting: List<Row>,
    landed: List<&'a LandedRow>,
    unchanged: List<&'a LandedRow>,
    cancelled: List<&'a TaskId>,
    failed: List<&'a FailureRow>,
    charts: [Share; 4],
}

fn failure_badge(row: &FailureRow) -> Badge {
    if row.recovered { Badge::new(GOOD, "Recovered") } else { Badge::new(FAILED, "Failed") }
}

fn failure_name(row: &FailureRow) -> &'static str {
    match row.kind {
        FailureKind::Check => "A check",
        FailureKind::Monitor => "A monitor",
        FailureKind::Rejection => "A review ended in rejection",
        FailureKind::Wake => "A wake-up",
        FailureKind::Turn => "An agent's turn",
        FailureKind::Session => "An agent stopped",
    }
}

fn amount(p: &Page<'_>, count: Option<u64>, cost: Option<f64>) -> String {
    let tokens = count.map(|count| format!("{} tokens", rough_count(count as f64)));
    text::joined(tokens.into_iter().chain(cost.map(|cost| p.money(cost))), " · ")
}

impl DigestPage<'_> {
    fn amount_of(&self, row: &LandedRow) -> String {
        amount(&self.p, row.total_tokens, row.estimated_cost)
    }
}

fn tiles(p: &Page<'_>, digest: &Digest) -> [(&'static str, &'static str, String, String); 5] {
    let (total, standing) = (&digest.cost.total, digest.failed.iter().filter(|row| !row.recovered).count());
    let used = total.total_tokens.map(|count| rough_count(count as f64));
    let (name, figure, detail) = match (total.estimated_cost, used) {
        (Some(cost), Some(used)) if total.unpriced_records == 0 => {
            ("Estimated cost", p.money(cost), format!("for {used} tokens"))
        }
        (Some(cost), used) => {
            let detail = format!("for {} tokens; some have no price", used.unwrap_or_default());
            ("Estimated cost", format!("over {}", p.money(cost)), detail)
        }
        (None, Some(used)) => ("Tokens", used, "the config has no price for them".into()),
        (None, None) => ("Tokens", "–".into(), "none were recorded".into()),
    };
    let recovered = format!("and {} that recovered", digest.failed.len() - standing);
    [
        ("yours", "Waiting for you", digest.waiting_for_you.len().to_string(), "however old".into()),
        ("landed", "Landed", digest.landed.len().to_string(), format!("{} still open", digest.open.total())),
        ("failed", "Still failing", standing.to_string(), recovered),
        ("cost-by-model", name, figure, detail),
        (
            "waiting-to-be-picked-up",
            "Not picked up",
            duration(Some(digest.total_idle_seconds)),
            "summed over all tasks".into(),
        ),
    ]
}

fn charts(p: &Page<'_>, lists: &Lists, digest: &Digest) -> [Share; 4] {
    let usage = |heading, rows: &[UsageRow]| {
        let bars = rows.iter().filter_map(|UsageRow { key, totals }| {
            let cost = totals.estimated_cost.filter(|_| totals.unpriced_records == 0);
            Some((p.line(key), (totals.total_tokens? as f64, amount(p, totals.total_tokens, cost)), None))
        });
        Share::new(lists, heading, "most tokens first", bars)
    };
    let idle = digest.idle.iter().filter(|row| row.stretches.count > 0).map(|row| {
        let name = match row.waiting_for {
            Pickup::Claim => "For a claim",
            Pickup::Reviewer => "For a reviewer",
            Pickup::Author => "For its author",
        };
        let figures = format!("{} · {}", duration(Some(row.total_seconds)), duration(row.longest_seconds));
        (name.into(), (row.total_seconds, figures), None)
    });
    [
        usage("Cost by model", &digest.cost.by_model),
        usage("Cost by role", &digest.cost.by_role),
        usage("Cost by task", &digest.cost.by_task),
        Share::new(lists, "Waiting to be picked up", "summed · longest", idle),
    ]
}

pub fn digest_page(visit: &Visit) -> Reply {
    let query = Query::parse(visit.uri.query(), ["since"].into_iter().chain(Lists::PARAMETERS))?;
    let lists = Lists::new(&query)?;
    let (since, period) = period_of(visit, &query, DIGEST_PERIOD)?;
    let show = |lens: Lens<'_>| {
        let digest = &lens.digest(digest(lens.view, period, visit.picture.plan(), None));
        // The plan's rows are of the picture, which knows each wake's last attempt.
        let (live, p) = (Page::new(visit, visit.lens()), Page::new(visit, lens));
        let page = DigestPage {
            query: &query,
            since,
            digest,
            tiles: tiles(&p, digest),
            yours: Badge::new(PERSON, "Waiting for you"),
            waiting: lists.cut("yours", &digest.waiting_for_you, MOST_LISTED).map(|action| live.action_row(action)),
            landed: lists.cut("landed", digest.landed.iter().rev(), MOST_LISTED),
            unchanged: lists.cut("unchanged", digest.unchanged.iter().rev(), MOST_LISTED),
            cancelled: lists.cut("cancelled", &digest.cancelled, MOST_LISTED),
            failed: lists.cut("failed", &digest.failed, MOST_LISTED),
            charts: charts(&p, &lists, digest),
            p,
        };
        visit.framed(Section::Digest, "Digest", &page)
    };
    visit.app.archive.report(&visit.picture, period, |snapshot| visit.look_at(snapshot, show))?
}
