//! Writes the roles of a team that the watcher starts: authors, and a reviewer.

use fairway_model::config::Config;
use fairway_model::sessions::Agent;
use fairway_model::{Error, Result, Role};
use schemars::JsonSchema;
use serde::Serialize;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value, value};

use super::block::line_ending;

#[derive(Serialize, JsonSchema)]
pub struct Member {
    pub role: Role,
    pub agent: Agent,
    pub max: u32,
}

pub struct Team {
    /// The roles that get a `start`. One that has it already keeps its own.
    pub members: Vec<Member>,
    /// Once a config lists any role it must list them all.
    others: Vec<Role>,
}

fn role(name: &str) -> Role {
    name.parse().expect("it is a name")
}

impl Team {
    /// `installed` is not empty. `in_use` are the roles that open tasks have.
    ///
    /// Where there are several, the first reviews and the others write, since they then miss different things.
    /// `merges` says that authors land their work in the main checkout, which Gemini CLI will not do.
    pub fn plan(config: &Config, installed: &[Agent], in_use: &[Role], merges: bool) -> Result<Self> {
        let (reviewing, writing) = (installed[0], if installed.len() > 1 { &installed[1..] } else { installed });
        let of_domain = |domain| config.review_domain_aliases.get(domain).cloned();
        let domains = config.gates.default_review_domains.iter();
        let mut reviewers: Vec<_> = domains.map(|domain| of_domain(domain).unwrap_or(domain.as_role())).collect();
        reviewers.extend(reviewers.is_empty().then(|| role("reviewer")));

        let named =
            config.review_domain_aliases.values().chain(config.review_routes.iter().map(|route| &route.reviewer));
        let mut known = Vec::<Role>::new();
        for role in config.roles.iter().map(|entry| &entry.name).chain(in_use).chain(named) {
            known.extend((!known.contains(role) && !role.is_anyone()).then(|| role.clone()));
        }
        let (mut authors, others): (Vec<_>, Vec<_>) =
            known.into_iter().partition(|role| config.is_author(role) && !reviewers.contains(role));
        if authors.is_empty() {
            let name = |agent| if writing.len() == 1 { "author".into() } else { format!("{agent}-author") };
            authors = writing.iter().map(|agent| role(&name(agent))).collect();
        }
        let max = if authors.len() == 1 { 2 } else { 1 };
        let is_able = |role: &Role, agent| !(merges && agent == Agent::Gemini && !reviewers.contains(role));
        let usual = |role: &Role| {
            let agent = config.role(role.as_str())?.provider.as_ref()?.parse().ok()?;
            (installed.contains(&agent) && is_able(role, agent)).then_some(agent)
        };
        let member = |role: Role, agent, max| Member { agent: usual(&role).unwrap_or(agent), role, max };
        let authors = authors.into_iter().zip(writing.iter().cycle()).map(|(role, &agent)| member(role, agent, max));
        let lacks_a_start = |member: &Member| config.start_of(&member.role).is_none();
        let mut members: Vec<_> = authors.filter(lacks_a_start).collect();
        if members.iter().any(|author| !is_able(&author.role, author.agent)) {
            return Err(Error::refused("only Gemini CLI is installed, and it will not merge in the main checkout")
                .hint(
                    "install Claude Code or Codex; or give the trunk a remote, and set [fairway] push_to_trunk = true",
                ));
        }
        members.extend(reviewers.iter().map(|role| member(role.clone(), reviewing, 2)).filter(lacks_a_start));
        Ok(Self { members, others })
    }

    /// `host` is where authors push to, if they do.
    pub fn add_to(&self, source: &str, config: &Config, host: Option<&str>) -> Result<String> {
        let body = source.trim_start_matches('\u{feff}');
        let mut document: DocumentMut = body.parse().map_err(|_| Error::refused("the config is not TOML"))?;
        if config.gates.default_review_domains.is_empty() {
            document.entry("gates").or_insert(Table::new().into())["default_review_domains"] =
                value(Array::from_iter(["reviewer"]));
        }
        let roles = document.entry("roles").or_insert(ArrayOfTables::new().into());
        if let Ok(tables) = roles.clone().into_array_of_tables() {
            *roles = Item::ArrayOfTables(tables);
        } else if roles.as_array().is_some_and(Array::is_empty) {
            *roles = ArrayOfTables::new().into();
        }
        let inline = || Error::refused("the config's roles are not written as [[roles]] entries");
        let roles = roles.as_array_of_tables_mut().ok_or_else(inline)?;
        for name in self.members.iter().map(|member| &member.role).chain(&self.others) {
            let is_it = |entry: &Table| entry.get("name").and_then(Item::as_str).map(str::trim) == Some(name.as_str());
            if !roles.iter().any(is_it) {
                roles.push(Table::from_iter([("name", name.as_str())]));
            }
            let Some(member) = self.members.iter().find(|member| member.role == *name) else { continue };
            let keys = [("agent", Value::from(member.agent.as_str())), ("max", i64::from(member.max).into())];
            let hosts = host.filter(|_| config.is_author(name)).map(|host| ("hosts", Value::from_iter([host])));
            let start = InlineTable::from_iter(keys.into_iter().chain(hosts));
            roles.iter_mut().filter(|entry| is_it(entry)).for_each(|entry| entry["start"] = value(start.clone()));
        }
        let edited = document.to_string().replace("\r\n", "\n").replace('\n', line_ending(source));
        Ok([&source[..source.len() - body.len()], &edited].concat())
    }
}
