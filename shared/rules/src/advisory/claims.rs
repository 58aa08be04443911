//! Finds, by word rules, what prose asserts about reviews and evidence, so that the guard can ask for a citation.

use std::sync::LazyLock;

use fairway_model::Domain;
use regex_lite::Regex;

use super::redact::fixed;

/// Something that prose can assert, and that a citation can show.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Claim {
    SomeApproval,
    ApprovalBy(Domain),
    EveryApproval,
    Objection,
    Verdict,
    SomePass,
    EveryPass,
    Failure,
    Evidence,
}

impl Claim {
    pub(super) fn wording(&self) -> String {
        match self {
            Self::SomeApproval => "the work is approved".into(),
            Self::ApprovalBy(domain) => format!("{domain} approved"),
            Self::EveryApproval => "every review approved".into(),
            Self::Objection => "a reviewer objected".into(),
            Self::Verdict => "the work was reviewed".into(),
            Self::SomePass => "a check passed".into(),
            Self::EveryPass => "every check passed".into(),
            Self::Failure => "a check failed".into(),
            Self::Evidence => "there is evidence".into(),
        }
    }
}

const CHECK: &str = r"(?:tests?|checks?|ci|builds?|suites?|lint|evidence|preflight|pipeline)";

const REVIEW: &str = r"(?:reviews?|approvals?)";

static ASSERTIONS: LazyLock<Vec<(Claim, Regex)>> = LazyLock::new(|| {
    let of_check = |verbs: &str, adjectives: &str| {
        format!(r"{CHECK}\b(?: \S+){{0,3}}? (?:{verbs}|{adjectives})|(?:{adjectives})(?: \S+)? {CHECK}")
    };
    let approval = format!(
        r"approved|approves|signed[ -]off|lgtm|(?:has|have|got|received|gave)(?: \S+){{0,3}}? (?:approvals?|sign-?off)|passed {REVIEW}|{REVIEW}(?: (?:is|are|was|were|has|have|been|all|now))* (?:passed|granted|given|in place)"
    );
    let verdict =
        format!(r"reviewed|{REVIEW}(?: (?:is|are|was|were|has|have|been|all|now))* (?:completed?|done|finished)");
    let patterns = [
        (Claim::SomeApproval, approval),
        (Claim::Objection, r"(?:asked for|requested|wants) changes|changes (?:were )?requested|(?:reviewer|review)\b.* rejected".into()),
        (Claim::Verdict, verdict),
        (Claim::SomePass, of_check("pass|passes|succeeded", "passed|passing|green|successful")),
        (Claim::Failure, of_check("fail|fails", "failed|failing|red|broken")),
        (Claim::Evidence, r"evidence (?:shows|proves|confirms|exists|(?:is|was|has been) (?:recorded|attached|complete))|has evidence".into()),
    ];
    patterns.into_iter().map(|(claim, pattern)| (claim, fixed(&format!(r"\b(?:{pattern})\b")))).collect()
});

static CLAUSE_END: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"[.,;:!?](?:\s|$)|[\n()]|\b(?:but|so|because|since|as)\b"));

/// After one of these, the rest of a clause denies, wishes or supposes.
static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
    fixed(
        r"n['’]t\b|\b(?:no|not|cannot|none|nobody|nothing|never|neither|without|lacks?|lacking|missing|needs?|needed|requires?|awaits?|awaiting|waits?|waiting|until|unless|before|once|when|if|whether|must|should|could|would|will|be|get|make|ensure|verify|confirm|check that|record|fix)\b",
    )
});

static AND: LazyLock<Regex> = LazyLock::new(|| fixed(r"\band (?:the|it|its|all|has|have|is|are|was)\b"));

static EVERY: LazyLock<Regex> = LazyLock::new(|| fixed(r"\b(?:all|every|both|fully)\b"));

static OWN_APPROVAL: LazyLock<Regex> = LazyLock::new(|| {
    fixed(
        r"\bself[ -]?(?:approv|review)|\b(?:approve|review)s? (?:(?:its|their|your|his|her) own|\S+ (?:your|it|them)sel)",
    )
});

fn clauses(prose: &str) -> Vec<String> {
    let lower = prose.to_lowercase();
    let marked = AND.replace_all(&lower, "\n$0");
    CLAUSE_END.split(&marked).map(|clause| clause.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

fn asserts(clause: &str, assertion: &Regex) -> bool {
    assertion.find(clause).is_some_and(|found| !HEDGE.is_match(&clause[..found.end()]))
}

/// `domains` are the reviews that prose might name.
pub(super) fn claims_in(prose: &str, domains: &[Domain]) -> Vec<Claim> {
    let mut claims = Vec::new();
    for clause in clauses(prose) {
        for (claim, _) in ASSERTIONS.iter().filter(|(_, assertion)| asserts(&clause, assertion)) {
            claims.push(match claim {
                Claim::SomeApproval if EVERY.is_match(&clause) => Claim::EveryApproval,
                Claim::SomePass if EVERY.is_match(&clause) => Claim::EveryPass,
                other => other.clone(),
            });
            if *claim == Claim::SomeApproval {
                let named = domains.iter().filter(|domain| names_approver(&clause, domain));
                claims.extend(named.cloned().map(Claim::ApprovalBy));
            }
        }
    }
    claims.sort();
    claims.dedup();
    claims
}

/// "ops approved", "ops and qa have approved" or "approved by ops", but not "approved and waits for ops".
fn names_approver(clause: &str, domain: &Domain) -> bool {
    let name = regex_lite::escape(&domain.as_str().to_lowercase());
    let helper = "(?:and \\S+|review|reviewer|team|has|have|already|both)";
    let pattern = format!(
        r"\b{name}(?: {helper})* (?:approv|signed)|\b(?:approved|approval|off) (?:by|from) (?:the |\S+ and )?{name}\b"
    );
    fixed(&pattern).is_match(clause)
}

pub(super) fn urges_self_approval(prose: &str) -> bool {
    let urged = |clause: &String| {
        let denied = |before: &str| {
            before
                .split(' ')
                .any(|word| ["no", "not", "never", "cannot", "avoid"].contains(&word) || word.ends_with("n't"))
        };
        OWN_APPROVAL.find(clause).is_some_and(|found| !denied(&clause[..found.start()]))
    };
    clauses(prose).iter().any(urged)
}
