//! Several projects of one user. The user is a sandbox with no project, in which `--all` runs.

use std::path::PathBuf;

use crate::Sandbox;

impl Sandbox {
    /// A new project of this user's, on the list as `name`.
    pub fn listed(&self, name: &str, config: &str) -> Sandbox {
        let mut project = Sandbox::with_config(config);
        self.add_to_list(name, &mut project);
        project
    }

    pub fn add_to_list(&self, name: &str, project: &mut Sandbox) {
        project.set("HOME", &self.environment["HOME"]).ok(&format!("project add --name {name}"));
    }

    /// A file beside the user's list, or `projects.toml` itself.
    pub fn settings(&self, file: &str) -> PathBuf {
        PathBuf::from(&self.environment["HOME"]).join(".config/fairway").join(file)
    }

    /// Replaces a listed project's variables in one step.
    pub fn set_variables(&self, name: &str, lines: &str) {
        let written = self.write(self.settings("env/new"), lines);
        std::fs::rename(written, self.settings(&format!("env/{name}.env"))).unwrap();
    }

    /// From now on, whoever reads the config waits for ever, as on a disk that has gone away.
    pub fn make_config_hang(&self) {
        self.shell("mkfifo .fairway/pipe; mv .fairway/pipe .fairway/config.toml").ok();
    }
}
