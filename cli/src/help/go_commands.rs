//! Commands of the Go Fairway that this one lacks, and what does their job here.

use fairway_model::Error;

/// A command comes before any that it starts with.
const COUNTERPARTS: &[(&str, &str)] = &[
    ("work start", "use `fairway claim ID`"),
    ("work status", "use `fairway why ID`"),
    ("work verify", "use `fairway check ID -- COMMAND`"),
    ("work close", "use `fairway merge-ready ID`, merge, then `fairway set-status ID done`"),
    ("work", "use `fairway claim`, `fairway check`, `fairway route review` and `fairway set-status`"),
    ("workflow", "use `fairway merge-ready ID`, or `fairway why ID`"),
    ("spawn", "use `fairway add ID --title TITLE --role ROLE --parent PARENT`"),
    ("tree", "use `fairway list`, or `fairway task-detail ID`"),
    ("lane", "use `git worktree` and `fairway session upsert`"),
    ("worktree", "use `git worktree`; all of a repo's worktrees share its project"),
    ("decision", "use `fairway memory append --track TRACK --decision TEXT`"),
    ("wait resolve", "use `fairway wait ack`, or `fairway wait cancel`"),
    ("route review-preflight", "use `fairway coordinator preflight`"),
    ("audit notifications", "use `fairway wakes list` and `fairway review-waits list`"),
    ("db migrate", "nothing is needed: the first command upgrades the database"),
];

/// For a command line in which `unknown` is no subcommand.
pub fn pointer(unknown: &str, words: &[String]) -> Option<Error> {
    let (command, advice) = COUNTERPARTS.iter().find(|(command, _)| {
        let parts: Vec<_> = command.split(' ').collect();
        parts.contains(&unknown) && words.windows(parts.len()).any(|typed| typed == parts)
    })?;
    Some(Error::usage(format!("`{command}` is a command of the Go Fairway, and not of this one")).hint(*advice))
}
