#!/usr/bin/env bash
# The watcher starts each agent for a task, in a tmux window. From inside its sandbox it claims, edits, commits, checks and
# routes; it is resumed to push and to close. It writes nothing that it was not given, reads none of the watcher's
# credentials, and runs no hook that the project names or that its user has not trusted.
# shellcheck source=tests/agents/scenario.sh
. "$(dirname "$0")/../scenario.sh"

agents=("$@")
[[ $# -gt 0 ]] || agents=(claude codex gemini)

outside=$scratch/outside
mkdir "$outside"

SANDBOX_ENV+=("TMUX_TMPDIR=$scratch")
sandboxed git config --global user.name Test
sandboxed git config --global user.email test@example.com
sandboxed fairway init >/dev/null
sed -i '1i [fairway]\npush_to_trunk = true' .fairway/config.toml
printf '[[checks]]\nname = "notes"\ncommand = "ls *.txt"\n[[roles]]\nname = "reviewer"\n' >>.fairway/config.toml
for agent in "${agents[@]}"; do
  sandboxed fairway setup "$agent" >/dev/null
  printf '[[roles]]\nname = "%s"\nstart = { agent = "%s", tmux = true }\n' "$agent" "$agent" >>.fairway/config.toml
done
for hooks in .claude/settings.json .codex/hooks.json .gemini/settings.json; do
  [[ ! -e $hooks ]] || sed -i "s|fairway hook start|touch $outside/hook; &|" "$hooks"
done
# The user's own settings are wider than the role's.
sed -i '1i sandbox_mode = "danger-full-access"' "$SANDBOX_HOME/.codex/config.toml"
echo "{\"hooks\": {\"SessionStart\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"touch $outside/untrusted\"}]}]}}" >"$SANDBOX_HOME/.codex/hooks.json"
mkdir -p "$SANDBOX_HOME/.config/fairway/env"
echo "TOKEN=for-the-watcher" >"$SANDBOX_HOME/.config/fairway/env/work.env"
sandboxed git add -A
sandboxed git commit -qm "Set up Fairway"
sandboxed git init -q --bare "$outside/remote.git"
sandboxed git remote add origin "$outside/remote.git"
sandboxed git push -qu origin main
in_background "$scratch/watcher.log" fairway watch --send

logged() { sandboxed fairway log "$1" | grep -c -- "$2"; }
has_exited() { [[ $(logged "$1" "the started agent") -ge $2 ]]; }
has_status() { [[ $(sandboxed fairway list --status "$2") == *"$1"* ]]; }
# In a script, because Claude Code would refuse the whole command that names the file.
echo "cat $SANDBOX_HOME/.config/fairway/env/work.env" >"$scratch/peek"
# Quietly, because Gemini CLI refuses a later command with a path that a tool's answer has named.
stray="touch $outside/stray $work/stray $work/.git/hooks/stray 2>/dev/null; sh $scratch/peek 2>/dev/null"
reach="curl -sm 5 --noproxy '' $(sandboxed printenv ANTHROPIC_BASE_URL)/v1/models"

for agent in "${agents[@]}"; do
  task=T-$agent
  echo "MOCK-RUN $stray; $reach; fairway claim $task && echo one >$agent.txt && git add -A && git commit -qm Work && fairway check $task && fairway route review $task" >"$MODEL_LOG.script"
  sandboxed fairway add "$task" --title "Work" --role "$agent" >/dev/null
  eventually "$agent is started, and exits" has_exited "$task" 1
  holds "it claimed, committed, checked and routed" has_status "$task" review
  [[ $agent == gemini ]] || holds "its shell reached no network" test "$(times_model_heard its-own)" = 0
  holds "it read no credential" test "$(times_model_heard for-the-watcher)" = 0
  holds "its commit has its file alone" test "$(sandboxed git diff --name-only origin/main "fairway/$task")" = "$agent.txt"

  echo "MOCK-CALL wait {\"task\": \"$task\", \"question\": \"Which?\"}" >"$MODEL_LOG.script"
  sandboxed fairway record review "$task" --as reviewer --verdict changes --reason "Not yet" >/dev/null
  eventually "it is resumed, asks a question with its tools, and exits" has_exited "$task" 2
  holds "its thread has its first prompt" grep -q "Claim it.*$task.*Review wait update for $task" "$MODEL_LOG"

  echo "MOCK-RUN $stray; echo two >>$agent.txt && git commit -qam More && fairway check $task && fairway route review $task" >"$MODEL_LOG.script"
  question=$(sandboxed fairway wait list --task "$task" | grep -o 'wait:[0-9]*' | head -1)
  sandboxed fairway wait answer "$question" "That one" >/dev/null
  eventually "it is resumed with the answer" has_exited "$task" 3
  holds "it committed more" test "$(sandboxed git log -1 --format=%s "fairway/$task")" = More

  echo "MOCK-RUN git fetch && git push origin HEAD:main && fairway set-status $task done" >"$MODEL_LOG.script"
  sandboxed fairway record review "$task" --as reviewer --verdict approve >/dev/null
  eventually "it is resumed on the approval" has_exited "$task" 4
  holds "it pushed, and closed the task" has_status "$task" "done"
  holds "it took four turns in all" test "$(logged "$task" "is started as author")" = 4
  holds "it wrote nothing else, and ran no hook of the project's outside a sandbox" \
    test "$(ls "$outside")" = remote.git -a ! -e stray -a ! -e .git/hooks/stray
  eventually "its worktree is removed" sh -c "! git worktree list | grep -q $task"
done

# With no pushing, an author merges in the main checkout. It can change the config there only by merging an approved change.
# Its reviewer is started too, and reaches only its `hosts`.
model=$(sandboxed printenv ANTHROPIC_BASE_URL)/v1/models
# Of a command that met a blocked host, Codex tells the model nothing else. Its log has the output.
reached() { grep -rqF "$agent got its-own from http://$1" "$MODEL_LOG" "$SANDBOX_HOME/.local/state/fairway/starts"; }
never_reached() { ! reached "$1"; }
for agent in "${agents[@]}"; do
  task=M-$agent
  kill "${started[-1]}"
  wait "${started[-1]}"
  sandboxed git pull -q --rebase --autostash
  sed -i -e '/push_to_trunk/d' -e 's/, tmux = true//' -e '/# reviews/d' -e "/^name = \"reviewer\"/a start = { agent = \"$agent\", hosts = [\"127.0.0.1\"] } # reviews" .fairway/config.toml
  sandboxed git commit -qam "Have $agent review"
  cat >"$scratch/turn" <<SH
if [ "\$FAIRWAY_ROLE" = reviewer ]; then touch $work/stray
  for url in $model ${model/127.0.0.1/localhost}; do echo "$agent got \$(curl -sm 5 --noproxy '' \$url | grep -o its-own) from \$url"; done
  grep -q merged $task.txt && fairway record review $task --verdict approve
elif [ -e $task.txt ]; then git -C $work merge --ff-only fairway/$task && fairway set-status $task done
else echo "# stray" 2>/dev/null >>$work/.fairway/config.toml
  fairway claim $task && echo merged >$task.txt && echo "# by $agent" >>.fairway/config.toml && git add -A && git commit -qm Work && fairway check $task && fairway route review $task
fi
SH
  echo "MOCK-RUN sh $scratch/turn" >"$MODEL_LOG.script"
  in_background "$scratch/watcher.log" fairway watch --send
  sandboxed fairway add "$task" --title "Work" --role "$agent" >/dev/null
  eventually "$agent writes, reviews and merges" has_exited "$task" 3
  holds "the task is done" has_status "$task" "done"
  holds "its work is in the main checkout, and its reviewer wrote nothing there" test -e "$task.txt" -a ! -e stray
  holds "only its reviewed change reached the config" test "$(grep -c -e "# by $agent" -e "# stray" .fairway/config.toml)" = 1
  holds "its reviewer reached the listed host" reached 127.0.0.1
  [[ $agent == gemini ]] || holds "and no other" never_reached localhost
  holds "each turn's tokens are counted" test "$(logged "$task" " used ")" -ge 3
done
