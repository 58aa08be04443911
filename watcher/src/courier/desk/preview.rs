//! Reports of wakes that are not sent, made as sending would make them.

use std::collections::{BTreeMap, HashSet};

use fairway_shared::View;
use fairway_shared::wakes::{Outcome, Wake};

use super::{Desk, audience_of};
use crate::courier::Report;
use crate::courier::bundle::{Bundle, Place, bundle};
use crate::render;
use crate::transport::Message;

impl Desk {
    pub fn untried(&mut self, view: View<'_>) -> Vec<Report> {
        let wakes = view.world.subjects().flat_map(|subject| self.selection.plan(view, &subject).wakes);
        let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for wake in wakes.collect::<Vec<_>>() {
            if self.pauses.has_rested(&wake) {
                continue;
            }
            let closed_until = self.lanes.get(&Place::of(&wake)).map(|lane| lane.closed_until);
            let reason = match (self.pauses.hold(view, &wake), closed_until.filter(|&until| view.now < until)) {
                (Some((hold, until)), _) => hold.explain(until),
                (None, Some(until)) => format!("over the notifier's rate limit until {until}"),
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
        let mut by_place: BTreeMap<_, Vec<_>> = BTreeMap::new();
        wakes.into_iter().for_each(|wake| by_place.entry(Place::of(&wake)).or_default().push(wake));
        let mut reports = Vec::new();
        for wakes in by_place.into_values() {
            let route = self.permits.route(view.config, wakes[0].address());
            for Bundle { id, wakes } in bundle(wakes, audience_of(&route), &HashSet::new()) {
                let Message { id, text, .. } = render::message(view, audience_of(&route), id, &wakes);
                reports.push(Report { id, text, wakes, outcome: route.clone().err() });
            }
        }
        reports
    }
}
