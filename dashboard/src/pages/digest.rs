//! `/digest`: what waits for a person now, and what a period landed, lost and cost.

use askama::Template;
use fairway_model::text;
use fairway_rules::reports::{
    Cell, DIGEST_PERIOD, Digest, FailureRow, LandedRow, Pickup, UsageRow, digest, rough_count,
};

use super::badges::{Badge, FAILED, GOOD, PERSON};
use super::charts::Bars;
use super::frame::Section;
use super::reports::{duration, period_of};
use super::rows::Row;
use super::widgets::{Page, words};
use crate::access::{Lens, Visit};
use crate::query::Query;
use crate::reply::Reply;

const PERIODS: [&str; 4] = [DIGEST_PERIOD, "24h", "3d", "7d"];
const MOST_LISTED: usize = 50;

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
    waiting: Vec<Row>,
    /// An id, a heading, a legend and a chart.
    charts: [(&'static str, &'static str, &'static str, Bars); 4],
}

fn failure_badge(row: &FailureRow) -> Badge {
    if row.recovered { Badge::new(GOOD, "Recovered") } else { Badge::new(FAILED, "Failed") }
}

fn amount(count: Option<u64>, cost: Option<f64>) -> String {
    let cost = cost.map(|cost| format!("cost {}", Cell::Money(cost)));
    text::joined(count.map(|count| format!("{} tokens", rough_count(count as f64))).into_iter().chain(cost), " · ")
}

fn amount_of(row: &LandedRow) -> String {
    amount(row.total_tokens, row.estimated_cost)
}

fn tiles(digest: &Digest) -> [(&'static str, &'static str, String, String); 5] {
    let (total, standing) = (&digest.cost.total, digest.failed.iter().filter(|row| !row.recovered).count());
    let used = total.total_tokens.map(|count| rough_count(count as f64));
    let (name, figure, detail) = match (total.estimated_cost, used) {
        (Some(cost), Some(used)) if total.unpriced_records == 0 => {
            ("Estimated cost", Cell::Money(cost).to_string(), format!("for {used} tokens"))
        }
        (Some(cost), used) => {
            let detail = format!("for {} tokens; some have no price", used.unwrap_or_default());
            ("Estimated cost", format!("over {}", Cell::Money(cost)), detail)
        }
        (None, Some(used)) => ("Tokens", used, "the config has no price for them".into()),
        (None, None) => ("Tokens", "–".into(), "none were recorded".into()),
    };
    let recovered = format!("and {} that recovered", digest.failed.len() - standing);
    [
        ("yours", "Waiting for you", digest.waiting_for_you.len().to_string(), "however old".into()),
        ("landed", "Landed", digest.landed.len().to_string(), format!("{} still open", digest.open.total())),
        ("failed", "Still failing", standing.to_string(), recovered),
        ("cost", name, figure, detail),
        ("idle", "Not picked up", duration(Some(digest.total_idle_seconds)), "summed over all tasks".into()),
    ]
}

fn charts(lens: Lens<'_>, digest: &Digest) -> [(&'static str, &'static str, &'static str, Bars); 4] {
    let usage = |rows: &[UsageRow]| {
        Bars::new(rows.iter().filter_map(|UsageRow { key, totals }| {
            let cost = totals.estimated_cost.filter(|_| totals.unpriced_records == 0);
            Some((lens.brief(key), (totals.total_tokens? as f64, amount(totals.total_tokens, cost)), None))
        }))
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
        ("cost", "Cost by model", "", usage(&digest.cost.by_model)),
        ("cost-by-role", "Cost by role", "", usage(&digest.cost.by_role)),
        ("cost-by-task", "Cost by task", "those with the most tokens", usage(&digest.cost.by_task)),
        ("idle", "Waiting to be picked up", "in all · longest", Bars::new(idle)),
    ]
}

pub fn digest_page(visit: &Visit) -> Reply {
    let query = Query::parse(visit.uri.query(), ["since"])?;
    let (since, period) = period_of(visit, &query, DIGEST_PERIOD)?;
    let show = |lens: Lens<'_>| {
        let digest = &lens.digest(digest(lens.view, period, visit.picture.plan(), None));
        // The plan's rows are of the picture, which knows each wake's last attempt.
        let live = Page::new(visit, visit.lens());
        let waiting = digest.waiting_for_you.iter().take(MOST_LISTED).map(|action| live.action_row(action)).collect();
        let page = DigestPage {
            p: Page::new(visit, lens),
            query: &query,
            since,
            digest,
            tiles: tiles(digest),
            yours: Badge::new(PERSON, "Waiting for you"),
            waiting,
            charts: charts(lens, digest),
        };
        visit.framed(Section::Digest, "Digest", &page)
    };
    visit.app.archive.report(&visit.picture, period, |snapshot| visit.look_at(snapshot, show))?
}
