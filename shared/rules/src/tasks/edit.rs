//! Changing a task's definition, and holding it to the config.

use fairway_model::config::Config;
use fairway_model::tasks::Definition;
use fairway_model::{Domain, Error, Result, Role, TaskId, text};

/// The fields to change. An empty text or list clears its field.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Edit {
    pub title: Option<String>,
    pub role: Option<Role>,
    pub kind: Option<String>,
    pub parent_id: Option<Option<TaskId>>,
    /// A rank, or a level's label.
    pub priority: Option<String>,
    pub sequence: Option<Option<i64>>,
    pub notes: Option<String>,
    pub acceptance_checks: Option<Vec<String>>,
    pub dependencies: Option<Vec<TaskId>>,
    pub profile: Option<String>,
    pub owning_domain: Option<String>,
    pub owning_layer: Option<String>,
    pub source_paths: Option<Vec<String>>,
    pub target_paths: Option<Vec<String>>,
    pub review_domains: Option<Vec<Domain>>,
    pub tags: Option<Vec<String>>,
    pub risk_level: Option<String>,
    pub migration_type: Option<String>,
    /// These apply after a whole list is replaced.
    pub dependency_changes: ListChange<TaskId>,
    pub tag_changes: ListChange<String>,
    pub acceptance_changes: ListChange<String>,
}

/// Items to put in a list and to take out of it, with the rest left as it is.
#[derive(Debug, Clone, PartialEq)]
pub struct ListChange<T> {
    pub add: Vec<T>,
    pub remove: Vec<T>,
}

impl<T> Default for ListChange<T> {
    fn default() -> Self {
        Self { add: Vec::new(), remove: Vec::new() }
    }
}

impl<T: PartialEq> ListChange<T> {
    fn apply(self, items: &mut Vec<T>) {
        items.retain(|item| !self.remove.contains(item));
        for item in self.add {
            items.extend((!items.contains(&item)).then_some(item));
        }
    }
}

/// A rank, a level's label, or a rank written like `P1`.
pub fn priority_named(typed: &str, config: &Config) -> Result<i64> {
    let levels = config.task_priorities.levels.iter();
    let labelled: Vec<_> = levels.filter_map(|level| Some((level.label.as_deref()?, level.rank))).collect();
    let (typed, hint) = (typed.trim(), "use a number, P0, P1 and so on, or a label from [task_priorities] levels");
    typed.parse().or_else(|_| text::pick("priority", typed, &labelled)).or_else(|unknown: Error| {
        let rank = typed.strip_prefix(['P', 'p']).and_then(|rank| rank.parse::<u32>().ok());
        rank.map(i64::from).ok_or_else(|| unknown.hint(hint))
    })
}

/// As [`priority_named`] reads it.
pub fn priority_label(rank: i64, config: &Config) -> String {
    let label = config.task_priorities.levels.iter().find(|level| level.rank == rank).and_then(|it| it.label.clone());
    label.unwrap_or_else(|| if rank < 0 { rank.to_string() } else { format!("P{rank}") })
}

impl Edit {
    /// The definition of a new task.
    pub fn create(self, id: TaskId, config: &Config) -> Result<Definition> {
        let untitled = || Error::usage(format!("{id} has no title")).hint("every task needs a title");
        let title = text::given(self.title.clone()).ok_or_else(untitled)?;
        self.apply(new_definition(id, title, Role::anyone(), config), config)
    }

    pub fn apply(self, mut task: Definition, config: &Config) -> Result<Definition> {
        macro_rules! replace {
            ($($field:ident)*; $($optional:ident)*) => {
                $(if let Some(value) = self.$field { task.$field = value; })*
                $(if let Some(value) = self.$optional { task.$optional = text::given(Some(value)); })*
            };
        }
        replace!(
            title role parent_id sequence acceptance_checks dependencies source_paths target_paths review_domains tags;
            notes profile owning_domain owning_layer risk_level migration_type
        );
        if let Some(typed) = self.kind {
            task.kind = text::given(Some(typed)).unwrap_or_else(|| config.task_kinds.default.clone());
        }
        if self.priority.is_some() {
            task.priority = config.task_priorities.default;
        }
        if let Some(typed) = text::given(self.priority) {
            task.priority = Some(priority_named(&typed, config)?);
        }
        self.dependency_changes.apply(&mut task.dependencies);
        self.tag_changes.apply(&mut task.tags);
        self.acceptance_changes.apply(&mut task.acceptance_checks);
        Ok(task)
    }
}

/// `task_id_pattern`, compiled once.
pub struct IdRule(Option<regex_lite::Regex>);

impl IdRule {
    pub fn new(config: &Config) -> Self {
        Self(config.fairway.task_id_pattern.as_deref().and_then(|pattern| regex_lite::Regex::new(pattern).ok()))
    }

    pub fn check(&self, id: &TaskId) -> Result<()> {
        match &self.0 {
            Some(pattern) if !pattern.is_match(id.as_str()) => {
                Err(Error::refused(format!("the id {id} does not match task_id_pattern {pattern}"))
                    .hint("choose an id that does, or change the pattern in the config"))
            }
            _ => Ok(()),
        }
    }
}

pub(crate) fn allows_task_id(config: &Config, id: &TaskId) -> bool {
    IdRule::new(config).check(id).is_ok()
}

/// With the configured default kind and priority.
pub fn new_definition(id: TaskId, title: String, role: Role, config: &Config) -> Definition {
    Definition {
        id,
        title,
        role,
        kind: config.task_kinds.default.clone(),
        parent_id: None,
        priority: config.task_priorities.default,
        sequence: None,
        notes: None,
        acceptance_checks: Vec::new(),
        dependencies: Vec::new(),
        profile: None,
        owning_domain: None,
        owning_layer: None,
        source_paths: Vec::new(),
        target_paths: Vec::new(),
        review_domains: Vec::new(),
        tags: Vec::new(),
        risk_level: None,
        migration_type: None,
        numbered: false,
    }
}

/// Checks what differs from `before` against the config, and takes on the config's spelling.
/// What is unchanged passes, so that a task outlives a role or kind that was since removed.
pub fn conform(task: &mut Definition, before: Option<&Definition>, config: &Config) -> Result<()> {
    text::required(&task.title, "the title")?;
    if before.is_none_or(|before| before.role != task.role) && !task.role.is_anyone() {
        task.role = config.spelled(task.role.clone());
        config.check_role(&task.role)?;
    }
    if before.is_none_or(|before| before.kind != task.kind) {
        task.kind = one_of("kind", &task.kind, config.task_kinds.allowed.iter(), "[task_kinds] allowed")?;
    }
    if let Some(profile) =
        task.profile.as_mut().filter(|profile| before.is_none_or(|before| before.profile.as_ref() != Some(profile)))
    {
        let names = config.workstream_profiles.iter().map(|profile| &profile.name);
        *profile = one_of("profile", profile, names, "[[workstream_profiles]]")?;
    }
    if let Some(priority) = task.priority.filter(|_| before.is_none_or(|before| before.priority != task.priority)) {
        let ranks: Vec<_> = config.task_priorities.levels.iter().map(|level| level.rank.to_string()).collect();
        one_of("priority", &priority.to_string(), ranks.iter(), "[task_priorities] levels")?;
    }
    task.review_domains.iter_mut().for_each(|domain| *domain = config.spelled(domain.clone()));
    without_repeats(&mut task.dependencies);
    without_repeats(&mut task.review_domains);
    without_repeats(&mut task.tags);
    Ok(())
}

fn one_of<'a>(what: &str, typed: &str, allowed: impl Iterator<Item = &'a String>, place: &str) -> Result<String> {
    let words: Vec<_> = allowed.map(|word| (word.as_str(), word)).collect();
    if words.is_empty() {
        return Ok(typed.into());
    }
    text::pick(what, typed, &words).cloned().map_err(|error| {
        Error::refused(error.message).hint(format!("{}; or add it to {place}", error.hint.unwrap_or_default()))
    })
}

fn without_repeats<T: Clone + Eq + std::hash::Hash>(items: &mut Vec<T>) {
    let mut seen = std::collections::HashSet::new();
    items.retain(|item| seen.insert(item.clone()));
}
