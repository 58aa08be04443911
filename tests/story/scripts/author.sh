#!/bin/sh
action=$1 task=$2 wait=$3 outcome=$4 answer=$6

submit() {
    git add .
    git commit --quiet --message "$1"
    fairway check "$task" -- test -s "$task.txt"
    fairway route review "$task"
}

# It leaves the branch first, so that the next task's files cannot be taken for this one's uncommitted work.
hand_back() {
    git switch --quiet --detach
    fairway record completion-handback "$task" --to coordinator --completion-state merge-ready --next-action merge
}

case $action in
claim_task)
    # By its commit: git reads the name twice, and main can move in between.
    git switch --quiet --create "$task" "$(git rev-parse main)"
    fairway claim "$task"
    echo "The work of $task" > "$task.txt"
    submit "Do $task"
    ;;
address_review_changes)
    git switch --quiet "$task"
    echo "$answer" >> "$task.txt"
    submit "Address the review of $task"
    ;;
run_merge_ready)
    # It keeps its approvals.
    git rebase --quiet main "$task"
    fairway merge-ready "$task"
    fairway monitor start "ci-$task" --task "$task" --kind ci --using ci --deadline 1h
    ;;
act_on_monitor_result)
    [ "$outcome" = pass ]
    fairway wait ack "$wait"
    if [ "$task" = T-20 ]; then
        fairway live-window record "$task" --phase packet_ready --target-close-by 1h
        fairway live-window record "$task" --phase approvals_ready --target-close-by 1h
    else
        hand_back
    fi
    ;;
advance_live_window)
    [ "$outcome" = execution_authorized ]
    git switch --quiet "$task"
    fairway live-window record "$task" --phase operator_running
    fairway check "$task" --artifact ../deployed -- cp "$task.txt" ../deployed
    fairway live-window record "$task" --phase closeout_required --target-close-by 1h
    fairway live-window record "$task" --phase 'done'
    hand_back
    ;;
*)
    echo "unexpected news: $*" >&2
    exit 1
    ;;
esac
