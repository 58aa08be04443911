//! The dashboard's pages and API routes, and how long the two servers take to start.

use std::time::Instant;

use fairway_append::Writer;
use fairway_commands::tasks::record_evidence;
use fairway_model::tasks::{Evidence, EvidenceResult};

use super::{Session, Step, Store};
use crate::Result;
use crate::figures::Kind;
use crate::process::{Server, millis};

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

struct Served {
    dashboard: Server,
    url: String,
    writer: Writer,
    largest_page: usize,
}

impl Session<'_> {
    pub(super) fn pages(&mut self) -> Result<()> {
        let start_up = |name: &str, work| Step { name: name.into(), kind: Kind::StartUp, work };
        let servers = [start_up("Dashboard start-up", true), start_up("Watcher start-up, to its first wake", false)];
        self.rounds(&mut self.each_store(|_| Ok(()))?, (&servers, false), |Store { site, .. }, (), &dashboard, _| {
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
        let mut stores = self.each_store(|Store { site, .. }| {
            let (dashboard, url) = site.dashboard()?;
            Ok(Served { dashboard, url, writer: site.writer()?, largest_page: 0 })
        })?;
        let client = crate::contests::http()?;
        self.rounds(&mut stores, (&steps, false), |store, served, &(path, kind), number| {
            let get = |path: &str| -> Result<usize> {
                let reply = client.get(format!("{}{path}", served.url)).header("accept-encoding", "gzip").send()?;
                Ok(reply.error_for_status()?.bytes()?.len())
            };
            // A new fact empties every cache, and any API request waits until the poller has seen it.
            let evidence = Evidence::new("make lint".into(), EvidenceResult::Pass);
            record_evidence(&mut served.writer, &BYSTANDER.parse()?, evidence)?;
            get("/api/v1/tasks?limit=1")?;
            let (path, started) = (store.fill(path, number), Instant::now());
            let size = get(&path)?;
            served.largest_page = served.largest_page.max(if kind == Kind::Page { size } else { 0 });
            Ok(millis(started.elapsed()))
        });
        for (store, Served { dashboard, largest_page, .. }) in stores {
            self.table.figures.put(LARGEST_PAGE, Kind::Size, store.column, largest_page as f64 / 1000.0);
            self.table.figures.put("Dashboard, MiB at most", Kind::Size, store.column, dashboard.peak_resident()?);
        }
        Ok(())
    }
}
