//! Starts an agent when a role has news and nobody to hear it, and records its exit.
//!
//! Each agent runs one turn on one task. It outlives the watcher, and the next watcher of its host sees it exit.

mod access;
mod agents;
mod gate;
mod narration;
mod outfit;
mod site;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::sync::Arc;

use fairway_host::ProcessTable;
use fairway_model::config::Start;
use fairway_model::sessions::Duty;
use fairway_model::{Party, Result, Role, Seq, TaskId, Time};
use fairway_rules::starts::{Errand, Exited, StartQueue, has_fallen_silent};
use fairway_state::{AgentRun, Changes, Task, View};
use fairway_store::{Follower, Heartbeat, Lease, Project};
use fairway_watching::{Recruit, Writer, confirm_errand, record_exit, record_start, write_followed};
use tokio::runtime::Handle;

use self::gate::Gate;
use self::outfit::{Brief, Outfitter};
use self::site::folder_name;
use crate::permits::Permits;
use crate::transport::program::Launcher;

pub use gate::pass_gate;
pub use narration::narrate;

/// The end of a run, which has yet to be recorded.
#[derive(Clone)]
pub struct Departure {
    task: TaskId,
    start: Seq,
    exited: Exited,
}

pub struct Starter {
    /// With none, no role starts agents, and only the exits of earlier ones are recorded.
    outfitter: Option<Arc<Outfitter>>,
    runtime: Handle,
    table: ProcessTable,
    queue: StartQueue,
    /// The starts whose exit a thread of this watcher reports.
    awaited: BTreeSet<Seq>,
    departures: Vec<Departure>,
    report: Arc<dyn Fn(Departure) + Send + Sync>,
    /// The worktrees that were there at the last step. Each was made after its start was recorded.
    folders: BTreeSet<String>,
    /// Those that were found to be no longer needed.
    cleared: BTreeSet<String>,
}

impl Starter {
    /// `report` must bring each departure back to [`Starter::receive`].
    pub fn new(
        project: &Project,
        project_variables: Vec<(&'static str, OsString)>,
        launcher: Arc<Launcher>,
        runtime: Handle,
        report: impl Fn(Departure) + Send + Sync + 'static,
    ) -> Result<Self> {
        let is_asked_to = project.config.starts().next().is_some();
        let outfitter = is_asked_to.then(|| Outfitter::new(project, project_variables, launcher)).transpose()?;
        let (queue, awaited, departures, folders, cleared) = Default::default();
        let (outfitter, table, report) = (outfitter.map(Arc::new), ProcessTable::open(), Arc::new(report));
        Ok(Self { outfitter, runtime, table, queue, awaited, departures, report, folders, cleared })
    }

    pub fn receive(&mut self, departure: Departure) {
        self.departures.push(departure);
    }

    /// Whether an agent that has its place is still being given its worktree.
    pub fn is_preparing(&self) -> bool {
        self.outfitter.as_ref().is_some_and(|outfitter| Arc::strong_count(outfitter) > 1)
    }

    /// Takes in what has changed. It cannot fail, so no change is lost.
    pub fn follow(&mut self, follower: &mut Follower<Writer>, changes: &Changes) {
        if changes.restarted {
            self.queue = StartQueue::default();
        }
        for (subject, id) in changes.subjects.iter().filter_map(|subject| Some((subject, subject.task_id()?))) {
            follower.project(subject, |view| self.queue.update(view, id));
        }
        self.tidy(follower.view());
    }

    /// Records the exits, and starts what there is room for. Says whether it recorded anything.
    pub fn act(&mut self, follower: &mut Follower<Writer>, permits: &Permits) -> Result<bool> {
        let mut recorded = self.record_exits(follower)?;
        let is_elsewhere = self.left_to_other_hosts(follower)?;
        let config = follower.store.config();
        let most = |role: &Role| permits.start(&config, role).map_or(0, |start| start.max as usize);
        let mut tried = BTreeSet::new();
        loop {
            let wanted =
                |errand: &Errand| !is_elsewhere(errand) && !tried.contains(&(errand.task.clone(), errand.role.clone()));
            let Some(errand) = self.queue.next(follower.view(), most, wanted).cloned() else { return Ok(recorded) };
            if let Some(start) = permits.start(&config, &errand.role) {
                recorded |= self.start(follower, &errand, &start)?;
            }
            follower.project(&(&errand.task).into(), |view| self.queue.update(view, &errand.task));
            tried.insert((errand.task, errand.role));
        }
    }

    fn record_exits(&mut self, follower: &mut Follower<Writer>) -> Result<bool> {
        let stranded = self.stranded(follower)?;
        let (view, host) = (follower.view(), &follower.store.caller.host);
        let is_over = |run: &AgentRun| self.is_gone(view, host, run) || stranded.contains(&run.start.id);
        let unseen = self.queue.running(view).filter(|(_, run)| is_over(run));
        let unseen = unseen.map(|(task, run)| Departure {
            task: task.id().clone(),
            start: run.start.id,
            exited: Exited::Unseen,
        });
        let departures: Vec<_> = self.departures.iter().cloned().chain(unseen).collect();
        for Departure { task, start, exited } in &departures {
            if let Some(exit) = write_followed(follower, |tx| record_exit(tx, task, *start, exited.clone()))? {
                let reason = exit.reason.map(|reason| format!(": {reason}")).unwrap_or_default();
                tracing::info!("an agent for {task} {}{reason}", exit.ending.as_deed());
            }
            self.awaited.remove(start);
            follower.project(&task.into(), |view| self.queue.update(view, task));
        }
        self.departures.clear();
        Ok(!departures.is_empty())
    }

    fn can_see(&self, host: &str, run: &AgentRun) -> bool {
        let origin = &run.start.pid_origin;
        (run.start.host == host || self.table.began_here(origin)) && self.table.can_see(origin)
    }

    /// The silent runs whose process no watcher can see, as when their machine or container is gone.
    fn stranded(&self, follower: &mut Follower<Writer>) -> Result<Vec<Seq>> {
        let (view, own) = (follower.view(), follower.store.caller.host.clone());
        let runs = self.queue.running(view).map(|(_, run)| run);
        let silent = runs.filter(|run| !self.can_see(&own, run) && has_fallen_silent(view, run));
        let (mut silent, now): (Vec<_>, _) =
            (silent.map(|run| (run.start.id, run.start.host.clone())).collect(), view.now);
        if !silent.is_empty() {
            let beats = follower.store.leases::<Heartbeat>()?;
            // A new container can have the name of the old one, and then one of its watchers is this.
            silent.retain(|(_, host)| sending_on(&beats, host, now) <= usize::from(*host == own));
        }
        Ok(silent.into_iter().map(|(start, _)| start).collect())
    }

    /// A process that cannot be seen from here counts as running, until its session is ended.
    fn is_gone(&self, view: View<'_>, host: &str, run: &AgentRun) -> bool {
        let start = &run.start;
        let session = view.live_session(&Party::Session(start.session_id.clone()));
        if !self.can_see(host, run) {
            return session.is_none();
        }
        // The agent itself, as its hooks name it, can outlive the wrapper that was started.
        let inner = session.and_then(|session| session.pid.zip(session.pid_origin.as_ref()));
        let mut processes =
            inner.filter(|(_, origin)| self.table.can_see(origin)).into_iter().chain([(start.pid, &start.pid_origin)]);
        !self.awaited.contains(&start.id) && processes.all(|(pid, origin)| self.table.has_exited(pid, origin))
    }

    /// An author goes on where its worktree is, as long as that host has a watcher.
    fn left_to_other_hosts(&self, follower: &mut Follower<Writer>) -> Result<impl Fn(&Errand) -> bool + use<>> {
        let (view, own) = (follower.view(), &follower.store.caller.host);
        let begun_elsewhere = self.queue.due().filter(|errand| errand.duty == Duty::Author).filter_map(|errand| {
            let last = view.find_task(&errand.task)?.runs.iter().rfind(|run| run.start.duty == Duty::Author)?;
            (last.start.host != *own).then(|| (errand.task.clone(), last.start.host.clone()))
        });
        let (mut tasks, now): (Vec<_>, _) = (begun_elsewhere.collect(), view.now);
        if !tasks.is_empty() {
            let beats = follower.store.leases::<Heartbeat>()?;
            tasks.retain(|(_, host)| sending_on(&beats, host, now) > 0);
        }
        Ok(move |errand: &Errand| errand.duty == Duty::Author && tasks.iter().any(|(task, _)| *task == errand.task))
    }

    /// Says whether it did. Another watcher may have got there first.
    fn start(&mut self, follower: &mut Follower<Writer>, errand: &Errand, start: &Start) -> Result<bool> {
        let Some(outfitter) = self.outfitter.clone() else { return Ok(false) };
        let Outfitter { launcher, site, watcher, surroundings, .. } = &*outfitter;
        let gate = match start.tmux {
            true => Gate::open_in_tmux(
                watcher,
                &site.logs,
                &format!("{} {}", errand.task, errand.role),
                launcher,
                &self.runtime,
            ),
            false => Gate::open(watcher, &site.logs),
        };
        // A start that fails here is recorded all the same, so that it is backed off and a person hears of it.
        let pid = gate.as_ref().map_or(std::process::id(), |gate| gate.pid);
        let recorded = write_followed(follower, |tx| {
            let Some(errand) = confirm_errand(tx, errand, start.max as usize) else { return Ok(None) };
            let brief =
                Brief::new(tx.view(), tx.view().task(&errand.task)?, &errand, start, surroundings.git_folder.is_some());
            let recruit = Recruit { pid, pid_origin: self.table.origin_of(pid), program: start.program() };
            Ok(Some((record_start(tx, &errand, recruit)?, brief)))
        });
        let Ok(Some((started, brief))) = recorded else {
            std::thread::spawn(move || gate.map(|gate| gate.release(None).wait()));
            return recorded.map(|_| false);
        };
        tracing::info!("started {} for {}, as session {}", start.program(), errand.task, started.session);
        self.awaited.insert(started.start);
        let (report, task) = (self.report.clone(), errand.task.clone());
        std::thread::spawn(move || {
            let released = gate.map(|gate| {
                let orders = outfitter.orders(brief, &started.session);
                (gate.release(orders.as_ref().ok()), orders)
            });
            drop(outfitter);
            let exited = match released.map(|(running, orders)| (running.wait(), orders)) {
                Ok((exited, Ok(_))) => exited,
                Ok((_, Err(reason))) | Err(reason) => Exited::NeverRan(reason),
            };
            report(Departure { task, start: started.start, exited });
        });
        Ok(true)
    }

    /// A worktree is needed while an agent runs in it, and an author's until its task is finished.
    fn tidy(&mut self, view: View<'_>) {
        let Some(outfitter) = self.outfitter.clone() else { return };
        let is_needed = |name: &String| {
            let task = name.split('+').next().and_then(|id| view.find_task(&id.parse().ok()?));
            let is_in_use = |task: &Task| {
                task.running_agents().any(|run| folder_name(task.id(), run.start.duty, &run.start.session_id) == *name)
            };
            task.is_some_and(|task| is_in_use(task) || task.id().as_str() == name && !view.is_finished(task))
        };
        // Only those that were seen before this view was taken are judged by it.
        let folders = std::mem::replace(&mut self.folders, outfitter.site.folders());
        let unneeded: BTreeSet<_> = folders.into_iter().filter(|name| !is_needed(name)).collect();
        let fresh: Vec<_> = unneeded.difference(&self.cleared).cloned().collect();
        self.cleared = unneeded;
        if !fresh.is_empty() {
            std::thread::spawn(move || outfitter.site.clear(fresh));
        }
    }
}

/// How many live watchers of `host` send.
fn sending_on(beats: &[Lease<Heartbeat>], host: &str, now: Time) -> usize {
    let prefix = format!("{host}:");
    beats.iter().filter(|beat| beat.value.sending && beat.is_live(now) && beat.holder.starts_with(&prefix)).count()
}
