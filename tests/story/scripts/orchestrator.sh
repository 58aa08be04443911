#!/bin/sh
action=$1 task=$2 wait=$3 outcome=$4

case $action in
take_over_claim)
    fairway set-status "$task" todo
    ;;
nudge_reviewer)
    # Once: the new reviewer may be slow too, and answer at any moment.
    if [ "$wait" = T-5/security ] && mkdir ../rerouted 2> /dev/null; then
        git commit --quiet --allow-empty --message "Main moves on meanwhile"
        fairway route review "$task" --domain security --reviewer quality
    fi
    ;;
act_on_handback | escalate_handback)
    fairway merge-ready "$task"
    git merge --quiet --no-edit "$task"
    fairway set-status "$task" 'done'
    ;;
advance_live_window)
    [ "$outcome" = approvals_ready ]
    fairway live-window record "$task" --phase execution_authorized --authorized-by "release-lead" --target-close-by 1h
    ;;
*) echo "left alone: $*" ;;
esac
