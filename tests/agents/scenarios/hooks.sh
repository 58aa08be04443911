#!/usr/bin/env bash
# With no watcher, an agent that ends its turn with a review outstanding is parked, and its hook brings it back on the
# approval: each agent headless, and Claude Code idle at its prompt.
# shellcheck source=tests/agents/scenario.sh
. "$(dirname "$0")/../scenario.sh"

sandboxed fairway init >/dev/null
for agent in claude codex gemini; do sandboxed fairway setup "$agent" >/dev/null; done
sandboxed git add .
sandboxed git -c user.name=Test -c user.email=test@example.com commit -q -m "Set up Fairway"

is_parked() { sandboxed fairway task-detail "$1" --json | grep -q '"state": "parked"'; }

# begin TASK: sets the prompt that claims it. Its review is asked for already, so one tool call leaves the agent waiting.
begin() {
  sandboxed fairway add "$1" --title "Work" --role backend --review-domains reviewer >/dev/null
  sandboxed fairway record handoff "$1" --to reviewer --payload "Please review" >/dev/null
  prompt="MOCK-CALL claim {\"id\":\"$1\"}"
}

approve() {
  eventually "$1 is parked" is_parked "$1"
  sandboxed fairway record review "$1" --reviewer reviewer --verdict approve >/dev/null
  eventually "$1 is brought back" model_heard "$1 (approved)"
}

headless() {
  begin "$1"
  in_background "$scratch/$1.log" "$@" "$prompt"
  approve "$1"
  wait "${started[-1]}"
  [[ $(times_model_heard "$1 (approved)") == 1 ]]
  echo "ok: $1 heard it once, and exited"
}

headless claude -p
headless codex exec --dangerously-bypass-hook-trust
headless gemini -p

begin idle
# A prompt on its command line can reach the model before the MCP server has connected.
rm -rf "$SANDBOX_HOME/.cache/claude-cli-nodejs"
terminal new-session -d -x 120 -y 40 claude
eventually "idle has its tools" grep -rq "Connection established" "$SANDBOX_HOME/.cache/claude-cli-nodejs"
terminal send-keys -l "$prompt"
eventually "idle shows the prompt" sh -c "tmux -S '$scratch/tmux' capture-pane -p | grep -q MOCK-CALL"
terminal send-keys Enter
eventually "idle is parked" is_parked idle
terminal send-keys "Are you there?"
eventually "the prompt takes input meanwhile" sh -c "tmux -S '$scratch/tmux' capture-pane -p | grep -q 'Are you there'"
terminal send-keys Enter
eventually "it answers while it is parked" model_heard "Are you there?"
approve idle
terminal kill-server

# An agent that has exited while it was waiting is resumed by the watcher, at the address that its hook registered.
exited() {
  begin "$1-exited"
  sandboxed FAIRWAY_HOOK_TIMEOUT=0s timeout 240 "$@" "$prompt" </dev/null >"$scratch/$1.log" 2>&1
  eventually "$1-exited is parked" is_parked "$1-exited"
  sandboxed fairway record review "$1-exited" --reviewer reviewer --verdict approve >/dev/null
  : >"$MODEL_LOG"
  sandboxed timeout 240 fairway review-waits wake --task "$1-exited" --send >/dev/null
  eventually "$1-exited is resumed" model_heard "Review wait update for $1-exited"
}

exited claude -p
exited codex exec --dangerously-bypass-hook-trust
exited gemini -p
