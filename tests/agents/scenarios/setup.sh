#!/usr/bin/env bash
# After `fairway setup`, each agent lists our tools, reads our instructions and gets the packet, and what it claims
# through a tool belongs to the session that its hook registered.
# shellcheck source=tests/agents/scenario.sh
. "$(dirname "$0")/../scenario.sh"

SANDBOX_ENV+=(FAIRWAY_ROLE=backend)
sandboxed fairway init >/dev/null
sandboxed fairway memory update --track auth --current-objective "Ship passkeys" >/dev/null

claimed_by_its_session() {
  sandboxed fairway task-detail "$1" --json | node -e 'const { task, sessions } = JSON.parse(fs.readFileSync(0, "utf8"));
    assert(sessions.some(({ id, thread }) => id === task.claimant && id === thread.id && thread.provider === task.id))'
}

check() {
  local agent=$1
  sandboxed fairway add "$agent" --title "Work" --role backend >/dev/null
  sandboxed fairway setup "$agent" >/dev/null
  : >"$MODEL_LOG"
  sandboxed timeout 240 "$@" "MOCK-CALL claim {\"id\":\"$agent\"}" </dev/null >"$scratch/$agent.log" 2>&1
  holds "$agent lists the tools" grep -F "Each piece of news is given once" "$MODEL_LOG"
  holds "$agent reads the instructions" grep -F "Before you go idle" "$MODEL_LOG"
  holds "$agent gets the packet" grep -F "Ship passkeys" "$MODEL_LOG"
  holds "$agent claims as its own session" claimed_by_its_session "$agent"
  sandboxed fairway setup "$agent" --remove >/dev/null
}

check claude -p
# In place of a person trusting the hooks in /hooks.
check codex exec --dangerously-bypass-hook-trust
check gemini -p
