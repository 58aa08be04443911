#!/usr/bin/env bash
# The tokens that Fairway records equal the mock's own count: across tool calls, resumes, subagents, forks and compaction,
# and after a kill. Name agents to try only those.
# shellcheck source=tests/agents/scenario.sh
. "$(dirname "$0")/../scenario.sh"

sandboxed fairway init >/dev/null
for agent in claude codex gemini; do sandboxed fairway setup "$agent" >/dev/null; done
sandboxed git add .
sandboxed git -c user.name=Test -c user.email=test@example.com commit -q -m "Set up Fairway"
SANDBOX_ENV+=(FAIRWAY_HOOK_TIMEOUT=0s)

# Prints both counts, and succeeds if they are equal. Gemini CLI keeps no record of a call that it does not stream.
compare() {
  # shellcheck disable=SC2016 # Node fills in its own templates.
  sandboxed fairway usage report --by provider --json | node -e '
    const [log, agent] = process.argv.slice(1), api = { claude: "messages", codex: "responses", gemini: "gemini" }[agent];
    const answers = fs.readFileSync(log, "utf8").split("\n").slice(0, -1).map((line) => JSON.parse(line));
    const own = answers.filter((answer) => answer.api === api && !answer.path.endsWith(":generateContent"));
    const served = ["input", "cacheRead", "cacheWrite", "output"].map((kind) => own.reduce((sum, answer) => sum + answer[kind], 0));
    const row = JSON.parse(fs.readFileSync(0, "utf8")).by.provider.find(({ key }) => key === agent) ?? {};
    const recorded = [row.uncached_input_tokens, row.cached_input_tokens, row.cache_write_input_tokens, row.output_tokens];
    console.log(`${own.length} answers: served ${served}, recorded ${recorded}`);
    process.exit(`${served}` === `${recorded}` ? 0 : 1)' "$MODEL_LOG.usage" "$agent"
}

is_counted() {
  local counts
  if counts=$(compare); then echo "ok: $agent, $1 ($counts)"; else echo "not ok: $agent, $1 ($counts)" >&2 && exit 1; fi
}

# turn CLAIM COMMAND...
turn() {
  sandboxed timeout "${PATIENCE:-240}" "${@:2}" </dev/null >>"$scratch/$agent.log" 2>&1
  is_counted "$1"
}

thread_of() { sandboxed fairway task-detail "$1" --json | node -p 'JSON.parse(fs.readFileSync(0)).usage[0].external_session_id'; }

first_turn() {
  sandboxed fairway add "$agent" --title Work --role backend >/dev/null
  turn "a turn with a tool call" "$@" "MOCK-CALL claim {\"id\":\"$agent\"}"
  holds "$agent, the call that claimed a task is that task's" thread_of "$agent"
  thread=$(thread_of "$agent")
}

# The agent dies while a tool runs, so no hook has seen the answer that called it.
killed() {
  in_background "$scratch/$agent.log" "$@" "MOCK-RUN echo running; sleep 8"
  local pid=$!
  eventually "$agent has written its records" grep -rqE --include='*.jsonl' '"(cmd|command)\\?":\\?"echo running' "$SANDBOX_HOME/.$agent"
  sleep 1
  # Two of the programs are a launcher and its child.
  # shellcheck disable=SC2046 # One word for each child.
  kill -9 "$pid" $(pgrep -P "$pid")
  wait "$pid" 2>/dev/null || true
  in_background "$scratch/watcher.log" fairway watch --send
  eventually "$agent, the watcher counts what a killed agent used" compare
  kill "${started[-1]}"
  wait "${started[-1]}"
  is_counted "and counts it once"
}

is_closed() { ! terminal has-session; }

try_claude() {
  first_turn claude -p
  local resume=(claude --allowedTools=Bash -p --resume "$thread")
  turn "a resume" "${resume[@]}" "MOCK-RUN true"
  turn "a subagent" "${resume[@]}" 'MOCK-CALL Agent {"description":"Help","prompt":"Go.\nMOCK-RUN true","subagent_type":"general-purpose"}'
  turn "a subagent that is a fork" env CLAUDE_CODE_FORK_SUBAGENT=1 "${resume[@]}" 'MOCK-CALL Agent {"description":"Help","prompt":"Go.","subagent_type":"fork"}'
  turn "a fork" "${resume[@]}" --fork-session "Go on."
  turn "a resume as another session" env FAIRWAY_SESSION_ID=renamed "${resume[@]}" "Go on."
  killed "${resume[@]}"
  turn "a compaction after the kill" "${resume[@]}" /compact
  turn "a turn after that" "${resume[@]}" "Go on."

  terminal new-session -d -x 150 -y 40 -c "$work" claude
  eventually "claude is open" shows "Claude Code"
  types "Before the clear."
  eventually "claude has answered" shows Noted.
  types /clear
  types "After the clear."
  eventually "claude has the second prompt" model_heard "After the clear."
  eventually "claude has answered again" shows Noted.
  types /exit
  eventually "claude has exited" is_closed
  is_counted "a clear and an exit"
}

try_codex() {
  local run=(codex exec --dangerously-bypass-hook-trust)
  first_turn "${run[@]}"
  turn "a resume" "${run[@]}" resume "$thread" "MOCK-RUN true"
  turn "a subagent" "${run[@]}" resume "$thread" 'MOCK-CALL spawn_agent {"message":"Go.","fork_context":true}'
  turn "a fork" "${run[@]}" fork "$thread" "Go on."
  # A compaction repeats the thread's prompts, and the mock would obey them without end.
  turn "a new thread" "${run[@]}" "Go on."
  turn "a compaction" "${run[@]}" -c model_auto_compact_token_limit=100 resume --last "Go on."
  killed "${run[@]}" resume "$thread"
  turn "a turn after the kill" "${run[@]}" resume "$thread" "Go on."
}

try_gemini() {
  first_turn gemini -p
  local resume=(gemini --yolo --resume "$thread" -p)
  turn "a resume" "${resume[@]}" "MOCK-RUN true"
  turn "a subagent" "${resume[@]}" 'MOCK-CALL invoke_agent {"agent_name":"generalist","prompt":"Go.\nMOCK-RUN true"}'
  turn "a fork" gemini --session-file "$SANDBOX_HOME"/.gemini/tmp/work/chats/session-*"${thread:0:8}.jsonl" -p "Go on."
  turn "a compaction" "${resume[@]}" /compress
  killed "${resume[@]}"
  turn "a turn after the kill" "${resume[@]}" "Go on."
}

[[ $# -gt 0 ]] || set -- claude codex gemini
for agent; do "try_$agent"; done
holds "no text of a conversation is stored" test -z "$(sandboxed fairway log --json | grep -E 'Noted|Go on')"
holds "the store is whole" sandboxed fairway db check
