#!/usr/bin/env bash
# Each agent passes the MCP server what it needs to reach Postgres.
# shellcheck source=tests/agents/scenario.sh
. "$(dirname "$0")/../scenario.sh"

sandboxed fairway init >/dev/null
mkdir "$scratch/spy"
cat >"$scratch/spy/fairway" <<SCRIPT
#!/bin/sh
[ "\$1" != mcp ] || env >"$scratch/environment"
exec "$SANDBOX_PATH/fairway" "\$@"
SCRIPT
chmod +x "$scratch/spy/fairway"
variables=("PGPASSWORD=a secret#1" PGPASSFILE=/passwords PGSSLMODE=verify-full PGSSLROOTCERT=/root.crt PGSSLCERT=/own.crt PGSSLKEY=/own.key)

check() {
  sandboxed fairway setup "$1" >/dev/null
  rm -f "$scratch/environment"
  # shellcheck disable=SC2016 # The inner shell expands these.
  sandboxed "${variables[@]}" sh -c 'PATH=$0:$PATH exec timeout 240 "$@"' "$scratch/spy" "$@" Hello </dev/null >"$scratch/$1.log" 2>&1
  for variable in "${variables[@]}"; do
    holds "$1 passes ${variable%%=*}" grep -xF "$variable" "$scratch/environment"
  done
}

check claude -p
check codex exec --dangerously-bypass-hook-trust
check gemini -p
