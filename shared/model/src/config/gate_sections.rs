//! The part of a config that says what closing a task needs.

use super::{Config, PathPattern};

const SECTIONS: [&str; 4] = ["gates", "checks", "review_profiles", "workstream_profiles"];

/// Those sections of `source`, without comments or layout. `None` if it is not TOML.
pub fn gate_sections(source: &str) -> Option<String> {
    let mut table: toml::Table = source.trim_start_matches('\u{feff}').parse().ok()?;
    table.retain(|key, _| SECTIONS.iter().any(|section| section.eq_ignore_ascii_case(&key.replace('-', "_"))));
    Some(table.to_string())
}

impl Config {
    /// Reads what [`gate_sections`] gave.
    pub fn of_gate_sections(sections: &str) -> Option<Self> {
        Self::parse(sections, "".as_ref()).ok()
    }

    /// This config, with the gates of `sections` in place of its own.
    pub fn with_gate_sections(&self, sections: &str) -> Option<Self> {
        let Self { gates, checks, review_profiles, workstream_profiles, .. } = Self::of_gate_sections(sections)?;
        Some(Self { gates, checks, review_profiles, workstream_profiles, ..self.clone() })
    }

    /// Every pattern that a changed file is matched against.
    pub fn path_patterns(&self) -> impl Iterator<Item = &PathPattern> {
        let profiles = self.review_profiles.iter().flat_map(|it| it.match_paths.iter().chain(&it.no_inheritance_paths));
        let checks = self.checks.iter().flat_map(|check| &check.match_paths);
        profiles.chain(checks).chain(self.review_routes.iter().map(|route| &route.pattern))
    }
}
