//! What would keep a started author from ever finishing a task, and can be known before it is started.

use fairway_model::config::{Network, Start};
use fairway_model::sessions::Agent;
use fairway_model::{Error, Layout, Role};

use crate::{ProjectRepo, Remote};

/// Each has its remedy as the hint.
pub fn handicaps(project: impl Into<Layout>) -> Vec<Error> {
    let project: Layout = project.into();
    let config = project.config.clone();
    let is_sandboxed_author = |(role, start): &(&Role, &Start)| config.is_author(role) && start.agent.is_some();
    let authors: Vec<_> = config.starts().filter(is_sandboxed_author).collect();
    if authors.is_empty() {
        return Vec::new();
    }
    // CI can meet a check in their place.
    let checks_on_a_server = project.database_file.is_none() && !config.checks.is_empty() && config.forge.is_none();
    let remote = ProjectRepo::open(project).and_then(Result::ok).map(|repo| repo.remote());
    let of_role = |(role, start): (&Role, &Start)| {
        let landing = remote.as_ref().and_then(|remote| match config.authors_push() {
            true => pushing(start, remote.as_ref()),
            false => merging(start),
        });
        let checking = (checks_on_a_server && start.network() != Network::Whole).then(|| {
            Error::refused("its sandbox cannot reach Postgres, so `fairway check` records nothing")
                .hint("start Codex with hosts = [\"*\"] in that role")
        });
        let role = format!("role {role}");
        landing.into_iter().chain(checking).map(move |handicap| handicap.at(&role))
    };
    authors.into_iter().flat_map(of_role).collect()
}

fn merging(start: &Start) -> Option<Error> {
    (start.agent == Some(Agent::Gemini)).then(|| {
        Error::refused("Gemini CLI will not merge in the main checkout")
            .hint("start another agent; or give the trunk a remote, and set [fairway] push_to_trunk = true")
    })
}

fn pushing(start: &Start, remote: Option<&Remote>) -> Option<Error> {
    let (message, hint) = match remote {
        None => (
            "it is to push, and the trunk has no remote".into(),
            "push the trunk once with `git push --set-upstream`, or remove push_to_trunk from the config".into(),
        ),
        Some(Remote::Host { name, .. }) if !start.may_reach(name) => {
            (format!("its sandbox cannot reach {name} to push"), format!("add {name:?} to the hosts of its start"))
        }
        Some(Remote::Host { name, is_web: false })
            if start.agent == Some(Agent::Codex) && start.network() != Network::Whole =>
        {
            (
                format!("Codex's sandbox passes no SSH to {name}"),
                "give the remote an https URL, or open the whole network with hosts = [\"*\"]".into(),
            )
        }
        Some(Remote::Host { .. } | Remote::Folder(_)) => return None,
    };
    let (message, hint): (String, String) = (message, hint);
    Some(Error::refused(message).hint(hint))
}
