#!/usr/bin/env bash
# With no watcher: a person types to a Codex whose hook holds its turn open, presses Esc while Gemini CLI is inside the
# `wait` tool, and has Claude Code start another inside itself. No news is lost, and no session is mistaken for another.
# shellcheck source=tests/agents/scenario.sh
. "$(dirname "$0")/../scenario.sh"

fairway() { sandboxed fairway "$@"; }
fairway init >/dev/null
for agent in claude codex gemini; do fairway setup "$agent" >/dev/null; done
sandboxed git add .
sandboxed git -c user.name=Test -c user.email=test@example.com commit -q -m "Set up Fairway"
is() { fairway session status --all | grep -qE "^$1\s.*\s$2\s"; }
# open NAME COMMAND...
open() { terminal new-session -d -s "$1" -x 160 -y 50 env FAIRWAY_SESSION_ID="$1" FAIRWAY_ROLE="$1" "${@:2}"; }

open codex codex --dangerously-bypass-hook-trust Hello
eventually "codex is idle" is codex idle
types "Say something"
eventually "it answers a person while its hook listens" model_heard "Say something"
fairway add C-1 --title "Work" --role codex >/dev/null
eventually "and its hook still wakes it" model_heard C-1
terminal kill-session -t codex

fairway add G-1 --title "Work" --role backend --review-domains reviewer >/dev/null
fairway claim G-1 --as backend >/dev/null
open reviewer gemini -i "MOCK-CALL fairway_wait {}"
eventually "gemini is inside the wait tool" is reviewer parked
terminal send-keys Escape
eventually "the call is cancelled" shows "Request cancelled"
fairway route review G-1 --as backend >/dev/null 2>&1
holds "the request has not been used up" grep G-1/reviewer <(sandboxed FAIRWAY_SESSION_ID=reviewer fairway wait block --timeout 20s)
terminal kill-session -t reviewer

open lead claude --allowedTools=Bash --permission-mode manual
eventually "claude is idle" is lead idle
thread=$(fairway session status | grep ^lead | grep -oE 'claude [0-9a-f-]{36}')
types "MOCK-RUN claude -p Nested"
eventually "the nested one has run, as a session of its own" is "[0-9a-f-]{36}" complete
eventually "its parent is idle again" is lead idle
holds "and has kept its thread" grep "^lead.*$thread" <(fairway session status)
fairway add L-1 --title "Work" --role lead >/dev/null
eventually "and is still woken" model_heard L-1
