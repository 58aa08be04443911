//! Reads an agent's screen. Whatever is not plainly an idle, empty input box is no place to type.

/// What Codex, Claude Code and Gemini CLI put in front of their input. Gemini's is `*` when it approves everything.
const MARKERS: [char; 4] = ['›', '❯', '>', '*'];
/// Gemini CLI's placeholder. The others show theirs in faint type.
const PLACEHOLDER: &str = "Type your message or @path/to/file";
const WORKING: [&str; 2] = ["esc to interrupt", "(esc to cancel"];
const ASKING: [&str; 4] = ["esc to cancel", "enter to confirm", "enter to submit", "enter to select"];
/// How far above the input box an agent says that it is working.
const STATUS_LINES: usize = 6;

#[derive(Debug, PartialEq, Eq)]
pub enum Screen {
    Idle,
    Working,
    /// The input box holds this, less its white space.
    Typed(String),
    /// A dialog, a menu, or a program that we do not know.
    Unknown,
}

struct Line {
    text: String,
    /// The same, with faint text blanked out.
    solid: String,
}

/// `capture` is what `tmux capture-pane -e` prints; the cursor is counted from zero.
pub fn read(capture: &str, column: usize, row: usize) -> Screen {
    let lines = decode(capture);
    let Some(above) = lines.get(..=row) else { return Screen::Unknown };
    // The box runs up from the cursor, through indented lines, to its marker.
    let Some(top) = above.iter().rposition(|line| !line.text.is_empty() && !line.text.starts_with("  ")) else {
        return Screen::Unknown;
    };
    let mut first = lines[top].text.trim_start().chars();
    let start = lines[top].text.chars().take_while(|c| *c == ' ').count() + 2;
    let marked = first.next().is_some_and(|c| MARKERS.contains(&c)) && first.next().is_none_or(char::is_whitespace);
    if !marked || column < start {
        return Screen::Unknown;
    }
    let says = |from: usize, phrases: &[&str]| {
        lines[from..].iter().any(|line| phrases.iter().any(|phrase| line.text.to_lowercase().contains(phrase)))
    };
    // A menu marks its first choice as a box marks its input.
    let is_choice = |line: &Line, number| line.text.chars().skip(start).collect::<String>().starts_with(number);
    let is_menu = is_choice(&lines[top], "1. ") && lines.get(top + 1).is_some_and(|line| is_choice(line, "2. "));
    if is_menu || says(top, &ASKING) {
        return Screen::Unknown;
    }

    let shown: String = lines[top].text.chars().skip(start).collect();
    let solid = lines[top..=row].iter().flat_map(|line| line.solid.chars().skip(start));
    let typed: String = solid.filter(|c| !c.is_whitespace()).collect();
    // A drawn cursor hides the faintness of the placeholder's first letter.
    let faint = typed.chars().count() <= 1 && shown.trim().chars().count() > 1;
    let placeholder = faint || shown.trim() == PLACEHOLDER;
    let ruled = lines.get(row + 1).is_some_and(|line| line.text.starts_with("───"));
    let at_start = row == top && column == start;
    if !at_start || !(placeholder || typed.is_empty()) {
        Screen::Typed(typed)
    } else if !(placeholder || ruled) {
        Screen::Unknown
    } else if says(top.saturating_sub(STATUS_LINES), &WORKING) {
        Screen::Working
    } else {
        Screen::Idle
    }
}

/// Drops the style codes that tmux writes, noting only which text is faint. Styles carry over from line to line.
fn decode(capture: &str) -> Vec<Line> {
    let mut faint = false;
    let decode_line = |raw: &str| {
        let mut line = Line { text: String::new(), solid: String::new() };
        for (index, piece) in raw.split("\x1b[").enumerate() {
            let (style, text) = if index == 0 { ("", piece) } else { piece.split_once('m').unwrap_or(("", piece)) };
            // From 38 on, the numbers describe a colour.
            for code in style.split(';').take_while(|code| !matches!(*code, "38" | "48" | "58")) {
                faint = code == "2" || (faint && !matches!(code, "0" | "22"));
            }
            line.text += text;
            line.solid.extend(text.chars().map(|c| if faint { ' ' } else { c }));
        }
        line
    };
    capture.lines().map(decode_line).collect()
}

#[cfg(test)]
mod tests {
    use super::Screen::{Idle, Typed, Unknown, Working};
    use super::*;

    /// Screens as the real agents draw them, with `^` for the escape byte, `=` for a rule and `|` at the cursor.
    #[track_caller]
    fn check(drawn: &str, expected: Screen) {
        let drawn = drawn.replace('^', "\x1b[").replace('=', "────────");
        let before = decode(&drawn[..=drawn.find('|').unwrap()]);
        let column = before.last().unwrap().text.chars().count() - 1;
        assert_eq!(read(&format!("{}\n", drawn.replace('|', "")), column, before.len() - 1), expected);
    }

    #[test]
    fn an_empty_box_is_idle() {
        check("=\n^1m›^0m |^2mAsk Codex to do anything^0m\n=\n  ? for shortcuts", Idle);
        check("^48;2;44;44;44m\n^1m›^0m^48;2;44;44;44m |^2mAsk Codex to do anything^0m\n\n  mock", Idle);
        check("=\n❯\u{a0}|^7m\n^0m=\n  ⏸ manual mode on", Idle);
        check("=\n❯\u{a0}|^7mT^0;2mry \"fix the build\"\n^0m=", Idle);
        check("^2m=\n^0m\n ^38;5;183m> |^7m ^0m^38;5;248m Type your message or @path/to/file\n\n workspace", Idle);
    }

    #[test]
    fn a_running_turn_is_working() {
        check("• Working (2s • esc to interrupt)\n\n=\n› |^2mAsk Codex to do anything^0m\n=", Working);
        check("=\n❯ |\n=\n  ⏵⏵ auto mode on · esc to interrupt", Working);
        check(" ⠼ Thinking... (esc to cancel, 2s)\n=\n\n\n > |  Type your message or @path/to/file\n", Working);
    }

    #[test]
    fn typed_text_is_seen_wherever_the_cursor_is() {
        check("=\n› half typed|\n=", Typed("halftyped".into()));
        check("=\n❯ |^7ma^0mbc def\n=", Typed("abcdef".into()));
        check("=\n❯ |^7ma\n^0m=", Typed("a".into()));
        check("=\n❯ one\n  two|\n=", Typed("onetwo".into()));
        check("\n > |^38;2;2;2;2mabc def\n", Typed("abcdef".into()));
    }

    #[test]
    fn dialogs_and_other_programs_are_unknown() {
        check("› 1. Yes, proceed (y)\n  2. No (esc)\n\n  Press enter to confirm or esc to cancel|", Unknown);
        check(" Do you want to proceed?\n |❯ 1. Yes\n   2. No\n\n tab to amend · esc to cancel", Unknown);
        check("Do you want to proceed?\n ❯ 1. Yes\n   2. No|", Unknown);
        check("│ ● 1. Allow once\n╰=╯\n|", Unknown);
        check("› |^2mAdd notes^0m\n\n  enter to submit answer", Unknown);
        check("\n ! |  Type your shell command\n", Unknown);
        check("=\n❯ |\n  a second line\n=", Unknown);
        check("Welcome to Node.js\n> |\n", Unknown);
        check("$ |\n", Unknown);
        check("|\n", Unknown);
    }
}
