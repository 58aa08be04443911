//! Random histories, against an oracle that reads only `git diff` and `git log`.
//!
//! Every edit writes a line that exists nowhere else. So content is the set of lines that a diff adds and removes, and
//! a line is on the trunk if the trunk's log ever added it.

use std::collections::BTreeSet;

use fairway_git::{Change, Standing};

use crate::Site;

type Lines = BTreeSet<String>;

struct History {
    site: Site,
    dice: fastrand::Rng,
    script: Vec<String>,
    start: String,
    seen: Option<Change>,
    approved: Option<(Change, Lines)>,
    /// What the branch changed when it last had anything that the trunk lacked.
    work: Lines,
    merged: bool,
    deleted: bool,
}

const TRUNK: &str = "trunk=main; git merge-base --is-ancestor origin/main main || trunk=origin/main";

impl History {
    fn play(&mut self, script: &str) -> bool {
        self.script.push(script.into());
        let undo = "for d in repo work other; do (cd $d; git rebase --abort; git cherry-pick --abort; git reset --hard) || :; done";
        self.site.attempt(script).is_ok() || self.site.attempt(undo).is_err()
    }

    fn edit(&mut self, who: char) -> String {
        let line = format!("{who}{}", self.script.len());
        match (self.dice.u8(..4), self.dice.choice(['a', 'b']).unwrap()) {
            (0, _) => format!("echo {line} > {line}; git add -A"),
            (_, file) => format!("sed -i '{}s/.*/{line}/' {file}; git add -A", self.dice.u8(1..8) * 2),
        }
    }

    fn move_the_trunk(&mut self) {
        let edit = self.edit('t');
        match self.dice.u8(..3) {
            0 => self.play(&format!("cd repo; git pull -q; {edit}; git commit -qm t; git push -q")),
            1 => self.play(&format!(
                "cd other; git pull -q; {edit}; git commit -qm t; git push -q; git -C ../repo fetch -q"
            )),
            _ => self.play("cd repo; git pull -q"),
        };
    }

    fn work_on_the_branch(&mut self) {
        let edit = self.edit('w');
        let step = match self.dice.u8(..9) {
            0..=1 => format!("{edit}; git commit -qm w"),
            _ if self.work.is_empty() => format!("{edit}; git commit -qm w"),
            2 => format!("{edit}; git commit -q --amend -m w"),
            3 => "git commit -q --amend -m reworded".into(),
            4 => "git reset -q --soft $(git merge-base $trunk work); git commit -qm squashed".into(),
            5 => "git rebase -q $trunk".into(),
            6 => "git merge -q -m in $trunk".into(),
            7 => "git rebase -q -X theirs $trunk".into(),
            _ => "git merge -q -X theirs -m in $trunk".into(),
        };
        self.play(&format!("cd work; {TRUNK}; {step}"));
        let diff = self.site.run(&format!("cd work; {TRUNK}; git diff -U0 $trunk...work"));
        self.work = diff.lines().filter(|line| line.starts_with(['+', '-'])).map(Into::into).collect();
    }

    fn merge(&mut self) {
        let (remote, how) = (self.dice.bool(), self.dice.u8(..4));
        let merge = match how {
            0 => "git merge -q --no-ff -m merge $work",
            1 => "git merge -q --ff-only $work",
            2 => "git merge -q --squash $work; git commit -qm squash",
            _ => "git cherry-pick --no-merges main..$work",
        };
        // Once the branch is gone, nothing in git tells the last of such commits from someone else's next one.
        if how == 3 || how == 1 && remote {
            self.seen = self.site.work(self.seen.as_ref(), Some(&self.start)).map(|work| work.change);
        }
        if how == 3 && !self.site.run("cd repo; git rev-list --merges origin/main..work").is_empty() {
            return;
        }
        self.merged = self.play(&match remote {
            true => format!("cd other; git pull -q; git fetch -q ../repo work; work=FETCH_HEAD; {merge}; git push -q; git -C ../repo fetch -q"),
            false => format!("cd repo; git pull -q; work=work; {merge}; git push -q"),
        });
    }

    fn step(&mut self) {
        match self.dice.u8(..12) {
            0..3 => self.move_the_trunk(),
            _ if self.deleted => self.move_the_trunk(),
            3..6 if self.merged => drop(self.play(&format!("cd work; {TRUNK}; git reset -q --hard $trunk"))),
            6..10 if self.merged => self.delete(),
            _ if self.merged => self.move_the_trunk(),
            _ if self.work.is_empty() => self.work_on_the_branch(),
            3..8 if self.approved.is_some() || self.dice.bool() => self.work_on_the_branch(),
            3..10 => {
                self.script.push("# approve".into());
                let change = self.site.work(self.seen.as_ref(), Some(&self.start)).unwrap().change;
                (self.seen, self.approved) = (Some(change.clone()), Some((change, self.work.clone())));
            }
            _ if self.approved.is_none() => {}
            _ if self.dice.u8(..8) == 0 => self.delete(),
            _ => self.merge(),
        }
    }

    fn delete(&mut self) {
        self.deleted = self.play("cd repo; git worktree remove ../work; git branch -qD work");
    }

    /// Whether the approval stands for work that is yet to merge, and whether the task may close.
    fn by_the_oracle(&self, approved: &Lines) -> (bool, bool) {
        let log = self.site.run("cd repo; git log -p -U0 --format= main origin/main");
        let mut added = approved.iter().filter(|line| line.starts_with("+w"));
        let on_trunk = added.all(|line| log.lines().any(|logged| logged == line));
        let stands = *approved == self.work;
        (stands && !on_trunk && !self.deleted, stands && on_trunk)
    }

    fn by_the_crate(&self, approved: &Change) -> (bool, bool) {
        let work = self.site.work(self.seen.as_ref(), Some(&self.start)).unwrap();
        let same = |change| self.site.repo().same(approved, change).unwrap();
        match &work.standing {
            Standing::Unmerged => (same(&work.change), false),
            Standing::Landed { instead, .. } => (false, same(instead.as_ref().unwrap_or(&work.change))),
            Standing::NoChanges | Standing::Lost | Standing::Reverted => (false, false),
        }
    }
}

#[test]
fn no_history_gives_a_false_yes_or_a_false_no() {
    let seeds = std::env::var("FAIRWAY_GIT_HISTORIES").map_or(8, |count| count.parse().unwrap());
    let mut answers = BTreeSet::new();
    for seed in 0..seeds {
        let site = Site::new();
        let start = site.run(
            "git clone -q --bare repo origin; git clone -q origin other; git -C origin branch -qD work; cd repo
            git remote add origin ../origin; git fetch -q; git branch -qu origin/main; git rev-parse main",
        );
        let (dice, script, work) = (fastrand::Rng::with_seed(seed), Vec::new(), Lines::new());
        let mut history =
            History { site, dice, script, start, seen: None, approved: None, work, merged: false, deleted: false };
        for _ in 0..20 {
            history.step();
            let Some((change, lines)) = &history.approved else { continue };
            let expected = history.by_the_oracle(lines);
            assert_eq!(history.by_the_crate(change), expected, "seed {seed}:\n{}", history.script.join("\n"));
            answers.insert(expected);
        }
    }
    assert_eq!(answers.len(), 3, "each answer came up");
}
