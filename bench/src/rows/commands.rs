//! The commands. In each list, a line is a row's name, a bar, and the rest of its command line.
//!
//! A line with no name prepares for the next, and one that ends in `!` and a number exits with that code. One that ends
//! in `>` and a field's name leaves that field of its JSON as `{last}`.

use std::fs::File;
use std::slice;

use fairway_tests::Sandbox;

use super::{Session, Step, Store};
use crate::Result;
use crate::figures::{Engine, Kind, Shape};
use crate::machine::peer;
use crate::process::time;

pub const SHELL_READ: &str = "`sqlite3`, one read";
pub const SHELL_INSERT: &str = "`sqlite3`, one durable insert";

const TASK_READS: &str = "
    task-detail | {task}
    task-detail --json | {task}
    why | {task}
    why --json | {task}
    packet review --json | {task}
    tree --json | {task}
    packet review | {task}
    comment --all | {task}
    log | {task} --limit 20
    review-waits list --task | {task}
    wait list --task | {task}
    monitor status --task | {task}
    merge-ready | {task} !1
    advisory validate | {task} --action inspect_task --target-role backend --confidence 0.8 --rationale Quiet \
        --cited-fact task:{task}";

const OVERVIEWS: &str = "
    coordinator plan |
    wait list |";

const OPEN_WORK: &str = "
    version |
    config validate |
    ready |
    list --status blocked |
    list --status open |
    list --since | 1d
    list --track | {track}
    log --since | 1h
    search probe |
    tree |
    status |
    status PROBE |
    status --json |
    ready --json |
    list --json --status open |
    list --ready --role | backend
    list --tag | auth --status open
    coordinator status |
    coordinator preflight |
    coordinator tick |
    coordinator report |
    review-waits list |
    review-waits wake |
    wait tick |
    wait wake |
    wakes list |
    reconcile active | --dry-run
    session status |
    session reconcile | --dry-run
    checkpoint status |
    checkpoint stale |
    monitor status |
    memory show | --track {track}
    memory stale |
    live-window status |
    live-window control-room |
    live-window retry-budget status |
    audit failure-routing |
    budget |
    share list |
    notify notifiers |
    notify dry-run | --notifier wakes --task {task} --domain ops
    project list |
    advisory adapters |
    advisory ask | {task}
    doctor | !1

    init |
    setup | claude --dry-run
    task-detail MISTYPED | !3";

/// Most tasks have this word.
const COMMON_WORD: &str = "
    search runbook |
    search --status open runbook |";

const WEEK_REPORTS: &str = "
    digest | --since 12h
    delivery report | --since 7d
    delivery report --json | --since 7d
    usage report | --since 7d
    automation candidates | --since 7d";

const WHOLE_STORE: &str = "
    list |
    wait list --all |
    db export | export-{n}.jsonl
    db backup | backup-{n}.db
    db check |";

/// Each makes a new SQLite database from what the row above it wrote.
const RESTORES: &str = "
    | db export moved-{n}.jsonl
    db import | moved-{n}.jsonl --db imported-{n}.db
    | db backup moved-{n}.db
    db restore | moved-{n}.db --db restored-{n}.db";

/// The whole life of a task, which leaves no open work behind.
const TASK_WRITES: &str = "
    add | NEW-{n} --title 'Rate-limit logins' --role backend --review-domains ops
    update | NEW-{n} --priority 1
    update --add-tag | auth NEW-{n}
    claim | NEW-{n} --as backend
    session upsert | --id new-{n} --role backend --task-id NEW-{n}
    checkpoint record | NEW-{n} --summary 'The limiter is done'
    record evidence | NEW-{n} --command-text 'cargo test' --result pass
    | record evidence NEW-{n} --command-text 'make docs' --result fail > id
    record withdrawal | NEW-{n} {last} --reason 'The runner had no network'
    record usage | NEW-{n} --provider codex --model large --input-tokens 12000 --output-tokens 2200
    budget renew --task | NEW-{n}
    monitor start | new-ci-{n} --task NEW-{n} --kind ci
    wait add | --task NEW-{n} --on ci_finished
    monitor finish | new-ci-{n} --result pass
    wait ack | --task NEW-{n}
    route review | NEW-{n}
    comment | NEW-{n} 'The counter is never reset' --path src/login.rs --line 42 --as ops
    comment --resolve | 1 NEW-{n} 'It is now' --as backend
    record handoff | NEW-{n} --to ops --payload 'Start at the login handler'
    record notification | NEW-{n} --domain ops --state sent
    record review | NEW-{n} --reviewer ops --verdict approve
    live-window record | NEW-{n} --phase packet_ready --target-close-by 2h
    live-window retry-budget record | NEW-{n} --meaningful-failures 1
    | live-window record NEW-{n} --phase blocked
    record completion-handback | NEW-{n} --to coordinator --next-action 'Schedule the deploy'
    | wait ack --task NEW-{n}
    | record completion-handback NEW-{n} --to coordinator --next-action Deploy > handoff_id
    record completion-handback-supersede | NEW-{n} --handoff-id {last} --reason 'Sent twice'
    set-status | NEW-{n} done
    session end | new-{n}";

const OTHER_WRITES: &str = "
    import | backlog.yaml
    import --dry-run | issues.jsonl
    import --prefix | N{n} issues.jsonl
    | add NEXT-{n} --title 'Rotate the keys' --role security
    claim --next | --as security
    check | NEXT-{n} -- true
    wait add --on answer | --task NEXT-{n} --reason 'Which key?'
    wait cancel | --task NEXT-{n}
    | wait add --on answer --task NEXT-{n} --reason 'Which vault?' > wait_id
    wait answer | {last} 'The old one'
    | wait ack --task NEXT-{n}
    | add ASK-{n} --title 'Rotate the keys' --role security --review-domains coordinator
    | claim ASK-{n} --as security
    | route review ASK-{n} --as security
    nudge | ASK-{n}
    notify send | --notifier wakes --task ASK-{n} --domain coordinator
    cancel | ASK-{n} --reason 'Out of scope'
    packet retry | NEXT-{n} --source-sha 4f2a9c1 --operator-surface staging --artifact-dir out \
        --evidence-contract out.json --allowed-action Read --forbidden-action Write --expires-at 2h \
        --prior-failure-closure Mended
    done | NEXT-{n}
    memory update | --track other --current-objective 'Objective {n}'
    mute | --task {task} --for 1h
    unmute | --task {task}
    share create | --task {task}
    | share create --task {task} > id
    share revoke | {last}
    project add | --name bench
    project remove | bench
    notify test | wakes";

/// What an agent asks about itself, turn by turn. The first session has no role, and the second is one of many in its.
const ONE_AGENT: &str = "
    hook start | claude < event.json
    hook turn | claude < event.json
    hook tool | claude < event.json
    hook prompt | claude < event.json
    hook interrupt | claude < event.json
    hook fail | claude < event.json
    | hook turn claude < event.json
    hook stop | claude < event.json
    hook end | claude < event.json
    hook start --as | backend codex < worker.json
    hook stop --as | backend codex --hold 0s < worker.json
    hook end --as | backend codex < worker.json
    | add OWN-{n} --title 'Rate-limit logins' --role backend --review-domains ops
    | claim OWN-{n} --as backend
    | route review OWN-{n} --as backend
    | record review OWN-{n} --reviewer ops --verdict changes --reason Slow --as ops
    wait block --task | OWN-{n} --as backend --timeout 10s
    | route review OWN-{n} --as backend
    | record review OWN-{n} --reviewer ops --verdict approve --as ops
    wait block --as | backend --timeout 10s
    | set-status OWN-{n} done --as backend
    memory append | --track other --decision 'Decision {n}'
    memory packet | --track {track} --for codex";

/// It leaves its tasks open, so it comes after the rest.
const CAPTURE: &str = "add --title | 'Idea {n}'";

enum Line {
    Fairway(String, i32),
    Noting(String, String),
    Shell([&'static str; 2]),
}

fn steps(kind: Kind, lines: &str) -> impl Iterator<Item = Step<Line>> {
    lines.lines().filter_map(|line| line.split_once('|')).map(move |(name, rest)| {
        let (name, (rest, code)) = (name.trim(), rest.rsplit_once('!').unwrap_or((rest, "0")));
        let work = match rest.split_once(" > ") {
            Some((line, field)) => Line::Noting(line.into(), field.into()),
            None => Line::Fairway(format!("{name} {rest}"), code.parse().unwrap_or_default()),
        };
        Step { name: if name.is_empty() { String::new() } else { format!("`{name}`") }, kind, work }
    })
}

impl Line {
    /// `last` is what the last `Noting` line noted.
    fn run(&self, store: &Store, last: &mut String, number: u32) -> Result<f64> {
        let sandbox = &store.site.sandbox;
        match self {
            Self::Fairway(line, code) => {
                let line = store.fill(line, number).replace("{last}", last);
                match line.split_once(" < ") {
                    Some((line, input)) => {
                        time(sandbox.command(line).stdin(File::open(sandbox.root.join(input))?), *code)
                    }
                    None => time(&mut sandbox.command(&line), *code),
                }
            }
            Self::Noting(line, field) => {
                let output = sandbox.command(&store.fill(line, number)).arg("--json").output()?;
                let answer: serde_json::Value = serde_json::from_slice(&output.stdout)?;
                *last = answer.get(field).ok_or_else(|| format!("{line}: {answer}"))?.to_string();
                Ok(0.0)
            }
            Self::Shell([file, sql]) => {
                time(sandbox.program(peer("sqlite3")?).arg(file).arg(store.fill(sql, number)), 0)
            }
        }
    }
}

impl Session<'_> {
    fn commands(&mut self, steps: impl Iterator<Item = Step<Line>>, linked: bool) {
        let mut stores: Vec<_> = self.stores.iter().map(|store| (store, String::new())).collect();
        let steps: Vec<_> = steps.collect();
        self.rounds(&mut stores, (&steps, linked), |store, last, line, number| line.run(store, last, number));
    }

    fn shell(&self, name: &str, arguments: [&'static str; 2]) -> Option<Step<Line>> {
        let step = Step { name: name.into(), kind: Kind::Peer, work: Line::Shell(arguments) };
        (self.stores[0].column.engine == Engine::Sqlite && peer("sqlite3").is_ok()).then_some(step)
    }

    pub(super) fn reading_commands(&mut self) {
        let read = ["file:.fairway/state.db?mode=ro", "SELECT task FROM subjects WHERE subject = 'task:{task}'"];
        self.commands(self.shell(SHELL_READ, read).into_iter().chain(steps(Kind::TaskRead, TASK_READS)), false);
        let bare = Step { name: "`fairway`, bare".into(), kind: Kind::OpenWork, work: Line::Fairway(String::new(), 0) };
        let open_work =
            [bare].into_iter().chain(steps(Kind::Overview, OVERVIEWS)).chain(steps(Kind::OpenWork, OPEN_WORK));
        let of_history = steps(Kind::WeekReport, WEEK_REPORTS).chain(steps(Kind::WholeStore, COMMON_WORD));
        self.commands(open_work.chain(of_history), false);
    }

    pub(super) fn writing_commands(&mut self) -> Result<()> {
        let insert = ["shell.db", "PRAGMA synchronous = FULL; INSERT INTO facts VALUES ({n}, 'Rate-limit logins')"];
        let shell = self.shell(SHELL_INSERT, insert);
        self.stores.iter().try_for_each(|store| write_inputs(&store.site.sandbox, shell.is_some()))?;
        self.commands(shell.into_iter().chain(steps(Kind::TaskWrite, TASK_WRITES)), true);
        self.commands(steps(Kind::OpenWork, OTHER_WRITES), true);
        self.commands(steps(Kind::OneAgent, ONE_AGENT), true);
        self.commands(steps(Kind::TaskWrite, CAPTURE), false);
        // These go last, because the files that they write keep the disk busy.
        for store in self.stores {
            let whole_store = match store.column.shape {
                Shape::Scaled(scale) => scale <= 10 || self.selection.thorough,
                Shape::OpenFixed(_) => false,
                Shape::Awkward(_) => true,
            };
            let mut alone = Session { table: self.table, selection: self.selection, stores: slice::from_ref(store) };
            if whole_store {
                alone.commands(steps(Kind::WholeStore, WHOLE_STORE), false);
            }
            if whole_store && store.column.engine == Engine::Sqlite {
                alone.commands(steps(Kind::WholeStore, RESTORES), true);
            }
        }
        Ok(())
    }
}

fn write_inputs(sandbox: &Sandbox, has_shell: bool) -> Result<()> {
    if has_shell {
        let schema = "PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS facts (seq INTEGER PRIMARY KEY, body)";
        time(sandbox.program(peer("sqlite3")?).args(["shell.db", schema]), 0)?;
    }
    sandbox.write("backlog.yaml", "- {id: IMPORTED, title: Rotate the keys, role: ops}\n");
    let issue = |n| format!(r#"{{"id": "b-{n}", "title": "Key {n}", "status": "closed", "issue_type": "task"}}"#);
    sandbox.write("issues.jsonl", fairway_model::text::joined((0..10).map(issue), "\n"));
    sandbox.write("event.json", r#"{"session_id": "0f1e2d3c-4b5a-4978-8796-a5b4c3d2e1f0"}"#);
    sandbox.write("worker.json", r#"{"session_id": "1f1e2d3c-4b5a-4978-8796-a5b4c3d2e1f1"}"#);
    Ok(())
}
