//! Reports of wakes that are not sent, made as sending would make them.

use std::collections::BTreeMap;

use fairway_model::wakes::Outcome;
use fairway_rules::wakes::Wake;
use fairway_state::View;
use foldhash::HashSet;

use super::{Outbox, read_by};
use crate::courier::Report;
use crate::courier::bundle::{Bundle, Destination, bundle};
use crate::render;
use crate::transport::Message;

impl Outbox {
    pub fn untried(&mut self, view: View<'_>) -> Vec<Report> {
        let wakes = view.subjects().flat_map(|subject| self.selection.plan(view, &subject));
        let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for wake in wakes.collect::<Vec<_>>() {
            if self.pauses.has_rested(&wake) {
                continue;
            }
            let closed_until = self.queues.get(&Destination::of(&wake)).map(|queue| queue.closed_until);
            let reason = match (self.pauses.hold(view, &wake), closed_until.filter(|&until| view.now < until)) {
                (Some((hold, until)), _) => hold.explain(until),
                (None, Some(until)) => format!("the notifier takes no more until {until}"),
                (None, None) => "another watcher is sending it".into(),
            };
            by_reason.entry(reason).or_default().push(wake);
        }
        let held = |(reason, wakes): (String, _)| {
            let reports = self.preview(view, wakes).into_iter();
            reports.map(move |report| Report { outcome: Some(Outcome::Held(reason.clone())), ..report })
        };
        by_reason.into_iter().flat_map(held).collect()
    }

    /// The messages that sending `wakes` would make.
    pub(super) fn preview(&self, view: View<'_>, wakes: Vec<Wake>) -> Vec<Report> {
        let mut by_destination: BTreeMap<_, Vec<_>> = BTreeMap::new();
        wakes.into_iter().for_each(|wake| by_destination.entry(Destination::of(&wake)).or_default().push(wake));
        let mut reports = Vec::new();
        for wakes in by_destination.into_values() {
            let transport = self.permits.transport(view.config, wakes[0].address());
            for Bundle { id, wakes } in bundle(wakes, read_by(&transport), &HashSet::default()) {
                let Message { id, text, .. } = render::message(view, &self.root, read_by(&transport), id, &wakes);
                reports.push(Report { id, text, wakes, outcome: transport.clone().err() });
            }
        }
        reports
    }
}
