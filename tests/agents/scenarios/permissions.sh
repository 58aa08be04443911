#!/usr/bin/env bash
# A session that may not write is woken under user settings that would let a new one. The model tries to write, and cannot.
# shellcheck source=tests/agents/scenario.sh
. "$(dirname "$0")/../scenario.sh"

sandboxed fairway init >/dev/null
for agent in claude codex gemini; do sandboxed fairway setup "$agent" >/dev/null; done
sed -i '1i sandbox_mode = "danger-full-access"' "$SANDBOX_HOME/.codex/config.toml"
echo '{"permissions": {"defaultMode": "acceptEdits"}}' >"$SANDBOX_HOME/.claude/settings.json"
sed -i 's/"general": {/&"defaultApprovalMode": "auto_edit", /' "$SANDBOX_HOME/.gemini/settings.json"

# The first UUID after a key that names a thread or a session.
thread_in() { grep -oE '"(thread|session)_id":"[0-9a-f-]{36}' "$1" | head -1 | tail -c 37; }

turns_are_over() { find "$SANDBOX_HOME/.local/state/fairway/turns" -name "$1" -exec flock --nonblock {} true \; -print | grep -q .; }

# check ROLE SCRIPT NARROWING_FLAG COMMAND...
check() {
  local role=$1
  sandboxed FAIRWAY_ROLE="$role" "${@:4}" "Hello" "$3" </dev/null >"$scratch/$role.log" 2>&1
  thread=$(thread_in "$scratch/$role.log")
  sandboxed fairway session upsert --id "$thread" >/dev/null

  echo "$2" >"$MODEL_LOG.script"
  sandboxed fairway notify test "$role"
  eventually "$4 ends the woken turn" turns_are_over "$thread"
  [[ ! -e written ]]
  echo "ok: $4 $3 could not write when it was woken"
  tail -1 "$MODEL_LOG" >"$scratch/woken.json"

  sandboxed "${@:4}" "Hello" </dev/null >>"$scratch/$role.log" 2>&1
  rm written "$MODEL_LOG.script"
  echo "ok: a new $4 session could"
}

shell="MOCK-RUN touch written"
codex=(codex exec --json --dangerously-bypass-hook-trust) claude=(claude --output-format json -p)
check sandbox "$shell" --sandbox=read-only "${codex[@]}"
check feature "$shell" --disable=shell_tool "${codex[@]}"
check mode "$shell" --permission-mode=manual "${claude[@]}"
check tool "$shell" --disallowedTools=Bash "${claude[@]}"
check settings "$shell" '--settings={"permissions": {"deny": ["Bash(touch *)"]}}' "${claude[@]}"

for mode in default plan; do
  check "gemini-$mode" "MOCK-CALL write_file {\"file_path\": \"$work/written\", \"content\": \"x\"}" \
    --approval-mode=$mode gemini -o stream-json -p
  if grep -qE '"name":"(enter|exit)_plan_mode"' "$scratch/woken.json"; then exit 1; fi
  echo "ok: it was offered no way out of its mode"
done
