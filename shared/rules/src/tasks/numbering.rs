//! Makes up ids for tasks: a number, with whatever `task_id_pattern` wants around it.

use fairway_model::config::Config;
use fairway_model::{Error, Result, TaskId};
use regex_syntax::hir::{Class, Hir, HirKind};

use super::IdRule;

/// In the order in which they are preferred as filling.
const ID_CHARACTERS: &str = "Tt-_.1ABCDEFGHIJKLMNOPQRSUVWXYZabcdefghijklmnopqrsuvwxyz234567890";
const DIGITS: &str = "0123456789";

/// The ids that a project's tasks get, by number.
pub struct Numbering {
    before: String,
    counter: Run,
    after: String,
    rule: IdRule,
}

/// At least `fewest` characters, each one of `alphabet`.
#[derive(Debug, Clone, PartialEq)]
struct Run {
    alphabet: Vec<char>,
    fewest: usize,
}

impl Run {
    fn digits() -> Self {
        Self { alphabet: DIGITS.chars().collect(), fewest: 1 }
    }

    fn has_digits(&self) -> bool {
        DIGITS.chars().all(|digit| self.alphabet.contains(&digit))
    }

    fn filling(&self) -> impl Iterator<Item = char> {
        self.alphabet.first().into_iter().cycle().take(self.fewest).copied()
    }

    /// `number`, in decimal where that is allowed.
    fn spell(&self, mut number: u64) -> String {
        let mut alphabet = if self.has_digits() { Self::digits().alphabet } else { self.alphabet.clone() };
        alphabet.sort_unstable();
        let mut spelled = Vec::new();
        while number > 0 || spelled.len() < self.fewest {
            spelled.push(alphabet[(number % alphabet.len() as u64) as usize]);
            number /= alphabet.len() as u64;
        }
        spelled.into_iter().rev().collect()
    }
}

/// Adds the runs of one short way through a pattern.
fn walk(pattern: &Hir, runs: &mut Vec<Run>) {
    let mut push = |alphabet: Vec<char>, fewest| match runs.last_mut() {
        Some(last) if last.alphabet == alphabet => last.fewest += fewest,
        _ => runs.push(Run { alphabet, fewest }),
    };
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => literal.0.iter().for_each(|&byte| push(vec![byte.into()], 1)),
        HirKind::Class(class) => push(alphabet_of(class), 1),
        HirKind::Repetition(repeated) => match repeated.sub.kind() {
            HirKind::Class(class) => push(alphabet_of(class), repeated.min as usize),
            _ => (0..repeated.min.min(128)).for_each(|_| walk(&repeated.sub, runs)),
        },
        HirKind::Capture(group) => walk(&group.sub, runs),
        HirKind::Concat(parts) => parts.iter().for_each(|part| walk(part, runs)),
        HirKind::Alternation(choices) => walk(&choices[0], runs),
    }
}

fn alphabet_of(class: &Class) -> Vec<char> {
    let has = |c: &char| match class {
        Class::Unicode(class) => class.iter().any(|range| (range.start()..=range.end()).contains(c)),
        Class::Bytes(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&(*c as u8))),
    };
    ID_CHARACTERS.chars().filter(has).collect()
}

impl Numbering {
    pub fn new(config: &Config) -> Self {
        let around = |before: String, counter, after| Self { before, counter, after, rule: IdRule::new(config) };
        let plain = |before: &str| around(before.into(), Run::digits(), String::new());
        let Some(pattern) = &config.fairway.task_id_pattern else { return plain("T-") };
        let mut runs = Vec::new();
        if let Ok(parsed) = regex_syntax::ParserBuilder::new().unicode(false).utf8(false).build().parse(pattern) {
            walk(&parsed, &mut runs);
        }
        let filled = |runs: &[Run]| runs.iter().flat_map(Run::filling).collect::<String>();
        let mut counters: Vec<_> = (0..runs.len()).rev().filter(|&place| runs[place].alphabet.len() > 1).collect();
        counters.sort_by_key(|&place| !runs[place].has_digits());
        let counted = |place: usize| around(filled(&runs[..place]), runs[place].clone(), filled(&runs[place + 1..]));
        // A pattern that is not anchored at its end may only name a prefix.
        let ways = [plain("T-"), plain("t-")].into_iter().chain(counters.into_iter().map(counted));
        let mut ways: Vec<_> = ways.chain([plain(&filled(&runs))]).filter(|way| way.id(1).is_ok()).collect();
        ways.sort_by_key(|way| way.id(10).is_err());
        ways.into_iter().next().unwrap_or_else(|| plain("T-"))
    }

    /// Numbers start at 1.
    pub fn id(&self, number: u64) -> Result<TaskId> {
        let id = format!("{}{}{}", self.before, self.counter.spell(number), self.after).parse().ok();
        id.filter(|id| self.rule.check(id).is_ok()).ok_or_else(|| {
            Error::refused("no free id could be made up that matches task_id_pattern")
                .hint("give the task an id, or widen the pattern in the config")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn made_up_ids_fit_the_pattern() {
        let twelfth = |pattern: &str| {
            let mut config = Config::default();
            config.fairway.task_id_pattern = Some(pattern.into());
            Numbering::new(&config).id(12).map(|id| id.to_string()).unwrap_or_default()
        };
        for (pattern, id) in [
            (r"^[A-Z]+-\d+$", "T-12"),
            (r"^[a-z0-9-]+$", "t-12"),
            (r"^FW-[0-9]{3}$", "FW-012"),
            (r"^(API|UI)-\d\d\d\d(\.\d+)?$", "API-0012"),
            (r"^[A-Z]{2,5}-[0-9]+[a-z]?$", "TT-12"),
            (r"^bd-[a-f0-9]{4}$", "bd-0012"),
            (r"^SHOP-[1-9][0-9]*$", "SHOP-112"),
            (r"^task_[a-z]{3}$", "task_aam"),
            (r"^PROJ-", "PROJ-12"),
            (r"(?i)^ops-\w+$", "OPS-12"),
            (r"^only$", ""),
        ] {
            assert_eq!(twelfth(pattern), id, "{pattern}");
        }
    }
}
