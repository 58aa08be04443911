#!/usr/bin/env bash
# A wake whose turns fail is in the thread once when the model is back, and an agent that is killed at work is reported.
# shellcheck source=tests/agents/scenario.sh
. "$(dirname "$0")/../scenario.sh"

sandboxed fairway init >/dev/null
for agent in claude codex gemini; do sandboxed fairway setup "$agent" >/dev/null; done

begin() {
  sandboxed fairway add "$1" --title "Work" --role backend --review-domains reviewer >/dev/null
  prompt="MOCK-CALL claim {\"id\":\"$1\"}"
}

wake() { sandboxed FAIRWAY_HOOK_TIMEOUT=0s fairway wait wake --task "$1" --send; }

is_woken() { wake "$1" | grep "the model answered"; }

outage() {
  begin "$1"
  sandboxed fairway record handoff "$1" --to reviewer --payload "Please review" >/dev/null
  sandboxed FAIRWAY_HOOK_TIMEOUT=0s "$@" "$prompt" </dev/null >"$scratch/$1.log" 2>&1
  sandboxed fairway record review "$1" --reviewer reviewer --verdict approve >/dev/null
  touch "$MODEL_LOG.fail"
  if wake "$1"; then exit 1; fi
  rm "$MODEL_LOG.fail"
  eventually "$1 is woken once it has rested" is_woken "$1"
  [[ $(grep -F "Review wait update for $1:" "$MODEL_LOG" | tail -1 | grep -oE '"body":.*' | grep -oF "Review wait update for $1:" | wc -l) == 1 ]]
  echo "ok: $1 has the wake once"
}

has_session() { sandboxed fairway session status | grep "$1"; }
pid_on() { sandboxed fairway task-detail "$1" --json | grep -oE '"pid": [0-9]+' | grep -oE '[0-9]+'; }
is_reported() { wake "$1" >/dev/null && sandboxed fairway wait list --task "$1" | grep -q take_over_claim; }

killed() {
  local task=$1-killed
  begin "$task"
  terminal new-session -d -s "$task" -x 120 -y 40 env FAIRWAY_SESSION_ID="$task" FAIRWAY_ROLE="$task" "$@" "Hello, $task"
  eventually "$task has started" model_heard "Hello, $task"
  eventually "$task is registered" has_session "$task"
  sandboxed FAIRWAY_SESSION_ID="$task" fairway claim "$task" >/dev/null
  if is_reported "$task"; then exit 1; fi
  kill -KILL "$(pid_on "$task")"
  eventually "$task is reported" is_reported "$task"
}

outage claude -p
outage codex exec --dangerously-bypass-hook-trust
outage gemini -p

killed claude
killed codex --dangerously-bypass-hook-trust
killed gemini -i
