//! launchd's agents, which run while their user is logged in.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use fairway_model::{Error, Result, text};

use super::definition::{AUTHOR, Definition, RESTART_SECONDS, VERSION, plain};
use super::manager::{Manager, Server, ServiceState, ask, property};

/// launchd gives a job 20 seconds to exit.
const UNLOADING: Duration = Duration::from_secs(30);
/// launchd's own limit is 256, which a few dozen projects or viewers use up.
const OPEN_FILES: u32 = 10_240;

pub struct Launchd {
    launchctl: PathBuf,
    library: PathBuf,
    /// The desktop session's, which has the keychain that agents log in with.
    domain: String,
}

fn label(server: Server) -> String {
    format!("fairway.{server}")
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Launchd {
    pub fn reach(launchctl: PathBuf, home: &Path) -> Result<Self> {
        let domain = format!("gui/{}", rustix::process::getuid().as_raw());
        ask(&launchctl, &["print", &domain]).map_err(|error| error.at("this user is not logged in to the desktop"))?;
        Ok(Self { launchctl, library: home.join("Library"), domain })
    }

    fn tell(&self, verb: &str, server: Server) -> Result<String> {
        ask(&self.launchctl, &[verb, &format!("{}/{}", self.domain, label(server))])
    }

    fn log_folder(&self) -> PathBuf {
        self.library.join("Logs/fairway")
    }

    fn log_file(&self, server: Server) -> PathBuf {
        self.log_folder().join(format!("{server}.log"))
    }

    /// `bootout` returns before the job is gone, and its status does not tell a slow exit from a refusal.
    fn unload(&self, server: Server) -> Result<()> {
        let (deadline, told) = (Instant::now() + UNLOADING, self.tell("bootout", server));
        while self.tell("print", server).is_ok() {
            if Instant::now() > deadline {
                return told.and(Err(Error::try_again(format!("the {server} has not stopped yet"))));
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(())
    }
}

impl Manager for Launchd {
    fn name(&self) -> &'static str {
        "launchd"
    }

    fn file(&self, server: Server) -> PathBuf {
        self.library.join(format!("LaunchAgents/{}.plist", label(server)))
    }

    fn render(&self, definition: &Definition) -> Result<String> {
        let Definition { server, program, arguments, variables } = definition;
        let words = [program.as_str()].into_iter().chain(arguments.iter().copied());
        let words = text::joined(words.map(|word| format!("    <string>{}</string>", escaped(word))), "\n");
        let entry = |(name, value): (&String, &String)| {
            format!("    <key>{}</key><string>{}</string>", escaped(name), escaped(value))
        };
        let variables = text::joined(variables.iter().map(entry), "\n");
        let (label, log) = (label(*server), escaped(plain(&self.log_file(*server))?));
        // Any other `ProcessType` throttles the job, and so the builds of its agents.
        Ok(format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- {AUTHOR} {VERSION}. -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{label}</string>
  <key>ProgramArguments</key>
  <array>
{words}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
{variables}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ThrottleInterval</key><integer>{RESTART_SECONDS}</integer>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
  <key>SoftResourceLimits</key><dict><key>NumberOfFiles</key><integer>{OPEN_FILES}</integer></dict>
  <key>StandardOutPath</key><string>{log}</string>
  <key>StandardErrorPath</key><string>{log}</string>
</dict>
</plist>
"#
        ))
    }

    fn restart(&self, server: Server) -> Result<()> {
        let logs = self.log_folder();
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&logs);
        made.map_err(|error| Error::file("create", &logs, &error))?;
        self.unload(server)?;
        self.tell("enable", server)?;
        ask(&self.launchctl, &["bootstrap", &self.domain, plain(&self.file(server))?])?;
        // launchd can put off a start that nothing has asked for.
        self.tell("kickstart", server).map(drop)
    }

    fn remove(&self, server: Server) -> Result<()> {
        self.unload(server)?;
        let file = self.file(server);
        std::fs::remove_file(&file).map_err(|error| Error::file("remove", &file, &error))
    }

    fn state(&self, server: Server) -> Result<(ServiceState, Option<u32>)> {
        let Ok(printed) = self.tell("print", server) else { return Ok((ServiceState::Stopped, None)) };
        let pid = property(&printed, "pid").and_then(|pid| pid.parse().ok());
        Ok((if pid.is_some() { ServiceState::Running } else { ServiceState::Failed }, pid))
    }

    fn log(&self, server: Server) -> String {
        format!("tail ~/Library/Logs/fairway/{server}.log")
    }
}
