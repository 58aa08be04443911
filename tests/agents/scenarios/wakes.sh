#!/usr/bin/env bash
# Each agent registers from its own shell and parks, its task is approved, and the watcher's wake shows in the model's
# next request: once after the session has ended, and once while it is open in a terminal.
# shellcheck source=tests/agents/scenario.sh
. "$(dirname "$0")/../scenario.sh"

sandboxed fairway init >/dev/null
# Gemini CLI tells its shell nothing of itself, so only a hook can note how it was started.
mkdir .gemini
echo '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "fairway hook start gemini"}]}]}}' >.gemini/settings.json
in_background "$scratch/watcher.log" fairway watch --send

# begin TASK [FLAGS]: sets the prompt with which an agent registers, takes the task and parks on it.
begin() {
  sandboxed fairway add "$1" --title "Work" --role backend --review-domains reviewer >/dev/null
  cat >"$work/$1.sh" <<SCRIPT
export FAIRWAY_SESSION_ID=$1 PATH="$SANDBOX_PATH:\$PATH"
fairway session upsert --id $1 --role backend ${2:-}
fairway claim $1 && fairway route review $1
fairway wait block --task $1 --timeout 1s
touch $1.parked
SCRIPT
  prompt="MOCK-RUN sh $1.sh"
}

wake_says() { sandboxed fairway wakes list --task "$1" | grep -q "$2"; }

# The request that carried the wake also held the first prompt, so it is the same conversation.
heard_in_its_thread() { grep -F "Review wait update for $1:" "$MODEL_LOG" | grep -qF "sh $1.sh"; }

# approve TASK PROOF
approve() {
  eventually "$1 has parked" test -e "$1.parked"
  sandboxed fairway record review "$1" --reviewer reviewer --verdict approve >/dev/null
  eventually "$1: the model gets the wake, in the same thread" heard_in_its_thread "$1"
  eventually "$1: $2" wake_says "$1" "$2"
}

# ended TASK COMMAND...
ended() {
  sandboxed "${@:2}" "$prompt" </dev/null >"$scratch/$1.log" 2>&1
  approve "$1" "the model answered"
  [[ $(times_model_heard "Review wait update for $1:") == 1 ]]
}

# open TASK PROOF COMMAND...
open() {
  terminal new-session -d -s "$1" -x 120 -y 40 "${@:3}" "$prompt"
  approve "$1" "$2"
  terminal kill-session -t "$1"
}

# These flags let each agent run its first command unattended. The watcher passes none of them on.
codex=(--sandbox danger-full-access) claude=(--allowedTools=Bash) gemini=(--yolo)

begin codex-ended
ended codex-ended codex exec "${codex[@]}"
begin claude-ended
ended claude-ended claude "${claude[@]}" -p
thread=$(node -p 'crypto.randomUUID()')
begin gemini-ended "--provider gemini --thread $thread"
ended gemini-ended gemini "${gemini[@]}" --session-id "$thread" -p

begin codex-open
open codex-open "queued for the open thread" codex "${codex[@]}"
begin claude-open
open claude-open "submitted in pane" claude "${claude[@]}" --permission-mode manual
thread=$(node -p 'crypto.randomUUID()')
begin gemini-open "--provider gemini --thread $thread"
open gemini-open "submitted in pane" gemini "${gemini[@]}" --session-id "$thread" -i
