//! Random histories through the real binary, against an oracle that asks only git.
//!
//! Each edit writes a line that exists nowhere else, so content is the set of lines that `git diff` shows.

use std::collections::BTreeSet;

use fairway_tests::Sandbox;

use crate::{STEPS, play_in, repo};

type Lines = BTreeSet<String>;

struct History {
    project: Sandbox,
    dice: fastrand::Rng,
    script: Vec<String>,
    /// What the branch changed when it last had anything that the trunk lacked.
    work: Lines,
    approved: Option<Lines>,
    /// Each run of the check: the content, the result, and all the files as a digest.
    results: Vec<(Lines, bool, String)>,
    /// The files of the branch, or of the trunk as the work landed there.
    files: String,
    merged: bool,
    deleted: bool,
    dirty: bool,
}

impl History {
    fn play(&mut self, script: &str) -> bool {
        self.script.push(script.into());
        self.project.shell(&format!("{STEPS}{script}")).code == 0
    }

    /// With `files`, uncommitted edits count.
    fn lines(&self, files: bool) -> Lines {
        let tip = if files { "" } else { "HEAD" };
        let diff =
            play_in(&self.project, &format!("at A; git diff -U0 $(git merge-base origin/main HEAD) {tip}")).stdout;
        diff.lines().filter(|line| line.starts_with(['+', '-'])).map(Into::into).collect()
    }

    /// The trunk's lines are not the branch's, so nothing conflicts.
    fn edit(&mut self, who: char) -> String {
        let line = self.dice.u8(1..10) * 2 + if who == 't' { 20 } else { 0 };
        format!("sed -i '{line}s/.*/{who}{}/' numbers", self.script.len())
    }

    fn check(&mut self) {
        let passes = self.dice.u8(..5) > 0;
        self.play(&format!("at A; PASSES={} fairway check A", if passes { "true" } else { "false" }));
        self.results.push((self.lines(true), passes, self.digest("cat numbers")));
    }

    fn digest(&self, command: &str) -> String {
        play_in(&self.project, &format!("at A; {command} | cksum")).stdout
    }

    fn work(&mut self) {
        let (edit, was_dirty) = (self.edit('w'), std::mem::take(&mut self.dirty));
        let step = match self.dice.u8(..9) {
            0..3 if was_dirty => "git checkout -q .".into(),
            _ if was_dirty => "git commit -qam w".into(),
            0 => format!("{edit}; git commit -qam w"),
            1 => format!("{edit}; git commit -q --amend -am w"),
            2 | 3 => {
                self.dirty = true;
                edit
            }
            4 => "git reset -q --soft $(git merge-base origin/main HEAD); git commit -qm squashed".into(),
            5 | 6 => "git rebase -q origin/main".into(),
            _ => "git merge -q -m in origin/main".into(),
        };
        assert!(self.play(&format!("at A; {step}")), "{}", self.script.join("\n"));
        (self.work, self.files) = (self.lines(false), self.digest("git show HEAD:numbers"));
    }

    fn merge(&mut self) {
        let script = match self.dice.u8(..3) {
            0 => "git pull -q; merge A; git push -q",
            1 => "git pull -q; squash A; git push -q",
            _ => {
                "git push -qf origin bA; at other; git pull -q; git merge -q --squash origin/bA; git commit -qm pr
                git push -q; git push -q origin :bA; at project; git fetch -qp"
            }
        };
        self.merged = self.play(script);
        if self.merged {
            self.files = self.digest("git show origin/main:numbers");
        }
    }

    fn step(&mut self) {
        let edit = self.edit('t');
        match self.dice.u8(..16) {
            0..3 => drop(self.play(&format!(
                "at other; git pull -q; {edit}; git commit -qam t; git push -q; at project; git fetch -q"
            ))),
            _ if self.deleted => {}
            3..9 if self.merged => self.deleted = self.play("tidy A"),
            _ if self.merged => {}
            3..7 => self.work(),
            7..10 => self.check(),
            10..13 => {
                self.play("pass A");
                self.approved = Some(self.work.clone());
            }
            _ if self.dirty || self.approved.is_none() => self.check(),
            _ => self.merge(),
        }
    }

    /// Whether it may merge, and whether it may close.
    fn by_the_oracle(&self) -> (bool, bool) {
        let log = play_in(&self.project, "git log -p -U0 --format= main origin/main").stdout;
        let on_trunk =
            self.work.iter().filter(|line| line.starts_with("+w")).all(|line| log.lines().any(|it| it == line));
        let runs = self.results.iter().rev().filter(|(lines, ..)| *lines == self.work);
        let passed = runs.take_while(|(_, passed, _)| *passed).any(|(.., files)| *files == self.files);
        let good = passed && self.approved.as_ref() == Some(&self.work);
        (good && !self.dirty, good && on_trunk)
    }

    fn by_fairway(&self) -> (bool, bool) {
        // Neither asks in a way that records what git shows, so no answer helps a later one.
        let detail = self.project.json("task-detail A");
        let unmet: Vec<_> = detail["gates"].as_array().unwrap().iter().filter(|gate| gate["ok"] == false).collect();
        (unmet.iter().all(|gate| gate["kind"] == "landed"), unmet.is_empty())
    }
}

#[test]
fn no_history_gives_a_false_yes_or_a_false_no() {
    let seeds = std::env::var("FAIRWAY_GIT_HISTORIES").map_or(6, |count| count.parse().unwrap());
    let mut answers = BTreeSet::new();
    for seed in 0..seeds {
        let project = repo();
        play_in(
            &project,
            "set_up \"[[checks]]\nname = 'it'\ncommand = '\\$PASSES'\"; git clone -q --bare . ../origin; git clone -q ../origin ../other
            git remote add origin ../origin; git fetch -q; git branch -qu origin/main
            begin A; sed -i 2s/.*/w/ numbers; git commit -qam w",
        );
        let (dice, script, work, results) = (fastrand::Rng::with_seed(seed), Vec::new(), Lines::new(), Vec::new());
        let mut history = History {
            project,
            dice,
            script,
            work,
            approved: None,
            results,
            files: String::new(),
            merged: false,
            deleted: false,
            dirty: false,
        };
        (history.work, history.files) = (history.lines(false), history.digest("cat numbers"));
        for _ in 0..16 {
            history.step();
            let expected = history.by_the_oracle();
            assert_eq!(history.by_fairway(), expected, "seed {seed}:\n{}", history.script.join("\n"));
            answers.insert(expected);
        }
        let exits = ["merge-ready A", "set-status A done"].map(|line| history.project.run(line).code == 0);
        assert_eq!((exits[0], exits[1]), history.by_the_oracle(), "seed {seed}:\n{}", history.script.join("\n"));
    }
    assert_eq!(answers.len(), 3, "each answer came up");
}
