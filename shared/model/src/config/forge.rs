//! The forge that has the project's pull requests.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::requirements::{Checked, require, variable_name};
use crate::text::lenient::list;
use crate::{Domain, Span};

vocabulary! {
    pub enum ForgeType("forge type") {
        GitHub = "github",
        Gitea = "gitea" | "forgejo",
    }
}

/// The watcher follows each task's pull request there. An edit of this table waits for a restart of the watcher.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
pub struct Forge {
    /// `forgejo` is the same as `gitea`.
    #[serde(rename = "type")]
    pub kind: ForgeType,
    /// For GitHub, its API. Default `https://api.github.com`. For Gitea, the site.
    pub url: Option<String>,
    /// As `owner/name`.
    pub repository: String,
    /// The variable that holds the token. Default `FAIRWAY_FORGE_TOKEN`.
    #[serde(default = "usual_variable")]
    pub token_env: String,
    /// The pause between polls. Default `1m`.
    #[serde(default = "usual_interval")]
    pub interval: Span,
    /// How long the forge may fail before a person is told. Default `10m`.
    #[serde(default = "usual_patience")]
    pub alert_after: Span,
    /// `account = "domain"`, or a list of domains: whose reviews are recorded as verdicts.
    #[serde(default)]
    pub reviewers: BTreeMap<String, Domains>,
    /// The names of CI runs that count for nothing.
    #[serde(default, deserialize_with = "list")]
    pub ignore_checks: Vec<String>,
    /// Post the commit status `fairway/merge-ready` on each task's pull request.
    #[serde(default)]
    pub post_status: bool,
    /// Tell the author to merge a pull request that is ready. Otherwise a person is told.
    #[serde(default)]
    pub authors_merge: bool,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Domains(#[serde(deserialize_with = "list")] pub Vec<Domain>);

fn usual_variable() -> String {
    "FAIRWAY_FORGE_TOKEN".into()
}

fn usual_interval() -> Span {
    Span::seconds(60)
}

fn usual_patience() -> Span {
    Span::seconds(600)
}

impl Forge {
    /// The name of the commit status that the watcher posts.
    pub const STATUS: &str = "fairway/merge-ready";

    /// The repository's address in the API. With none, `url` is missing or is no web address.
    pub fn api(&self) -> Option<Url> {
        let usual = (self.kind == ForgeType::GitHub).then_some("https://api.github.com");
        let mut url = Url::parse(self.url.as_deref().or(usual)?).ok()?;
        let is_plain = url.username().is_empty() && url.password().is_none() && url.query().is_none();
        let path = url.path().trim_end_matches('/');
        let api = if self.kind == ForgeType::Gitea && !path.ends_with("/api/v1") { "/api/v1" } else { "" };
        url.set_path(&format!("{path}{api}/repos/{}", self.repository));
        (is_plain && matches!(url.scheme(), "http" | "https")).then_some(url)
    }

    /// The domains that `account` reviews for. Forges ignore letter case in these names.
    pub fn domains_of(&self, account: &str) -> impl Iterator<Item = &Domain> {
        let is_it = move |name: &str| name.trim_start_matches('@').eq_ignore_ascii_case(account);
        self.reviewers.iter().filter(move |(name, _)| is_it(name)).flat_map(|(_, domains)| &domains.0)
    }

    pub fn reviews_for(&self, domain: &Domain) -> bool {
        self.reviewers.values().any(|domains| domains.0.contains(domain))
    }

    pub fn ignores(&self, run: &str) -> bool {
        self.ignore_checks.iter().map(String::as_str).chain([Self::STATUS]).any(|name| name.eq_ignore_ascii_case(run))
    }

    pub(super) fn check(&self) -> Checked {
        let is_name = |part: &str| {
            !part.trim_matches('.').is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let is_repository =
            self.repository.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name));
        let message = || "the forge's repository is not an owner and a name".into();
        require(is_repository, "forge.repository".into(), message, "write it like acme/shop")?;
        let key = if self.url.is_some() { "forge.url" } else { "forge.type" };
        let message = || "the forge needs a url that is a web address, with no password or query".into();
        require(self.api().is_some(), key.into(), message, "write it like url = \"https://git.example.com\"")?;
        let is_the_site = self.api().is_some_and(|api| api.host_str() == Some("github.com"));
        let message = || "the forge's url is GitHub's site, and not its API".into();
        require(!is_the_site, key.into(), message, "remove url, and set type = \"github\"")?;
        variable_name("forge.token_env".into(), Some(&self.token_env))?;
        let message = || "the interval is zero".into();
        require(self.interval > Span::ZERO, "forge.interval".into(), message, "write it like 1m")
    }
}
