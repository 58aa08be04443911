//! The fact log as JSON Lines: a header, then one fact a line. Both ways stream.

use std::io::{BufRead, BufWriter, Read, Write};
use std::path::Path;

use fairway_database::{BATCH, Connected, Connection, UPGRADE, encode};
use fairway_model::{Error, Fact, Result, Seq, limits, text};
use fairway_store::{Project, Reader};
use serde::{Deserialize, Serialize};

use crate::drafts::Draft;
use crate::fact_rows::{checked_body, fact_row};
use crate::replace::replace_log;
use crate::{Progress, Restored, Saved};

const FORMAT: u32 = 1;

/// The count is what tells a whole export from one that was cut at the end of a line.
#[derive(Serialize, Deserialize)]
struct Header {
    fairway_export: u32,
    facts: Seq,
}

/// Writes the log as it stands at one instant, and says how many facts that was. `name` is for errors.
pub fn export(reader: &mut Reader, out: &mut dyn Write, name: &Path, progress: Progress<'_>) -> Result<i64> {
    let (mut out, failed) = (BufWriter::with_capacity(1 << 16, out), |error| Error::file("write", name, &error));
    reader.connection().be_patient();
    reader.consistently(|reader| {
        let facts = reader.head()?;
        writeln!(out, "{}", encode(&Header { fairway_export: FORMAT, facts })).map_err(failed)?;
        reader.connection().each("SELECT seq, body FROM facts ORDER BY seq", &[], &mut |row| {
            progress(row.int(0)?, facts);
            writeln!(out, "{}", row.text(1)?).map_err(failed)
        })?;
        out.flush().map_err(failed).map(|()| facts)
    })
}

pub fn export_to_file(reader: &mut Reader, path: &Path, overwrite: bool, progress: Progress<'_>) -> Result<Saved> {
    let draft = Draft::beside_database(&reader.project, path, overwrite)?;
    let mut file = std::fs::File::create(draft.path()).map_err(|error| Error::file("write", path, &error))?;
    let facts = export(reader, &mut file, path, progress)?;
    draft.finish().map(|path| Saved { path, facts })
}

/// Makes the project's log the one in `source`: all of it, or nothing. `name` is for errors.
pub fn import(
    project: &Project,
    source: &mut dyn BufRead,
    name: &Path,
    overwrite: bool,
    progress: Progress<'_>,
) -> Result<Restored> {
    replace_log(project, overwrite, &mut |connection| read_log(source, name, connection, progress))
}

fn read_log(source: &mut dyn BufRead, name: &Path, into: &mut Connection, progress: Progress<'_>) -> Result<()> {
    let (mut bytes, mut rows, mut held) = (Vec::new(), Vec::new(), 0);
    let (mut promised, mut head) = (None, 0);
    for number in 1_u64.. {
        let at_line = |error: Error| error.at(format_args!("{}:{number}", name.display())).hint("nothing was imported");
        bytes.clear();
        let read = source.take(limits::FACT_BYTES as u64 + 3).read_until(b'\n', &mut bytes);
        if read.map_err(|error| Error::file("read", name, &error))? == 0 {
            break;
        }
        match read_line(&bytes, head == 0 && promised.is_none()).map_err(at_line)? {
            Line::Blank => continue,
            Line::Header(header) => promised = Some(header.facts),
            Line::Fact(fact) if fact.seq != head + 1 => {
                return Err(at_line(Error::refused(format!("this is fact {}, where {} is due", fact.seq, head + 1))));
            }
            Line::Fact(fact) => {
                rows.push(fact_row(&fact, checked_body(&fact).map_err(at_line)?));
                (head, held) = (fact.seq, held + bytes.len());
                progress(head, promised.unwrap_or(head));
            }
        }
        if rows.len() >= BATCH || held >= limits::FACT_BYTES {
            into.insert("facts", rows.drain(..))?;
            held = 0;
        }
    }
    let fault = match promised {
        None if head == 0 => "it is empty".into(),
        Some(facts) if facts != head => format!("its first line promises {facts} facts, and it holds {head}"),
        _ => return into.insert("facts", rows),
    };
    Err(Error::refused(fault).at(name.display()).hint("nothing was imported; export the log again"))
}

enum Line {
    Blank,
    Header(Header),
    Fact(Fact),
}

fn read_line(bytes: &[u8], first: bool) -> Result<Line> {
    if bytes.len() > limits::FACT_BYTES + "\r\n".len() {
        return Err(text::too_large("this line", limits::FACT_BYTES));
    }
    let line = str::from_utf8(bytes).map_err(|_| Error::refused("this is not UTF-8 text"))?;
    let line = line.trim_start_matches('\u{feff}').trim();
    if line.is_empty() {
        return Ok(Line::Blank);
    }
    if (first || line.starts_with("{\"fairway_export\""))
        && let Ok(header) = serde_json::from_str::<Header>(line)
    {
        return match header.fairway_export {
            _ if !first => Err(Error::refused("a second export starts here, and logs cannot be merged")),
            FORMAT => Ok(Line::Header(header)),
            format => Err(Error::refused(format!("this export has format {format}, which needs a newer Fairway"))),
        };
    }
    // A key that is read past would be lost for good.
    let (mut json, mut unknown) = (serde_json::Deserializer::from_str(line), None);
    let fact = serde_ignored::deserialize(&mut json, |key| unknown = Some(key.to_string()));
    match (fact.and_then(|fact| json.end().map(|()| fact)), unknown) {
        (Ok(fact), None) => Ok(Line::Fact(fact)),
        (Ok(_), Some(key)) => Err(Error::refused(format!("a fact has no key \"{}\"", text::excerpt(&key, 60)))),
        (Err(error), _) => {
            fairway_database::refuse_unknown_word(&error)
                .map_err(|error| Error::refused(format!("{}; {UPGRADE}", error.message)))?;
            let cause = text::excerpt(&error.to_string().replace("at line 1 column", "at column"), 300);
            Err(Error::refused(format!("this is not a fact on one line: {cause}")))
        }
    }
}
