//! The gates that are committed on the trunk, for when a branch may have loosened those in force.

use fairway_git::Change;
use fairway_model::config::{Config, gate_sections};
use fairway_model::git::Doubt;
use fairway_state::Task;

use super::ProjectRepo;
use super::repo::{Looked, Trouble};

impl ProjectRepo {
    fn config_at(&self, commit: &str) -> Looked<Option<String>> {
        let Some(path) = self.path_in_repo(&self.project.config_path) else { return Ok(None) };
        Ok(self.git.file_at(commit, &path)?)
    }

    /// Whether the config in force comes from a checkout of something other than `trunk`.
    fn is_away_from(&self, trunk: &str) -> bool {
        let worktree = self.git.branch(trunk).and_then(|branch| branch.worktree.as_ref());
        self.home.as_ref().is_some_and(|home| home.has_files() && Some(&home.top) != worktree)
    }

    /// The trunk that the task began on, if only a branch's config says that the trunk is another.
    pub(super) fn displaced_trunk<'t>(&self, task: &'t Task) -> Looked<Option<&'t str>> {
        let began = task.outsets().next_back().map(|outset| outset.fact.trunk.as_str());
        let began = began.filter(|&began| Some(began) != self.git.trunk_name() && self.is_away_from(began));
        let Some(branch) = began.and_then(|began| self.git.branch(began)) else { return Ok(None) };
        let committed = self.config_at(&branch.tip)?.and_then(|text| Config::parse(&text, "".as_ref()).ok());
        Ok(began
            .filter(|_| committed.is_some_and(|it| it.fairway.main_branch != self.project.config.fairway.main_branch)))
    }

    /// Work does not land by having its own branch named as the trunk. The usual trunk's config has to agree.
    pub(super) fn confirm_trunk(&self, branch: Option<&str>, landed_at: &str) -> Looked<()> {
        let Some((named, usual)) = self.git.trunk_name().zip(self.git.usual_trunk_name()) else { return Ok(()) };
        if named == usual || branch.is_some_and(|branch| branch != named) {
            return Ok(());
        }
        let Some(tip) = self.git.tip_of(usual)? else { return Ok(()) };
        let committed = self.config_at(&tip)?.and_then(|text| Config::parse(&text, "".as_ref()).ok());
        let disagrees = committed.is_some_and(|it| it.fairway.main_branch != self.project.config.fairway.main_branch);
        if disagrees && !self.git.is_ancestor(landed_at, &tip)? {
            return Err(Trouble::Doubt(Doubt::TrunkDisputed { named: named.into(), usual: usual.into() }));
        }
        Ok(())
    }

    /// `landed` is the task's work, if that is on the trunk.
    pub(super) fn trunk_rules(&self, landed: Option<&Change>) -> Looked<Option<String>> {
        let (trunk, config) = (self.git.trunk()?, self.path_in_repo(&self.project.config_path));
        let commit = match landed.zip(config) {
            Some((work, config)) if self.git.diff(work)?.paths.contains(&config) => &work.base,
            _ if self.is_away_from(&trunk.name) => trunk.commits()[0],
            _ => return Ok(None),
        };
        let committed = self.config_at(commit)?.and_then(|text| gate_sections(&text));
        Ok(committed.filter(|rules| Some(rules) != gate_sections(&self.project.config_source).as_ref()))
    }
}
