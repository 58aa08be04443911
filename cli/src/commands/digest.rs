use fairway_model::text::{abridged, counted};
use fairway_model::{NextStep, Time, When};
use fairway_rules::coordinator::outline_now;
use fairway_rules::reports::{
    Cell, DIGEST_PERIOD, Digest, LandedRow, Report, UsageRow, UsageTotals, digest, rough_count,
};

use super::budget::budget;
use crate::context::{Context, Outcome};
use crate::input::At;
use crate::output::Screen;
use crate::output::report::{FormatFlag, read_period};

/// How many rows of a list are printed. The other formats have them all.
const SHOWN: usize = 40;
const DEAREST: usize = 5;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway digest --since 12h")]
pub struct Args {
    /// Where the period starts: a length such as 12h, or a time
    #[arg(long, value_name = "TIME", default_value = DIGEST_PERIOD, allow_hyphen_values = true)]
    since: When,
    #[command(flatten)]
    at: At,
    #[command(flatten)]
    format: FormatFlag,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let mut reader = context.reader()?;
        let (period, snapshot) = read_period(&mut reader, self.since, &self.at)?;
        let (view, role) = (snapshot.view(), context.asker(&mut reader)?.role);
        let watcher = reader.watcher_health()?;
        let digest = digest(view, period, &outline_now(view, &watcher), role.as_ref());
        self.format.print_as(context, &digest, |screen| {
            draw(screen, &digest, view.now);
            // Otherwise a watcher that died in the night would pass for a morning with nothing to do.
            if !watcher.sending && digest.open.total() > 0 {
                screen
                    .warnings(&[format!("no watcher is starting or waking agents; run `{}`", NextStep::StartWatcher)]);
            }
        })
    }
}

fn draw(screen: &mut Screen, digest: &Digest, now: Time) {
    screen.line(digest.title());
    section(screen, "Waiting for you", &digest.waiting_for_you, |screen, action| {
        screen.action(action, now);
    });
    let closed = |screen: &mut Screen, row: &LandedRow| {
        let cost = row.estimated_cost.map(|cost| format!(", cost {}", Cell::Money(cost))).unwrap_or_default();
        screen.state(&row.task_id, row.status.as_str(), format_args!("{} ({}{cost})", row.title, row.proof()));
    };
    section(screen, "Landed", &digest.landed, closed);
    if !digest.unchanged.is_empty() {
        section(screen, "Closed with no changes", &digest.unchanged, closed);
    }
    screen.optional("cancelled", Some(abridged(&digest.cancelled, 8)));
    screen.optional("still open", Some(digest.open.sentence()));
    section(screen, "Failed", &digest.failed, |screen, row| {
        let times = if row.count > 1 { format!(", {} times", row.count) } else { String::new() };
        screen.state(
            row.task_id.as_ref().map_or("no task", |id| id.as_str()),
            if row.recovered { "recovered" } else { "failed" },
            format_args!("{} ({}{times}): {}", row.kind, row.last_at.relative_to(now), row.detail),
        );
    });

    let cost = &digest.cost;
    screen.heading("Cost");
    screen.line(if cost.total.records == 0 { "no usage was recorded".into() } else { amount(&cost.total) });
    for (label, rows) in [("by model", &cost.by_model), ("by role", &cost.by_role), ("by task", &cost.by_task)] {
        let named = |row: &UsageRow| format!("{}: {}", row.key, amount(&row.totals));
        let rest = (rows.len() > DEAREST).then(|| format!("and {} more", rows.len() - DEAREST));
        let lines = rows.iter().take(DEAREST).map(named).chain(rest).enumerate();
        lines.for_each(|(place, line)| match place {
            0 => screen.field(label, line),
            _ => screen.continued(line),
        });
    }
    cost.day_budget.iter().for_each(|day| budget(screen, day));

    screen.heading(format_args!("Waiting to be picked up: {} in all", Cell::Seconds(digest.total_idle_seconds)));
    for row in &digest.idle {
        let (Some(median), Some(longest), Some(task)) =
            (row.stretches.median_seconds, row.longest_seconds, &row.longest_task_id)
        else {
            continue;
        };
        let [total, median, longest] = [row.total_seconds, median, longest].map(Cell::Seconds);
        let (waits, open) = (counted(row.stretches.count, "wait"), row.open);
        let figures = format!("{total} in {waits}, {open} still open; median {median}, longest {longest} ({task})");
        screen.field(row.waiting_for.as_str(), figures);
    }
}

fn section<Row>(screen: &mut Screen, heading: &str, rows: &[Row], draw: impl Fn(&mut Screen, &Row)) {
    match rows.len() {
        0 => screen.heading(format_args!("{heading}: nothing")),
        count => screen.heading(format_args!("{heading}: {count}")),
    }
    rows.iter().take(SHOWN).for_each(|row| draw(screen, row));
    if rows.len() > SHOWN {
        screen.line(format_args!("and {} more; --format markdown has them all", rows.len() - SHOWN));
    }
}

fn amount(totals: &UsageTotals) -> String {
    let tokens = totals.total_tokens.map_or("some".into(), |count| rough_count(count as f64));
    match (totals.estimated_cost.map(Cell::Money), totals.unpriced_records) {
        (None, _) => format!("{tokens} tokens, with no price"),
        (Some(cost), 0) => format!("{tokens} tokens, cost {cost}"),
        (Some(cost), _) => format!("{tokens} tokens, cost more than {cost}: some have no price"),
    }
}
