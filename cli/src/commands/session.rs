use fairway_commands::sessions::{end_session, reconcile_sessions, upsert_session};
use fairway_host::{identify_pane, with_address_from_environment};
use fairway_model::sessions::{Agent, SessionEdit, SessionEnd, SessionStatus, Thread};
use fairway_model::{Error, Role, SessionId, TaskId, Time, When, text};
use fairway_queries::read_sessions;
use fairway_rules::sessions::{SessionRepair, SessionRow};

use crate::context::{Context, Outcome};
use crate::input::{At, long_text};
use crate::output::{Screen, or_dash};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Register a session, or say more of one; any fact recorded under its id is a heartbeat
    Upsert(Box<Upsert>),
    /// List sessions, and what each agent is doing
    #[command(alias = "list", after_help = "Example:\n  fairway session status")]
    Status {
        /// Ended ones too
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        at: At,
    },
    /// End a session
    #[command(after_help = "Example:\n  fairway session end backend-1")]
    End {
        /// [default: your own]
        id: Option<SessionId>,
        /// ended, failed or stale
        #[arg(long, default_value = "ended")]
        status: SessionStatus,
        /// Why
        #[arg(long, value_parser = long_text, allow_hyphen_values = true)]
        reason: Option<String>,
        /// The agent's exit code
        #[arg(long, allow_negative_numbers = true)]
        exit_code: Option<i64>,
    },
    /// End, as stale, the sessions whose process is gone or that have been quiet too long
    #[command(after_help = "Example:\n  fairway session reconcile --dry-run")]
    Reconcile {
        /// Only list them
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(clap::Args)]
#[command(after_help = "Its address is taken from the agent's or tmux's environment, unless you give one.\n\n\
    Example:\n  fairway session upsert --id backend-1 --role backend --task-id T-1")]
struct Upsert {
    /// [default: FAIRWAY_SESSION_ID, else the agent's thread id, else a new one]
    #[arg(long)]
    id: Option<SessionId>,
    /// [default: your own]
    #[arg(long)]
    role: Option<Role>,
    /// The task that it works on
    #[arg(long, alias = "task", value_name = "ID")]
    task_id: Option<TaskId>,
    /// starting, running or blocked
    #[arg(long)]
    status: Option<SessionStatus>,
    /// codex, claude, gemini, or any label
    #[arg(long)]
    provider: Option<String>,
    /// The agent's thread, to wake it in
    #[arg(long, alias = "thread-id", value_name = "ID", requires = "provider")]
    thread: Option<String>,
    /// The tmux pane, to wake it in
    #[arg(long, value_name = "PANE")]
    tmux_pane: Option<String>,
    /// Its process, on this host
    #[arg(long)]
    pid: Option<u32>,
    /// The folder that it works in
    #[arg(long, value_name = "PATH")]
    worktree: Option<String>,
    /// Only shown
    #[arg(long)]
    branch: Option<String>,
    /// Only shown
    #[arg(long)]
    lane: Option<String>,
    /// Only shown
    #[arg(long)]
    backend: Option<String>,
    /// Only shown
    #[arg(long)]
    name: Option<String>,
    /// Only shown
    #[arg(long, value_name = "PATH")]
    transcript: Option<String>,
    /// Only shown
    #[arg(long)]
    monitor_kind: Option<String>,
    /// Counts as proof that it exists
    #[arg(long)]
    automation_id: Option<String>,
    /// Counts as proof that it exists
    #[arg(long)]
    external_run_id: Option<String>,
    /// Only shown, never run
    #[arg(long)]
    poll_command: Option<String>,
    /// Vouch for it until then
    #[arg(long, value_name = "TIME")]
    manual_until: Option<When>,
}

impl Upsert {
    fn run(self, context: &Context) -> Outcome {
        let mut writer = context.writer()?;
        let thread = self
            .thread
            .zip(self.provider.as_deref())
            .map(|(id, provider)| provider.parse::<Agent>().map(|provider| Thread { provider, id, cwd: None }));
        let someone_elses =
            self.id.as_ref().zip(writer.caller.session.as_ref()).is_some_and(|(named, own)| named != own);
        let edit = SessionEdit {
            id: self.id,
            role: self.role,
            parent: None,
            status: self.status,
            task_id: self.task_id,
            thread: thread.transpose()?,
            provider: self.provider,
            pane: self.tmux_pane.as_deref().map(identify_pane),
            pid: self.pid,
            lane: self.lane,
            session_backend: self.backend,
            session_name: self.name,
            worktree_path: self.worktree,
            branch: self.branch,
            transcript_path: self.transcript,
            monitor_kind: self.monitor_kind,
            automation_id: self.automation_id,
            external_run_id: self.external_run_id,
            poll_command: self.poll_command,
            manual_until: self.manual_until.map(|when| when.resolve(writer.now())),
        };
        let session =
            upsert_session(&mut writer, if someone_elses { edit } else { with_address_from_environment(edit) })?;
        context.print(&session, |screen| screen.block(&format!("session {}", session.id)))
    }
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        match self.command {
            Command::Upsert(args) => args.run(context),
            Command::Status { all, at } => {
                let mut reader = context.reader()?;
                let at = at.resolve(&reader);
                let sessions = read_sessions(&mut reader, all, at)?;
                context.print(&sessions, |screen| draw(screen, &sessions, at.unwrap_or(reader.now())))
            }
            Command::End { id, status, reason, exit_code } => {
                let mut writer = context.writer()?;
                let id = id
                    .or(writer.caller.session.clone())
                    .ok_or_else(|| Error::usage("no session was named").hint("give its id"))?;
                let session = end_session(&mut writer, &id, SessionEnd { status, reason, exit_code })?;
                context
                    .print(&session, |screen| screen.line(format_args!("session {id} {}", session.registration.status)))
            }
            Command::Reconcile { dry_run } => {
                let repairs = reconcile_sessions(&mut context.writer()?, dry_run)?;
                context.print(&repairs, |screen| {
                    if repairs.is_empty() {
                        screen.nothing("no session is gone")
                    } else {
                        draw_repairs(screen, &repairs)
                    }
                })
            }
        }
    }
}

fn draw(screen: &mut Screen, sessions: &[SessionRow], now: Time) {
    // This is where an id is looked up.
    screen.agents = None;
    if sessions.is_empty() {
        return screen.nothing("no sessions");
    }
    let row = |row: &SessionRow| {
        let session = &row.registration;
        let thread = session.thread.as_ref().map(|thread| format!("{} {}", thread.provider, thread.id));
        let address = thread.or(session.pane.as_ref().map(|pane| format!("tmux {}", pane.pane)));
        let parked = || text::listed(row.parked.iter().map(|park| &park.wake_condition));
        let tasks =
            text::given(Some(text::abridged(&row.tasks, 3))).or(session.task_id.as_ref().map(TaskId::to_string));
        [
            row.id.to_string(),
            session.role.to_string(),
            row.state.to_string(),
            or_dash(tasks),
            row.last_heartbeat_at.relative_to(now),
            or_dash(address),
            row.detail().unwrap_or_else(parked),
            or_dash(session.worktree_name()),
        ]
    };
    screen
        .table(&["id", "role", "state", "task", "seen", "address", "waits for", "worktree"], sessions.iter().map(row));
}

pub(super) fn draw_repairs(screen: &mut Screen, repairs: &[SessionRepair]) {
    for repair in repairs {
        screen.state(
            &repair.session_id,
            "stale",
            format_args!("{}: {}", if repair.applied { "ended" } else { "would be ended" }, repair.reason),
        );
    }
}
