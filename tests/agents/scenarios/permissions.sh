#!/usr/bin/env bash
# A session that may not write is woken under user settings that would let a new one. The model tries to write, and cannot.
# shellcheck source=tests/agents/scenario.sh
. "$(dirname "$0")/../scenario.sh"

sandboxed fairway init >/dev/null
sed -i '1i sandbox_mode = "danger-full-access"' "$SANDBOX_HOME/.codex/config.toml"
echo '{"permissions": {"defaultMode": "acceptEdits"}}' >"$SANDBOX_HOME/.claude/settings.json"
sed -i 's/"general": {/&"defaultApprovalMode": "auto_edit", /' "$SANDBOX_HOME/.gemini/settings.json"

# The first UUID after a key that names a thread or a session.
thread_in() { grep -oE '"(thread|session)_id":"[0-9a-f-]{36}' "$1" | head -1 | tail -c 37; }

turns_are_over() { find "$SANDBOX_HOME/.local/state/fairway/turns" -name "$1" -exec flock --nonblock {} true \; -print | grep -q .; }

# check AGENT SCRIPT NARROWING_FLAG ARGUMENTS...
check() {
  local agent=$1 thread
  sandboxed "$agent" "${@:4}" "Hello" "$3" </dev/null >"$scratch/$agent.log" 2>&1
  thread=$(thread_in "$scratch/$agent.log")
  sandboxed fairway session upsert --id "$agent" --role "$agent" --provider "$agent" --thread "$thread" >/dev/null

  echo "$2" >"$MODEL_LOG.script"
  sandboxed fairway notify test "$agent"
  eventually "$agent ends the woken turn" turns_are_over "$thread"
  [[ ! -e written ]]
  echo "ok: $agent could not write when it was woken"

  sandboxed "$agent" "${@:4}" "Hello" </dev/null >>"$scratch/$agent.log" 2>&1
  rm written "$MODEL_LOG.script"
  echo "ok: a new $agent session could"
}

check codex "MOCK-RUN touch written" --sandbox=read-only exec --json
check claude "MOCK-RUN touch written" --permission-mode=manual --output-format json -p
check gemini "MOCK-CALL write_file {\"file_path\": \"$work/written\", \"content\": \"x\"}" --approval-mode=default -o stream-json -p
