//! Adding and settling waits.

use super::conditions::About;
use super::{AddedWait, Condition, Settled, Settlement, Wait, WaitFilter, WaitKind, WaitState};
use crate::sessions::Agent;
use crate::store::Transaction;
use crate::{Error, Event, Result, Scope, Subject, TaskId, When, Writer, text};

/// Holds the waits that name neither a task nor a track.
const DEFAULT_TRACK: &str = "general";

#[derive(Debug, Clone)]
pub struct WaitRequest {
    pub task_id: Option<TaskId>,
    pub deadline: Option<When>,
    pub wait: AddedWait,
}

#[derive(Debug, Clone)]
pub enum Selection {
    Ids(Vec<String>),
    /// The rows that match and have news.
    Matching(WaitFilter),
}

impl Writer {
    /// Adding a wait that is open already gives that one.
    pub fn add_wait(&mut self, request: WaitRequest) -> Result<Wait> {
        let WaitRequest { mut task_id, deadline, mut wait } = request;
        let condition = wait.condition;
        wait.reason = text::given(wait.reason);
        let needs = |flag: &str| Error::usage(format!("a wait on {condition} needs {flag}"));
        if condition == Condition::Answer && wait.reason.is_none() {
            return Err(needs("--reason").hint("put the question there"));
        }
        if wait.target.is_none() && wait.provider.is_some() {
            return Err(Error::usage("--provider needs --target"));
        }
        self.write(|tx| {
            wait.deadline = deadline.map(|when| when.resolve(tx.now));
            if let Some(id) = &wait.session_id {
                task_id = task_id.or(tx.session(id)?.registration.task_id);
            }
            if let Some(id) = wait.monitor_id.as_ref().filter(|_| task_id.is_none()) {
                task_id = Some(tx.known_monitor(id)?.0);
            }
            match condition.about() {
                About::Work | About::Monitor if task_id.is_none() => return Err(needs("--task")),
                About::Session if task_id.is_none() && wait.session_id.is_none() => {
                    return Err(needs("--task or --session"));
                }
                About::Track if wait.track_id.is_none() => return Err(needs("--track")),
                _ => {}
            }
            let subject = match &task_id {
                Some(id) => Subject::from(id),
                None => Subject::from(&*wait.track_id.get_or_insert(DEFAULT_TRACK.parse()?)),
            };
            tx.load(task_id.map_or_else(|| Scope::Subjects(vec![subject.clone()]), Scope::Task))?;
            if wait.target.is_some() {
                tx.load(Scope::Present)?;
            }
            tx.check_provider(&wait)?;
            if let Some(task) = subject.task_id().and_then(|id| tx.view().task(id).ok()) {
                wait.domain = wait.domain.map(|domain| tx.view().domain_named(task, domain));
            }
            let seq = match tx.same_open_wait(&subject, &wait, matches!(deadline, Some(When::In(_)))) {
                Some(seq) => seq,
                None => tx.record(subject.clone(), Event::WaitAdded(wait.into()))?,
            };
            tx.wait_on(&subject, &format!("wait:{seq}"))
        })
    }

    /// Acknowledges or cancels waits, all or none. `text` is the reason.
    pub fn settle_waits(&mut self, selection: Selection, how: Settled, text: Option<String>) -> Result<Vec<Wait>> {
        self.write(|tx| {
            let rows = match selection {
                Selection::Ids(ids) => ids.iter().map(|id| tx.wait(id)).collect::<Result<_>>()?,
                Selection::Matching(filter) => {
                    tx.load(Scope::of_listing(filter.task.as_ref(), false))?;
                    let fits = |row: &Wait| {
                        if how == Settled::Cancelled {
                            row.kind == WaitKind::Generic
                        } else {
                            row.keys_to_acknowledge().next().is_some()
                        }
                    };
                    tx.view().list_waits(&filter).into_iter().filter(fits).collect::<Vec<_>>()
                }
            };
            rows.iter().map(|row| tx.settle(row, how, text::given(text.clone()))).collect()
        })
    }

    pub fn answer_wait(&mut self, id: &str, answer: String) -> Result<Wait> {
        text::required(&answer, "the answer")?;
        self.write(|tx| {
            let row = tx.wait(id)?;
            let id = &row.wait_id;
            match (&row.question, &row.answer) {
                (None, _) => Err(Error::refused(format!("{id} asks no question"))
                    .hint(format!("settle it with `fairway wait ack {id}`"))),
                (_, Some(given)) if *given == answer => Ok(row),
                (_, Some(given)) => {
                    Err(Error::conflict(format!("{id} was answered already: {}", text::excerpt(given, 200))))
                }
                _ if row.settled => Err(Error::refused(format!("{id} is {}", row.state))),
                _ => {
                    let settlement = Settlement {
                        wait_id: id.clone(),
                        how: Settled::Answered,
                        keys: Vec::new(),
                        text: Some(answer),
                    };
                    tx.record(row.subject.clone(), Event::WaitSettled(settlement.into()))?;
                    tx.wait_on(&row.subject, id)
                }
            }
        })
    }
}

impl Transaction<'_> {
    /// A deadline given as a distance moves with the clock, so it does not tell two requests apart.
    fn same_open_wait(&self, subject: &Subject, wait: &AddedWait, any_deadline: bool) -> Option<crate::Seq> {
        let view = self.view();
        let (mailbox, task) = (view.world.mailbox(subject)?, subject.task_id().and_then(|id| view.task(id).ok()));
        let mut alike = mailbox.open_waits().filter(|added| {
            let deadline = if any_deadline { added.wait.deadline.or(wait.deadline) } else { wait.deadline };
            added.wait.fact == AddedWait { deadline, ..wait.clone() }
        });
        let untold = |row: Wait| row.keys_to_acknowledge().all(|key| !mailbox.was_told(&wait.waiter, key));
        alike.find(|added| untold(view.added_row(subject, task, mailbox, added))).map(|added| added.wait.id)
    }

    fn check_provider(&self, wait: &AddedWait) -> Result<()> {
        let (Some(provider), Some(target)) = (&wait.provider, &wait.target) else { return Ok(()) };
        let configured = self.config.provider_targets.iter().any(|entry| entry.provider.as_ref() == Some(provider));
        if configured || self.view().address_named(Some(provider), target).has_transport() {
            return Ok(());
        }
        Err(Error::usage(format!(
            "nothing can deliver to \"{}\" by provider \"{}\"",
            text::excerpt(target, 60),
            text::excerpt(provider, 60)
        ))
        .hint(format!("use {}, tmux, or the name of a notifier", text::listed(Agent::ALL))))
    }

    fn settle(&mut self, row: &Wait, how: Settled, text: Option<String>) -> Result<Wait> {
        let (id, keys) = (&row.wait_id, row.keys_to_acknowledge().map(str::to_owned).collect::<Vec<_>>());
        let added = row.kind == WaitKind::Generic;
        if how == Settled::Cancelled && !added {
            let hint = row
                .suggested_command
                .as_ref()
                .map_or("it needs nothing more".into(), |command| format!("settle it with `{command}`"));
            return Err(Error::refused(format!(
                "{id} follows from facts, and only a wait that was added can be cancelled"
            ))
            .hint(hint));
        }
        if !row.settled && row.state != WaitState::Acknowledged && (added || !keys.is_empty()) {
            self.record(
                row.subject.clone(),
                Event::WaitSettled(Settlement { wait_id: id.clone(), how, keys, text }.into()),
            )?;
        }
        self.wait_on(&row.subject, id)
    }

    /// The row with this id. A bare number is a wait that was added.
    pub(crate) fn wait(&mut self, typed: &str) -> Result<Wait> {
        let typed = typed.trim();
        let id = if typed.parse::<crate::Seq>().is_ok() { format!("wait:{typed}") } else { typed.into() };
        let subject = match (id.split_once('/'), id.split_once(':')) {
            (Some((task, _)), _) | (_, Some(("approved" | "live", task))) => task.parse().ok().map(Subject::Task),
            (_, Some(("wait" | "completion", seq))) => {
                self.reader.fact(seq.parse().unwrap_or(0))?.map(|fact| fact.subject)
            }
            (_, Some(("memory", track))) => track.parse().ok().map(Subject::Track),
            (_, Some(("monitor", monitor))) => {
                self.monitor_run(&monitor.parse()?)?.map(|(task, _)| Subject::Task(task))
            }
            _ => id.parse().ok(),
        };
        self.wait_on(&subject.unwrap_or(Subject::Project), &id)
    }

    fn wait_on(&mut self, subject: &Subject, id: &str) -> Result<Wait> {
        self.load(Scope::Subjects(vec![subject.clone()]))?;
        if let Some(row) = self.view().waits_of(subject).into_iter().find(|row| row.wait_id == id) {
            return Ok(row);
        }
        self.load(Scope::Open)?;
        let open = self.view().list_waits(&WaitFilter::default()).into_iter().map(|row| row.wait_id);
        Err(Error::not_found(format!("there is no wait {}", text::excerpt(id, 140))).hint(text::suggestion(
            id,
            open,
            "see `fairway wait list`",
        )))
    }
}
