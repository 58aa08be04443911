//! Commands of the Go Fairway and of other trackers that this one lacks, and what does their job here.

use fairway_model::Error;

/// A command comes before any that it starts with.
const COUNTERPARTS: &[(&str, &str)] = &[
    ("adoption", "use `fairway doctor`"),
    ("agent-contract", "use `fairway setup AGENT`, which writes the agents' instructions"),
    ("agent-guide", "use `fairway setup AGENT`, which writes the agents' instructions"),
    ("audit export", "use `fairway db export`; its output is not signed"),
    ("audit notifications", "use `fairway wakes list` and `fairway review-waits list`"),
    ("batch", "use `fairway update ID --parent EPIC` to group tasks, and `fairway tree EPIC`"),
    ("completion-handback-report", "use `fairway wait list`"),
    ("contract", "use `--json`; docs/reference/json.md has each command's keys"),
    ("dashboard restart", IN_THE_FOREGROUND),
    ("dashboard start", IN_THE_FOREGROUND),
    ("dashboard status", IN_THE_FOREGROUND),
    ("dashboard stop", IN_THE_FOREGROUND),
    ("db compat", ON_POSTGRES),
    ("db migrate", "nothing is needed: the first command upgrades the database"),
    ("db rehearsal", ON_POSTGRES),
    ("decision", "use `fairway memory append --track TRACK --decision TEXT`"),
    ("dispatch-plan", "use `fairway coordinator plan`, or `fairway ready`"),
    ("git-check", "use `fairway merge-ready ID`"),
    ("health-report", "use `fairway coordinator status`"),
    ("lane", "use `git worktree` and `fairway session upsert`"),
    ("memory disposition", "use `fairway memory update --track TRACK --disposition STATE`"),
    ("memory history", "use `fairway memory show --track TRACK`, or `fairway log`"),
    ("memory reconcile", "use `fairway memory stale`"),
    ("packet context", "use `fairway task-detail ID`, or `fairway memory packet --track TRACK`"),
    ("packet rules", "use `fairway merge-ready ID`, which lists the task's gates"),
    ("packet watcher", "use `fairway monitor start`"),
    ("preflight", "use `fairway doctor`, or `fairway coordinator preflight`"),
    ("projects", "use `fairway project list`"),
    ("prune-stale", "nothing is needed: a task's state cannot outlive its definition"),
    ("quality-record", "use `fairway task-detail ID`"),
    ("readiness", "use `fairway merge-ready ID` for a task, and `fairway doctor` for the set-up"),
    ("record commit", "use `fairway route review ID --commit COMMIT`"),
    ("record guard-report", "use `fairway record evidence ID`"),
    ("record push-intent", "nothing is needed: `fairway set-status ID done` looks for the work on the trunk"),
    ("register", "use `fairway project add`"),
    ("review checkout", "use `fairway packet review ID`, which names the commit to review"),
    ("review-policy", "use `fairway delivery report`"),
    ("rough-edge", "use `fairway add TITLE --tag rough-edge`"),
    ("route review-preflight", "use `fairway coordinator preflight`"),
    ("rules", "use `[[checks]]` and `[[review_profiles]]` in the config"),
    ("server", "use `fairway dashboard` to read, and a Postgres database that the team shares to write"),
    ("session launch", "give the role a `start` in the config, and run `fairway watch --send`"),
    ("spawn", "use `fairway add TITLE --parent PARENT`"),
    ("status-report", "use `fairway coordinator status`"),
    ("timing-report", "use `fairway delivery report`"),
    ("tracker", "use `fairway import FILE` on the tracker's export; nothing is written back to it"),
    ("tui", "use `fairway`, or `fairway dashboard`"),
    ("unregister", "use `fairway project remove NAME`"),
    ("wait resolve", "use `fairway wait ack`, or `fairway wait cancel`"),
    ("work start", "use `fairway claim ID`"),
    ("work status", "use `fairway why ID`"),
    ("work verify", "use `fairway check ID -- COMMAND`"),
    ("work close", "use `fairway merge-ready ID`, merge, then `fairway set-status ID done`"),
    ("work", "use `fairway claim`, `fairway check`, `fairway route review` and `fairway set-status`"),
    ("workflow", "use `fairway merge-ready ID`, or `fairway why ID`"),
    ("worktree", "use `git worktree`; all of a repo's worktrees share its project"),
];

/// What people and agents who know another tracker type.
const HABITS: &[(&str, &str)] = &[
    ("assign", "use `fairway update ID --role ROLE`"),
    ("blocked", "use `fairway list --status open`, which says what stops each task"),
    ("delete", "use `fairway cancel ID --reason TEXT`; the record keeps every task"),
    ("dep", "use `fairway update ID --add-dependency OTHER`, or --remove-dependency"),
    ("label", "use `fairway update ID --add-tag TAG`, or --remove-tag"),
    ("reopen", "use `fairway set-status ID todo --reopen`"),
];

const IN_THE_FOREGROUND: &str = "use `fairway dashboard`, which runs in the foreground, or `fairway service`";
const ON_POSTGRES: &str = "use `fairway db export`, then `fairway db import FILE --db postgres://…`";

const WITHOUT_COUNTERPART: &str = "assurance, audit docs-backlog, audit verify, audit work-coverage, binary, control, \
    delivery resources, explain, harness, knowledge, packet architecture-map, packet boundary-guard, packet bugfix, \
    packet release-run, packet template, packet vertical-slice, parity, provenance, recipe, record friction, \
    record outcome, regression-pack, release, security";

/// The words of a command line, less its flags and the values of those that every command takes.
fn command_words(words: &[String]) -> Vec<&str> {
    let takes_a_value = |word: &String| ["--config", "--db", "--as", "--request-id"].contains(&word.as_str());
    let kept = words.iter().enumerate().filter(|(place, word)| {
        !word.starts_with('-') && !place.checked_sub(1).is_some_and(|before| takes_a_value(&words[before]))
    });
    kept.map(|(_, word)| word.as_str()).collect()
}

/// For this process's command line, if it is one of those.
pub fn pointer() -> Option<Error> {
    let words: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let (typed, lacking) = (command_words(&words), WITHOUT_COUNTERPART.split(", "));
    if let Some((command, advice)) = HABITS.iter().find(|(command, _)| typed.first() == Some(command)) {
        return Some(Error::usage(format!("there is no command `{command}`")).hint(*advice));
    }
    let mut commands =
        COUNTERPARTS.iter().copied().chain(lacking.map(|command| (command, "there is none like it here")));
    let (command, advice) = commands.find(|(command, _)| typed.starts_with(&Vec::from_iter(command.split(' '))))?;
    Some(Error::usage(format!("`{command}` is a command of the Go Fairway, and not of this one")).hint(advice))
}
