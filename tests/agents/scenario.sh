# shellcheck shell=bash
# Source this at the top of a scenario. It leaves the script in $work: an empty git repo that the agents trust, with
# the mock model running and Fairway's binaries (FAIRWAY_BIN_DIR, default target/debug) on the sandbox's PATH.
# All of it goes when the script ends. After a failure the scratch folder is kept.
set -euo pipefail

# shellcheck source=tests/agents/sandbox.sh
. "$(dirname "${BASH_SOURCE[0]}")/sandbox.sh"
isolate bash "$0" "$@"

SANDBOX_PATH=${FAIRWAY_BIN_DIR:-$agents_folder/../../target/debug}
scratch=$(cd "$(mktemp -d)" && pwd -P)
work=$scratch/work
started=()

finish() {
  local status=$?
  [[ $status == 0 || ! -S $scratch/tmux ]] || terminal capture-pane -p >"$scratch/screen" 2>/dev/null || true
  [[ ! -S $scratch/tmux ]] || terminal kill-server 2>/dev/null || true
  [[ ${#started[@]} -eq 0 ]] || kill "${started[@]}" 2>/dev/null || true
  stop_sandbox
  wait
  if [[ $status == 0 ]]; then rm -rf "$scratch" 2>/dev/null || true; else echo "FAILED; see $scratch" >&2; fi
}

# in_background LOG COMMAND...: runs it in the sandbox until the scenario ends. Its process id is $!.
in_background() {
  env -i "${SANDBOX_ENV[@]}" "${@:2}" </dev/null >>"$1" 2>&1 &
  started+=($!)
}

# tmux, on a server of the scenario's own.
terminal() { sandboxed tmux -u -f /dev/null -S "$scratch/tmux" "$@"; }

# eventually CLAIM COMMAND...: waits for the command to succeed, and fails the scenario if it never does.
eventually() {
  local deadline=$((SECONDS + ${PATIENCE:-240}))
  until "${@:2}" >/dev/null 2>&1; do
    if ((SECONDS >= deadline)); then
      echo "not ok: $1" >&2
      exit 1
    fi
    sleep 0.3
  done
  echo "ok: $1"
}

shows() { terminal capture-pane -p | grep -qF -- "$1"; }

# Into the newest terminal, with Enter.
types() {
  terminal send-keys -l "$1"
  eventually "the box shows what was typed" shows "${1:0:20}" >/dev/null
  # With no pause, Enter is taken for part of a paste.
  sleep 1
  terminal send-keys Enter
}

# holds CLAIM COMMAND...
holds() {
  if "${@:2}" >/dev/null; then echo "ok: $1"; else echo "not ok: $1" >&2 && exit 1; fi
}

# How many of the model's requests brought this text as something new.
times_model_heard() {
  node -e 'const [log, text] = process.argv.slice(1);
    const requests = fs.readFileSync(log, "utf8").split("\n").slice(0, -1).map((line) => JSON.parse(line));
    console.log(String(requests.filter(({ said }) => said.includes(text)).length))' "$MODEL_LOG" "$1"
}

# How many turns the model has answered, or with a text, how many of them that began.
turns() {
  node -e 'const [log, text = ""] = process.argv.slice(1);
    const requests = fs.readFileSync(log, "utf8").split("\n").slice(0, -1).map((line) => JSON.parse(line));
    console.log(String(requests.filter(({ said, turn, refused }) => turn && !refused && said.includes(text)).length))' "$MODEL_LOG" "$@"
}

model_heard() { [[ $(times_model_heard "$1") -gt 0 ]]; }

start_sandbox "$scratch" "$work"
trap finish EXIT
cd "$work"
sandboxed git init -q -b main
sandboxed git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m "Start"
