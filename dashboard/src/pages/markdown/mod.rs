//! What people and agents write, as Markdown. Every tag comes from this file, and all that they typed is escaped.

mod marks;

use std::fmt::{self, Write};
use std::ops::Range;

use askama::filters::{Escaper, Html, HtmlSafe};
use fairway_model::text;
use linkify::{LinkFinder, LinkKind};
use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag};
use url::Url;

use super::widgets::Page;

/// A longer text is shown whole, as plain text, since some constructs cost more than their length to parse.
const MOST_BYTES: usize = 32 * 1024;
/// References and a table's missing cells multiply a text. Past this many times its size, it is shown as plain text.
const MOST_GROWTH: usize = 16;
/// Deeper elements keep their text, and lose their tags.
const DEEPEST: usize = 16;
const SCHEMES: [&str; 3] = ["http", "https", "mailto"];
const END_OF_LINK: &str = "</a>";

/// A `div`, so it cannot go inside a `p` or a `span`.
pub struct Markdown(String);

impl HtmlSafe for Markdown {}

impl fmt::Display for Markdown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r#"<div class="markdown">{}</div>"#, self.0)
    }
}

impl Page<'_> {
    /// The whole of what someone typed, less what this viewer may not see.
    pub fn markdown(&self, typed: impl AsRef<str>) -> Markdown {
        Markdown::new(&self.typed(typed.as_ref()))
    }
}

impl Markdown {
    /// For text that is redacted already.
    pub fn new(source: &str) -> Self {
        let source = source.trim_start_matches('\u{feff}');
        Self(formatted(source).unwrap_or_else(|| plain(source)))
    }
}

/// None, unless all that was typed is there to be read.
fn formatted(source: &str) -> Option<String> {
    if source.len() > MOST_BYTES {
        return None;
    }
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let parser = Parser::new_ext(source, options);
    // A line such as `[lag]: under-1s` defines a link, and is never shown.
    if parser.reference_definitions().iter().next().is_some() {
        return None;
    }
    let mut writer = Writer { source, ..Writer::default() };
    for (event, range) in parser.into_offset_iter() {
        writer.write(event, range);
        if writer.html.len() > MOST_GROWTH * source.len() + 1024 {
            return None;
        }
    }
    (marks::substance(&writer.shown) == marks::substance(source)).then_some(writer.html)
}

fn plain(source: &str) -> String {
    let mut writer = Writer::default();
    writer.open(r#"<p class="prose" dir="auto">"#, "</p>");
    if source.len() > MOST_BYTES {
        writer.show(source)
    } else {
        writer.with_links(source)
    }
    writer.close();
    writer.html
}

/// A browser reads the parsed form as this does. The typed form can hide its scheme behind spaces and tabs.
fn address(typed: &str) -> Option<Url> {
    Url::parse(typed).ok().filter(|url| SCHEMES.contains(&url.scheme()))
}

/// What closes an open element.
#[derive(Default)]
struct Ending {
    tag: &'static str,
    /// A link's address, which its tag holds.
    address: String,
    /// Text that follows the tag.
    words: String,
}

#[derive(Default)]
struct Writer<'a> {
    source: &'a str,
    html: String,
    /// What `html` has of the source, in the source's order.
    shown: String,
    /// Text comes in pieces, and an address can span several.
    pending: String,
    /// Where in the source the last piece of text ended.
    read: usize,
    /// The outermost first.
    endings: Vec<Ending>,
    in_heading_row: bool,
    in_code_block: bool,
}

impl Writer<'_> {
    fn write(&mut self, event: Event<'_>, range: Range<usize>) {
        let typed = &self.source[range.clone()];
        if !matches!(event, Event::Text(_)) {
            let words = std::mem::take(&mut self.pending);
            self.with_links(&words);
        }
        match event {
            Event::Start(tag) => self.start(tag, range),
            Event::End(_) => self.close(),
            Event::Text(words) if !self.in_code_block => self.gather(&words, range),
            Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) => self.show(&words),
            Event::FootnoteReference(words) | Event::InlineMath(words) | Event::DisplayMath(words) => self.show(&words),
            Event::Code(code) => {
                self.open("<code>", "</code>");
                self.show(&code);
                self.close();
            }
            // Notes are typed as in a chat, where the end of a line is meant.
            Event::SoftBreak | Event::HardBreak => {
                self.show(if typed.starts_with('\\') { "\\" } else { "" });
                self.html += "<br>";
            }
            Event::Rule => self.html += "<hr>",
            Event::TaskListMarker(done) => {
                self.shown += typed;
                self.html += if done { "☑ " } else { "☐ " };
            }
        }
    }

    /// Escapes and entities stay as typed: they are far more often part of a path, a pattern or a piece of HTML.
    fn gather(&mut self, words: &str, range: Range<usize>) {
        let typed = &self.source[range.clone()];
        let is_escaped = self.read < range.start && self.source[..range.start].ends_with('\\');
        let is_a_cells_bar = words.starts_with('|') && self.is_in("</table>");
        self.pending.extend((is_escaped && !is_a_cells_bar).then_some('\\'));
        self.pending += if typed.starts_with('&') { typed } else { words };
        self.read = range.end;
    }

    fn start(&mut self, tag: Tag<'_>, range: Range<usize>) {
        self.in_heading_row = matches!(tag, Tag::TableHead) || self.in_heading_row && !matches!(tag, Tag::TableRow);
        self.in_code_block = matches!(tag, Tag::CodeBlock(_));
        if let Some(mark) = marks::literal(&tag, self.source, range.clone()) {
            self.show(mark);
            return self.enclose(mark.into());
        }
        match tag {
            Tag::Paragraph => self.open(r#"<p dir="auto">"#, "</p>"),
            Tag::HtmlBlock => self.open(r#"<p class="prose" dir="auto">"#, "</p>"),
            // Below the page's own headings, whatever its level.
            Tag::Heading { .. } => self.open(r#"<h3 dir="auto">"#, "</h3>"),
            Tag::BlockQuote(_) => self.open("<blockquote>", "</blockquote>"),
            Tag::CodeBlock(CodeBlockKind::Fenced(label)) if !label.is_empty() => {
                self.open("<pre>", "</pre>");
                self.open("<small>", "</small>");
                self.show(&format!("{label}\n"));
                self.close();
                self.in_code_block = true;
            }
            Tag::CodeBlock(_) => self.open("<pre>", "</pre>"),
            Tag::List(None) => self.open(r#"<ul dir="auto">"#, "</ul>"),
            Tag::List(Some(_)) => self.open(r#"<ol dir="auto">"#, "</ol>"),
            Tag::Item => self.item(marks::number_of(&self.source[range])),
            Tag::Table(_) => self.open("<table>", "</table>"),
            Tag::TableHead | Tag::TableRow => self.open("<tr>", "</tr>"),
            Tag::TableCell if self.in_heading_row => self.open(r#"<th dir="auto">"#, "</th>"),
            Tag::TableCell => self.open(r#"<td dir="auto">"#, "</td>"),
            Tag::Emphasis => self.open("<em>", "</em>"),
            Tag::Strong => self.open("<strong>", "</strong>"),
            Tag::Strikethrough => self.open("<del>", "</del>"),
            // These two show their address as their text.
            Tag::Link { link_type: LinkType::Email, dest_url, .. } => self.autolink(&format!("mailto:{dest_url}")),
            Tag::Link { link_type: LinkType::Autolink, dest_url, .. } => self.autolink(&dest_url),
            Tag::Link { dest_url, title, .. } => self.link(&dest_url, &title),
            // Fetching an image would tell its host who reads the page.
            Tag::Image { dest_url, title, .. } => {
                self.link(&dest_url, &title);
                self.html += "image: ";
            }
            _ => self.enclose(String::new()),
        }
    }

    /// Says whether there was room for the tag.
    fn try_open(&mut self, start: &str, end: &'static str) -> bool {
        let fits = self.endings.len() < DEEPEST;
        self.html += if fits { start } else { " " };
        self.endings.push(Ending { tag: if fits { end } else { "" }, ..Ending::default() });
        fits
    }

    fn open(&mut self, start: &str, end: &'static str) {
        self.try_open(start, end);
    }

    /// Opens an element that has no tag, and ends in `words`.
    fn enclose(&mut self, words: String) {
        self.endings.push(Ending { words, ..Ending::default() });
    }

    fn close(&mut self) {
        let Ending { tag, address, words } = self.endings.pop().unwrap_or_default();
        self.in_code_block = false;
        self.html += tag;
        self.shown += &address;
        self.show(&words);
    }

    fn is_in(&self, end: &str) -> bool {
        self.endings.iter().take(DEEPEST).any(|ending| ending.tag == end)
    }

    /// It keeps its own number, which may be a line's or an error's.
    fn item(&mut self, number: Option<u32>) {
        let Some(number) = number else { return self.open("<li>", "</li>") };
        if self.try_open(&format!(r#"<li value="{number}">"#), "</li>") {
            self.shown += &number.to_string();
        }
    }

    /// Opens a link, if there can be one to that address here.
    fn anchor(&mut self, typed: &str) -> bool {
        let url = address(typed).filter(|_| self.endings.len() < DEEPEST && !self.is_in(END_OF_LINK));
        let start = url.map(|url| format!(r#"<a href="{}" rel="nofollow noreferrer">"#, escaped(url.as_str())));
        start.is_some_and(|start| self.try_open(&start, END_OF_LINK))
    }

    fn autolink(&mut self, typed: &str) {
        if !self.anchor(typed) {
            // Such as `<std::fmt::Display>`.
            self.show("<");
            self.enclose(">".into());
        }
    }

    /// An address that may not be followed, such as a file's path, is still there to be read.
    fn link(&mut self, typed: &str, title: &str) {
        let aside = |words: &str| if words.is_empty() { String::new() } else { format!(" ({words})") };
        if self.anchor(typed) {
            self.endings.pop();
            self.endings.push(Ending { tag: END_OF_LINK, address: typed.into(), words: aside(title) });
        } else {
            self.enclose(aside(typed) + &aside(title));
        }
    }

    fn with_links(&mut self, words: &str) {
        for part in LinkFinder::new().kinds(&[LinkKind::Url]).spans(words) {
            let is_link = part.kind().is_some() && self.anchor(part.as_str());
            self.show(part.as_str());
            if is_link {
                self.close();
            }
        }
    }

    fn show(&mut self, words: &str) {
        self.shown += words;
        self.html += &escaped(words);
    }
}

/// After parsing, since an entity in a link's title can stand for a character that reorders the text around it.
fn escaped(words: &str) -> String {
    let mut html = String::with_capacity(words.len());
    for (number, line) in words.split('\n').enumerate() {
        let line = line.trim_end_matches('\r').replace('\t', "    ");
        let written = html.write_str(if number > 0 { "\n" } else { "" });
        written.and(Html.write_escaped_str(&mut html, &text::one_line(&line))).expect("a string takes any text");
    }
    html
}

#[cfg(test)]
mod tests;
