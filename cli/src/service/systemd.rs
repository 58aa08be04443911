//! systemd's user units.

use std::ffi::OsStr;
use std::path::PathBuf;

use fairway_model::{Error, Result, text};
use fairway_store::ProjectList;

use super::definition::{AUTHOR, Definition, RESTART_SECONDS, VERSION};
use super::manager::{Manager, Server, ServiceState, ask, property};

pub struct Systemd {
    systemctl: PathBuf,
    folder: PathBuf,
}

fn unit(server: Server) -> String {
    format!("fairway-{server}.service")
}

fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"))
}

fn loginctl(words: &[&str]) -> Result<String> {
    let user = rustix::process::getuid().as_raw().to_string();
    ask("loginctl".as_ref(), &[&["--no-ask-password"], words, &[&user]].concat())
}

impl Systemd {
    pub fn reach(systemctl: PathBuf) -> Result<Self> {
        let systemd = Self { systemctl, folder: ProjectList::folder()?.with_file_name("systemd/user") };
        systemd.ask(&["show", "--property=Version"]).map_err(|error| error.at("this user has no systemd running"))?;
        Ok(systemd)
    }

    fn ask<Word: AsRef<OsStr>>(&self, words: &[Word]) -> Result<String> {
        let words: Vec<_> = [OsStr::new("--user")].into_iter().chain(words.iter().map(AsRef::as_ref)).collect();
        ask(&self.systemctl, &words)
    }
}

impl Manager for Systemd {
    fn name(&self) -> &'static str {
        "systemd"
    }

    fn file(&self, server: Server) -> PathBuf {
        self.folder.join(unit(server))
    }

    fn render(&self, definition: &Definition) -> Result<String> {
        let Definition { server, program, arguments, variables } = definition;
        // systemd takes these characters in an argument, and not in a program's name.
        let runner = if program.contains(['"', '\'', '\\']) { r#"/bin/sh -c 'exec "$0" "$@"' "# } else { "" };
        let command = format!("{runner}{} {}", quoted(program), arguments.join(" "));
        let variables = variables.iter().map(|(name, value)| quoted(&format!("{name}={value}")));
        let environment = text::joined(variables.map(|variable| format!("Environment={variable}\n")), "");
        let agents = match server {
            Server::Watcher => {
                "# The agents that it starts run on through a restart.\nKillMode=process\nOOMPolicy=continue\n"
            }
            Server::Dashboard => "",
        };
        Ok(format!(
            "# {AUTHOR} {VERSION}. Make changes with `systemctl --user edit`.\n\
             [Unit]\nDescription=Fairway {server}\nStartLimitIntervalSec=0\n\n\
             [Service]\n# The colon keeps a $ as it is.\nExecStart=:{command}\nSyslogIdentifier=fairway-{server}\n\
             {environment}Restart=always\nRestartSec={RESTART_SECONDS}\n{agents}\n\
             [Install]\nWantedBy=default.target\n"
        ))
    }

    fn restart(&self, server: Server) -> Result<()> {
        // By its path, because the manager may not have this shell's XDG_CONFIG_HOME. This also reloads it.
        self.ask(&["enable".as_ref(), self.file(server).as_os_str()])?;
        self.ask(&["restart", &unit(server)]).map(drop)
    }

    fn remove(&self, server: Server) -> Result<()> {
        let (unit, file) = (unit(server), self.file(server));
        if property(&self.ask(&["show", "--property=LoadState", &unit])?, "LoadState") != Some("not-found") {
            self.ask(&["stop", &unit])?;
            self.ask(&["disable", &unit])?;
        }
        std::fs::remove_file(&file).map_err(|error| Error::file("remove", &file, &error))?;
        self.ask(&["daemon-reload"]).map(drop)
    }

    fn state(&self, server: Server) -> Result<(ServiceState, Option<u32>)> {
        let shown = self.ask(&["show", "--property=ActiveState,MainPID", &unit(server)])?;
        let pid = property(&shown, "MainPID").and_then(|pid| pid.parse().ok()).filter(|&pid| pid != 0);
        let state = match property(&shown, "ActiveState") {
            Some("active") => ServiceState::Running,
            Some("activating" | "failed") => ServiceState::Failed,
            _ => ServiceState::Stopped,
        };
        Ok((state, pid))
    }

    fn log(&self, server: Server) -> String {
        format!("journalctl --user-unit {}", unit(server))
    }

    fn outlast_logins(&self) {
        drop(loginctl(&["enable-linger"]));
    }

    fn caveat(&self) -> Option<String> {
        let shown = loginctl(&["show-user", "--property=Linger"]).unwrap_or_default();
        (property(&shown, "Linger") != Some("yes"))
            .then(|| "the services stop when you log out; run `sudo loginctl enable-linger $USER`".into())
    }
}
