#!/usr/bin/env bash
# What `setup team` writes takes tasks with no role from the backlog to the trunk, with nothing else configured.
# shellcheck source=tests/agents/scenario.sh
. "$(dirname "$0")/../scenario.sh"

sandboxed git config --global user.name Test
sandboxed git config --global user.email test@example.com
sandboxed fairway init >/dev/null
sandboxed fairway setup team
sandboxed git add -A
sandboxed git commit -qm "Set up a team"

cat >"$scratch/turn" <<SH
set -e
task=\$FAIRWAY_TASK_ID
if [ "\$FAIRWAY_ROLE" = reviewer ]; then
  fairway record review \$task --verdict approve
elif [ -e \$task.txt ]; then
  git rebase main && git -C $work merge --ff-only fairway/\$task && fairway set-status \$task done
else
  fairway claim \$task && echo \$FAIRWAY_ROLE >\$task.txt && git add -A && git commit -qm Work && fairway route review \$task
fi
SH
echo "MOCK-RUN sh $scratch/turn" >"$MODEL_LOG.script"
sandboxed fairway add "First" >/dev/null
sandboxed fairway add "Second" >/dev/null
in_background "$scratch/watcher.log" fairway watch --send

are_done() { [[ $(sandboxed fairway list --status "done" | grep -c "^T-") == 2 ]]; }
eventually "both tasks are done" are_done
holds "each author wrote one" test "$(cat T-*.txt | sort | xargs)" = "claude-author codex-author"
holds "the main checkout is clean" test -z "$(sandboxed git status --porcelain)"
eventually "every agent has exited" sh -c "[ \$(grep -c 'started .* as session' '$scratch/watcher.log') = \$(grep -c 'an agent for' '$scratch/watcher.log') ]"
