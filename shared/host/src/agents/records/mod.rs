//! How a turn stands, by the files that the agent itself keeps. They show what no hook reports.

mod claude;
mod codex;
mod gemini;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use fairway_model::Time;
use fairway_model::sessions::{Agent, Doing};
use serde_json::Value;

use super::Launch;

/// How much of a transcript's end is read. The lines that end a turn are short.
const TAIL_BYTES: u64 = 256 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TurnState {
    Running,
    /// A request has had no answer so far.
    AwaitingModel,
    AtPrompt,
    Finished,
    Interrupted,
    Failed,
    /// With when the limit resets, if the agent was told.
    OutOfUsage(Option<Time>),
}

impl TurnState {
    pub fn doing(self) -> Doing {
        match self {
            Self::Running | Self::AwaitingModel => Doing::Working,
            Self::AtPrompt => Doing::AtPrompt,
            Self::Finished => Doing::Idle,
            Self::Interrupted => Doing::Interrupted,
            Self::Failed => Doing::Failed,
            Self::OutOfUsage(_) => Doing::OutOfUsage,
        }
    }

    pub fn resets_at(self) -> Option<Time> {
        if let Self::OutOfUsage(time) = self { time } else { None }
    }
}

#[derive(Debug, Clone)]
pub struct AgentRecords {
    agent: Agent,
    transcript: PathBuf,
    /// Claude Code's own word on whether the session is busy.
    status: Option<PathBuf>,
}

impl AgentRecords {
    /// `transcript` is what a hook was just told. Otherwise it is the one that a hook noted.
    pub fn find(agent: Agent, thread: &str, launch: &Launch, transcript: Option<&Path>) -> Option<Self> {
        let home = launch.home(agent);
        let searched =
            || (agent == Agent::Codex).then(|| codex::find_rollout(&home.join("sessions"), thread)).flatten();
        let transcript = transcript.map(Into::into).or(launch.transcript.clone()).or_else(searched)?;
        let status = launch.pid.filter(|_| agent == Agent::Claude).map(|pid| home.join(format!("sessions/{pid}.json")));
        Some(Self { agent, transcript, status })
    }

    /// Of a thread that one of this user's hooks has seen.
    pub fn noted(agent: Agent, thread: &str) -> Option<Self> {
        let launch = Launch::of(agent, thread).ok()??;
        Self::find(agent, thread, &launch, Some(launch.transcript.as_ref()?))
    }

    /// With none, the records do not tell.
    pub fn turn(&self) -> Option<TurnState> {
        let lines = self.lines_from(0);
        match self.agent {
            Agent::Claude => claude::turn(&lines, self.status.as_deref().and_then(claude::status).as_deref()),
            Agent::Codex => codex::turn(&lines),
            Agent::Gemini => gemini::turn(&lines),
        }
    }

    /// It grows with each message.
    pub fn length(&self) -> u64 {
        self.transcript.metadata().map_or(0, |file| file.len())
    }

    /// Oldest first. A line that is cut off at either end is left out.
    fn lines_from(&self, start: u64) -> Vec<Value> {
        let (length, mut tail) = (self.length(), Vec::new());
        // Opening anything but a plain file could block, and such a thing has no length.
        if length > start {
            let read = File::open(&self.transcript).and_then(|mut file| {
                file.seek(SeekFrom::Start(start.max(length.saturating_sub(TAIL_BYTES))))?;
                file.take(TAIL_BYTES).read_to_end(&mut tail)
            });
            read.unwrap_or_default();
        }
        tail.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice).collect()
    }

    pub fn interruptions(self) -> Interruptions {
        Interruptions { from: self.length(), records: self }
    }
}

/// Gemini CLI tells neither a hook nor a tool that its turn was interrupted, and drops what they say afterwards.
pub struct Interruptions {
    records: AgentRecords,
    from: u64,
}

impl Interruptions {
    /// Whether there has been one since this was made.
    pub fn any(&self) -> bool {
        self.records.agent == Agent::Gemini && self.records.lines_from(self.from).iter().any(gemini::is_cancellation)
    }
}

fn unix_time(seconds: &Value) -> Option<Time> {
    seconds.as_i64()?.checked_mul(1000).map(Time::from_millis)
}

#[cfg(test)]
mod tests {
    use super::TurnState::*;
    use super::*;

    /// Each line is as the agent wrote it, less the fields that nothing reads.
    fn read(agent: Agent, status: &str, lines: &[&str]) -> Option<TurnState> {
        let folder = tempfile::tempdir().unwrap();
        let (transcript, status_file) = (folder.path().join("transcript"), folder.path().join("status"));
        std::fs::write(&transcript, lines.join("\r\n") + "\n{\"type\":\"half a li").unwrap();
        std::fs::write(&status_file, format!(r#"{{"status":"{status}"}}"#)).unwrap();
        AgentRecords { agent, transcript, status: Some(status_file) }.turn()
    }

    #[test]
    fn claude_codes_records_show_every_end_of_a_turn() {
        let (asked, note) = (r#"{"type":"user"}"#, r#"{"type":"system","subtype":"turn_duration"}"#);
        let answered = r#"{"type":"assistant","message":{"stop_reason":"end_turn"}}"#;
        let limited = r#"{"type":"assistant","error":"rate_limit","quotaLimits":{"resetsAt":7}}"#;
        for (status, lines, expected) in [
            ("busy", &[asked][..], Running),
            ("waiting", &[asked], AtPrompt),
            ("idle", &[answered, asked], Interrupted),
            ("idle", &[asked, answered, note], Finished),
            ("busy", &[asked, answered], Finished),
            ("idle", &[asked, r#"{"type":"assistant","error":"unknown"}"#], Failed),
            ("idle", &[asked, r#"{"type":"assistant","error":"rate_limit"}"#], OutOfUsage(None)),
            ("idle", &[asked, limited], OutOfUsage(Some(Time::from_millis(7000)))),
        ] {
            assert_eq!(read(Agent::Claude, status, lines), Some(expected), "{status} {lines:?}");
        }
    }

    #[test]
    fn codexs_records_show_every_end_of_a_turn() {
        let event = |payload: &str| format!(r#"{{"type":"event_msg","payload":{{{payload}}}}}"#);
        let ended = |why: &str| event(&format!(r#""type":"task_complete","error":{{"codex_error_info":"{why}"}}"#));
        let windows = r#""primary":{"used_percent":100,"resets_at":7},"secondary":{"used_percent":40,"resets_at":9}"#;
        let (started, limits) =
            (event(r#""type":"task_started""#), event(&format!(r#""type":"token_count","rate_limits":{{{windows}}}"#)));
        for (last, expected) in [
            (limits.clone(), Running),
            (event(r#""type":"task_complete","error":null"#), Finished),
            (event(r#""type":"turn_aborted","reason":"interrupted""#), Interrupted),
            (ended("other"), Failed),
            (ended("usage_limit_exceeded"), OutOfUsage(Some(Time::from_millis(7000)))),
        ] {
            assert_eq!(read(Agent::Codex, "", &[&started, &limits, &last]), Some(expected), "{last}");
        }
    }

    #[test]
    fn gemini_clis_records_show_every_end_of_a_turn() {
        let (asked, rewound) = (r#"{"type":"user"}"#, r#"{"$rewindTo":"a"}"#);
        let quota = r#"{"type":"error","content":"[API Error: You have exhausted your daily quota on this model.]"}"#;
        for (lines, expected) in [
            (&[asked, r#"{"$set":{}}"#][..], AwaitingModel),
            (&[asked, r#"{"type":"gemini","content":"Noted."}"#], Running),
            (&[asked, r#"{"type":"info","content":"Request cancelled."}"#, rewound], Interrupted),
            (&[asked, rewound], Failed),
            (&[asked, rewound, quota, r#"{"type":"info","content":"This request failed."}"#], OutOfUsage(None)),
        ] {
            assert_eq!(read(Agent::Gemini, "", lines), Some(expected), "{lines:?}");
        }
        assert_eq!(read(Agent::Gemini, "", &["not JSON"]), None);
    }
}
