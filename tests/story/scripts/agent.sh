#!/bin/sh
# agent.sh ROLE SCRIPT: sleeps until there is something to do, and runs SCRIPT on each row. Nothing polls.
set -eu
export FAIRWAY_ROLE="$1"

while news=$(fairway wait block --ready --json); do
    echo "$news" | jq --raw-output '.[] | [.action, .task_id, .wait_id, .outcome, .commit_sha, .answer] | map(. // "-") | @sh' |
        while read -r row; do
            eval "sh -eu \"\$2\" $row" < /dev/null
        done
done
