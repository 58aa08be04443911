//! `.fairway/config.toml`. Doc comments here are the config reference.

mod adapters;
mod budget;
mod check;
mod checks;
mod delivery;
mod failures;
mod forge;
mod gate_sections;
mod handing_out;
mod keys;
mod paths;
mod prices;
mod requirements;
mod review;
mod spelling;
mod starts;

pub use adapters::{Adapter, AdapterMode, ProviderType, Trust};
pub use budget::Budget;
pub use check::is_server_address;
pub use checks::DeclaredCheck;
pub use delivery::{MonitorProgram, Notifier, NotifierMode, NotifierType, ProviderTarget, TargetType, Watcher};
pub use failures::FailureRule;
pub use forge::{Forge, ForgeType};
pub use gate_sections::gate_sections;
pub use keys::Remark;
pub use paths::PathPattern;
pub use prices::ModelPrice;
pub use review::{Enforcement, Gates, ReviewProfile, ReviewRoute, WorkstreamGate, WorkstreamProfile};
pub use starts::{Network, Start};

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::text::lenient::list;
use crate::{Domain, Error, Result, Role, Span, Status, Time, text};

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Config {
    pub fairway: General,
    pub dashboard: Dashboard,
    pub coordinator: Coordinator,
    pub sessions: Sessions,
    pub watcher: Watcher,
    pub forge: Option<Forge>,
    pub states: States,
    pub gates: Gates,
    pub task_kinds: TaskKinds,
    pub task_priorities: TaskPriorities,
    pub advisory: Advisory,
    pub budget: Budget,
    /// The roles that own and review tasks. With none, a task may have any role.
    pub roles: Vec<RoleEntry>,
    /// `domain = "role"`: the role that reviews for a domain of another name.
    pub review_domain_aliases: BTreeMap<Domain, Role>,
    pub checks: Vec<DeclaredCheck>,
    pub review_routes: Vec<ReviewRoute>,
    pub review_profiles: Vec<ReviewProfile>,
    pub workstream_profiles: Vec<WorkstreamProfile>,
    pub provider_targets: Vec<ProviderTarget>,
    pub external_notifiers: Vec<Notifier>,
    pub monitors: Vec<MonitorProgram>,
    pub failure_rules: Vec<FailureRule>,
    pub provider_model_prices: Vec<ModelPrice>,
    pub advisory_provider_adapters: Vec<Adapter>,
    /// Keys that were read past: typing mistakes, and keys of the Go Fairway.
    #[serde(skip)]
    pub remarks: Vec<Remark>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default)]
pub struct General {
    /// Shown on the dashboard. Default: the project folder's name.
    pub project_name: Option<String>,
    /// The SQLite file, from the project's root. Default `.fairway/state.db`.
    pub db_path: PathBuf,
    /// The trunk, which work merges into. Default: the remote's default branch, else `main`, `master`, `trunk` or `develop`.
    pub main_branch: Option<String>,
    /// Authors are told to land their work by pushing it to the trunk's remote. Default `false`: they merge in this clone.
    pub push_to_trunk: bool,
    /// A regular expression that new task ids must match.
    pub task_id_pattern: Option<String>,
    /// Files, folders or globs whose untracked files are no part of a task's work.
    #[serde(deserialize_with = "list")]
    pub local_artifact_paths: Vec<PathPattern>,
    /// What prices and cost limits are in, as the dashboard writes it after a cost. Default `USD`.
    pub currency: String,
}

impl Default for General {
    fn default() -> Self {
        Self {
            project_name: None,
            db_path: ".fairway/state.db".into(),
            main_branch: None,
            push_to_trunk: false,
            task_id_pattern: None,
            local_artifact_paths: Vec::new(),
            currency: "USD".into(),
        }
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Dashboard {
    /// Default `127.0.0.1:7878`.
    pub listen: String,
    /// Where people reach the dashboard: the base of every link that is printed or sent.
    pub public_url: Option<String>,
}

impl Default for Dashboard {
    fn default() -> Self {
        Self { listen: "127.0.0.1:7878".into(), public_url: None }
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Coordinator {
    /// How long anything may go unanswered before it is stale. Default `24h`; `0s` turns staleness off.
    #[serde(deserialize_with = "window")]
    pub notification_ack_timeout: Span,
    /// How long a claimed task may go without a new fact before the plan reports it. Default `2h`.
    pub checkpoint_stale_after: Span,
    /// How long track memory stays fresh. Default `24h`.
    pub memory_stale_after: Span,
}

/// The Go Fairway takes a negative window for none.
fn window<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Span, D::Error> {
    let typed = String::deserialize(deserializer)?;
    match typed.trim().strip_prefix('-') {
        Some(negative) => negative.parse::<Span>().map(|_| Span::ZERO),
        None => typed.parse(),
    }
    .map_err(serde::de::Error::custom)
}

impl Default for Coordinator {
    fn default() -> Self {
        Self {
            notification_ack_timeout: Span::hours(24),
            checkpoint_stale_after: Span::hours(2),
            memory_stale_after: Span::hours(24),
        }
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sessions {
    /// Recorded for a session that names no backend. Default `shell`.
    pub default_backend: String,
    /// How long a session may be quiet, unless it is parked where a wake can reach it. Default `12h`.
    pub stale_after: Span,
}

impl Default for Sessions {
    fn default() -> Self {
        Self { default_backend: "shell".into(), stale_after: Span::hours(12) }
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default)]
pub struct States {
    /// Default `todo`, `in_progress`, `review`, `blocked`, `done`, `cancelled`.
    #[serde(deserialize_with = "list")]
    pub allowed: Vec<Status>,
    /// The states that finish a task. Default `done` and `cancelled`, as far as they are allowed.
    #[serde(deserialize_with = "list")]
    pub terminal: Vec<Status>,
    /// Pairs of `[from, to]`, where `from` may be `*`. With none, every move is allowed.
    pub transitions: Vec<(String, Status)>,
}

impl Default for States {
    fn default() -> Self {
        let allowed =
            [Status::TODO, Status::IN_PROGRESS, Status::REVIEW, Status::BLOCKED, Status::DONE, Status::CANCELLED];
        Self { allowed: allowed.map(Status::known).into(), terminal: Vec::new(), transitions: Vec::new() }
    }
}

impl States {
    /// The configured state that `typed` spells.
    pub fn named(&self, typed: &str) -> Result<Status> {
        let words: Vec<_> = self.allowed.iter().map(|status| (status.as_str(), status)).collect();
        text::pick("status", typed, &words).cloned()
    }

    pub fn has(&self, name: &str) -> bool {
        self.allowed.iter().any(|status| status.is(name))
    }

    pub fn is_terminal(&self, status: &Status) -> bool {
        self.terminal.contains(status)
    }

    /// Whether moving here says that the work was delivered, which is what the gates guard.
    pub fn closes(&self, status: &Status) -> bool {
        self.is_terminal(status) && !status.is(Status::CANCELLED)
    }

    /// The state to suggest for closing a task.
    pub fn closing(&self) -> Status {
        self.terminal.iter().find(|status| self.closes(status)).cloned().unwrap_or_else(|| Status::known(Status::DONE))
    }

    pub fn permits(&self, from: &Status, to: &Status) -> bool {
        self.transitions.is_empty()
            || self.transitions.iter().any(|(source, target)| target == to && (source == "*" || from.is(source)))
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TaskKinds {
    /// With none, any kind is allowed.
    #[serde(deserialize_with = "list")]
    pub allowed: Vec<String>,
    /// Default `task`.
    pub default: String,
}

impl Default for TaskKinds {
    fn default() -> Self {
        Self { allowed: Vec::new(), default: "task".into() }
    }
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TaskPriorities {
    /// The priority of a task that is given none.
    pub default: Option<i64>,
    /// The priorities allowed. With none, any number is. Lower goes first.
    pub levels: Vec<PriorityLevel>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct PriorityLevel {
    pub rank: i64,
    /// Accepted in place of the rank, such as `P1`.
    pub label: Option<String>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Advisory {
    /// With several providers, an answer less confident than this goes to the next. Default 0.5.
    pub min_confidence: f64,
}

impl Default for Advisory {
    fn default() -> Self {
        Self { min_confidence: 0.5 }
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct RoleEntry {
    pub name: Role,
    /// Whether it is handed tasks that have no role. Default: yes, unless it coordinates or the config names it for reviews.
    pub author: Option<bool>,
    /// The agent that usually plays this role. Only shown.
    pub provider: Option<String>,
    pub start: Option<Start>,
}

impl Config {
    /// Reads and checks a config. `path` only names it in errors.
    pub fn parse(source: &str, path: &Path) -> Result<Self> {
        let place = |line: Option<usize>| match line {
            Some(line) => format!("{}:{line}", path.display()),
            None => path.display().to_string(),
        };
        let unreadable = |(cause, offset): (String, Option<usize>)| {
            let line = offset.map(|offset| keys::line_at(source, offset));
            Error::refused(cause).at(place(line)).hint("fix that line, then run `fairway config validate`")
        };
        let mut ignored = Vec::new();
        let document = toml::Deserializer::from(spelling::parse(source).map_err(unreadable)?);
        let read = serde_ignored::deserialize(document, |path| ignored.push(keys::steps(&path)));
        let mut config: Self = read.map_err(|error| unreadable(spelling::fault(&error)))?;
        config.remarks = keys::remarks(ignored);
        check::settle(&mut config).map_err(|(key, error)| {
            let steps: Vec<_> = key.split('.').map(str::to_owned).collect();
            Error { kind: crate::ErrorKind::Refused, ..error }.at(place(keys::line_of(source, &steps)))
        })?;
        Ok(config)
    }

    pub fn role(&self, name: &str) -> Option<&RoleEntry> {
        self.roles.iter().find(|role| role.name.as_str() == name)
    }

    /// The roles whose agents the watcher starts. With `max = 0` a role is not among them, or its news would wait for good.
    pub fn starts(&self) -> impl Iterator<Item = (&Role, &Start)> {
        self.roles.iter().filter_map(|role| Some((&role.name, role.start.as_ref().filter(|it| it.max > 0)?)))
    }

    pub fn start_of(&self, role: &Role) -> Option<&Start> {
        self.starts().find_map(|(name, start)| (name == role).then_some(start))
    }

    /// A role or a domain as this config spells it, if it has that name in another letter case.
    pub fn spelled<T: std::str::FromStr + AsRef<str>>(&self, typed: T) -> T {
        let roles = self.roles.iter().map(|role| role.name.as_str()).chain(["coordinator"]);
        let domains =
            self.provider_targets.iter().map(|target| &target.domain).chain(self.review_domain_aliases.keys());
        let alike = roles.chain(domains.map(Domain::as_str)).find(|name| name.eq_ignore_ascii_case(typed.as_ref()));
        let respelled = alike.filter(|_| self.role(typed.as_ref()).is_none()).and_then(|name| name.parse().ok());
        respelled.unwrap_or(typed)
    }

    /// Refuses a role that the config does not know, when it names any.
    pub fn check_role(&self, role: &Role) -> Result<()> {
        if self.roles.is_empty() || self.role(role.as_str()).is_some() {
            return Ok(());
        }
        let known = text::listed(self.roles.iter().map(|role| &role.name));
        Err(Error::refused(format!("role \"{role}\" is not configured"))
            .hint(format!("use one of {known}, or add a [[roles]] entry with name = \"{role}\"")))
    }

    pub fn target_for(&self, domain: &str) -> Option<&ProviderTarget> {
        self.provider_targets.iter().find(|target| target.domain.as_str() == domain)
    }

    pub fn notifier(&self, name: &str) -> Option<&Notifier> {
        self.external_notifiers.iter().find(|notifier| notifier.name == name)
    }

    /// When something asked at `start` becomes stale. This is the only clock that waits have.
    pub fn response_due(&self, start: Time) -> Option<Time> {
        after(start, self.coordinator.notification_ack_timeout)
    }

    /// "did you mean ops?", for a role or domain that the config lacks, and that is close to one that it has.
    pub fn doubt(&self, typed: &str) -> Option<String> {
        let roles = self.roles.iter().map(|role| role.name.as_str());
        let domains =
            self.provider_targets.iter().map(|target| &target.domain).chain(self.review_domain_aliases.keys());
        let known: Vec<_> = roles.chain(domains.map(Domain::as_str)).collect();
        let meant = *text::nearest(typed, known).first().filter(|meant| !meant.eq_ignore_ascii_case(typed))?;
        Some(format!("the config has no {typed}; did you mean {meant}?"))
    }

    /// What is legal and probably not meant.
    pub fn advice(&self) -> Vec<String> {
        check::advice(self)
    }

    /// The keys of `source` that were read past, in order: those of the Go Fairway, or else the mistyped ones.
    pub fn skipped_keys(&self, source: &str, go_only: bool) -> Vec<String> {
        let mut remarks: Vec<_> = self.remarks.iter().filter(|remark| remark.go_only == go_only).collect();
        remarks.sort_by_cached_key(|remark| remark.line(source));
        remarks.into_iter().map(|remark| remark.describe(source)).collect()
    }

    /// Mistyped keys, then advice.
    pub fn warnings(&self, source: &str) -> Vec<String> {
        [self.skipped_keys(source, false), self.advice()].concat()
    }
}

/// The end of a configured window, of which zero means that there is none.
pub fn after(start: Time, window: Span) -> Option<Time> {
    (window > Span::ZERO).then(|| start + window)
}
