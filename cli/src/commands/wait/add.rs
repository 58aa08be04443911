use fairway_commands::waits::{WaitRequest, add_wait};
use fairway_model::waits::{AddedWait, Condition};
use fairway_model::{Domain, MonitorId, SessionId, TaskId, TrackId, When, text};

use crate::context::{Context, Outcome};
use crate::input::long_text;

#[derive(clap::Args)]
#[command(after_help = format!("Conditions: {}.\n\nExample:\n  fairway wait add --track auth --on reviews-complete --task T-1", text::listed(Condition::ALL)))]
pub struct Args {
    /// What to wait for
    #[arg(long, value_name = "CONDITION")]
    on: Condition,
    /// The task that the condition is about
    #[arg(long, value_name = "ID")]
    task: Option<TaskId>,
    /// The track that waits
    #[arg(long)]
    track: Option<TrackId>,
    /// Only this session
    #[arg(long, value_name = "ID")]
    session: Option<SessionId>,
    /// Only this monitor
    #[arg(long, value_name = "ID")]
    monitor: Option<MonitorId>,
    /// Only this review
    #[arg(long)]
    domain: Option<Domain>,
    /// The thread, pane, session or notifier to wake [default: your own address]
    #[arg(long)]
    target: Option<String>,
    /// codex, claude, gemini or tmux [default: that of the session at the target, else the coordinator's]
    #[arg(long)]
    provider: Option<String>,
    /// A duration, a date, or a time with an offset [default: notification_ack_timeout]
    #[arg(long, alias = "target-close-by", value_name = "TIME", allow_hyphen_values = true)]
    deadline: Option<When>,
    /// Where the deadline comes from
    #[arg(long, requires = "deadline")]
    deadline_source: Option<String>,
    /// Why you wait; for `answer`, the question
    #[arg(long, value_parser = long_text, allow_hyphen_values = true)]
    reason: Option<String>,
    /// A label of your own
    #[arg(long)]
    kind: Option<String>,
    /// What you mean to do next; shown in its row, never in a wake
    #[arg(long)]
    action: Option<String>,
    /// What you mean to run next; shown in its row, never in a wake
    #[arg(long)]
    suggested_command: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let mut writer = context.writer()?;
        let wait = AddedWait {
            track_id: self.track,
            session_id: self.session,
            monitor_id: self.monitor,
            domain: self.domain,
            target: text::given(self.target),
            provider: text::given(self.provider),
            deadline_source: self.deadline_source,
            reason: self.reason,
            label: self.kind,
            next_action: self.action,
            suggested_command: self.suggested_command,
            ..AddedWait::new(self.on, writer.caller.party())
        };
        let wait = add_wait(&mut writer, WaitRequest { task_id: self.task, deadline: self.deadline, wait })?;
        context.print(&wait, |screen| screen.wait(&wait, wait.last_checked_at))
    }
}
