//! A Markdown checklist. Each tick box is a task, and one that is indented under another is its child.

use std::borrow::Cow;
use std::ops::Range;

use fairway_model::{Error, Result, limits, text};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::fields::Field;
use super::lines::Lines;
use super::markdown::{after_bullet, tick_box};
use super::{Item, Remarks, Stage};

pub(super) fn has_boxes(source: &str) -> bool {
    source
        .lines()
        .any(|line| line.trim_start().starts_with(['-', '*', '+', '1']) && tick_box(after_bullet(line)).is_some())
}

/// A list item that has begun and not ended.
enum Open {
    /// `unread` is where the text starts that is not yet in its title or its notes.
    Task { place: usize, unread: usize, text: String },
    /// An item without a box, which may name a group of tasks.
    Plain { range: Range<usize>, tasks_before: usize },
}

struct Reader<'r> {
    source: &'r str,
    lines: Lines<'r>,
    remarks: &'r mut Remarks,
    items: Vec<Item>,
    open: Vec<Open>,
    /// The places in `open` of the tasks.
    open_tasks: Vec<usize>,
    headings: Vec<(HeadingLevel, String)>,
}

pub(super) fn read(source: &str, remarks: &mut Remarks) -> Result<Vec<Item>> {
    let source = &text::joined(source.replace("\r\n", "\n").split(['\r', '\n']).map(with_a_gap), "\n");
    let events = || Parser::new_ext(source, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter();
    let is_top = |event: &Event<'_>| matches!(event, Event::Start(Tag::Heading { level: HeadingLevel::H1, .. }));
    // A single top heading names the page, and tells no task from another.
    let has_title = events().filter(|(event, _)| is_top(event)).count() == 1;
    let (items, open, open_tasks, headings) = Default::default();
    let mut reader = Reader { source, lines: Lines::of(source), remarks, items, open, open_tasks, headings };
    for (event, range) in events() {
        match event {
            Event::Start(Tag::Item) => reader.begin_item(range),
            Event::End(TagEnd::Item) => reader.end_item(range.end),
            _ if !reader.open.is_empty() || has_title && is_top(&event) => {}
            Event::Start(Tag::Heading { level, .. }) => {
                reader.headings.retain(|(above, _)| *above < level);
                reader.headings.push((level, label(&source[range])));
            }
            Event::Start(Tag::Paragraph | Tag::CodeBlock(_) | Tag::HtmlBlock) => reader.leave_out(range),
            _ => {}
        }
    }
    match reader.items.len() {
        0 => Err(Error::refused("it has no list item with a tick box").hint("write each task as `- [ ] TITLE`")),
        1..=limits::TASKS => Ok(reader.items),
        _ => Err(limits::too_many_tasks()),
    }
}

/// To Markdown, `-[ ] Fix it` is more of the item above.
fn with_a_gap(line: &str) -> Cow<'_, str> {
    match line.trim_start().strip_prefix(['-', '*', '+']).filter(|rest| tick_box(rest).is_some()) {
        Some(rest) => format!("{} {rest}", &line[..line.len() - rest.len()]).into(),
        None => line.into(),
    }
}

/// A heading or a plain item, without its marks.
fn label(source: &str) -> String {
    let line = source.lines().next().unwrap_or_default();
    line.trim_matches(|c: char| c.is_whitespace() || "#*_:".contains(c)).into()
}

impl Reader<'_> {
    fn leave_out(&mut self, range: Range<usize>) {
        let (place, text) = (self.lines.place(range.start), &self.source[range]);
        match has_boxes(text) {
            true => self.remarks.note("tick boxes that Markdown reads as code or as text were left out", place),
            false => self.remarks.note("text outside the tasks was left out", place),
        }
    }

    /// Adds the source up to `end` to the text of the innermost task, which goes on at `resume`.
    fn read_up_to(&mut self, end: usize, resume: usize) {
        if let Some(Open::Task { unread, text, .. }) = self.open_tasks.last().map(|&place| &mut self.open[place]) {
            *text += self.source.get(*unread..end).unwrap_or_default().trim_end_matches([' ', '\t']);
            // After a tab, the parser counts the line's end towards the next item.
            text.extend((!text.is_empty() && !text.ends_with('\n')).then_some('\n'));
            *unread = resume;
        }
    }

    fn begin_item(&mut self, range: Range<usize>) {
        let Some((mark, rest)) = tick_box(after_bullet(&self.source[range.clone()])) else {
            return self.open.push(Open::Plain { range, tasks_before: self.items.len() });
        };
        self.read_up_to(range.start, range.end);
        let mut item = Item::at(self.lines.place(range.start));
        item.prefix = Some("MD");
        item.inside = self.open_tasks.last().and_then(|&place| match &self.open[place] {
            Open::Task { place, .. } => Some(*place),
            Open::Plain { .. } => None,
        });
        let outer = &self.open[..self.open_tasks.first().copied().unwrap_or(self.open.len())];
        let groups = outer.iter().filter_map(|open| match open {
            Open::Plain { range, .. } => Some(label(after_bullet(&self.source[range.clone()]))),
            Open::Task { .. } => None,
        });
        for group in self.headings.iter().map(|(_, heading)| heading.clone()).chain(groups) {
            match Stage::named(&group) {
                // An empty box says more than a heading does.
                Some(Stage::Done) => {}
                Some(_) => item.status = Some(group),
                None => item.take(Field::Tags, "heading", &group, self.remarks),
            }
        }
        match mark {
            ' ' => item.status = item.status.or(Some("todo".into())),
            '/' | '~' => item.status = Some("in progress".into()),
            '-' => item.status = Some("cancelled".into()),
            _ => item.status = Some("done".into()),
        }
        self.open_tasks.push(self.open.len());
        self.open.push(Open::Task { place: self.items.len(), unread: range.end - rest.len(), text: String::new() });
        self.items.push(item);
    }

    fn end_item(&mut self, end: usize) {
        if matches!(self.open.last(), Some(Open::Task { .. })) {
            self.read_up_to(end, end);
            self.open_tasks.pop();
        }
        match self.open.pop() {
            Some(Open::Task { place, text, .. }) => take_text(&mut self.items[place], &text, self.remarks),
            Some(Open::Plain { range, tasks_before }) if self.open.is_empty() && tasks_before == self.items.len() => {
                self.leave_out(range)
            }
            Some(Open::Plain { .. }) | None => {}
        }
    }
}

/// The first line is the title, with those that only go on with its sentence. The rest is notes.
fn take_text(item: &mut Item, text: &str, remarks: &mut Remarks) {
    let lines: Vec<_> = text.lines().collect();
    let goes_on = |line: &&&str| line.trim_start().starts_with(char::is_lowercase) && !line.contains(": ");
    let (title, notes) = lines.split_at(lines.len().min(1 + lines.iter().skip(1).take_while(goes_on).count()));
    let title = text::joined(title.iter().map(|line| line.trim()), " ");
    let struck = title.strip_prefix("~~").and_then(|title| title.strip_suffix("~~")).filter(|it| !it.contains("~~"));
    if struck.is_some() && item.status.as_deref() != Some("done") {
        item.status = Some("cancelled".into());
    }
    item.take(Field::Title, "title", struck.unwrap_or(&title), remarks);
    let indent_of = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let indent = notes.iter().filter(|line| !line.trim().is_empty()).map(|line| indent_of(line)).min().unwrap_or(0);
    let notes = text::joined(notes.iter().map(|line| line.get(indent..).unwrap_or_default()), "\n");
    item.take(Field::Description, "notes", &notes, remarks);
}
