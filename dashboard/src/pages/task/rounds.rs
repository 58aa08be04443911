//! The chart of a task's rounds of review.

use askama::Template;
use askama::filters::HtmlSafe;
use fairway_model::Time;
use fairway_rules::waits::{ReviewWait, ReviewWaitState};
use fairway_state::RoundSpan;

use crate::pages::badges::{Badge, CLOSED};
use crate::pages::charts::{LEAST, percent};
use crate::pages::situation::Situation;
use crate::pages::widgets::Moment;

struct RoundBar {
    x: f64,
    width: f64,
    outcome: Badge,
    /// Its round, and how long it took or has taken.
    label: String,
    open: bool,
}

struct DomainLine {
    domain: String,
    bars: Vec<RoundBar>,
    deadline: Option<f64>,
}

/// Each domain's rounds of review, on one time axis.
#[derive(Template)]
#[template(path = "parts/rounds.html")]
pub struct Rounds {
    lines: Vec<DomainLine>,
    start: Moment,
    end: Moment,
}

impl Rounds {
    pub fn new(spans: &[RoundSpan], waits: &[ReviewWait], now: Time) -> Option<Self> {
        let open_wait = |span: &RoundSpan| {
            waits.iter().find(|wait| span.ended_at.is_none() && wait.domain == span.domain && wait.is_open())
        };
        let start = spans.iter().map(|span| span.asked_at).min()?;
        let end = spans.iter().map(|span| span.ended_at.unwrap_or(now)).max()?;
        // A deadline is drawn once it is near enough not to squeeze everything else into a corner.
        let deadline =
            |span: &RoundSpan| open_wait(span)?.expected_response_at.filter(|due| *due <= end + end.since(start));
        let end = spans.iter().filter_map(deadline).max().map_or(end, |due| due.max(end));
        let place = |time: Time| percent(time.since(start).millis() as f64, end.since(start).millis() as f64);
        let mut lines: Vec<DomainLine> = Vec::new();
        for span in spans {
            let outcome = match (span.verdict, open_wait(span).map(|wait| wait.state)) {
                (Some(verdict), _) => Badge::verdict(verdict),
                (None, Some(ReviewWaitState::Stale)) => Situation::Overdue.badge(),
                (None, Some(ReviewWaitState::NotificationFailed)) => Situation::NotDelivered.badge(),
                (None, Some(_)) => Situation::Waiting.badge(),
                (None, None) => Badge::new(CLOSED, "No verdict"),
            };
            let until = span.ended_at.unwrap_or(now);
            let x = place(span.asked_at).min(100.0 - LEAST);
            let label = format!("round {}, {}", span.round, until.since(span.asked_at).rough());
            let bar =
                RoundBar { x, width: (place(until) - x).max(LEAST), outcome, label, open: span.ended_at.is_none() };
            let deadline = deadline(span).map(place);
            match lines.iter_mut().find(|line| line.domain == span.domain.as_str()) {
                Some(line) => {
                    line.bars.push(bar);
                    line.deadline = deadline;
                }
                None => lines.push(DomainLine { domain: span.domain.to_string(), bars: vec![bar], deadline }),
            }
        }
        Some(Self { lines, start: Moment::clock(start), end: Moment::clock(end) })
    }
}

impl HtmlSafe for Rounds {}
