//! The thin loop around the courier: wait, tick, hand messages to the runtime.

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use fairway_model::config::Config;
use fairway_model::{Error, Result, text};
use fairway_store::{Hints, Rest};
use fairway_watching::{Landings, Transaction, Writer, write_followed};
use tokio::task::JoinSet;

use crate::courier::{Courier, LONGEST_REST, Mode, Receipt, Report, Selection};
use crate::dispatch::{Carrier, Connections};
use crate::exits::Exits;
use crate::forge::{ForgeWatch, Returned};
use crate::host::Host;
use crate::meters::Meters;
use crate::monitors::{Finding, Monitors};
use crate::starter::{Departure, Starter};
use crate::transport::program::Launcher;
use crate::transport::{Console, Transport};
use crate::turns::Turns;

/// How long what is in flight has to finish once the watcher is told to stop.
pub const GRACE: Duration = Duration::from_secs(5);

enum Signal {
    Hint,
    Landed(Receipt),
    Found(Finding),
    Polled(Returned),
    Departed(Departure),
    Stop,
}

pub struct Service {
    pub courier: Courier,
    pub stopping: bool,
    host: Host,
    launcher: Arc<Launcher>,
    console: Console,
    connections: Connections,
    sends: JoinSet<()>,
    /// For one project among many.
    rest: Option<Rest>,
    monitors: Option<Monitors>,
    forge: Option<ForgeWatch>,
    exits: Option<Exits>,
    turns: Option<Turns>,
    meters: Option<Meters>,
    landings: Option<Landings>,
    starter: Option<Starter>,
    findings: Vec<Finding>,
    /// The config and its error as last checked, and what was wrong then.
    checked: Option<(Arc<Config>, Option<Error>)>,
    problems: Vec<String>,
    signals: (Sender<Signal>, Receiver<Signal>),
    hints: Option<Hints>,
}

/// Sending fails only once the loop is over, when nothing more matters.
fn tell(sender: &Sender<Signal>, signal: Signal) {
    let _ = sender.send(signal);
}

impl Service {
    pub fn start(host: Host, writer: Writer, mode: Mode, selection: Selection, console: Console) -> Self {
        let (runtime, signals) = (host.runtime.handle(), channel());
        let sender = signals.0.clone();
        host.on_stop(move || tell(&sender, Signal::Stop));
        let holder = format!("{}:{}:{:08x}", writer.caller.host, std::process::id(), fastrand::u32(..));
        let courier = Courier::new(writer, holder, mode, selection);
        let mut launcher = courier.permits().launcher(&courier.follower.store.project).with(host.variables.clone());
        launcher.secrets.extend(host.withheld.iter().cloned());
        let (launcher, sender) = (Arc::new(launcher), signals.0.clone());
        let found = move |finding| tell(&sender, Signal::Found(finding));
        let sender = signals.0.clone();
        let polled = move |returned| tell(&sender, Signal::Polled(returned));
        let forge = courier.permits().forge().filter(|_| mode == Mode::Watch).cloned();
        let mut service = Self {
            forge: forge.map(|forge| ForgeWatch::new(forge, &host.variables, runtime.clone(), polled)),
            monitors: (mode == Mode::Watch).then(|| Monitors::new(runtime.clone(), launcher.clone(), found)),
            exits: mode.sends().then(Exits::new),
            turns: (mode == Mode::Watch).then(Turns::default),
            meters: mode.sends().then(Meters::default),
            landings: mode.sends().then(Landings::default),
            rest: host.project.as_ref().map(|_| Rest::new(LONGEST_REST.duration())),
            starter: None,
            courier,
            stopping: false,
            host,
            launcher,
            console,
            connections: Connections::default(),
            sends: JoinSet::new(),
            findings: Vec::new(),
            checked: None,
            problems: Vec::new(),
            signals,
            hints: None,
        };
        if mode.stays() {
            service.listen();
        }
        service
    }

    /// Also for after an outage: a folder that was put back is not the one that was being watched.
    pub fn listen(&mut self) {
        let (sender, database) = (self.signals.0.clone(), &self.courier.follower.store.project.database);
        if self.hints.replace(Hints::start(database, move || tell(&sender, Signal::Hint))).is_some() {
            tell(&self.signals.0, Signal::Hint);
        }
    }

    /// From now on it starts agents, which get `project_variables` to find the project by.
    pub fn start_agents(&mut self, project_variables: Vec<(&'static str, OsString)>) -> Result<()> {
        let (sender, project) = (self.signals.0.clone(), &self.courier.follower.store.project);
        let report = move |departure| tell(&sender, Signal::Departed(departure));
        let (launcher, runtime) = (self.launcher.clone(), self.host.runtime.handle().clone());
        self.starter = Some(Starter::new(project, project_variables, launcher, runtime, report)?);
        Ok(())
    }

    pub fn step(&mut self) -> Result<Vec<Report>> {
        if !self.findings.is_empty() {
            let record = |tx: &mut Transaction<'_>| {
                self.findings.iter().map(|found| found.record(tx)).collect::<Result<Vec<_>>>()
            };
            write_followed(&mut self.courier.follower, record)?
                .iter()
                .flatten()
                .for_each(|said| tracing::info!("{said}"));
            self.findings.clear();
        }
        self.turns.as_mut().map(|turns| turns.look(&mut self.courier.follower)).transpose()?;
        self.meters.as_mut().map(|meters| meters.look(&mut self.courier.follower)).transpose()?;
        let mut tick = self.courier.tick()?;
        self.rest.iter_mut().for_each(|rest| rest.note(&tick.changes));
        if tick.changes.restarted && self.hints.is_some() {
            self.listen();
        }
        // A parked agent's exit is normal only until it is woken, so it is noted before then.
        let resuming = tick.claimed.iter().any(|outgoing| matches!(outgoing.transport, Transport::Thread(..)));
        // An error must not lose the claimed messages. The next step meets it again.
        let exited =
            self.exits.as_mut().is_some_and(|exits| exits.look(&mut self.courier.follower, resuming) == Ok(true));
        let view = self.courier.follower.view();
        let carrier = Carrier::new(self.launcher.clone(), self.console, &view.config.watcher);
        while self.sends.try_join_next().is_some() {}
        for mut outgoing in tick.claimed {
            self.host.project.iter().for_each(|name| outgoing.message.name_project(name));
            let (delivery, sender) = (
                self.connections.deliver(carrier.towards(view, &outgoing.transport), outgoing),
                self.signals.0.clone(),
            );
            let send = async move { tell(&sender, Signal::Landed(delivery.await)) };
            self.sends.spawn_on(send, self.host.runtime.handle());
        }
        if let Some(monitors) = &mut self.monitors {
            monitors.follow(view, self.courier.permits(), &tick.changes);
        }
        let looked =
            self.landings.as_mut().map(|landings| landings.look(&mut self.courier.follower, &tick.changes, |_| true));
        if looked == Some(Ok(true)) {
            tell(&self.signals.0, Signal::Hint);
        }
        if let Some(forge) = &mut self.forge {
            let head = self.courier.follower.view().head();
            // Whatever fails to be recorded is read again by the next poll.
            if forge.advance(&mut self.courier.follower).is_ok() && self.courier.follower.view().head() != head {
                tell(&self.signals.0, Signal::Hint);
            }
            self.courier.set_forge_health(forge.health());
        }
        // After the look at git, which shows whether an agent that has just exited committed anything.
        if let Some(starter) = &mut self.starter {
            let (follower, permits) = self.courier.follower_and_permits();
            starter.follow(follower, &tick.changes);
            // An error must not lose the reports. The next step meets it again.
            if starter.act(follower, permits) == Ok(true) {
                tell(&self.signals.0, Signal::Hint);
            }
        }
        if exited {
            tick.reports.extend(self.step()?);
        }
        Ok(tick.reports)
    }

    /// Logs what is newly wrong with the config, and puts all of it in the heartbeat.
    pub fn check_config(&mut self) {
        let (config, error) = (self.courier.follower.store.config(), &self.courier.follower.config_error);
        if self.checked.as_ref().is_some_and(|(checked, before)| Arc::ptr_eq(checked, &config) && before == error) {
            return;
        }
        let broken = error.iter().map(|error| format!("the last good config is still in use: {}", error.message));
        let (problems, faults) = self.courier.permits().problems(&config, &self.launcher);
        let problems: Vec<_> = broken.chain(problems).collect();
        for problem in problems.iter().filter(|problem| !self.problems.contains(problem)) {
            tracing::warn!("{}", text::one_line(problem));
        }
        let equipment = self.launcher.equipment_for(&config);
        self.checked = Some((config, error.clone()));
        self.courier.set_note(problems.join(". "), faults, equipment);
        self.problems = problems;
    }

    /// How long the next step can wait. At rest, only a deadline, a hint or the heartbeat calls for one.
    pub fn pause(&mut self) -> Duration {
        let is_quiet =
            self.hints.as_ref().is_some_and(Hints::is_listening) && !self.turns.iter().any(Turns::is_following);
        let longest = self.rest.as_ref().and_then(Rest::pause).filter(|_| is_quiet);
        longest.and_then(|longest| self.courier.rest(longest)).unwrap_or_else(|| self.courier.pause())
    }

    /// Sleeps until something happens, for `pause` at most.
    pub fn wait(&mut self, pause: Duration) {
        let pause = self.forge.as_ref().and_then(ForgeWatch::pause).map_or(pause, |next| next.min(pause));
        let first = self.signals.1.recv_timeout(pause).ok();
        for signal in first.into_iter().chain(self.signals.1.try_iter()) {
            match signal {
                Signal::Hint => {}
                Signal::Landed(receipt) => self.courier.receive(receipt),
                Signal::Found(finding) => self.findings.push(finding),
                Signal::Departed(departure) => self.starter.iter_mut().for_each(|it| it.receive(departure.clone())),
                Signal::Polled(returned) => self.forge.as_mut().map_or((), |forge| forge.receive(returned)),
                Signal::Stop => self.stopping = true,
            }
        }
    }

    /// Lets what is in flight finish, within reason, and releases the rest.
    pub fn stop(mut self) -> Result<Vec<Report>> {
        let deadline = Instant::now() + GRACE;
        self.courier.stop_claiming();
        self.monitors = None;
        if let Some(forge) = self.forge.take() {
            forge.leave(self.courier.follower.view(), &self.host.variables);
        }
        while self.courier.in_flight() > 0 && Instant::now() < deadline {
            self.wait(deadline.saturating_duration_since(Instant::now()));
        }
        while self.starter.as_ref().is_some_and(Starter::is_preparing) && Instant::now() < deadline {
            self.wait(Duration::from_millis(20));
        }
        // No send may outlive its claim.
        let ended = async { tokio::time::timeout(Duration::from_secs(1), self.sends.shutdown()).await };
        self.host.runtime.block_on(ended).unwrap_or_default();
        self.host.shut_down();
        for signal in self.signals.1.try_iter() {
            if let Signal::Landed(receipt) = signal {
                self.courier.receive(receipt);
            }
        }
        self.courier.retire()
    }
}
