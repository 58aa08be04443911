//! The dashboard's pages and API routes, and how long the two servers take to start.

use std::time::Instant;

use fairway_commands::tasks::record_evidence;
use fairway_model::tasks::{Evidence, EvidenceResult};

use super::{Session, Step};
use crate::Result;
use crate::figures::Kind;
use crate::process::millis;

pub const LARGEST_PAGE: &str = "Largest page, KB compressed";

const PAGES: &str = "/ /agents /waits /board /board?role=backend /graph /graph?track={track} /tasks/{task} /tracks \
                     /tracks/{track} /live /digest /reports /diagnostics";
const ROUTES: &str = "/api/v1/review-waits /api/v1/waits /api/v1/tasks /api/v1/tasks/{task} /api/v1/plan \
                      /api/v1/openapi.json /metrics /healthz /board?q=probe /waits?format=csv";
/// An open task that every store has, and no row reads.
const BYSTANDER: &str = "API-126";

fn steps(kind: Kind, paths: &'static str) -> impl Iterator<Item = Step<(&'static str, Kind)>> {
    paths.split(' ').map(move |path| Step { name: format!("`GET {path}`"), kind, work: (path, kind) })
}

impl Session<'_> {
    pub(super) fn pages(&mut self) -> Result<()> {
        let (site, fill) = (self.site, self.filler());
        let start_up = |name: &str, work| Step { name: name.into(), kind: Kind::StartUp, work };
        let servers = [start_up("Dashboard start-up", true), start_up("Watcher start-up, to its first wake", false)];
        self.rounds(&servers, false, |&dashboard, _| {
            let server = match dashboard {
                true => site.dashboard()?.0,
                false => site.watcher(&[]).and_then(|mut watcher| watcher.line_with("stale").map(|_| watcher))?,
            };
            Ok(millis(server.started.elapsed()))
        });

        let steps: Vec<_> = steps(Kind::Page, PAGES).chain(steps(Kind::Route, ROUTES)).collect();
        if !steps.iter().any(|step| self.selection.has_row(&step.name)) {
            return Ok(());
        }
        let ((dashboard, url), mut writer, mut largest) = (site.dashboard()?, site.writer()?, 0);
        let client = crate::contests::http()?;
        let get = |path: &str| -> Result<usize> {
            let reply = client.get(format!("{url}{path}")).header("accept-encoding", "gzip").send()?;
            Ok(reply.error_for_status()?.bytes()?.len())
        };
        self.rounds(&steps, false, |&(path, kind), number| {
            // A new fact empties every cache, and any API request waits until the poller has seen it.
            record_evidence(&mut writer, &BYSTANDER.parse()?, Evidence::new("make lint".into(), EvidenceResult::Pass))?;
            get("/api/v1/tasks?limit=1")?;
            let (path, started) = (fill(path, number), Instant::now());
            let size = get(&path)?;
            largest = largest.max(if kind == Kind::Page { size } else { 0 });
            Ok(millis(started.elapsed()))
        });
        self.table.figures.put(LARGEST_PAGE, Kind::Size, self.column, largest as f64 / 1000.0);
        self.table.figures.put("Dashboard, MiB at most", Kind::Size, self.column, dashboard.peak_resident()?);
        Ok(())
    }
}
