//! Adding and updating tasks. `add`, `update` and `import` all pass through here.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::{Definition, TaskRecord, cycles};
use crate::config::Config;
use crate::store::Transaction;
use crate::{Domain, Error, Event, Result, Role, TaskId, Writer, text};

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
}

impl Edit {
    /// The definition of a new task.
    pub(super) fn create(self, id: TaskId, config: &Config) -> Result<Definition> {
        let missing =
            |key| Error::usage(format!("{id} has no {key}")).hint("every task needs an id, a title and a role");
        let title = text::given(self.title.clone()).ok_or_else(|| missing("title"))?;
        let role = self.role.clone().ok_or_else(|| missing("role"))?;
        self.apply(Definition::new(id, title, role, config), config)
    }

    fn apply(self, mut task: Definition, config: &Config) -> Result<Definition> {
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
            let labelled =
                config.task_priorities.levels.iter().filter_map(|level| Some((level.label.as_deref()?, level.rank)));
            let rank = typed.trim().parse().or_else(|_| text::pick("priority", &typed, &labelled.collect::<Vec<_>>()));
            task.priority =
                Some(rank.map_err(|error| error.hint("use a number, or a label from [task_priorities] levels"))?);
        }
        Ok(task)
    }
}

impl Writer {
    pub fn add_task(&mut self, id: TaskId, edit: Edit) -> Result<TaskRecord> {
        self.write(|tx| tx.add(edit.create(id, &tx.config)?))
    }

    /// `reason` is needed to drop a required review from a task that has started.
    pub fn update_task(&mut self, id: &TaskId, edit: Edit, reason: Option<String>) -> Result<TaskRecord> {
        if edit == Edit::default() {
            return Err(Error::usage("nothing to update").hint("name a field to change, such as --title"));
        }
        self.write(|tx| {
            let (before, sets_domains) = (tx.task(id)?.definition.clone(), edit.review_domains.is_some());
            let definition = edit.apply((*before).clone(), &tx.config)?;
            if !definition.references().eq(before.references()) {
                tx.check_references(&[&definition], true)?;
            }
            tx.define(definition, sets_domains, reason)?;
            Ok(tx.task(id)?.record.clone())
        })
    }
}

/// `task_id_pattern`, compiled once.
pub(crate) struct IdRule(Option<regex_lite::Regex>);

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

impl Config {
    pub(crate) fn allows_task_id(&self, id: &TaskId) -> bool {
        IdRule::new(self).check(id).is_ok()
    }
}

impl Transaction<'_> {
    /// Adds a task that must be new.
    pub(crate) fn add(&mut self, definition: Definition) -> Result<TaskRecord> {
        let id = definition.id.clone();
        self.load_subjects([&(&id).into()])?;
        if self.view().task(&id).is_ok() {
            let hint = format!("change it with `fairway update {id}`");
            return Err(Error::conflict(format!("{id} exists already")).hint(hint));
        }
        IdRule::new(&self.config).check(&id)?;
        self.refuse_too_many(1)?;
        self.check_references(&[&definition], false)?;
        self.define(definition, false, None)?;
        Ok(self.task(&id)?.record.clone())
    }

    /// Refuses references to unknown tasks, and loops. Only a task that is already stored can close a loop through the store.
    pub(crate) fn check_references(&mut self, definitions: &[&Definition], some_are_stored: bool) -> Result<()> {
        let mut edges: HashMap<TaskId, Vec<TaskId>> =
            definitions.iter().map(|task| (task.id.clone(), task.references().cloned().collect())).collect();
        let outside: BTreeSet<_> = edges.values().flatten().filter(|id| !edges.contains_key(*id)).cloned().collect();
        self.load_statuses(&outside)?;
        for task in definitions {
            if let Some(id) =
                task.references().find(|id| outside.contains(*id) && self.view().world.status_of(id).is_none())
            {
                let relation = if task.parent_id.as_ref() == Some(id) { "parent" } else { "dependency" };
                return Err(self.reader.no_such_task(id).at(format!("the {relation} of {}", task.id)));
            }
        }
        if some_are_stored {
            let stored: Vec<_> =
                self.reader.edges_from(&outside)?.into_iter().filter(|(from, _)| !edges.contains_key(from)).collect();
            stored.into_iter().for_each(|(from, to)| edges.entry(from).or_default().push(to));
        }
        match cycles::find(&edges, definitions.iter().map(|task| &task.id)) {
            Some(path) => {
                Err(Error::refused(format!("these tasks would wait on each other: {}", text::joined(path, " -> ")))
                    .hint("remove one of those parents or dependencies"))
            }
            None => Ok(()),
        }
    }

    /// Records a definition if it differs from the stored one, and says whether it did.
    /// With `replaces_domains`, domains that routing added go too.
    pub(crate) fn define(
        &mut self,
        mut definition: Definition,
        replaces_domains: bool,
        reason: Option<String>,
    ) -> Result<bool> {
        let id = definition.id.clone();
        let before = self.view().world.tasks.contains_key(&id).then(|| self.task(&id)).transpose()?;
        definition.conform(before.as_ref().map(|task| &*task.definition), &self.config)?;
        let Some(before) = before else {
            return self.record(&id, Event::Defined(Arc::new(definition))).map(|_| true);
        };
        let unlisted = |domain: &&Domain| replaces_domains && !definition.review_domains.contains(domain);
        let removed: Vec<_> = before.added_review_domains.iter().filter(unlisted).cloned().collect();
        if *before.definition == definition && removed.is_empty() {
            return Ok(false);
        }
        let required_before = self.view().policy(&before).blocking_domains();
        self.record(&id, Event::Defined(Arc::new(definition)))?;
        let mut after = (*self.task(&id)?).clone();
        after.record.added_review_domains.retain(|domain| !removed.contains(domain));
        let required = self.view().policy(&after).blocking_domains();
        let dropped: Vec<_> = required_before.into_iter().filter(|domain| !required.contains(domain)).collect();
        let reason = text::given(reason);
        if before.started && !self.view().is_finished(&before) && !dropped.is_empty() && reason.is_none() {
            return Err(Error::refused(format!(
                "{id} has started, and this would drop its required review by {}",
                text::listed(dropped)
            ))
            .hint("pass --reason to record why that review is not needed"));
        }
        let domains: BTreeSet<_> = dropped.into_iter().filter(|_| before.started).chain(removed).collect();
        if !domains.is_empty() {
            self.record(&id, Event::DomainsDropped { domains: domains.into_iter().collect(), reason })?;
        }
        Ok(true)
    }
}
