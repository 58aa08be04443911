//! Markdown lists, as checklists and acceptance criteria are written.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::Remarks;

/// A list item's source, after its bullet or its number.
pub(super) fn after_bullet(item: &str) -> &str {
    let rest = item.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix(['-', '*', '+', '.', ')']).unwrap_or(rest).trim_start_matches([' ', '\t'])
}

/// The mark in the box that `text` starts with, and what follows the box.
pub(super) fn tick_box(text: &str) -> Option<(char, &str)> {
    let (mark, rest) =
        text.strip_prefix('[')?.split_at_checked(text.bytes().take(5).position(|byte| byte == b']')? - 1)?;
    let (rest, mark) = (&rest[1..], mark.trim_matches([' ', '\t', '\u{a0}']));
    let is_box = matches!(mark, "" | "x" | "X" | "-" | "/" | "~" | "✓" | "✔") && !rest.starts_with(['(', '[', ':']);
    is_box.then(|| (mark.chars().next().unwrap_or(' '), rest.trim_start_matches([' ', '\t'])))
}

/// Each item of a list is a criterion, and so is each line or block outside one.
pub(super) fn criteria(source: &str, remarks: &mut Remarks) -> Vec<String> {
    let (mut found, mut depth) = (Vec::new(), 0);
    for (event, range) in Parser::new(source).into_offset_iter() {
        let block = source[range].trim();
        match event {
            Event::Start(Tag::List(_)) | Event::End(TagEnd::List(_)) => {}
            Event::Start(tag) => {
                match (depth, tag) {
                    (0, Tag::Item) => found.push(criterion(after_bullet(block), remarks)),
                    (0, Tag::Paragraph) => found.extend(block.lines().map(|line| criterion(line.trim(), remarks))),
                    (0, _) => found.push(block.into()),
                    _ => {}
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    found.retain(|criterion| !criterion.is_empty());
    found
}

/// Backlog.md numbers them: `[x] #1 It works`.
fn criterion(item: &str, remarks: &mut Remarks) -> String {
    let Some((mark, text)) = tick_box(item) else { return item.into() };
    if mark != ' ' {
        remarks.leave("ticks on criteria");
    }
    let numbered = text.strip_prefix('#').and_then(|text| text.split_once(' '));
    numbered.filter(|(number, _)| number.parse::<u32>().is_ok()).map_or(text, |(_, text)| text).into()
}

/// What its writer says, and not what a pasted log or a template's instructions do.
pub(super) fn without_code_or_comments(source: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for (event, range) in Parser::new(source).into_offset_iter() {
        let is_comment =
            event == Event::Start(Tag::HtmlBlock) && source[range.clone()].trim_start().starts_with("<!--");
        if is_comment || matches!(event, Event::Start(Tag::CodeBlock(_))) {
            kept.extend([&source[from..range.start], "\n"]);
            from = range.end;
        }
    }
    kept + &source[from..]
}
