//! `--all`: keeps one thread watching each project of the user's list. This thread itself touches no project.

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use fairway_model::{Error, text};
use fairway_store::{ListFollower, ProjectName};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::Watch;
use super::listed::{Listed, Terms};
use crate::commands::Exit;
use crate::host::Host;
use crate::service::GRACE;
use crate::transport::SecretNames;

/// How often the projects' variables are read again. `project add` saves the list, which is seen sooner.
const REVIEW_EVERY: Duration = Duration::from_secs(5);

struct Supervisor {
    watch: Watch,
    host: Host,
    secrets: SecretNames,
    running: BTreeMap<ProjectName, Listed>,
    /// Those that were told to stop. One that hangs is never waited for, since two watchers may share a project.
    leaving: Vec<JoinHandle<()>>,
    problems: Vec<Error>,
}

/// Each project keeps its database open, and a macOS terminal allows 256 files. This many it always grants.
fn raise_file_limit() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.map_or(10_240, |maximum| maximum.min(10_240));
    let _ = setrlimit(Resource::Nofile, Rlimit { current: current.map(|current| current.max(wanted)), maximum });
}

pub(super) fn run(watch: Watch) -> Exit {
    raise_file_limit();
    // With two workers, a send that blocks on one project's disk leaves one for the others.
    let (mut follower, host, (stop, stopped)) = (ListFollower::start()?, Host::new(2)?, channel());
    host.on_stop(move || stop.send(()).unwrap_or_default());
    let (secrets, running, leaving, problems) = Default::default();
    let mut supervisor = Supervisor { watch, host, secrets, running, leaving, problems };
    tracing::info!("following the list of projects, which has {}", follower.list.entries.len());
    supervisor.review(&follower);
    let mut reviewed = Instant::now();
    while stopped.recv_timeout(ListFollower::POLL) == Err(RecvTimeoutError::Timeout) {
        if follower.poll() || reviewed.elapsed() >= REVIEW_EVERY {
            supervisor.review(&follower);
            reviewed = Instant::now();
        }
    }
    supervisor.stop();
    Ok(ExitCode::SUCCESS)
}

impl Supervisor {
    fn review(&mut self, follower: &ListFollower) {
        let (mut before, mut problems, mut due) = (std::mem::take(&mut self.running), follower.problems(), Vec::new());
        for entry in &follower.list.entries {
            let terms = Terms::of(entry).inspect_err(|error| problems.push(error.clone().at(&entry.name)));
            // A mistake in a project's variables leaves it running on those that it has.
            let goes_on = |it: &Listed| it.terms.entry == *entry && terms.iter().all(|terms| *terms == it.terms);
            match before.get(&entry.name).is_some_and(goes_on) {
                true => self.running.extend(before.remove_entry(&entry.name)),
                false => due.push((entry, terms)),
            }
        }
        self.leaving.retain(|thread| !thread.is_finished());
        self.leaving.extend(before.into_values().map(Listed::stop));
        // Every name is known before any program is run.
        due.iter().flat_map(|(entry, _)| entry.trusted_config()).for_each(|it| self.secrets.add_those_of(&it));
        for terms in due.into_iter().flat_map(|(_, terms)| terms) {
            let name = terms.entry.name.clone();
            match Listed::start(terms, &self.watch, &self.host, &self.secrets) {
                Ok(listed) => drop(self.running.insert(name, listed)),
                Err(error) => problems.push(Error::try_again(format!("{name} cannot be given a thread: {error}"))),
            }
        }
        for problem in problems.iter().filter(|problem| !self.problems.contains(problem)) {
            tracing::warn!("{}", text::one_line(&problem.to_string()));
        }
        self.problems = problems;
    }

    fn stop(mut self) {
        self.leaving.extend(self.running.into_values().map(Listed::stop));
        let deadline = Instant::now() + GRACE + Duration::from_secs(3);
        while self.leaving.iter().any(|thread| !thread.is_finished()) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
        }
        self.host.shut_down();
    }
}
