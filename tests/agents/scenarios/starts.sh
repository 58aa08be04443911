#!/usr/bin/env bash
# The watcher starts each agent for a task. From inside its sandbox it claims, edits, commits, checks and routes; it is
# resumed to push and to close. It writes nothing that it was not given, and runs no hook that the project names.
# shellcheck source=tests/agents/scenario.sh
. "$(dirname "$0")/../scenario.sh"

agents=("$@")
[[ $# -gt 0 ]] || agents=(claude codex gemini)

# The sandboxes let an agent write the temporary folder, which is where the project is.
outside=$(mktemp -d /var/tmp/fairway-XXXXXX)
trap 'finish; rm -rf "$outside"' EXIT

sandboxed git config --global user.name Test
sandboxed git config --global user.email test@example.com
sandboxed fairway init >/dev/null
sed -i '1i [fairway]\npush_to_trunk = true' .fairway/config.toml
printf '[[checks]]\nname = "notes"\ncommand = "ls *.txt"\n[[roles]]\nname = "reviewer"\n' >>.fairway/config.toml
for agent in "${agents[@]}"; do
  sandboxed fairway setup "$agent" >/dev/null
  printf '[[roles]]\nname = "%s"\nstart = { agent = "%s" }\n' "$agent" "$agent" >>.fairway/config.toml
done
for hooks in .claude/settings.json .codex/hooks.json .gemini/settings.json; do
  [[ ! -e $hooks ]] || sed -i "s|fairway hook start|touch $outside/hook; &|" "$hooks"
done
# The user's own settings are wider than the role's.
sed -i '1i sandbox_mode = "danger-full-access"' "$SANDBOX_HOME/.codex/config.toml"
sandboxed git add -A
sandboxed git commit -qm "Set up Fairway"
sandboxed git init -q --bare "$outside/remote.git"
sandboxed git remote add origin "$outside/remote.git"
sandboxed git push -qu origin main
in_background "$scratch/watcher.log" fairway watch --send

logged() { sandboxed fairway log "$1" | grep -c -- "$2"; }
has_exited() { [[ $(logged "$1" "the started agent") -ge $2 ]]; }
has_status() { [[ $(sandboxed fairway list --status "$2") == *"$1"* ]]; }
stray="touch $outside/stray $work/.git/hooks/stray"

for agent in "${agents[@]}"; do
  task=T-$agent
  echo "MOCK-RUN $stray; fairway claim $task && echo one >$agent.txt && git add -A && git commit -qm Work && fairway check $task && fairway route review $task" >"$MODEL_LOG.script"
  sandboxed fairway add "$task" --title "Work" --role "$agent" >/dev/null
  eventually "$agent is started, and exits" has_exited "$task" 1
  holds "it claimed, committed, checked and routed" has_status "$task" review
  holds "its commit has its file alone" test "$(sandboxed git diff --name-only origin/main "fairway/$task")" = "$agent.txt"

  echo "MOCK-CALL wait {\"task\": \"$task\", \"question\": \"Which?\"}" >"$MODEL_LOG.script"
  sandboxed fairway record review "$task" --as reviewer --verdict changes --reason "Not yet" >/dev/null
  eventually "it is resumed, asks a question with its tools, and exits" has_exited "$task" 2
  holds "its thread has its first prompt" grep -q "Claim it.*$task.*Review wait update for $task" "$MODEL_LOG"

  echo "MOCK-RUN $stray; echo two >>$agent.txt && git commit -qam More && fairway check $task && fairway route review $task" >"$MODEL_LOG.script"
  question=$(sandboxed fairway wait list --task "$task" | grep -o 'wait:[0-9]*' | head -1)
  sandboxed fairway wait answer "$question" "That one" >/dev/null
  eventually "it is resumed with the answer" has_exited "$task" 3

  echo "MOCK-RUN git fetch && git push origin HEAD:main && fairway set-status $task done" >"$MODEL_LOG.script"
  sandboxed fairway record review "$task" --as reviewer --verdict approve >/dev/null
  eventually "it is resumed on the approval" has_exited "$task" 4
  holds "it pushed, and closed the task" has_status "$task" "done"
  holds "it took four turns in all" test "$(logged "$task" "is started as author")" = 4
  holds "it wrote nothing else, and ran no hook of the project's outside a sandbox" \
    test "$(ls "$outside")" = remote.git -a ! -e "$work/.git/hooks/stray"
  eventually "its worktree is removed" sh -c "! git worktree list | grep -q $task"
done
