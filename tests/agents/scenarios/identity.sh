#!/usr/bin/env bash
# A session with a model, an endpoint and a home of its own is resumed with them, by a watcher that has others.
# shellcheck source=tests/agents/scenario.sh
. "$(dirname "$0")/../scenario.sh"

sandboxed fairway init >/dev/null
for agent in claude codex gemini; do sandboxed fairway setup "$agent" >/dev/null; done

own=$scratch/own gateway_log=$scratch/gateway.jsonl
cp -r "$SANDBOX_HOME" "$own"
cp "$own/.claude.json" "$own/.claude/"
in_background "$scratch/gateway.url" node "$agents_folder/mock-model.mjs" "$gateway_log"
eventually "the gateway is up" grep -q http "$scratch/gateway.url"
gateway=$(cat "$scratch/gateway.url")
sed -i "s|^base_url = .*|base_url = \"$gateway/v1\"|" "$own/.codex/config.toml"

# check TASK MODEL COMMAND...
check() {
  sandboxed fairway add "$1" --title "Work" --role backend --review-domains reviewer >/dev/null
  sandboxed fairway record handoff "$1" --to reviewer --payload "Please review" >/dev/null
  sandboxed FAIRWAY_HOOK_TIMEOUT=0s timeout 60 env "${@:3}" "First words of $1"$'\n'"MOCK-CALL claim {\"id\":\"$1\"}" </dev/null >"$scratch/$1.log" 2>&1
  sandboxed fairway record review "$1" --reviewer reviewer --verdict approve >/dev/null
  sandboxed fairway wait wake --task "$1" --send >"$scratch/$1.wake"
  grep -F "Review wait update for $1:" "$gateway_log" >"$scratch/$1.request"
  holds "$1 is resumed with its model" grep -E "\"model\":\"$2\"|models/$2:" "$scratch/$1.request"
  holds "$1 still has its first prompt" grep -F "First words of $1" "$scratch/$1.request"
  holds "$1 sends nothing to the watcher's endpoint" test ! -s "$MODEL_LOG"
}

codex=(CODEX_HOME="$own/.codex" codex exec --dangerously-bypass-hook-trust)
check codex its-own "${codex[@]}" -m its-own
check codex-oss its-own CODEX_OSS_BASE_URL="$gateway/v1" "${codex[@]}" --oss --local-provider lmstudio -m its-own
check claude its-own CLAUDE_CONFIG_DIR="$own/.claude" ANTHROPIC_BASE_URL="$gateway" claude --model its-own -p
check gemini gemini-2.5-pro GEMINI_CLI_HOME="$own" GOOGLE_GEMINI_BASE_URL="$gateway" gemini -m gemini-2.5-pro -p
