//! A notification on the desktop of the watcher's user. It is shown, which is no proof that anyone saw it.

use std::time::Duration;

use fairway_model::config::NotifierType;

use super::program::{self, Finished, Launcher};
use super::{Message, Outcome, Step};

const PROGRAM: &str = NotifierType::DESKTOP_PROGRAM;
const USE_A_PHONE: &str = "set up a phone with `fairway notify phone`";

#[derive(Clone, Copy)]
pub enum Desktop {
    Freedesktop,
    Mac,
}

impl Desktop {
    pub const HERE: Self = if cfg!(target_os = "macos") { Self::Mac } else { Self::Freedesktop };

    pub fn check(self, launcher: &Launcher) -> Result<(), String> {
        let missing = |_| format!("{PROGRAM} is not installed; install it (it comes with libnotify), or {USE_A_PHONE}");
        launcher.find(PROGRAM).map(drop).map_err(missing)
    }

    fn arguments(self, title: &str, body: &str) -> Vec<String> {
        match self {
            Self::Freedesktop => {
                // notify-send reads backslash escapes in the body, and the daemon reads markup.
                let body = body.replace('\\', r"\\").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
                // Only a critical one stays on the screen until its reader is back.
                ["--app-name=Fairway", "--urgency=critical", "--", title, &body].map(Into::into).into()
            }
            Self::Mac => {
                // The text travels as arguments, so none of it is read as a script.
                let show = "display notification (item 2 of argv) with title (item 1 of argv) sound name \"default\"";
                ["-e", "on run argv", "-e", show, "-e", "end run", "--", title, body].map(Into::into).into()
            }
        }
    }

    pub async fn show(self, launcher: &Launcher, message: &Message, timeout: Duration) -> Step<Outcome> {
        let mut command = launcher.command(PROGRAM)?;
        // Under a service manager there may be no locale, and notify-send then refuses text that is not ASCII.
        command.env("LC_ALL", "C.UTF-8").args(self.arguments(&message.subject, &message.text_with_link()));
        let Finished { status, .. } = program::run(&mut command, "", timeout).await?;
        Ok(match status.success() {
            true => Outcome::Accepted("shown on the desktop".into()),
            false => Outcome::Refused(format!(
                "no desktop took the notification; start the watcher in a desktop session, or {USE_A_PHONE}"
            )),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_a_mac_the_text_is_an_argument_and_never_part_of_the_script() {
        let body = "\" & (do shell script \"true\") & \"";
        let arguments = Desktop::Mac.arguments("-title", body);
        assert_eq!(arguments[arguments.len() - 3..], ["--", "-title", body]);
        assert_eq!(arguments.iter().filter(|argument| argument.contains("shell")).count(), 1);
    }
}
