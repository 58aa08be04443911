//! Agents that take one task after another through its review, each step a `fairway` process that may be killed.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

use fairway_bench::Result;
use fairway_bench::process::PATIENCE;
use fairway_tests::{Run, Sandbox};
use serde_json::Value;

use crate::receiver::Receiver;
use crate::{Figure, Options};

/// Each step's command, and the fact that shows it.
const STEPS: [(&str, &str); 5] = [
    ("add {} --title Soak --role backend --review-domains reviewer", "defined"),
    ("claim {}", "claimed"),
    ("record evidence {} --command-text test --result pass", "evidence"),
    ("route review {}", "routed"),
    ("record review {} --reviewer reviewer --verdict approve", "reviewed"),
];
const CLOSE: (&str, &str) = ("set-status {} done", "done");

/// How many approved tasks a writer keeps open for their wakes. Closing one sooner would make its wake untrue.
const AWAITING_WAKES: u32 = 50;

pub fn task_id(writer: usize, number: u32) -> String {
    format!("W{writer}-{number}")
}

struct Writer<'a> {
    sandbox: &'a Sandbox,
    receiver: &'a Receiver,
    index: usize,
    random: fastrand::Rng,
    kill_share: f64,
    approved: u32,
    closed: u32,
    /// Each acknowledged write, as its task's number and the fact that it must have left.
    acknowledged: Vec<(u32, &'static str)>,
    last_write_took: Duration,
    killed: usize,
    told_to_retry: usize,
    failed: usize,
}

impl Writer<'_> {
    /// Repeats the write until it is acknowledged. Its request id is all that keeps it from being recorded twice.
    fn write(&mut self, number: u32, (command, fact): (&str, &'static str)) {
        let id = task_id(self.index, number);
        let line = format!("{} --request-id {id}-{fact}", command.replace("{}", &id));
        let first_try = Instant::now();
        loop {
            let (started, mut command) = (Instant::now(), self.sandbox.command(&line));
            let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().expect("fairway starts");
            if self.random.f64() < self.kill_share {
                std::thread::sleep(self.last_write_took.mul_f64(self.random.f64()));
                child.kill().expect("it is our child");
            }
            let run = Run::new(&line, &child.wait_with_output().expect("it is our child"));
            match run.code {
                0 => {
                    self.last_write_took = started.elapsed();
                    return self.acknowledged.push((number, fact));
                }
                -1 if run.stderr.is_empty() => self.killed += 1,
                -1 | 5 if first_try.elapsed() < PATIENCE => {
                    self.told_to_retry += 1;
                    std::thread::sleep(Duration::from_millis(200));
                }
                _ => {
                    self.failed += 1;
                    return eprintln!("{run}");
                }
            }
        }
    }

    fn approve_next_task(&mut self) {
        self.approved += 1;
        STEPS.into_iter().for_each(|step| self.write(self.approved, step));
    }

    /// Closes, in order, the tasks whose wakes have come, and waits for wakes while more than `most` are open.
    fn close_tasks(&mut self, most: u32) {
        let started = Instant::now();
        while self.closed < self.approved {
            let woken = self.receiver.has_heard_of(&task_id(self.index, self.closed + 1));
            if woken || started.elapsed() > 2 * PATIENCE {
                self.closed += 1;
                self.write(self.closed, CLOSE);
            } else if self.approved - self.closed > most {
                std::thread::sleep(Duration::from_millis(50));
            } else {
                break;
            }
        }
    }
}

pub struct Writers<'a> {
    sandbox: &'a Sandbox,
    each: Vec<Writer<'a>>,
}

impl<'a> Writers<'a> {
    pub fn new(sandbox: &'a Sandbox, receiver: &'a Receiver, options: &Options) -> Self {
        let mut random = fastrand::Rng::with_seed(options.seed);
        let writer = |index| Writer {
            sandbox,
            receiver,
            index,
            random: random.fork(),
            kill_share: options.kill_writes,
            approved: 0,
            closed: 0,
            acknowledged: Vec::new(),
            last_write_took: Duration::ZERO,
            killed: 0,
            told_to_retry: 0,
            failed: 0,
        };
        Self { sandbox, each: (0..options.writers).map(writer).collect() }
    }

    fn at_once(&mut self, job: impl Fn(&mut Writer<'a>) + Sync) {
        std::thread::scope(|scope| self.each.iter_mut().for_each(|writer| drop(scope.spawn(|| job(writer)))));
    }

    pub fn work(&mut self, until: Instant) {
        self.at_once(|writer| {
            while Instant::now() < until {
                writer.approve_next_task();
                writer.close_tasks(AWAITING_WAKES);
            }
        });
    }

    /// Has each do one more task and close them all. Returns the number of each one's last.
    pub fn finish(&mut self) -> Vec<u32> {
        self.at_once(|writer| {
            writer.approve_next_task();
            writer.close_tasks(0);
        });
        self.each.iter().map(|writer| writer.approved).collect()
    }

    fn total(&self, count: fn(&Writer<'_>) -> usize) -> usize {
        self.each.iter().map(count).sum()
    }

    pub fn acknowledged(&self) -> usize {
        self.total(|writer| writer.acknowledged.len())
    }

    /// Compares what was acknowledged with the exported log.
    pub fn figures(&self) -> Result<[Figure; 6]> {
        let mut export = self.sandbox.command("db export").stdout(Stdio::piped()).spawn()?;
        let mut recorded = HashMap::<_, usize>::new();
        for line in BufReader::new(export.stdout.take().expect("it was piped")).lines() {
            let fact: Value = serde_json::from_str(&line?)?;
            let kind = fact["event"]["data"]["to_status"].as_str().or(fact["event"]["type"].as_str());
            *recorded
                .entry(format!("{} {}", fact["subject"].as_str().unwrap_or(""), kind.unwrap_or("")))
                .or_default() += 1;
        }
        export.wait()?;
        let writes = self.each.iter().flat_map(|writer| {
            writer.acknowledged.iter().map(|&(number, fact)| format!("task:{} {fact}", task_id(writer.index, number)))
        });
        let copies: Vec<_> = writes.map(|write| recorded.get(&write).copied().unwrap_or(0)).collect();
        Ok([
            Figure::plain("Writes acknowledged", copies.len()),
            Figure::must_be_zero("Acknowledged writes missing", copies.iter().filter(|&&copies| copies == 0).count()),
            Figure::must_be_zero("Writes recorded twice", copies.iter().filter(|&&copies| copies > 1).count()),
            Figure::plain("Writers killed", self.total(|writer| writer.killed)),
            Figure::plain("Writes told to try again", self.total(|writer| writer.told_to_retry)),
            Figure::must_be_zero("Writes that failed for good", self.total(|writer| writer.failed)),
        ])
    }
}
