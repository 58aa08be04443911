#!/bin/sh
# A CI run that is still going when it is first asked.
if mkdir "../$FAIRWAY_MONITOR_ID" 2> /dev/null; then
    exit 8
fi
git cat-file -e "$FAIRWAY_COMMIT:$FAIRWAY_TASK_ID.txt"
