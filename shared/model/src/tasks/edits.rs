//! What an edit changed, in words.

use std::fmt::Display;

use super::Definition;
use crate::text::{excerpt, joined, listed};

const VALUE_SHOWN: usize = 60;
const LINE: usize = 240;

fn replaced<T: PartialEq + Display>(name: &str, before: Option<&T>, after: Option<&T>) -> Option<String> {
    let shown = |value: Option<&T>| value.map_or("none".into(), |value| excerpt(&value.to_string(), VALUE_SHOWN));
    (before != after).then(|| format!("{name} {} -> {}", shown(before), shown(after)))
}

fn relisted<T: PartialEq + Display>(name: &str, before: &[T], after: &[T]) -> Option<String> {
    let only_in = |sign, one: &[T], other: &[T]| -> Vec<_> {
        let items = one.iter().filter(|item| !other.contains(item)).take(LINE);
        items.map(|item| format!("{sign}{}", excerpt(&item.to_string(), VALUE_SHOWN))).collect()
    };
    (before != after).then(|| match [only_in('+', after, before), only_in('-', before, after)].concat() {
        changes if changes.is_empty() => format!("{name} reordered"),
        changes => format!("{name} {}", listed(changes)),
    })
}

impl Definition {
    /// The acceptance criteria that an approval answers. Their order and spacing do not matter.
    pub fn criteria(&self) -> std::collections::BTreeSet<&str> {
        self.acceptance_checks.iter().map(|it| it.trim()).collect()
    }

    /// One line, safe for a terminal, such as "changed priority 2 -> 1; tags +auth".
    pub fn edit_since(&self, before: &Self) -> String {
        let Self { title, role, kind, parent_id, priority, sequence, notes, profile, .. } = self;
        let notes = match (&before.notes, notes) {
            (before, after) if before == after => None,
            (None, Some(_)) => Some("notes added"),
            (_, None) => Some("notes removed"),
            (Some(_), Some(_)) => Some("notes rewritten"),
        };
        let changes = [
            replaced("title", Some(&before.title), Some(title)),
            replaced("role", Some(&before.role), Some(role)),
            replaced("kind", Some(&before.kind), Some(kind)),
            replaced("parent", before.parent_id.as_ref(), parent_id.as_ref()),
            replaced("priority", before.priority.as_ref(), priority.as_ref()),
            replaced("sequence", before.sequence.as_ref(), sequence.as_ref()),
            relisted("dependencies", &before.dependencies, &self.dependencies),
            relisted("reviews", &before.review_domains, &self.review_domains),
            relisted("tags", &before.tags, &self.tags),
            notes.map(Into::into),
            relisted("acceptance", &before.acceptance_checks, &self.acceptance_checks),
            replaced("profile", before.profile.as_ref(), profile.as_ref()),
            replaced("risk", before.risk_level.as_ref(), self.risk_level.as_ref()),
            replaced("owning domain", before.owning_domain.as_ref(), self.owning_domain.as_ref()),
            replaced("owning layer", before.owning_layer.as_ref(), self.owning_layer.as_ref()),
            replaced("migration type", before.migration_type.as_ref(), self.migration_type.as_ref()),
            relisted("source paths", &before.source_paths, &self.source_paths),
            relisted("target paths", &before.target_paths, &self.target_paths),
        ];
        match joined(changes.into_iter().flatten(), "; ") {
            changes if changes.is_empty() => "was defined again, as it was".into(),
            changes => excerpt(&format!("changed {changes}"), LINE),
        }
    }
}
