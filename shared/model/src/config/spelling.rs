//! Reads a config's TOML as people write it, into the form that a tidy file has.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// The keys of these tables are the user's own names, so their spelling is kept.
const NAMES: [&str; 2] = ["review_domain_aliases", "reviewers"];

/// What is wrong, and at which byte.
type Fault = (String, Option<usize>);

/// Keys in any letter case and with `-` for `_`; a blank text or an empty entry is as if it were not there.
pub(super) fn parse(source: &str) -> Result<Spanned<DeTable<'_>>, Fault> {
    let mut document = DeTable::parse(source).map_err(|error| fault(&error))?;
    tidy_table(document.get_mut()).map(|()| document)
}

pub(super) fn fault(error: &toml::de::Error) -> Fault {
    (error.message().into(), error.span().map(|span| span.start))
}

fn tidy_table(table: &mut DeTable<'_>) -> Result<(), Fault> {
    let mut entries: Vec<_> = std::mem::take(table).into_iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    for (key, mut value) in entries {
        let (name, span) = (key.get_ref().trim().to_lowercase().replace('-', "_"), key.span());
        if !NAMES.contains(&name.as_str()) {
            tidy(value.get_mut())?;
        }
        if value.get_ref().as_str().is_some_and(|text| text.trim().is_empty()) {
            continue;
        }
        if table.insert(Spanned::new(span.clone(), name.clone().into()), value).is_some() {
            return Err((format!("the key {name} is here twice, spelled in two ways"), Some(span.start)));
        }
    }
    Ok(())
}

fn tidy(value: &mut DeValue<'_>) -> Result<(), Fault> {
    match value {
        DeValue::Table(table) => tidy_table(table)?,
        DeValue::Array(items) => {
            items.iter_mut().try_for_each(|item| tidy(item.get_mut()))?;
            let is_empty = |item: &Spanned<DeValue<'_>>| item.get_ref().as_table().is_some_and(DeTable::is_empty);
            *items = items.iter().filter(|item| !is_empty(item)).cloned().collect();
        }
        _ => {}
    }
    Ok(())
}
