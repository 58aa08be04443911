//! The thin loop around the courier: wait, tick, hand messages to the runtime.

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use fairway_model::config::Config;
use fairway_model::{Error, Result, text};
use fairway_store::Hints;
use fairway_watching::{Landings, Transaction, Writer, write_followed};
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};

use crate::courier::{Courier, Mode, Receipt, Report, Selection};
use crate::dispatch::{Carrier, Connections};
use crate::exits::Exits;
use crate::forge::{ForgeWatch, Returned};
use crate::meters::Meters;
use crate::monitors::{Finding, Monitors};
use crate::starter::{Departure, Starter};
use crate::transport::program::Launcher;
use crate::transport::{Console, Transport};
use crate::turns::Turns;

/// How long what is in flight has to finish once the watcher is told to stop.
const GRACE: Duration = Duration::from_secs(5);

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
    runtime: Runtime,
    launcher: Arc<Launcher>,
    console: Console,
    connections: Connections,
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
    _hints: Option<Hints>,
}

pub fn runtime() -> Result<Runtime> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
    runtime.map_err(cannot_start)
}

fn cannot_start(error: std::io::Error) -> Error {
    Error::try_again(format!("the watcher cannot start: {error}"))
}

/// Sending fails only once the loop is over, when nothing more matters.
fn tell(sender: &Sender<Signal>, signal: Signal) {
    let _ = sender.send(signal);
}

impl Service {
    pub fn start(writer: Writer, mode: Mode, selection: Selection, console: Console) -> Result<Self> {
        let (runtime, signals) = (runtime()?, channel());
        for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
            let (_inside, sender) = (runtime.enter(), signals.0.clone());
            let mut stream = signal(kind).map_err(cannot_start)?;
            runtime.spawn(async move { stream.recv().await.map(|()| tell(&sender, Signal::Stop)) });
        }
        let sender = signals.0.clone();
        let hints = mode.stays().then(|| Hints::start(&writer.project.database, move || tell(&sender, Signal::Hint)));
        let holder = format!("{}:{}:{:08x}", writer.caller.host, std::process::id(), fastrand::u32(..));
        let courier = Courier::new(writer, holder, mode, selection);
        let launcher = Arc::new(courier.permits().launcher(&courier.follower.store.project));
        let sender = signals.0.clone();
        let found = move |finding| tell(&sender, Signal::Found(finding));
        let sender = signals.0.clone();
        let polled = move |returned| tell(&sender, Signal::Polled(returned));
        let forge = courier.permits().forge().filter(|_| mode == Mode::Watch).cloned();
        Ok(Self {
            forge: forge.map(|forge| ForgeWatch::new(forge, runtime.handle().clone(), polled)),
            monitors: (mode == Mode::Watch).then(|| Monitors::new(runtime.handle().clone(), launcher.clone(), found)),
            exits: mode.sends().then(Exits::new),
            turns: (mode == Mode::Watch).then(Turns::default),
            meters: mode.sends().then(Meters::default),
            landings: mode.sends().then(Landings::default),
            starter: None,
            courier,
            stopping: false,
            runtime,
            launcher,
            console,
            connections: Connections::default(),
            findings: Vec::new(),
            checked: None,
            problems: Vec::new(),
            signals,
            _hints: hints,
        })
    }

    /// From now on it starts agents, which get `project_variables` to find the project by.
    pub fn start_agents(&mut self, project_variables: Vec<(&'static str, OsString)>) -> Result<()> {
        let (sender, project) = (self.signals.0.clone(), &self.courier.follower.store.project);
        let report = move |departure| tell(&sender, Signal::Departed(departure));
        let (launcher, runtime) = (self.launcher.clone(), self.runtime.handle().clone());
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
        // A parked agent's exit is normal only until it is woken, so it is noted before then.
        let resuming = tick.claimed.iter().any(|outgoing| matches!(outgoing.transport, Transport::Thread(..)));
        // An error must not lose the claimed messages. The next step meets it again.
        let exited =
            self.exits.as_mut().is_some_and(|exits| exits.look(&mut self.courier.follower, resuming) == Ok(true));
        let view = self.courier.follower.view();
        let carrier = Carrier::new(self.launcher.clone(), self.console, &view.config.watcher);
        for outgoing in tick.claimed {
            let (delivery, sender) = (
                self.connections.deliver(carrier.towards(view, &outgoing.transport), outgoing),
                self.signals.0.clone(),
            );
            self.runtime.spawn(async move { tell(&sender, Signal::Landed(delivery.await)) });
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
        self.checked = Some((config, error.clone()));
        self.courier.set_note(problems.join(". "), faults);
        self.problems = problems;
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
        (self.monitors, self.forge) = (None, None);
        while self.courier.in_flight() > 0 && Instant::now() < deadline {
            self.wait(deadline.saturating_duration_since(Instant::now()));
        }
        while self.starter.as_ref().is_some_and(Starter::is_preparing) && Instant::now() < deadline {
            self.wait(Duration::from_millis(20));
        }
        // No send may outlive its claim.
        self.runtime.shutdown_timeout(Duration::from_secs(1));
        for signal in self.signals.1.try_iter() {
            if let Signal::Landed(receipt) = signal {
                self.courier.receive(receipt);
            }
        }
        self.courier.retire()
    }
}
