//! What people and agents write, as Markdown. Every tag comes from this file, and all that they typed is escaped.

use std::fmt::{self, Write};

use askama::filters::{Escaper, Html, HtmlSafe};
use fairway_model::text;
use linkify::{LinkFinder, LinkKind};
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TextMergeStream};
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

fn formatted(source: &str) -> Option<String> {
    if source.len() > MOST_BYTES {
        return None;
    }
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut writer = Writer::default();
    for event in TextMergeStream::new(Parser::new_ext(source, options)) {
        writer.write(event);
        if writer.html.len() > MOST_GROWTH * source.len() + 1024 {
            return None;
        }
    }
    Some(writer.html)
}

fn plain(source: &str) -> String {
    let mut writer = Writer::default();
    writer.open(r#"<p class="prose" dir="auto">"#, "</p>");
    writer.escaped(source);
    writer.close();
    writer.html
}

/// A browser reads the parsed form as this does. The typed form can hide its scheme behind spaces and tabs.
fn address(typed: &str) -> Option<Url> {
    Url::parse(typed).ok().filter(|url| SCHEMES.contains(&url.scheme()))
}

#[derive(Default)]
struct Writer {
    html: String,
    /// What closes each open element, the outermost first.
    endings: Vec<String>,
    in_heading_row: bool,
    in_code_block: bool,
}

impl Writer {
    fn write(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(_) => self.close(),
            Event::Text(words) if !self.in_code_block => self.with_links(&words),
            Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) => self.escaped(&words),
            Event::FootnoteReference(words) | Event::InlineMath(words) | Event::DisplayMath(words) => {
                self.escaped(&words)
            }
            Event::Code(code) => {
                self.open("<code>", "</code>");
                self.escaped(&code);
                self.close();
            }
            // Notes are typed as in a chat, where the end of a line is meant.
            Event::SoftBreak | Event::HardBreak => self.html += "<br>",
            Event::Rule => self.html += "<hr>",
            Event::TaskListMarker(done) => self.html += if done { "☑ " } else { "☐ " },
        }
    }

    fn start(&mut self, tag: Tag<'_>) {
        self.in_heading_row = matches!(tag, Tag::TableHead) || self.in_heading_row && !matches!(tag, Tag::TableRow);
        self.in_code_block = matches!(tag, Tag::CodeBlock(_));
        match tag {
            Tag::Paragraph => self.open(r#"<p dir="auto">"#, "</p>"),
            Tag::HtmlBlock => self.open(r#"<p class="prose" dir="auto">"#, "</p>"),
            // Below the page's own headings, whatever its level.
            Tag::Heading { .. } => self.open(r#"<h3 dir="auto">"#, "</h3>"),
            Tag::BlockQuote(_) => self.open("<blockquote>", "</blockquote>"),
            Tag::CodeBlock(_) => self.open("<pre>", "</pre>"),
            Tag::List(None) => self.open(r#"<ul dir="auto">"#, "</ul>"),
            Tag::List(Some(first)) => self.open(&format!(r#"<ol dir="auto" start="{first}">"#), "</ol>"),
            Tag::Item => self.open("<li>", "</li>"),
            Tag::Table(_) => self.open("<table>", "</table>"),
            Tag::TableHead | Tag::TableRow => self.open("<tr>", "</tr>"),
            Tag::TableCell if self.in_heading_row => self.open(r#"<th dir="auto">"#, "</th>"),
            Tag::TableCell => self.open(r#"<td dir="auto">"#, "</td>"),
            Tag::Emphasis => self.open("<em>", "</em>"),
            Tag::Strong => self.open("<strong>", "</strong>"),
            Tag::Strikethrough => self.open("<del>", "</del>"),
            Tag::Link { link_type: LinkType::Email, dest_url, .. } => self.link(&format!("mailto:{dest_url}")),
            Tag::Link { link_type: LinkType::Autolink, dest_url, .. } if address(&dest_url).is_none() => {
                // Such as `<std::fmt::Display>`.
                self.open("&lt;", "&gt;")
            }
            Tag::Link { dest_url, .. } => self.link(&dest_url),
            // Fetching an image would tell its host who reads the page.
            Tag::Image { dest_url, .. } => {
                self.link(&dest_url);
                self.html += "image: ";
            }
            _ => self.open("", ""),
        }
    }

    fn open(&mut self, start: &str, end: &str) {
        let (start, end) = if self.endings.len() < DEEPEST { (start, end) } else { (" ", "") };
        self.html += start;
        self.endings.push(end.into());
    }

    fn close(&mut self) {
        self.in_code_block = false;
        self.html += &self.endings.pop().unwrap_or_default();
    }

    fn is_in_link(&self) -> bool {
        self.endings.iter().take(DEEPEST).any(|end| end == END_OF_LINK)
    }

    /// An address that may not be followed, such as a file's path, is still there to be read.
    fn link(&mut self, typed: &str) {
        match address(typed).filter(|_| !self.is_in_link()) {
            Some(url) => {
                self.open(&format!(r#"<a href="{}" rel="nofollow noreferrer">"#, escaped(url.as_str())), END_OF_LINK)
            }
            None if typed.is_empty() => self.open("", ""),
            None => self.open("", &format!(" ({})", escaped(typed))),
        }
    }

    fn with_links(&mut self, words: &str) {
        for part in LinkFinder::new().kinds(&[LinkKind::Url]).spans(words) {
            if part.kind().is_some() && address(part.as_str()).is_some() && !self.is_in_link() {
                self.link(part.as_str());
                self.escaped(part.as_str());
                self.close();
            } else {
                self.escaped(part.as_str());
            }
        }
    }

    fn escaped(&mut self, words: &str) {
        self.html += &escaped(words);
    }
}

/// After parsing, since an entity can stand for a character that reorders the text around it.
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
