//! Tells Markdown's marks from the characters that someone meant to be read.

use std::ops::Range;

use pulldown_cmark::Tag;

/// What no rendering may lose: all but spaces and the punctuation that Markdown is made of.
pub fn substance(text: &str) -> String {
    let is_kept = |c: &char| c.is_ascii_alphanumeric() || *c == '\\' || !c.is_ascii() && !c.is_whitespace();
    // A table's cell has no other way to hold a bar.
    text.replace(r"\|", "|").chars().filter(is_kept).collect()
}

/// The number that a list's item starts with.
pub fn number_of(item: &str) -> Option<u32> {
    item.trim_start().split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The mark at both ends of `range`, if it is part of a path or a name, as in `src/*/a*b`, `__init__` or `HEAD~2..HEAD~1`.
pub fn literal<'a>(tag: &Tag<'_>, source: &'a str, range: Range<usize>) -> Option<&'a str> {
    let typed = &source[range.clone()];
    let width = match tag {
        Tag::Emphasis => 1,
        Tag::Strong => 2,
        Tag::Strikethrough => 1 + usize::from(typed.starts_with("~~")),
        _ => return None,
    };
    let (mark, inside) = (typed.get(..width)?, typed.get(width..typed.len() - width)?);
    let is_a_name = mark == "__" && !inside.contains(char::is_whitespace);
    let is_a_pattern = inside.starts_with(['/', '.']) || inside.ends_with('/');
    let is_within_a_word = goes_on(source[..range.start].chars().rev()) || goes_on(source[range.end..].chars());
    (is_a_name || is_a_pattern || is_within_a_word).then_some(mark)
}

/// Whether a path or a name goes on into these characters, past any punctuation.
fn goes_on(beside: impl Iterator<Item = char>) -> bool {
    /// A long run of marks is not read again for each of them.
    const REACH: usize = 8;
    let mut word = beside.take(REACH).take_while(|c| c.is_ascii_graphic() && !"|[]'".contains(*c));
    word.any(|c| c.is_ascii_alphanumeric() || "/\\".contains(c))
}
