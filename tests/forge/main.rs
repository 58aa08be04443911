//! Pull requests and CI: against a real Gitea, and against a mock of GitHub.

mod gitea;
mod gitea_server;
mod github;
mod merges;
mod outages;
mod reviews;

use fairway_tests::{Background, GITHUB_TOKEN, GitHub, Sandbox, eventually};
use serde_json::Value;

const CONFIG: &str = r#"
[gates]
default_review_domains = ["reviewer"]

[watcher]
escalate_to = ["log"]

[[roles]]
name = "backend"

[[roles]]
name = "reviewer"

[[provider_targets]]
domain = "backend"
type = "notifier"
target = "log"

[[external_notifiers]]
name = "log"
type = "log"
mode = "send"
"#;

const UNIT: &str = "[[checks]]\nname = \"unit\"\ncommand = \"true\"\n";

/// A repo on `main`. Each task gets a worktree and a branch of its own name.
struct Shop(Sandbox);

impl std::ops::Deref for Shop {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Shop {
    fn new(config: &str, token: &str) -> Self {
        let mut project = Sandbox::uninitialised();
        project.set("FAIRWAY_FORGE_TOKEN", token).configure(&format!("{CONFIG}{config}"));
        project.shell("git init -qb main; seq 9 > numbers; fairway init; git add -A; git commit -qm start").ok();
        Self(project)
    }

    /// `more` goes on from the `[forge]` table.
    fn on_github(more: &str) -> (Self, GitHub) {
        let github = GitHub::start();
        (Self::new(&format!("{}interval = \"50ms\"\n{more}", github.config()), GITHUB_TOKEN), github)
    }

    #[track_caller]
    fn at(&self, id: &str, script: &str) -> String {
        self.shell(&format!("cd ../{id}\n{script}")).ok().stdout.trim().into()
    }

    /// Gives its first commit.
    fn begin(&self, id: &str) -> String {
        self.shell(&format!("fairway add {id} --title x --role backend; git worktree add -qb {id} ../{id} main")).ok();
        self.at(id, &format!("fairway claim {id} --as backend"));
        self.commit(id, id, "first")
    }

    fn commit(&self, id: &str, file: &str, line: &str) -> String {
        self.at(id, &format!("echo {line} >> {file}; git add -A; git commit -qm {line}; git rev-parse HEAD"))
    }

    fn route(&self, id: &str) {
        self.at(id, &format!("fairway route review {id} --as backend"));
    }

    fn approve(&self, id: &str) {
        self.route(id);
        self.ok(&format!("record review {id} --verdict approve --as reviewer"));
    }

    fn watch(&self) -> Background {
        self.spawn("watch --send")
    }

    fn issues(&self, id: &str) -> Vec<String> {
        serde_json::from_value(self.run(&format!("merge-ready {id} --json")).json()["issues"].clone()).unwrap()
    }

    #[track_caller]
    fn until(&self, line: &str, words: &str) {
        let last = std::cell::RefCell::new(None);
        let waited = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            eventually(words, || last.borrow_mut().insert(self.run(line)).stdout.contains(words).then_some(()))
        }));
        assert!(waited.is_ok(), "{}", last.take().unwrap());
    }

    /// Each verdict as "domain verdict reviewer".
    fn verdicts(&self, id: &str) -> Vec<String> {
        let words = |it: &Value| ["domain", "verdict", "reviewer"].map(|key| it[key].as_str().unwrap()).join(" ");
        self.json(&format!("task-detail {id}"))["reviews"].as_array().unwrap().iter().map(words).collect()
    }
}
