//! The ids that another tracker's tasks get. The same task gets the same id each time, so nothing is imported twice.

use std::collections::{HashMap, HashSet};

use fairway_model::config::Config;
use fairway_model::{Error, Result, TaskId, text};
use fairway_rules::tasks::{IdRule, Numbering};

use crate::tasks::backlog::{Item, Remarks};

/// Before an id that is made from a title, in a format that has no prefix of its own.
const PLAIN: &str = "ROW";

pub(super) struct Naming<'n> {
    prefix: Option<&'n str>,
    rule: IdRule,
    numbering: Numbering,
    taken: HashSet<TaskId>,
    /// How often each key or title has come up.
    uses: HashMap<String, u32>,
    /// Keys and aliases in lower case, each with its item's place.
    keys: HashMap<String, usize>,
    /// With none, several items have that title.
    titles: HashMap<String, Option<usize>>,
    pub ids: Vec<TaskId>,
}

/// A spreadsheet may show 7 as 7.0.
fn bare(key: &str) -> &str {
    let key = key.trim().trim_start_matches('#');
    key.strip_suffix(".0").filter(|whole| whole.parse::<u64>().is_ok()).unwrap_or(key)
}

fn folded(key: &str) -> String {
    text::joined(bare(key).split_whitespace(), " ").to_lowercase()
}

/// 1003, from the `1,003` or `1 003` of a column that a spreadsheet formats as numbers.
fn ungrouped(number: &str) -> Option<String> {
    let mut groups = number.split([',', '.', ' ']);
    let is_grouped = groups.next()?.len() <= 3 && groups.all(|group| group.len() == 3);
    Some(number.replace([',', '.', ' '], "")).filter(|digits| is_grouped && digits.parse::<u64>().is_ok())
}

fn number_for(seed: &str) -> u64 {
    u64::from_str_radix(&text::digest(seed)[..12], 16).expect("hexadecimal")
}

impl<'n> Naming<'n> {
    /// An item comes after the one that it is inside.
    pub fn of(items: &mut [Item], prefix: Option<&'n str>, config: &Config, remarks: &mut Remarks) -> Result<Self> {
        let (taken, uses, keys, titles, ids) = Default::default();
        let (rule, numbering) = (IdRule::new(config), Numbering::new(config));
        let mut naming = Self { prefix, rule, numbering, taken, uses, keys, titles, ids };
        for (place, item) in items.iter_mut().enumerate() {
            let id = naming.free_id(item, remarks).map_err(|error| error.at(&item.place))?;
            naming.ids.push(id);
            item.key.iter().for_each(|key| _ = naming.keys.entry(folded(key)).or_insert(place));
            let title = folded(item.title.as_deref().unwrap_or_default());
            naming.titles.entry(title).and_modify(|only| *only = None).or_insert(Some(place));
        }
        for (place, item) in items.iter().enumerate() {
            item.aliases.iter().for_each(|alias| _ = naming.keys.entry(folded(alias)).or_insert(place));
        }
        Ok(naming)
    }

    /// The item that a reference names.
    pub fn find(&self, reference: &str) -> Option<usize> {
        let reference = folded(reference);
        self.keys.get(&reference).copied().or_else(|| *self.titles.get(&reference)?)
    }

    /// Like [`Self::find`], for a reference that is known to name one task.
    pub fn find_one(&self, reference: &str) -> Option<usize> {
        self.find(reference).or_else(|| self.keys.get(&ungrouped(&folded(reference))?).copied())
    }

    /// The id that the task with `key` has here, if it was imported too.
    pub fn id_for(&self, key: &str, beside: &Item) -> Result<TaskId> {
        self.spelled(key, beside).map_or_else(|| self.numbered(&folded(key), beside), Ok)
    }

    fn spelled(&self, key: &str, item: &Item) -> Option<TaskId> {
        let key = bare(key);
        let id = self.prefix.or(item.prefix).map_or(key.into(), |prefix| format!("{prefix}-{key}"));
        [id.clone(), id.to_uppercase()].into_iter().find_map(|id| self.fitting(&id))
    }

    fn fitting(&self, id: &str) -> Option<TaskId> {
        id.parse().ok().filter(|id| self.rule.check(id).is_ok())
    }

    fn numbered(&self, seed: &str, item: &Item) -> Result<TaskId> {
        let prefix = self.prefix.or(item.prefix).unwrap_or(PLAIN);
        let number = number_for(&format!("{prefix} {seed}"));
        let ids = [format!("{prefix}-{:08x}", number as u32), format!("{prefix}-{}", number % 1_000_000_000)];
        let id = ids.iter().find_map(|id| self.fitting(id)).or_else(|| self.numbering.id(number % 1_000_000_000).ok());
        id.ok_or_else(|| {
            Error::refused("no id could be found for it that matches task_id_pattern")
                .hint("pass a --prefix that does, or widen the pattern in the config")
        })
    }

    fn free_id(&mut self, item: &mut Item, remarks: &mut Remarks) -> Result<TaskId> {
        let title = folded(item.title.as_deref().unwrap_or_default());
        let parent = item.inside.map(|place| self.ids[place].as_str()).or(item.parent.as_deref()).unwrap_or_default();
        let seed = item.key.as_deref().map_or_else(|| format!("{parent}\n{title}"), folded);
        loop {
            let uses = *self.uses.entry(seed.clone()).and_modify(|uses| *uses += 1).or_insert(1);
            let id = match (&item.key, uses) {
                (Some(key), 1) => self.id_for(key, item)?,
                (Some(key), _) => self.id_for(&format!("{key}-{uses}"), item)?,
                (None, _) => self.numbered(&format!("{seed}\n{uses}"), item)?,
            };
            if !self.taken.insert(id.clone()) {
                continue;
            }
            if let Some(key) = item.key.clone().filter(|key| uses > 1 || self.spelled(key, item).is_none()) {
                let cause = if uses > 1 { "another task in the file has it" } else { "it is no valid id here" };
                remarks.note(format!("ids that were changed, because {cause}"), format_args!("{key} is {id}"));
                item.detail("Former id", &key);
            }
            return Ok(id);
        }
    }
}
