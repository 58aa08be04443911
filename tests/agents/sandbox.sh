# shellcheck shell=bash
# Source this to run the agent CLIs with no network, no credentials and none of the user's settings:
#
#   . tests/agents/sandbox.sh
#   isolate "$0" "$@"                # installs the CLIs, then restarts the script where only loopback exists
#   start_sandbox "$scratch" "$work" # a mock model, and a home that trusts the folder $work
#   sandboxed codex exec "MOCK-RUN echo hello"
#   stop_sandbox
#
# The mock's requests are in $MODEL_LOG. Set SANDBOX_PATH first to put more folders on the agents' PATH.

agents_folder=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

isolate() {
  [[ -n ${AGENTS_BIN:-} ]] && return
  AGENTS_BIN=$("$agents_folder/install")
  export AGENTS_BIN
  local flags=(--net)
  [[ $(id -u) == 0 ]] || flags+=(--map-root-user)
  if unshare "${flags[@]}" ip link set lo up 2>/dev/null; then
    # shellcheck disable=SC2016 # The inner shell expands "$@".
    exec unshare "${flags[@]}" sh -c 'ip link set lo up && exec "$@"' sh "$@"
  fi
  echo "note: no network namespace here; the agents still get only a dummy key and a loopback model" >&2
}

start_sandbox() {
  local scratch=$1 url
  MODEL_LOG=$scratch/model.jsonl
  mkdir -p "$scratch"
  mkfifo "$scratch/model.url"
  node "$agents_folder/mock-model.mjs" "$MODEL_LOG" >"$scratch/model.url" &
  MODEL_PID=$!
  read -r url <"$scratch/model.url"
  furnish_sandbox "$scratch" "$2" "$url"
}

# The home and the environment alone, for a model that is served at the URL.
furnish_sandbox() {
  local scratch=$1 work=$2 url=$3
  SANDBOX_HOME=$scratch/home
  mkdir -p "$SANDBOX_HOME"/{.codex,.claude,.gemini} "$scratch"/{bin,tmp} "$work"
  ln -s "$(node -p process.execPath)" "$scratch/bin/node"

  cat >"$SANDBOX_HOME/.codex/config.toml" <<TOML
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "$url/v1"
wire_api = "responses"
supports_websockets = false

[analytics]
enabled = false

[features]
plugins = false
daemon_auto_start = false
daemon_updates = false
in_app_updates = false

[projects."$work"]
trust_level = "trusted"
TOML
  cat >"$SANDBOX_HOME/.claude.json" <<JSON
{
  "hasCompletedOnboarding": true,
  "customApiKeyResponses": {"approved": ["dummy-key"]},
  "projects": {"$work": {"hasTrustDialogAccepted": true}}
}
JSON
  cat >"$SANDBOX_HOME/.gemini/settings.json" <<JSON
{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "model": {"name": "gemini-2.5-flash"}
}
JSON
  echo "{\"$work\": \"TRUST_FOLDER\"}" >"$SANDBOX_HOME/.gemini/trustedFolders.json"

  SANDBOX_ENV=(
    "HOME=$SANDBOX_HOME" "TMPDIR=$scratch/tmp" "PATH=${SANDBOX_PATH:+$SANDBOX_PATH:}$AGENTS_BIN:$scratch/bin:/usr/bin:/bin"
    LANG=C.UTF-8 TERM=xterm-256color SHELL=/bin/bash
    "ANTHROPIC_BASE_URL=$url" ANTHROPIC_API_KEY=dummy-key CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_AUTOUPDATER=1
    "GOOGLE_GEMINI_BASE_URL=$url" GEMINI_API_KEY=dummy-key
  )
}

sandboxed() { env -i "${SANDBOX_ENV[@]}" "$@"; }

stop_sandbox() { kill "$MODEL_PID"; }
