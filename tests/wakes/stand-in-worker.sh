#!/bin/sh
# An agent that knows nothing but its prompt and `fairway merge-ready`. Each start is a line in $NOTES/starts.
set -eu
task=$FAIRWAY_TASK_ID
prompt=$(cat)
printf '%s\n' "$prompt" >"$NOTES/prompt-$task-$FAIRWAY_ROLE"
echo "$task $FAIRWAY_ROLE $$" >>"$NOTES/starts"

# The command at the end of the step that holds these words.
step() { printf '%s\n' "$prompt" | sed -n "s/^[0-9]*\. .*$1.*: \(fairway .*\)/\1/p"; }

if [ "$FAIRWAY_ROLE" = reviewer ]; then
    if grep -q again "$task.txt"; then verdict=approve; else verdict="changes --reason Again"; fi
    eval "$(step "as VERDICT" | sed "s/VERDICT/$verdict/")"
    exit
fi

eval "$(step "Claim it")$(step "Take it over")"
if [ -e "$task.txt" ] && fairway merge-ready "$task"; then
    until git fetch -q && git merge -q --no-edit origin/main && git push -q origin HEAD:main; do sleep 0.05; done
    fairway set-status "$task" "done"
    exit
fi
if [ -e "$task.txt" ]; then echo again >>"$task.txt"; else echo "first $$" >"$task.txt"; fi
while [ -e "$NOTES/hold" ]; do sleep 0.05; done
git add -A
git commit -qm "Work on $task"
fairway route review "$task"
