//! Finds a key's line, and says why a key was read past.

use serde::Serialize;
use serde_json::Value;
use toml::de::DeValue;

use super::spelling::parse;
use crate::config::Config;
use crate::text;

/// Keys that only the Go Fairway uses. A section's name covers all of it.
const GO_ONLY: &str = "runtime server knowledge consumer_readiness control_effectiveness packet_templates \
    rule_sources sovereign_crypto_boundaries worktrees fairway.queue_source dashboard.auto_open dashboard.read_only \
    dashboard.trusted_proxy coordinator.max_primary_tracks coordinator.max_sidecar_tracks \
    coordinator.max_review_tracks roles.branch task_priorities.levels.description review_profiles.group_review \
    review_profiles.safe_iteration_zone review_profiles.safe_iteration_defect_class \
    review_profiles.safe_iteration_control review_profiles.extra_reviewer_rationale \
    review_profiles.process_hypothesis review_profiles.outcome_metrics workstream_profiles.dashboard_groups \
    workstream_profiles.rule_groups workstream_profiles.review_domains workstream_profiles.route_samples \
    workstream_profiles.tag_groups workstream_profiles.gates.group";

/// A key that has no effect.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Remark {
    pub key: String,
    #[serde(skip)]
    steps: Vec<String>,
    /// Known to the Go Fairway, so not a mistake.
    #[serde(skip)]
    pub go_only: bool,
}

impl Remark {
    pub fn line(&self, source: &str) -> usize {
        line_of(source, &self.steps).unwrap_or(1)
    }

    /// "line 4: unknown key a.b; did you mean c?"
    pub fn describe(&self, source: &str) -> String {
        let line = self.line(source);
        if self.go_only {
            return format!("line {line}: {} is unused", self.key);
        }
        let (section, name) = self.key.rsplit_once('.').unwrap_or(("", &self.key));
        let advice = text::suggestion(name, keys_of(section), "it has no effect");
        format!("line {line}: unknown key {}; {advice}", text::excerpt(&self.key, 100))
    }
}

pub(super) fn steps(path: &serde_ignored::Path<'_>) -> Vec<String> {
    use serde_ignored::Path;
    match path {
        Path::Root => Vec::new(),
        Path::Seq { parent, index } => [steps(parent), vec![index.to_string()]].concat(),
        Path::Map { parent, key } => [steps(parent), vec![key.clone()]].concat(),
        Path::Some { parent } | Path::NewtypeStruct { parent } | Path::NewtypeVariant { parent } => steps(parent),
    }
}

/// One for each key, where it first appears.
pub(super) fn remarks(ignored: Vec<Vec<String>>) -> Vec<Remark> {
    let remark = |steps: Vec<String>| {
        let key = text::joined(steps.iter().filter(|step| step.parse::<usize>().is_err()), ".");
        Remark { go_only: GO_ONLY.split_whitespace().any(|known| known == key), key, steps }
    };
    let mut seen = std::collections::HashSet::new();
    ignored.into_iter().map(remark).filter(|remark| seen.insert(remark.key.clone())).collect()
}

pub(super) fn line_at(source: &str, offset: usize) -> usize {
    source.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

/// The line of the key at `steps`, or of the closest thing above it that the file has.
pub(super) fn line_of(source: &str, steps: &[String]) -> Option<usize> {
    let root = DeValue::Table(parse(source).ok()?.into_inner());
    let (mut value, mut offset) = (&root, None);
    for step in steps {
        let next = match step.parse::<usize>() {
            Ok(index) => value.get(index),
            Err(_) => value.get(step.as_str()),
        };
        let Some(next) = next else { break };
        (value, offset) = (next.get_ref(), Some(next.span().start));
    }
    offset.map(|offset| line_at(source, offset))
}

fn keys_of(section: &str) -> Vec<String> {
    let settings = schemars::generate::SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<Config>().to_value();
    let table = section.split('.').filter(|step| !step.is_empty()).fold(&schema, |table: &Value, step| {
        let entry = &table["properties"][step];
        entry.get("items").unwrap_or(entry)
    });
    table["properties"].as_object().map(|keys| keys.keys().cloned().collect()).unwrap_or_default()
}
