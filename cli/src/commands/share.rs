use fairway_commands::shares::{create_share, revoke_share};
use fairway_model::{Span, TaskId, Time, TrackId};
use fairway_store::Share;

use crate::context::{Context, Outcome};
use crate::output::or_dash;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a link that lets someone read the dashboard; it is printed once
    #[command(
        after_help = "Without --task or --track it covers the whole project. It works on `fairway dashboard --shared`.\n\n\
                            Example:\n  fairway share create --task T-1 --expires 2d --label \"for the auditor\""
    )]
    Create {
        /// Show only this task
        #[arg(long, value_name = "ID", conflicts_with = "track")]
        task: Option<TaskId>,
        /// Show only this track and its tasks
        #[arg(long, value_name = "ID")]
        track: Option<TrackId>,
        /// How long it works
        #[arg(long, value_name = "DURATION", default_value = "7d", allow_hyphen_values = true)]
        expires: Span,
        /// Whom or what it is for
        #[arg(long, value_name = "TEXT")]
        label: Option<String>,
    },
    /// List the links, without their tokens
    #[command(after_help = "Example:\n  fairway share list")]
    List,
    /// End a link at once, on pages and streams that are open too
    #[command(after_help = "Example:\n  fairway share revoke 3f9c1a7b52de")]
    Revoke {
        /// The link's id, from `fairway share list`
        id: String,
    },
}

fn standing(share: &Share, now: Time) -> String {
    match share.revoked_at {
        Some(revoked) => format!("revoked {}", revoked.relative_to(now)),
        None if share.is_valid(now) => format!("expires {}", share.expires_at.relative_to(now)),
        None => format!("expired {}", share.expires_at.relative_to(now)),
    }
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        match self.command {
            Command::Create { task, track, expires, label } => {
                let link = create_share(&mut context.writer()?, task, track, label, expires)?;
                context.print(&link, |screen| {
                    screen.line(&link.url);
                    screen.field("shows", link.share.covers());
                    screen.field("expires", link.share.expires_at);
                    screen.field("served by", "fairway dashboard --shared");
                    screen.field("end it", format!("fairway share revoke {}", link.share.id));
                })
            }
            Command::List => {
                let mut reader = fairway_append::open_upgraded(context.project_despite_config()?)?;
                let (shares, now): (Vec<_>, _) =
                    (reader.shares()?.into_iter().map(|(_, share)| share).collect(), reader.now());
                context.print(&shares, |screen| {
                    let row = |share: &Share| {
                        [share.id.clone(), share.covers(), standing(share, now), or_dash(share.label.as_ref())]
                    };
                    match shares.is_empty() {
                        true => screen.nothing("there is no share link; `fairway share create` makes one"),
                        false => screen.table(&["id", "shows", "state", "label"], shares.iter().map(row)),
                    }
                })
            }
            Command::Revoke { id } => {
                let share = revoke_share(&mut context.writer_on(context.project_despite_config()?)?, id.trim())?;
                context.print(&share, |screen| {
                    screen.line(format!("revoked {}, which showed {}", share.id, share.covers()))
                })
            }
        }
    }
}
