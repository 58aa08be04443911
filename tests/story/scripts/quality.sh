#!/bin/sh
# Wants a changelog line on T-2, and approves the rest.
action=$1 task=$2 wait=$3 commit=$5

[ "$action" = give_review ]
git switch --quiet --detach "$commit"
if [ "$task" = T-2 ] && ! grep --quiet changelog "$task.txt"; then
    fairway record review "$task" --domain "${wait#*/}" --commit "$commit" --verdict changes --reason "Add a changelog line"
else
    fairway record review "$task" --domain "${wait#*/}" --commit "$commit" --verdict approve
fi
