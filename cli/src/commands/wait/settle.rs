use fairway_commands::waits::{Selection, answer_wait, settle_waits};
use fairway_model::waits::Settled;
use fairway_model::{Error, Role};

use super::list::Filter;
use crate::context::{Context, Outcome};
use crate::input::long_text;

#[derive(clap::Args)]
pub struct Args {
    /// The waits; or leave them out and give a filter
    #[arg(value_name = "WAIT_ID", conflicts_with_all = ["task", "track", "kind", "state", "stale", "all"])]
    ids: Vec<String>,
    #[command(flatten)]
    filter: Filter,
    /// Every wait that it applies to
    #[arg(long)]
    all: bool,
    /// Text, @FILE or -
    #[arg(long, value_parser = long_text, allow_hyphen_values = true)]
    reason: Option<String>,
    /// Another spelling of --as
    #[arg(long, hide = true)]
    actor: Option<Role>,
}

impl Args {
    pub fn run(self, context: &Context, how: Settled) -> Outcome {
        let selection = match self.ids {
            ids if !ids.is_empty() => Selection::Ids(ids),
            _ if self.all || self.filter != Filter::default() => Selection::Matching(self.filter.into()),
            _ => {
                return Err(Error::usage("no wait was named")
                    .hint("give ids from `fairway wait list`, a filter such as --task, or --all"));
            }
        };
        let mut writer = context.writer()?;
        writer.caller.role = self.actor.or(writer.caller.role.take());
        let waits = settle_waits(&mut writer, selection, how, self.reason)?;
        context.print(&waits, |screen| {
            waits.iter().for_each(|wait| screen.wait(wait, wait.last_checked_at));
            if waits.is_empty() {
                screen.nothing("no wait matches");
            }
        })
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway wait answer wait:12 \"Yes, ship it on Monday\"")]
pub struct Answer {
    wait_id: String,
    /// Text, @FILE or -
    #[arg(value_parser = long_text)]
    text: String,
}

impl Answer {
    pub fn run(self, context: &Context) -> Outcome {
        let wait = answer_wait(&mut context.writer()?, &self.wait_id, self.text)?;
        context.print(&wait, |screen| {
            screen.line(format_args!("answered {} for {}", wait.wait_id, wait.waiting_actor.name()));
            // Another project can have a question of the same id.
            screen.optional("task", wait.task_id.as_ref());
            screen.optional("question", wait.question.as_deref().map(|it| fairway_model::text::excerpt(it, 200)));
        })
    }
}
