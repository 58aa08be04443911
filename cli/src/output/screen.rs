//! A command's output, built up and then written at once.

use std::fmt::{Display, Write as _};
use std::io::{IsTerminal, Write as _};

use anstyle::{AnsiColor, Style};
use comfy_table::{Attribute, Cell, Color, ColumnConstraint, ContentArrangement, Table};
use fairway_model::{NextStep, text};

const LABEL_WIDTH: usize = 12;
/// A column no wider than this is never wrapped, so that ids stay whole.
const NARROW_COLUMN: u16 = 24;

pub struct Screen {
    text: String,
    on_terminal: bool,
    coloured: bool,
    /// With none, ids are shown as they are.
    pub agents: Option<std::rc::Rc<super::Agents>>,
}

impl Default for Screen {
    fn default() -> Self {
        let coloured = anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never;
        Self { text: String::new(), on_terminal: std::io::stdout().is_terminal(), coloured, agents: None }
    }
}

pub fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

fn colour_of(word: &str) -> Option<(AnsiColor, Color)> {
    match word {
        "stale" | "notification_failed" | "needs_person" | "blocked" | "fail" | "failed" | "missed" | "unmet" => {
            Some((AnsiColor::Red, Color::DarkRed))
        }
        "pending" | "review" | "actionable" | "reconcile" | "missing_proof" | "parked" => {
            Some((AnsiColor::Yellow, Color::DarkYellow))
        }
        "ready" | "resolved" | "done" | "pass" | "approve" | "met" | "working" => {
            Some((AnsiColor::Green, Color::DarkGreen))
        }
        _ => None,
    }
}

impl Screen {
    pub(crate) fn json<T: serde::Serialize + ?Sized>(&mut self, value: &T) {
        self.text = super::harmless_json(serde_json::to_string_pretty(value).expect("our types have only text keys"));
        self.text.push('\n');
    }

    /// One value of a stream of JSON lines.
    pub fn json_line<T: serde::Serialize>(&mut self, prefix: &'static str, value: &T) {
        self.text += prefix;
        self.text += &super::harmless_json(serde_json::to_string(value).expect("our types have only text keys"));
        self.text.push('\n');
    }

    fn one_line<'t>(&self, content: &'t str) -> std::borrow::Cow<'t, str> {
        match self.agents.as_ref().and_then(|agents| agents.named_in(content)) {
            Some(named) => text::one_line(&named).into_owned().into(),
            None => text::one_line(content),
        }
    }

    fn styled(&mut self, style: Style, content: &str) {
        let style = if self.coloured { style } else { Style::new() };
        let content = self.one_line(content);
        let _ = write!(self.text, "{style}{content}{style:#}");
    }

    pub fn line(&mut self, content: impl Display) {
        self.text += &self.one_line(&content.to_string());
        self.text.push('\n');
    }

    /// Text of several lines, such as notes, a packet or CSV.
    pub fn block(&mut self, content: &str) {
        self.text += &text::printable(content);
        self.text.push('\n');
    }

    /// In bold, with a blank line before it unless it comes first.
    pub fn heading(&mut self, content: impl Display) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.styled(Style::new().bold(), &content.to_string());
        self.text.push('\n');
    }

    pub fn field(&mut self, label: &str, value: impl Display) {
        self.styled(Style::new().dimmed(), &format!("{:<LABEL_WIDTH$} ", format!("{label}:")));
        self.line(value);
    }

    /// One more line of the field above.
    pub fn continued(&mut self, value: impl Display) {
        self.text += &" ".repeat(LABEL_WIDTH + 1);
        self.line(value);
    }

    /// A field that is left out when it has no value.
    pub fn optional(&mut self, label: &str, value: Option<impl Display>) {
        if let Some(value) = value.map(|value| value.to_string()).filter(|value| !value.is_empty()) {
            self.field(label, value);
        }
    }

    /// One thing, its state, and the rest of what there is to say of it.
    pub fn state(&mut self, name: impl Display, state: &str, detail: impl Display) {
        self.styled(Style::new().bold(), &format!("{name}  "));
        self.styled(colour_of(state).map(|(colour, _)| colour.on_default()).unwrap_or_default(), state);
        self.line(format_args!("  {detail}"));
    }

    /// A command to type, set in under the line before it.
    pub fn command(&mut self, command: Option<impl Display>) {
        if let Some(command) = command {
            self.styled(AnsiColor::Cyan.on_default(), &format!("  $ {command}"));
            self.text.push('\n');
        }
    }

    /// A step that only reports something done by hand is never a command to copy.
    pub fn step(&mut self, step: Option<&NextStep>) {
        match step.map(|step| (step, step.first())) {
            Some((step, _)) if step.is_report() => self.line(format_args!("  {}", step.sentence())),
            Some((step, Some(first))) => {
                self.line(format_args!("  first {first}, then:"));
                self.command(Some(step));
            }
            _ => self.command(step),
        }
    }

    /// Says that a list is empty. A script that reads the list gets nothing, so off a terminal this goes to stderr.
    pub fn nothing(&mut self, message: impl Display) {
        if self.on_terminal {
            self.line(message)
        } else {
            anstream::eprintln!("{}", text::one_line(&message.to_string()))
        }
    }

    pub fn warnings(&mut self, warnings: &[impl Display]) {
        warnings.iter().for_each(super::warn);
    }

    /// Fitted to a terminal's width. In a pipe: tab-separated and without the header, for `cut` and `grep`.
    pub fn table<Row: IntoIterator<Item = String>>(&mut self, header: &[&str], rows: impl IntoIterator<Item = Row>) {
        if !self.on_terminal {
            for row in rows {
                for (place, cell) in row.into_iter().enumerate() {
                    self.text.extend((place > 0).then_some('\t'));
                    self.text += &self.one_line(&cell);
                }
                self.text.push('\n');
            }
            return;
        }
        let mut table = Table::new();
        table.load_style(comfy_table::presets::NOTHING);
        // Some terminals, as in containers and CI, give their width as zero.
        if table.width() != Some(0) {
            table.set_content_arrangement(ContentArrangement::Dynamic);
        }
        let styled = |cell: Cell, style: fn(Cell) -> Cell| if self.coloured { style(cell) } else { cell };
        table.set_header(
            header.iter().map(|name| styled(Cell::new(name.to_uppercase()), |cell| cell.add_attribute(Attribute::Dim))),
        );
        let cell = |content: String| match colour_of(&content).filter(|_| self.coloured) {
            Some((_, colour)) => Cell::new(content).fg(colour),
            None => Cell::new(self.one_line(&content)),
        };
        table.add_rows(rows.into_iter().map(|row| row.into_iter().map(cell).collect::<Vec<_>>()));
        let widths = table.column_max_content_widths();
        let roomy = table
            .width()
            .is_none_or(|room| widths.iter().map(|width| width.min(&NARROW_COLUMN) + 2).sum::<u16>() <= room);
        for (column, width) in table.column_iter_mut().zip(widths) {
            column.set_padding((0, 2));
            if roomy && width <= NARROW_COLUMN {
                column.set_constraint(ColumnConstraint::ContentWidth);
            }
        }
        self.text += &table.trim_fmt();
        self.text.push('\n');
    }

    /// Like [`Screen::table`], with the header in a pipe too.
    pub fn headed_table(&mut self, header: Vec<String>, rows: impl Iterator<Item = Vec<String>>) {
        let first = (!self.on_terminal).then(|| header.clone());
        self.table(&header.iter().map(String::as_str).collect::<Vec<_>>(), first.into_iter().chain(rows));
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub(crate) fn flush(self) -> std::io::Result<()> {
        let mut stdout = std::io::stdout().lock();
        stdout.write_all(self.text.as_bytes()).and_then(|()| stdout.flush())
    }
}
