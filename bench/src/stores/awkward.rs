//! Shapes that real stores do not have, each of which stretches one thing.

use fairway_append::{Record, Writer};
use fairway_model::waits::{AddedWait, Condition};
use fairway_model::{Event, Party, Result, Span, Subject};
use serde_json::json;

use super::life::Task;
use super::script::Script;
use super::{OPEN, PROBE, ago};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Awkward {
    /// As many more tasks as the count, all of them open
    AllOpen,
    /// The probe task gets as many facts as the count
    LongTask,
    /// A task `CHAIN` ends a chain of dependencies as long as the count
    Chain,
    /// As many sessions as the count, each parked on a wait of its own
    Parked,
}

impl Awkward {
    /// How far the benchmark stretches it.
    pub fn count(self) -> u32 {
        match self {
            Self::AllOpen | Self::LongTask | Self::Chain => 10_000,
            Self::Parked => 1_000,
        }
    }

    /// The task that commands about one task should name.
    pub fn probe(self) -> &'static str {
        if self == Self::Chain { "CHAIN" } else { PROBE }
    }

    /// Adds the shape to a store that has its present.
    pub fn add(self, writer: &mut Writer, count: u32) -> Result<()> {
        let (mut script, now) = (Script::new(count.into()), writer.now());
        let earlier = ago(now, Span::hours(1).millis());
        match self {
            Self::AllOpen => {
                (0..count / OPEN).for_each(|unit| script.open_work(500_000 + unit * OPEN, 1000 + unit, now));
            }
            Self::LongTask => {
                let task = Task::new(PROBE.into(), "backend", &[]);
                for _ in 0..count / 2 {
                    script.clock = earlier;
                    script.evidence(&task, "pass");
                    script.checkpoint(&task);
                }
            }
            Self::Chain => {
                script.clock = earlier;
                let link = |number| if number == count { self.probe().into() } else { format!("LINK-{number}") };
                for number in 1..=count {
                    let before: Vec<_> = (number > 1).then(|| link(number - 1)).into_iter().collect();
                    script.define(&Task::new(link(number), "backend", &["ops"]), &before);
                }
            }
            Self::Parked => return park(writer, script, count),
        }
        script.write(writer)
    }
}

fn park(writer: &mut Writer, mut script: Script, count: u32) -> Result<()> {
    let (now, id) = (writer.now(), |number| format!("PARKED-{number}"));
    for number in 0..count {
        let mut task = Task::new(id(number), "backend", &["ops"]);
        script.clock = ago(now, Span::hours(1).millis());
        script.define(&task, &[]);
        task.thread = Some(format!("thread-{number}"));
        script.claim(&mut task, true);
    }
    script.write(writer)?;
    writer.write_alone(|tx| {
        (0..count).try_for_each(|number| {
            let task = Subject::Task(id(number).parse()?);
            let waiter = Party::Session(format!("agent-{}", id(number)).parse()?);
            let wait = AddedWait::new(Condition::CiFinished, waiter.clone());
            let wait_id = format!("wait:{}", tx.record(task.clone(), Event::WaitAdded(wait.into()))?);
            let park = json!({ "focus": { "wait": { "wait_id": wait_id, "subject": task } }, "listening_until": now });
            let park = serde_json::from_value(park).expect("a park has these keys");
            tx.record(Subject::Party(waiter), Event::Parked(park)).map(drop)
        })
    })
}

/// Adds `count` tasks whose one review has gone stale, so that each is a wake for the coordinator.
pub fn stale_reviews(writer: &mut Writer, count: u32) -> Result<()> {
    let mut script = Script::new(count.into());
    for number in 0..count {
        let mut task = Task::new(format!("STALE-{number}"), "backend", &["ops"]);
        script.clock = ago(writer.now(), Span::hours(30).millis());
        script.define(&task, &[]);
        script.claim(&mut task, false);
        script.route(&mut task);
        // So that it is news for the coordinator alone.
        script.record(
            &task.subject,
            "notified",
            json!({ "domain": "ops", "state": "notification_delivered", "automatic": false }),
        );
    }
    script.write(writer)
}
