//! Showing, listing, searching and adding tasks, beside Backlog.md and Task Master with the same tasks.

mod backlog;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use fairway_tests::{Sandbox, binary, repository};

pub use self::backlog::Backlog;
use self::backlog::{RARE_WORD, tasks_in, title};
use crate::figures::rounded;
use crate::goals::{Bound, Goal, summed_up};
use crate::process::{median, millis, time};
use crate::{Result, Selection, scratch};

const SMALL: Backlog = Backlog(40);
const LARGE: Backlog = Backlog(2000);

/// Adding comes last, because it changes the others' answers.
const WORKS: [&str; 5] = ["Show a task", "List ready work", "List open work", "Search", "Add a task"];

struct Tool {
    name: &'static str,
    /// Within the folder that `bench/setup` installs in. Fairway has none.
    program: Option<&'static str>,
    furnish: fn(Backlog, &Sandbox),
    /// Fewer for a tool that takes seconds.
    rounds: u32,
    /// For each of the works. It is empty if the tool has no such command.
    lines: [&'static str; 5],
}

const TOOLS: [Tool; 3] = [
    Tool {
        name: "Fairway",
        program: None,
        furnish: Backlog::write_for_fairway,
        rounds: 9,
        lines: ["task-detail TASK-{n}", "ready", "list --status open", "search {word}", "add TASK-{n} --title {title}"],
    },
    Tool {
        name: "Backlog.md",
        // The native program, without the Node script that npm starts it through.
        program: Some(if cfg!(target_arch = "aarch64") {
            "backlog.md-linux-arm64/backlog"
        } else {
            "backlog.md-linux-x64/backlog"
        }),
        furnish: Backlog::write_for_backlog_md,
        rounds: 3,
        lines: [
            "task view {n} --plain",
            "task list --ready --plain",
            "task list --plain",
            "search {word} --plain",
            "task create {title} --plain",
        ],
    },
    Tool {
        name: "Task Master",
        program: Some(".bin/task-master"),
        furnish: Backlog::write_for_task_master,
        rounds: 1,
        lines: [
            "show {n} --json",
            "list --ready --json",
            "list --status pending --json",
            "",
            "add-task --title {title} --description None",
        ],
    },
];

struct Player {
    tool: &'static Tool,
    sandbox: Sandbox,
    program: PathBuf,
    /// What taking the network away costs, which is not the tool's to pay.
    handicap: f64,
}

fn offline(sandbox: &Sandbox, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = sandbox.program("unshare");
    command.args(["--map-root-user", "--net"]).arg(program);
    command.envs([("DO_NOT_TRACK", "1"), ("TASKMASTER_SKIP_AUTO_UPDATE", "1"), ("NODE_COMPILE_CACHE", "../compiled")]);
    command
}

impl Player {
    fn new(tool: &'static Tool, backlog: Backlog) -> Result<Self> {
        let (sandbox, installed) = (Sandbox::empty(), repository().join(".tools/rivals/node_modules"));
        (tool.furnish)(backlog, &sandbox);
        let Some(program) = tool.program.map(|program| installed.join(program)) else {
            return Ok(Self { tool, sandbox, program: binary("fairway"), handicap: 0.0 });
        };
        if !program.exists() {
            return Err(format!("{} is not installed; run bench/setup", tool.name).into());
        }
        let idle: Vec<_> = (0..5).map(|_| time(&mut offline(&sandbox, "true"), 0)).collect::<Result<_>>()?;
        Ok(Self { tool, sandbox, program, handicap: median(&idle) })
    }

    /// The time, and the tasks that the answer has.
    fn ask(&self, line: &str, task: u32) -> Result<(f64, BTreeSet<u32>)> {
        let mut command = match self.tool.program {
            Some(_) => offline(&self.sandbox, &self.program),
            None => self.sandbox.program(&self.program),
        };
        let fill = |word: &str| {
            word.replace("{n}", &task.to_string()).replace("{title}", &title(task)).replace("{word}", RARE_WORD)
        };
        command.args(line.split(' ').map(fill));
        let (started, output) = (Instant::now(), command.output()?);
        let took = millis(started.elapsed()) - self.handicap;
        if !output.status.success() {
            return Err(format!("{} `{line}`: {}", self.tool.name, String::from_utf8_lossy(&output.stderr)).into());
        }
        Ok((took, tasks_in(&String::from_utf8_lossy(&output.stdout))))
    }

    /// A wrong answer is an error, so that it is never timed as work.
    fn time(&self, work: usize, backlog: Backlog, round: u32) -> Result<f64> {
        let (line, last) = (self.tool.lines[work], backlog.0);
        let (task, is_right): (_, &dyn Fn(BTreeSet<u32>) -> bool) = match work {
            // A task's page may name its neighbours, and a search may be fuzzy.
            0 | 3 => (last, &|found| found.contains(&last) && found.len() <= 3),
            1 => (last, &|found| found.into_iter().eq(backlog.ready())),
            2 => (last, &|found| found.into_iter().eq(backlog.open())),
            _ => (last + 1 + round, &|_| true),
        };
        let (took, found) = self.ask(line, task)?;
        if is_right(found) { Ok(took) } else { Err(format!("{} answered `{line}` wrongly", self.tool.name).into()) }
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        self.sandbox.root.parent().into_iter().for_each(scratch::remove_files);
    }
}

/// Each work is judged against the faster rival.
fn play(backlog: Backlog) -> Result<Vec<Goal>> {
    let players: Vec<_> = TOOLS.iter().map(|tool| Player::new(tool, backlog)).collect::<Result<_>>()?;
    // Untimed, so that each program's caches are warm.
    players.iter().try_for_each(|player| player.time(0, backlog, 0).map(drop))?;
    let mut goals = Vec::new();
    for (work, name) in WORKS.into_iter().enumerate() {
        let mut times = vec![Vec::new(); players.len()];
        for round in 0..TOOLS[0].rounds {
            let plays = |tool: &Tool| round < tool.rounds && !tool.lines[work].is_empty();
            for (player, times) in players.iter().zip(&mut times).filter(|(player, _)| plays(player.tool)) {
                times.push(player.time(work, backlog, round)?);
            }
        }
        let [ours, one, other] = [0, 1, 2].map(|place| (TOOLS[place].name, median(&times[place])));
        let (faster, slower) = if other.1 < one.1 { (other, one) } else { (one, other) };
        let aside = if slower.1.is_nan() { " has none".into() } else { format!(": {} ms", rounded(slower.1)) };
        let (work, beside) =
            (format!("{name}, among {} tasks", backlog.0), format!("{}{aside}; {}", slower.0, faster.0));
        goals.push(Goal::new(work, ours.1, "ms").beside(beside, faster.1, Bound::Better(10.0)));
    }
    for player in &players {
        let (_, open) = player.ask(player.tool.lines[2], 0)?;
        if !open.into_iter().eq(*backlog.open().start()..=backlog.0 + player.tool.rounds) {
            return Err(format!("{} lost a task that was added", player.tool.name).into());
        }
    }
    Ok(goals)
}

pub fn rivals(_: &Selection) -> Result<Vec<Goal>> {
    Ok([play(LARGE)?, summed_up("Each of those on a small backlog", play(SMALL)?)].concat())
}
