use fairway_commands::mute;
use fairway_commands::mute::unmute;
use fairway_model::{Span, TaskId};
use fairway_rules::wakes::Mute;

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
#[command(after_help = "Held wakes go when the mute ends, if they are still true. `wait block` is not affected.\n\n\
                        Example:\n  fairway mute --task T-1 --for 2h")]
pub struct Args {
    /// Only this task's wakes
    #[arg(long, value_name = "ID")]
    task: Option<TaskId>,
    /// For how long
    #[arg(long = "for", value_name = "DURATION")]
    length: Span,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        print(context, &mute::mute(&mut context.writer()?, self.task, self.length)?, "")
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway unmute")]
pub struct Lift {
    /// Only this task's mute; without it, every mute
    #[arg(long, value_name = "ID")]
    task: Option<TaskId>,
}

impl Lift {
    pub fn run(self, context: &Context) -> Outcome {
        print(
            context,
            &unmute(&mut context.writer()?, self.task)?,
            ", with all the others; `fairway unmute` lifts that",
        )
    }
}

fn print(context: &Context, mute: &Mute, if_held: &str) -> Outcome {
    let about = mute.task_id.as_ref().map(|id| format!(" about {id}")).unwrap_or_default();
    context.print(mute, |screen| match mute.until {
        Some(until) => screen.line(format_args!("wakes{about} are held until {until}{if_held}")),
        None => screen.line(format_args!("wakes{about} are not held")),
    })
}
