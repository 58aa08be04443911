//! Where the caller can be woken, as its environment and tmux tell.

use std::process::{Command, Stdio};

use fairway_model::sessions::{Agent, Pane, SessionEdit, Thread};

use crate::{Launch, Reported};

/// The threads that this process's environment names. An agent that another one started has that one's variable too.
pub fn inherited_threads() -> Vec<Thread> {
    let thread_of = |&provider: &Agent| {
        let id = fairway_model::text::given(std::env::var(provider.variable()).ok())?;
        Some(Thread { provider, id, cwd: None })
    };
    Agent::ALL.iter().filter_map(thread_of).collect()
}

/// With several, only `provider` can decide.
pub fn own_thread(provider: Option<Agent>) -> Option<Thread> {
    let mut found =
        inherited_threads().into_iter().filter(|thread| provider.is_none_or(|wanted| wanted == thread.provider));
    found.next().filter(|_| found.next().is_none())
}

pub fn own_pane() -> Option<Pane> {
    std::env::var_os("TMUX")?;
    Some(identify_pane(&std::env::var("TMUX_PANE").ok()?))
}

/// Asks the caller's tmux server. A pane that it does not know is kept as typed.
pub fn identify_pane(pane: &str) -> Pane {
    let format = "#{pane_id} #{pid} #{pane_pid} #{pane_current_command}\n#{socket_path}";
    let asked = Command::new("tmux").args(["display-message", "-p", "-t", pane, format]).stdin(Stdio::null()).output();
    let answer = asked.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    let (fields, socket) = answer.trim_end().split_once('\n').unwrap_or_default();
    match fields.splitn(4, ' ').collect::<Vec<_>>()[..] {
        [id, server_pid, pane_pid, command] if id.starts_with('%') => Pane {
            pane: id.into(),
            socket: Some(socket.into()),
            server_pid: server_pid.parse().ok(),
            pane_pid: pane_pid.parse().ok(),
            command: Some(command.into()),
        },
        _ => Pane { pane: pane.into(), ..Pane::default() },
    }
}

/// Takes the address from this process's environment, unless one was given. Only for the caller's own session.
pub fn with_address_from_environment(mut edit: SessionEdit) -> SessionEdit {
    if edit.thread.is_none() && edit.pane.is_none() {
        let provider = edit.provider.as_deref().map(str::parse::<Agent>).transpose();
        edit.thread = provider.ok().and_then(own_thread);
        edit.pane = own_pane();
        if let Some(thread) = &edit.thread {
            Launch::note(thread, &Reported::default());
        }
    }
    edit
}
