//! The table of goals in `docs/performance.md`.

use crate::parts::Section;
use crate::{Result, contests, goals};

/// `--update` replaces what lies between these.
const MARKS: [&str; 2] = ["<!-- make bench: begin -->\n", "<!-- make bench: end -->\n"];

/// The page with new rows for the parts that ran. `machine` is a list, whose first item says when and where.
pub fn updated(page: &str, machine: &str, sections: &[Section]) -> Result<String> {
    let marked = page.split_once(MARKS[0]).and_then(|(before, rest)| Some((before, rest.split_once(MARKS[1])?)));
    let (before, (old, after)) = marked.ok_or_else(|| format!("the page lacks the marks {MARKS:?}"))?;
    let new = |name| sections.iter().find(|section| section.name == name).map(|section| section.text.as_str());
    let rows: Vec<_> = contests::names().flat_map(|name| goals::rows_in(new(name).unwrap_or(old), name)).collect();
    let kept_any = contests::names().any(|name| new(name).is_none() && goals::rows_in(old, name).next().is_some());
    let runs = if kept_any {
        let names: Vec<_> = sections.iter().map(|section| format!("`{}`", section.name)).collect();
        let again = format!("- Again for {}: ", names.join(", "));
        let earlier = old.lines().filter(|line| line.starts_with("- ") && !line.starts_with(&again));
        let run = machine.lines().next().unwrap_or_default().trim_start_matches("- ");
        format!("{}{again}{run}\n", earlier.flat_map(|line| [line, "\n"]).collect::<String>())
    } else {
        machine.into()
    };
    let (tally, rows) = (goals::tally(&rows), rows.join("\n"));
    Ok(format!("{before}{}{runs}\n{tally}\n\n{}{rows}\n{}{after}", MARKS[0], goals::HEADING, MARKS[1]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::goals::Goal;

    fn section(name: &'static str, figure: f64) -> Section {
        let goals = [Goal::new("Work", figure, "ms").at_most(50.0), Goal::new("An aside", 1.0, "ms")];
        Section { name, text: goals::tables(name, &goals), whole: true }
    }

    #[test]
    fn a_part_that_runs_again_changes_only_its_own_rows() {
        let blank = format!("Above\n{}Below\n", MARKS.concat());
        let first = updated(&blank, "- Monday\n", &[section("wakes", 60.0), section("idle", 20.0)]).unwrap();
        assert!(first.contains("- Monday\n\n1 met, 1 missed.") && !first.contains("An aside"), "{first}");
        let second = updated(&first, "- Tuesday\n", &[section("wakes", 55.0)]).unwrap();
        let third = updated(&second, "- Friday\n", &[section("wakes", 40.0)]).unwrap();
        let expected = updated(
            &blank,
            "- Monday\n- Again for `wakes`: Friday\n",
            &[section("wakes", 40.0), section("idle", 20.0)],
        );
        assert_eq!(third, expected.unwrap());
        assert_eq!(updated(&third, "- Monday\n", &[section("wakes", 60.0), section("idle", 20.0)]).unwrap(), first);
    }
}
