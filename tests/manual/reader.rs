//! Runs a page from top to bottom. An `sh` block must succeed, and a `console` block must print what it shows.

use std::cell::RefCell;
use std::sync::LazyLock;

use fairway_tests::{Background, Sandbox, Signal, eventually, repository};
use regex_lite::Regex;

/// Where a page leaves output out.
const GAP: &str = "...";
/// A reader runs these again until the agents have got that far.
const LOOKS: [&str; 2] = ["fairway why ", "fairway digest"];

/// Times, lengths of time, commits and ids that are numbered by the log.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\d{4}-\d\d-\d\dT[\d:.]+Z|\b(\d+(ms|s|m|h))+\b|\b[0-9a-f]{12,40}\b|\b(wait:|author-|reviewer-)\d+")
        .unwrap()
});
static WAIT_ID: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"wait:\d+").unwrap());

pub struct Reader<'a> {
    sandbox: &'a Sandbox,
    /// What runs in the second terminal.
    watcher: Option<Background>,
    /// A reader types the id that was printed last, and not the page's.
    wait_id: Option<String>,
}

impl<'a> Reader<'a> {
    pub fn new(sandbox: &'a Sandbox) -> Self {
        Self { sandbox, watcher: None, wait_id: None }
    }

    pub fn follow(mut self, page: &str) {
        let text = self.sandbox.read(repository().join(page));
        for (place, part) in text.split("```").enumerate() {
            match part.split_once('\n').filter(|_| place % 2 == 1) {
                Some(("sh", script)) => drop(self.sandbox.shell(script).ok()),
                Some(("console", steps)) => format!("\n{steps}").split("\n$ ").skip(1).for_each(|step| self.take(step)),
                None if part.contains("Stop the watcher") => self.stop_watcher(),
                _ => {}
            }
        }
    }

    fn stop_watcher(&mut self) {
        let watcher = self.watcher.take().expect("the page has started a watcher");
        watcher.signal(Signal::INT);
        watcher.finish().ok();
    }

    fn take(&mut self, step: &str) {
        let (typed, shown) = step.split_once('\n').unwrap_or((step, ""));
        if typed == "fairway watch --send" {
            return self.watch(shown);
        }
        let typed = WAIT_ID.replace(typed, self.wait_id.as_deref().unwrap_or("$0")).into_owned();
        let (pattern, last) = (pattern_of(shown), LastPrinted::default());
        let printed = eventually(&format!("`{typed}` to print\n{shown}"), || {
            let printed = self.sandbox.shell(&format!("exec 2>&1; {typed}")).stdout;
            let is_as_shown = pattern.is_match(&self.masked(&printed));
            last.0.replace(printed.clone());
            assert!(is_as_shown || LOOKS.iter().any(|look| typed.starts_with(look)), "`{typed}` must print\n{shown}");
            is_as_shown.then_some(printed)
        });
        self.wait_id = WAIT_ID.find(&printed).map(|id| id.as_str().into()).or(self.wait_id.take());
    }

    /// Agents run side by side, so the lines may come in any order.
    fn watch(&mut self, shown: &str) {
        let watcher = self.sandbox.spawn("watch --send");
        for line in shown.lines().filter(|line| *line != GAP).map(|line| VARYING.replace_all(line, "*")) {
            let has_it = || self.masked(&(watcher.stdout() + &watcher.stderr())).lines().any(|it| it == line);
            eventually(&format!("the watcher to print {line:?}"), || has_it().then_some(()));
        }
        self.watcher = Some(watcher);
    }

    fn masked(&self, printed: &str) -> String {
        let at_home = printed.replace(self.sandbox.environment["HOME"].to_str().unwrap(), "/home/you");
        VARYING.replace_all(&at_home, "*").into_owned()
    }
}

fn pattern_of(shown: &str) -> Regex {
    let line = |line| match line {
        GAP => "(.*\n)*".into(),
        _ => regex_lite::escape(&VARYING.replace_all(line, "*")) + "\n",
    };
    Regex::new(&format!("^{}$", shown.lines().map(line).collect::<String>())).unwrap()
}

/// Is shown if the test fails.
#[derive(Default)]
struct LastPrinted(RefCell<String>);

impl Drop for LastPrinted {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("It printed:\n{}", self.0.borrow());
        }
    }
}
