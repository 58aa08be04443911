//! The review profiles that the Go Fairway has built in. We have none, so adopting must not let theirs lapse.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use fairway_model::config::Config;
use fairway_model::{Domain, TaskId, Time};
use fairway_rules::review::policy_of;
use fairway_state::{Task, View, World};
use schemars::JsonSchema;
use serde::Serialize;

struct BuiltIn {
    name: &'static str,
    /// Any one of these selects the profile: a `match_` key, and its values.
    triggers: &'static [(&'static str, &'static [&'static str])],
    effect: &'static str,
}

/// In the order in which the Go Fairway tries them.
const BUILT_IN: [BuiltIn; 4] = [
    BuiltIn {
        name: "release-boundary",
        triggers: &[
            ("kinds", &["release-risk"]),
            ("risk_levels", &["release-boundary"]),
            ("tags", &["release", "boundary:release", "deploy", "public-exposure"]),
            (
                "paths",
                &[
                    "docs/release",
                    "dist",
                    "scripts/release",
                    "CHANGELOG",
                    "CHANGELOG.md",
                    ".goreleaser",
                    ".goreleaser.yml",
                    ".goreleaser.yaml",
                ],
            ),
        ],
        effect: r#"required_review_domains = ["governance", "ops", "security"]"#,
    },
    BuiltIn {
        name: "live-boundary",
        triggers: &[
            ("kinds", &["live-window"]),
            ("risk_levels", &["live-boundary"]),
            ("tags", &["live", "live-window", "boundary:live", "environment:production"]),
        ],
        effect: r#"required_review_domains = ["backend", "governance", "ops", "security"]"#,
    },
    BuiltIn {
        name: "irreversible",
        triggers: &[
            ("risk_levels", &["irreversible"]),
            (
                "tags",
                &["irreversible", "risk:irreversible", "boundary:irreversible", "credentials", "security", "prod"],
            ),
        ],
        effect: r#"required_review_domains = ["architecture", "governance", "ops", "security"]"#,
    },
    BuiltIn {
        name: "reversible",
        triggers: &[
            ("risk_levels", &["reversible"]),
            ("tags", &["reversible", "risk:reversible", "review:reversible"]),
        ],
        effect: "mode = \"advisory\"\nwaive_review_domains = [\"architecture\", \"backend\", \"governance\", \"ops\", \"security\"]",
    },
];

impl BuiltIn {
    /// One entry for each trigger, because a configured profile needs all of its matchers to hit.
    fn config(&self) -> String {
        self.triggers.iter().fold(String::new(), |mut config, (key, values)| {
            let (name, effect) = (self.name, self.effect);
            let entry = write!(
                config,
                "[[review_profiles]]\nname = \"{name}-by-{key}\"\nmatch_{key} = {values:?}\n{effect}\n\n"
            );
            entry.map(|()| config).expect("writing to memory cannot fail")
        })
    }
}

/// A built-in profile that bore on unfinished work.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct AffectedProfile {
    pub name: String,
    /// The reviews that these tasks now require themselves. None for a profile that only relaxed them.
    pub required_review_domains: Vec<Domain>,
    pub task_ids: Vec<TaskId>,
    /// What to add to the config, after any profiles that it has, to have the same rule for new tasks.
    pub config: String,
}

/// Matches by the very config that is printed, so that the two cannot differ.
pub(super) struct Profiles {
    candidates: Vec<(&'static BuiltIn, Config)>,
    affected: BTreeMap<usize, Vec<TaskId>>,
}

impl Profiles {
    pub fn new(config: &Config) -> Self {
        let replaced = |built_in: &BuiltIn| config.review_profiles.iter().any(|profile| profile.name == built_in.name);
        let parse = |built_in: &BuiltIn| Config::parse(&built_in.config(), Path::new("")).expect("written above");
        let candidates =
            BUILT_IN.iter().filter(|built_in| !replaced(built_in)).map(|built_in| (built_in, parse(built_in)));
        Self { candidates: candidates.collect(), affected: BTreeMap::new() }
    }

    /// The domains that the built-in profiles added to this unfinished task.
    pub fn required_of(&mut self, task: &Task, config: &Config) -> Vec<Domain> {
        let world = World::default();
        let selects = |config| policy_of(View::new(&world, config, Time::default()), task).profile.is_some();
        let mut hits: Vec<_> = (0..self.candidates.len()).filter(|&place| selects(&self.candidates[place].1)).collect();
        // Beside a configured profile each boundary adds its domains. Without one, the first hit is the profile.
        if selects(config) {
            hits.retain(|&place| !self.domains(place).is_empty());
        } else {
            hits.truncate(1);
        }
        hits.iter().for_each(|&place| self.affected.entry(place).or_default().push(task.id().clone()));
        hits.into_iter().flat_map(|place| self.domains(place).to_vec()).collect()
    }

    fn domains(&self, place: usize) -> &[Domain] {
        &self.candidates[place].1.review_profiles[0].required_review_domains
    }

    pub fn affected(&self) -> Vec<AffectedProfile> {
        let describe = |(&place, task_ids): (&usize, &Vec<TaskId>)| AffectedProfile {
            name: self.candidates[place].0.name.into(),
            required_review_domains: self.domains(place).to_vec(),
            task_ids: task_ids.clone(),
            config: self.candidates[place].0.config(),
        };
        self.affected.iter().map(describe).collect()
    }
}
