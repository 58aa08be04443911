//! What an agent runs as its session starts, its turns begin and end, and it exits.
//!
//! To every agent, exit code 2 means "take another turn", and to clap it means a usage error. So a wake exits with a
//! code of its own, which the hook's command line turns into 2, and no failure can keep an agent going.

mod briefing;
mod follow;
mod listen;
mod prompt;

use std::io::Write;
use std::os::unix::process::parent_id;
use std::path::Path;
use std::process::ExitCode;

use fairway_append::Writer;
use fairway_commands::listening::persist;
use fairway_commands::sessions::{
    Attendance, attend, count_cleared, known_session, leave, note_activity, note_cleared,
};
use fairway_host::{AgentRecords, Launch, Reported, TurnState, interface_of, is_gone, parsed_variable, variable};
use fairway_model::sessions::{Agent, Doing, Registration, Thread};
use fairway_model::{Error, Interface, Party, Result, SessionId, Span, text, vocabulary};
use fairway_rules::liveness::has_role;
use fairway_state::Presence;
use fairway_store::Project;
use fairway_watching::{Hearsay, is_due_mid_turn, record_end_of_turn, record_tokens};
use serde::Deserialize;
use serde_json::json;

use crate::context::{Context, Outcome};

/// The agent's last message comes with the event.
const EVENT_BYTES: usize = 64 << 20;

vocabulary! {
    pub enum Moment("moment") {
        Start = "start",
        /// A turn begins.
        Turn = "turn",
        /// A tool has run.
        Tool = "tool",
        Prompt = "prompt",
        /// Beside Claude Code's turn, or its wait for the first, to see what no other hook reports.
        Follow = "follow",
        Stop = "stop",
        Fail = "fail",
        Interrupt = "interrupt",
        End = "end",
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// start, turn, tool, prompt, follow, stop, fail, interrupt or end
    moment: Moment,
    /// codex, claude or gemini
    agent: Agent,
    /// The agent's process
    #[arg(long)]
    pid: Option<u32>,
    /// How long the agent lets this hook hold a turn open
    #[arg(long, default_value = "1h", value_name = "DURATION")]
    hold: Span,
}

#[derive(Deserialize)]
struct Event {
    session_id: String,
    hook_event_name: Option<String>,
    /// Whether a hook, and not a person, started the turn that has ended.
    #[serde(default)]
    stop_hook_active: bool,
    /// Why the session started.
    source: Option<String>,
    /// Why the session ended.
    reason: Option<String>,
    /// The kind of failure that ended the turn.
    error: Option<serde_json::Value>,
    notification_type: Option<String>,
    /// The event is a subagent's.
    agent_id: Option<String>,
    #[serde(flatten)]
    reported: Reported,
}

/// One run of a hook.
struct Hook<'a> {
    args: &'a Args,
    context: &'a Context,
    event: Event,
    /// With none, the agent is not among this process's ancestors.
    launch: Option<Launch>,
    attendance: Attendance,
    /// The process that ran the hook.
    shell: u32,
}

/// The hook's session, and the store as that session.
struct Session {
    writer: Writer,
    id: SessionId,
    registration: Registration,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        Hook::read(&self, context).and_then(|hook| hook.run()).or_else(|error| {
            // The other hooks say it once a turn.
            if !matches!(self.moment, Moment::Tool | Moment::Follow) {
                say(&json!({ "systemMessage": format!("Fairway: {}", text::one_line(&error.to_string())) }));
            }
            Ok(ExitCode::SUCCESS)
        })
    }
}

impl<'a> Hook<'a> {
    fn interface(&self, project: &Project) -> Interface {
        interface_of(Some(self.args.agent), [&*project.cwd, &*project.root])
    }

    fn read(args: &'a Args, context: &'a Context) -> Result<Self> {
        let event: Event = serde_json::from_str(&text::read_file("-".as_ref(), EVENT_BYTES)?)
            .map_err(|error| Error::usage(format!("the hook's input is not an event: {error}")))?;
        let thread = Thread { provider: args.agent, id: event.session_id.clone(), cwd: None };
        // A subagent has a model and a transcript of its own.
        let is_noted = event.agent_id.is_none() && args.moment != Moment::Tool;
        let launch = is_noted.then(|| Launch::note(&thread, &event.reported)).flatten();
        // What Codex's hooks know as their parent may be its shared server.
        let pid = args.pid.filter(|_| args.agent != Agent::Codex).or(launch.as_ref().and_then(|launch| launch.pid));
        let attendance = Attendance { named: context.caller()?.session, thread, pid };
        Ok(Self { args, context, event, launch, attendance, shell: parent_id() })
    }

    fn run(&self) -> Outcome {
        match self.args.moment {
            Moment::Start => self.start()?,
            Moment::Turn => self.begin_turn()?,
            Moment::Tool => self.after_tool()?,
            // With nobody to ask, it is refused at once.
            Moment::Prompt
                if self.is_headless()
                    || self.event.notification_type.as_ref().is_some_and(|kind| kind != "ToolPermission") => {}
            Moment::Prompt => self.note(Doing::AtPrompt)?,
            Moment::Follow => return self.follow(),
            Moment::Stop => return self.end_turn(self.failure_on_record().unwrap_or(TurnState::Finished)),
            Moment::Fail => return self.end_turn(self.reported_failure()),
            Moment::Interrupt => self.known()?.map_or(Ok(()), |session| self.rest(session, Doing::Interrupted))?,
            Moment::End => self.end()?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn open(&self) -> Result<Writer> {
        let mut writer = self.context.unrecognised_writer(self.context.find_project()?)?;
        writer.writes_on = true;
        Ok(writer)
    }

    /// The session, if a hook has registered it and it has not ended.
    fn known(&self) -> Result<Option<Session>> {
        let mut writer = self.open()?;
        Ok(known_session(&mut writer, &self.attendance)?.map(|found| Session::of(writer, found)))
    }

    /// The session, registered now if it is not yet known in this process.
    fn attending(&self) -> Result<Session> {
        let mut writer = self.open()?;
        let names_a_role = writer.caller.role.is_some();
        let is_current = |(_, session): &(SessionId, Registration)| {
            let lacks_role = names_a_role && !has_role(session) && session.parent.is_none();
            session.thread.is_some() && (session.pid.is_some() || self.attendance.pid.is_none()) && !lacks_role
        };
        let found = match known_session(&mut writer, &self.attendance)?.filter(is_current) {
            Some(found) => found,
            None => attend(&mut writer, &self.attendance)?,
        };
        Ok(Session::of(writer, found))
    }

    fn start(&self) -> Result<()> {
        let mut writer = self.open()?;
        let found = attend(&mut writer, &self.attendance)?;
        let mut session = Session::of(writer, found);
        self.count_tokens(&mut session.writer, &session.id)?;
        match (self.args.agent, &self.launch) {
            // It would put the briefing before the prompt, and on resuming drop both.
            (Agent::Gemini, Some(launch)) if launch.headless => Ok(()),
            // It has no hook that could listen until its first turn, but a wake can reach its pane.
            (Agent::Gemini, Some(_)) => {
                self.brief(&mut session, "SessionStart").and_then(|()| self.rest(session, Doing::Idle))
            }
            _ => self.brief(&mut session, "SessionStart"),
        }
    }

    fn begin_turn(&self) -> Result<()> {
        let mut session = self.attending()?;
        let presence = session.presence()?;
        let is_first = presence.activity.is_none_or(|activity| activity.id < presence.registered.seq);
        note_activity(&mut session.writer, &session.id, Doing::Working, None)?;
        if is_first && self.args.agent == Agent::Gemini && self.is_headless() {
            self.brief(&mut session, "BeforeAgent")?;
        }
        self.count_tokens(&mut session.writer, &session.id)
    }

    fn after_tool(&self) -> Result<()> {
        let Some(mut session) = self.known()? else { return Ok(()) };
        let presence = session.presence()?;
        if is_due_mid_turn(&presence, session.writer.now()) {
            self.count_tokens(&mut session.writer, &session.id)?;
        }
        // A subagent can work on in the background of an idle session.
        if self.event.agent_id.is_some() && !presence.doing().is_some_and(Doing::is_mid_turn) {
            return Ok(());
        }
        note_activity(&mut session.writer, &session.id, Doing::Working, None)
    }

    fn note(&self, doing: Doing) -> Result<()> {
        self.known()?.map_or(Ok(()), |mut session| note_activity(&mut session.writer, &session.id, doing, None))
    }

    fn count_tokens(&self, writer: &mut Writer, id: &SessionId) -> Result<()> {
        let is_resumed = self.args.moment == Moment::Start && self.event.source.as_deref() == Some("resume");
        if let Some(pid) = self.claudes_pid().filter(|_| matches!(self.args.moment, Moment::Turn | Moment::End)) {
            count_cleared(writer, pid)?;
        }
        let is_mid_turn = self.args.moment == Moment::Tool;
        record_tokens(writer, id, Hearsay { transcript: self.own_transcript(), is_resumed, is_mid_turn })
    }

    fn claudes_pid(&self) -> Option<u32> {
        self.attendance.pid.filter(|_| self.args.agent == Agent::Claude)
    }

    /// A subagent's event can name the subagent's transcript.
    fn own_transcript(&self) -> Option<&Path> {
        self.event.reported.transcript_path.as_deref().filter(|_| self.event.agent_id.is_none())
    }

    /// Parks the session for the watcher, where this hook cannot listen.
    fn rest(&self, Session { mut writer, id, .. }: Session, doing: Doing) -> Result<()> {
        self.count_tokens(&mut writer, &id)?;
        writer.write(|tx| record_end_of_turn(tx, &id, (doing, None), self.is_headless()))
    }

    fn end(&self) -> Result<()> {
        let Some(Session { mut writer, id, .. }) = self.known()? else { return Ok(()) };
        self.count_tokens(&mut writer, &id)?;
        let unreported = writer.presence(&Party::Session(id.clone()))?.and_then(|presence| presence.doing());
        let last =
            self.records().and_then(|records| records.turn()).filter(|_| unreported.is_some_and(Doing::is_mid_turn));
        if let Some(failure) = last.filter(|turn| turn.doing().is_failure()) {
            note_activity(&mut writer, &id, failure.doing(), failure.resets_at())?;
        }
        let is_cleared = self.event.reason.as_deref() == Some("clear");
        leave(&mut writer, &id, is_cleared)?;
        self.claudes_pid().filter(|_| is_cleared).map_or(Ok(()), |pid| note_cleared(&mut writer, pid, &id))
    }

    /// A turn's end is the one chance to listen, so a database that is locked or away is waited for.
    fn end_turn(&self, turn: TurnState) -> Outcome {
        let patience = self.shortened(if self.runs_in_background() { Span::hours(24) } else { Span::seconds(20) })?;
        persist(|passed| passed < patience.duration() && self.is_awaited(), || self.listen(turn))
    }

    /// Gemini CLI runs the same hook after a turn that failed.
    fn failure_on_record(&self) -> Option<TurnState> {
        let turn = self.records().filter(|_| self.args.agent == Agent::Gemini)?.turn();
        turn.filter(|turn| turn.doing().is_failure())
    }

    fn records(&self) -> Option<AgentRecords> {
        let (launch, transcript) =
            (self.launch.clone().unwrap_or_default(), self.event.reported.transcript_path.as_deref());
        AgentRecords::find(self.args.agent, &self.event.session_id, &launch, Some(transcript?))
    }

    fn is_headless(&self) -> bool {
        let unattended =
            self.args.agent == Agent::Claude && variable("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|it| it == "0");
        unattended || self.launch.as_ref().is_some_and(|launch| launch.headless)
    }

    fn runs_in_background(&self) -> bool {
        self.args.agent == Agent::Claude && !self.is_headless()
    }

    /// Whether the agent is still there to hear from this hook.
    fn is_awaited(&self) -> bool {
        parent_id() == self.shell && !self.args.pid.is_some_and(is_gone)
    }

    fn shortened(&self, longest: Span) -> Result<Span> {
        Ok(parsed_variable("FAIRWAY_HOOK_TIMEOUT")?.map_or(longest, |asked: Span| asked.min(longest)))
    }
}

impl Session {
    fn of(mut writer: Writer, (id, registration): (SessionId, Registration)) -> Self {
        writer.caller.session = Some(id.clone());
        writer.caller.role = has_role(&registration).then(|| registration.role.clone());
        Self { writer, id, registration }
    }

    fn presence(&mut self) -> Result<Presence> {
        Ok(self.writer.presence(&Party::Session(self.id.clone()))?.unwrap_or_default())
    }
}

/// An agent that has stopped reading needs no answer.
fn say(answer: &serde_json::Value) {
    writeln!(std::io::stdout(), "{answer}").unwrap_or_default();
}
