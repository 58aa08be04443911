//! What an agent runs as its session starts, a turn ends, and it exits.
//!
//! To every agent, exit code 2 means "take another turn", and to clap it means a usage error. So a wake exits with a
//! code of its own, which the hook's command line turns into 2, and no failure can keep an agent going.

use std::io::Write;
use std::os::unix::process::parent_id;
use std::process::ExitCode;
use std::time::Duration;

use fairway_append::Writer;
use fairway_commands::listening::{Listener, let_wakes_land, park_caller};
use fairway_commands::sessions;
use fairway_commands::sessions::{Attendance, WAKES_IN_A_ROW, attend, count_idle_wakes, leave};
use fairway_host::{Launch, is_gone};
use fairway_model::sessions::{Agent, Focus, Thread};
use fairway_model::{Error, Party, Result, Span, TrackId, text, vocabulary};
use fairway_queries::read_briefing;
use fairway_rules::sessions::{SessionRow, session_row};
use fairway_rules::wakes::{News, is_kept_waiting};
use fairway_store::Scope;
use fairway_watching::recognise;
use serde::Deserialize;
use serde_json::json;

use crate::context::{Context, Outcome, parsed, variable};

const WAKE: u8 = 10;
/// The agent's last message comes with the event.
const EVENT_BYTES: usize = 64 << 20;
/// How soon an agent that has gone is noticed. News is noticed at once.
const GLANCE: Duration = Duration::from_secs(1);
const LINES_IN_A_WAKE: usize = 10;

vocabulary! {
    pub enum Moment("moment") {
        Start = "start",
        Stop = "stop",
        End = "end",
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// start, stop or end
    moment: Moment,
    /// codex, claude or gemini
    agent: Agent,
    /// The agent's process
    #[arg(long)]
    pid: Option<u32>,
}

#[derive(Deserialize)]
struct Event {
    session_id: String,
    /// Whether a hook, and not a person, started the turn that has ended.
    #[serde(default)]
    stop_hook_active: bool,
    /// Why the session ended.
    reason: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        self.handle(context).or_else(|error| {
            say(&json!({ "systemMessage": format!("Fairway: {}", text::one_line(&error.to_string())) }));
            Ok(ExitCode::SUCCESS)
        })
    }

    fn handle(&self, context: &Context) -> Outcome {
        let event: Event = serde_json::from_str(&text::read_file("-".as_ref(), EVENT_BYTES)?)
            .map_err(|error| Error::usage(format!("the hook's input is not an event: {error}")))?;
        // A turn's end is the one chance to listen, so a database that is locked or away is waited for.
        let shell = parent_id();
        let patience = match self.moment {
            Moment::Stop if self.runs_in_background() => Span::hours(24),
            Moment::Stop => Span::seconds(20),
            Moment::Start | Moment::End => Span::ZERO,
        };
        let patience = parsed("FAIRWAY_HOOK_TIMEOUT")?.map_or(patience, |asked: Span| asked.min(patience));
        let goes_on = |passed| passed < patience.duration() && parent_id() == shell && !self.pid.is_some_and(is_gone);
        fairway_commands::listening::persist(goes_on, || self.act_on(context, &event))
    }

    fn runs_in_background(&self) -> bool {
        self.agent == Agent::Claude && variable("CLAUDE_CODE_SESSION_ATTENDED").is_none_or(|attended| attended != "0")
    }

    fn act_on(&self, context: &Context, event: &Event) -> Outcome {
        let mut caller = context.caller()?;
        let session = caller.session.get_or_insert(event.session_id.parse()?).clone();
        let mut writer = Writer::open(context.find_project()?, caller.clone())?;
        writer.caller = recognise(&mut writer, caller)?;
        let thread = Thread { provider: self.agent, id: event.session_id.clone(), cwd: None };
        let launched = (self.moment != Moment::End).then(|| Launch::note(&thread)).flatten();
        // What Codex's hooks know as their parent may be its shared server.
        let attendance =
            Attendance { session, thread, pid: if self.agent == Agent::Codex { launched } else { self.pid } };
        match self.moment {
            Moment::Start => self.brief(writer, attendance).map(|()| ExitCode::SUCCESS),
            Moment::Stop => self.park(writer, attendance, event),
            Moment::End => {
                let cleared = event.reason.as_deref() == Some("clear");
                leave(writer, &attendance.session, cleared).map(|()| ExitCode::SUCCESS)
            }
        }
    }

    fn brief(&self, mut writer: Writer, attendance: Attendance) -> Result<()> {
        let session = attend(&mut writer, attendance)?;
        let wanted = variable("FAIRWAY_TRACK").unwrap_or_default();
        let wanted: Vec<TrackId> = text::lenient::split(&wanted).map(str::parse).collect::<Result<_>>()?;

        let (id, role) = (&session.id, &session.registration.role);
        let mut briefing = format!("This is Fairway session {id}, with role {role}.\n");
        if let Some(task) = &session.registration.task_id {
            briefing += &format!("Its last task is {task}; `fairway why {task}` says where that stands.\n");
        }
        if self.agent == Agent::Gemini {
            briefing += &format!(
                "A `fairway` command in the shell counts as this session's only with FAIRWAY_SESSION_ID={id} before it. The MCP tools always do.\n"
            );
        }
        briefing += &read_briefing(&mut writer, session.registration.task_id.as_ref(), self.agent, &wanted)?;
        say(&json!({ "hookSpecificOutput": { "hookEventName": "SessionStart", "additionalContext": briefing } }));
        Ok(())
    }

    fn park(&self, mut writer: Writer, attendance: Attendance, event: &Event) -> Outcome {
        let (party, shell) = (Party::Session(attendance.session.clone()), parent_id());
        let_wakes_land(&mut writer)?;
        let snapshot = writer.snapshot(Scope::Open, None)?;
        if !is_kept_waiting(snapshot.view(), &party, writer.caller.role.as_ref()) {
            return Ok(ExitCode::SUCCESS);
        }
        let idle_wakes = if event.stop_hook_active {
            sessions::idle_wakes(&mut writer, snapshot.view(), &attendance.session)?
        } else {
            0
        };
        let session = match session_row(snapshot.view(), &attendance.session) {
            Some(known) if known.ended_at.is_none() => known,
            _ => attend(&mut writer, attendance)?,
        };
        let patience = if idle_wakes < WAKES_IN_A_ROW { self.patience(&mut writer, &session)? } else { Span::ZERO };
        let mut listener = park_caller(writer, Focus::Mine, patience)?;
        let is_awaited = || parent_id() == shell && !self.pid.is_some_and(is_gone);
        let news = if patience > Span::ZERO { listen(&mut listener, is_awaited)? } else { Vec::new() };
        if news.is_empty() {
            return Ok(ExitCode::SUCCESS);
        }
        let prompt = wake_prompt(&news, idle_wakes + 1 == WAKES_IN_A_ROW);
        std::io::stderr()
            .write_all(prompt.as_bytes())
            .map_err(|error| Error::file("write", "the wake".as_ref(), &error))?;
        // Without this record the next hook would find the same news, so without it the agent is not woken.
        listener.confirm(&news)?;
        count_idle_wakes(&mut listener.into_writer(), &session.id, idle_wakes + 1).unwrap_or_default();
        Ok(ExitCode::from(WAKE))
    }

    /// How long to listen. It ends before the timeout that setup gave the hook.
    fn patience(&self, writer: &mut Writer, session: &SessionRow) -> Result<Span> {
        let watcher_can_reach = match self.agent {
            Agent::Codex => true,
            Agent::Gemini => session.registration.pane.is_some(),
            Agent::Claude => false,
        };
        let longest = match (self.runs_in_background(), watcher_can_reach && writer.watcher_health()?.sending) {
            (true, _) => Span::hours(7 * 24),
            // The hook holds up the agent's prompt, so it gives way to a watcher.
            (false, true) => Span::ZERO,
            (false, false) => Span::hours(1),
        };
        Ok(parsed("FAIRWAY_HOOK_TIMEOUT")?.map_or(longest, |asked: Span| asked.min(longest)))
    }
}

/// Empty when there is no longer anyone to tell, or anything to wait for.
fn listen(listener: &mut Listener, is_awaited: impl Fn() -> bool) -> Result<Vec<News>> {
    let mut checked = 0;
    loop {
        let news = listener.wait(GLANCE)?;
        if !is_awaited() || !listener.is_parked() {
            return Ok(Vec::new());
        }
        let head = listener.view().world.head;
        if !news.is_empty() || listener.has_timed_out() || head != checked && !listener.is_kept_waiting() {
            return Ok(news);
        }
        checked = head;
    }
}

/// Made of ids, states and commands, so nothing that anyone wrote enters the prompt.
fn wake_prompt(news: &[News], is_last: bool) -> String {
    let mut prompt = String::from("Fairway has news. This is a wake, not an error.\n");
    let news = News::one_per_row(news);
    for News { kind, wait, .. } in news.iter().take(LINES_IN_A_WAKE) {
        let command = wait.prompt_command.as_ref().map(|command| format!(": {command}")).unwrap_or_default();
        prompt += &format!("- {} ({kind}); {}{command}\n", wait.wait_id, wait.action);
    }
    if news.len() > LINES_IN_A_WAKE {
        prompt += &format!("- and {} more: fairway wait list\n", news.len() - LINES_IN_A_WAKE);
    }
    let check = news[0].wait.task_id.as_ref().map_or("fairway wait list".into(), |id| format!("fairway why {id}"));
    prompt += &format!("Check again with `{check}` before you act.\n");
    if is_last {
        prompt += "This hook will not wake you again until you record something, or call `wait`.\n";
    }
    prompt
}

/// An agent that has stopped reading needs no answer.
fn say(answer: &serde_json::Value) {
    writeln!(std::io::stdout(), "{answer}").unwrap_or_default();
}
