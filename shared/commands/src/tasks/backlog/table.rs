//! CSV and TSV, as Jira, Linear, GitHub Projects and spreadsheets write them. The headings say what each column holds.

use std::io::Read;

use csv::StringRecord;
use fairway_model::{Error, Result, limits, text};

use super::fields::Field;
use super::lines::Lines;
use super::words::squashed;
use super::{Item, Remarks, github};

/// A spreadsheet can have a title and notes above its headings.
const ROWS_SEARCHED: usize = 12;

/// A row of our own that follows the file. If a cell swallows it, a quote was never closed.
const LAST_ROW: &str = "\u{3}";

struct Layout {
    separator: u8,
    /// How many rows come before the headings.
    skipped: usize,
    headings: StringRecord,
    fields: Vec<Field>,
}

fn rows(source: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let bytes = source.as_bytes().chain(&b"\n"[..]).chain(LAST_ROW.as_bytes());
    let reader = csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(bytes);
    reader.into_records().map(|row| row.expect("rows of any length, from text in memory"))
}

fn fields_of(headings: &StringRecord, columns: &[(String, String)]) -> Vec<Field> {
    let told = |heading: &str| columns.iter().find(|(name, _)| squashed(name) == squashed(heading));
    let mut fields = Field::all_of(headings.iter().map(|heading| if told(heading).is_some() { "" } else { heading }));
    for (place, heading) in headings.iter().enumerate() {
        let Some(field) = told(heading).map(|(_, usual)| Field::named(usual)) else { continue };
        if matches!(field, Field::Key | Field::Title | Field::Status) {
            fields.iter_mut().filter(|other| **other == field).for_each(|other| *other = Field::Detail);
        }
        fields[place] = field;
    }
    fields
}

/// The separator and the row under which the most headings are known.
fn layout_of(source: &str, columns: &[(String, String)]) -> Option<Layout> {
    let layouts = [b',', b';', b'\t', b'|'].into_iter().flat_map(|separator| {
        rows(source, separator).take(ROWS_SEARCHED).enumerate().map(move |(skipped, headings)| Layout {
            separator,
            skipped,
            fields: fields_of(&headings, columns),
            headings,
        })
    });
    let known = |layout: &Layout| layout.fields.iter().filter(|&&field| field != Field::Unknown).count();
    // A row of tasks can have a cell that reads "Task", so the best row must have the titles itself.
    let has_titles = |layout: &Layout| layout.fields.contains(&Field::Title);
    layouts.min_by_key(|layout| (std::cmp::Reverse(known(layout)), !has_titles(layout))).filter(has_titles)
}

pub(super) fn has_headings(source: &str) -> bool {
    layout_of(source, &[]).is_some_and(|layout| layout.fields.len() > 1)
}

pub(super) fn read(source: &str, columns: &[(String, String)], remarks: &mut Remarks) -> Result<Vec<Item>> {
    if let Some((_, usual)) = columns.iter().find(|(_, usual)| Field::named(usual) == Field::Unknown) {
        return Err(Error::refused(format!("a column cannot hold \"{}\"", text::excerpt(usual, 60))).hint(
            "use id, title, notes, acceptance, status, priority, kind, role, tags, parent, blocked-by or comment",
        ));
    }
    let layout = layout_of(source, columns).ok_or_else(|| {
        let first = text::excerpt(source.trim_start().lines().next().unwrap_or_default(), 100);
        Error::refused(format!("no column is headed Title, Summary, Task or Name; its first line is: {first}"))
            .hint("say which holds the titles, as in --column 'HEADING=title'")
    })?;
    let is_absent = |name: &String| layout.headings.iter().all(|heading| squashed(heading) != squashed(name));
    if let Some((name, _)) = columns.iter().find(|(name, _)| is_absent(name)) {
        return Err(Error::refused(format!("no column is headed \"{}\"", text::excerpt(name, 60))));
    }
    let (mut items, mut lines, mut unclosed) = (Vec::new(), Lines::of(source), None);
    for (number, row) in rows(source, layout.separator).enumerate() {
        let start = row.position().map_or(0, |position| position.byte() as usize);
        let breaks = source.as_bytes().iter().skip(start).take_while(|byte| b"\r\n".contains(byte)).count();
        let place = lines.place(start + breaks);
        if row.len() == 1 && &row[0] == LAST_ROW || row.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        } else if row.iter().next_back().is_some_and(|cell| cell.ends_with(LAST_ROW)) {
            unclosed = Some(place);
        } else if number < layout.skipped {
            remarks.note("rows above the headings were left out", place);
        } else if row != layout.headings {
            match item(&layout, &row, place, remarks)? {
                item if is_a_footer(&item) => remarks.note("rows that are not tasks were left out", item.place),
                item => items.push(item),
            }
        }
        if items.len() > limits::TASKS {
            return Err(limits::too_many_tasks());
        }
    }
    if let Some(place) = unclosed {
        return Err(Error::refused("a quote is opened and never closed").at(place));
    }
    github::name_by_link(&mut items);
    Ok(items)
}

/// A sum, or a rule under the table.
fn is_a_footer(item: &Item) -> bool {
    let word = item.title.as_deref().map(squashed).filter(|_| item.key.is_none() && item.status.is_none());
    word.is_some_and(|word| ["", "total", "totals", "subtotal", "grandtotal", "sum"].contains(&word.as_str()))
}

fn item(layout: &Layout, row: &StringRecord, place: String, remarks: &mut Remarks) -> Result<Item> {
    if row.iter().skip(layout.fields.len()).any(|cell| !cell.trim().is_empty()) {
        let (cells, headings) = (row.len(), layout.fields.len());
        return Err(Error::refused(format!("{place}: it has {cells} cells, under {headings} headings"))
            .hint("put quotes around a value that holds the separator"));
    }
    let mut item = Item::at(place);
    for ((heading, &field), cell) in layout.headings.iter().zip(&layout.fields).zip(row) {
        // An export puts an apostrophe before what a spreadsheet would take for a formula.
        let cell = cell.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@', '>'])).unwrap_or(cell);
        let heading = if heading.trim().is_empty() { "a column with no heading" } else { heading };
        match field {
            Field::Tags | Field::Tagged("assignee") => {
                cell.split([',', ';', '\n']).for_each(|one| item.take(field, heading, one, remarks))
            }
            _ => item.take(field, heading, cell, remarks),
        }
    }
    Ok(item)
}
