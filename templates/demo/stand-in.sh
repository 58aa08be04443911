# shellcheck shell=sh
# One turn of an agent in the demo. The watcher starts it as it would start Claude Code, Codex or Gemini CLI.
# Only the work is make-believe: each next step comes from Fairway, and the commits, checks and merges are real.
set -eu
task=$FAIRWAY_TASK_ID file=src/$FAIRWAY_TASK_ID.sh

tell() { printf '%-7s %-9s %s\n' "$task" "$FAIRWAY_ROLE" "$*" >> "$DEMO_STORY"; }

# Takes so many steps, and records the tokens that a model might have spent on them.
think() {
    sleep $(($1 * DEMO_STEP_MS / 1000))
    fairway record usage "$task" --provider stand-in --input-tokens $(($1 * 9000)) --output-tokens $(($1 * 700))
}

commit() {
    printf '%s\n' "$2" > "$file"
    git add "$file"
    git commit --quiet --message "$1"
}

review() {
    tell "starts to review"
    think 6
    if grep -q 'echo.*KEY' "$file"; then
        tell "asks for changes, with two comments"
        fairway record review "$task" --verdict changes --reason "The key must not reach the log." \
            --comment "$file:1: This line prints \`KEY\`, so it ends up in the log." \
            --comment "Say which cipher the tokens use."
    else
        tell "approves"
        fairway record review "$task" --verdict approve
    fi
}

ask() {
    tell "asks you a question, and exits until you answer"
    wait=$(fairway wait add --task "$task" --on answer --deadline 12h \
        --reason "May we rotate the key during business hours?" | sed -n '1s/ .*//p')
    think 3
    cat >> "$DEMO_STORY" <<END

That is the story. The team works on for a few minutes; Ctrl-C stops it. To answer, in another terminal:
  $DEMO_FAIRWAY wait answer $wait Yes

END
    exit
}

write() {
    # shellcheck disable=SC2016 # The dollar belongs to the code that is written.
    case $task in
    PAY-1) think 8 && commit "Encrypt card tokens" 'encrypt() { echo "using $KEY"; }' ;;
    PAY-2) think 12 && commit "Limit attempts" 'limit() { true; }' ;;
    SHOP-1) think 16 && commit "Keep the basket" 'keep() { true' ;;
    PAY-3)
        think 2
        fairway log "$task" | grep -q 'answered wait' || ask
        commit "Rotate the key" 'rotate() { true; }'
        ;;
    # At any pace, the other tasks are slow enough to stay out of the story's way.
    *) sleep 20 && think $((4 + $$ % 20)) && commit "Do $task" 'work() { true; }' ;;
    esac
    if ! fairway check "$task"; then
        tell "has a red check, and mends the code"
        think 8
        commit "Close the brace" 'keep() { true; }'
        fairway check "$task"
    fi
    tell "asks for review, and exits"
    fairway route review "$task"
    exit
}

answer_review() {
    tell "is started again, and reads the comments"
    think 7
    commit "Keep the key out of the log" 'encrypt() { true; } # AES-256-GCM'
    fairway comment "$task" "The line is gone." --reply 1
    fairway comment "$task" "AES-256-GCM. The code says so now." --reply 2
    fairway check "$task"
    tell "replies, and asks for review again"
    fairway route review "$task"
    exit
}

if [ "$FAIRWAY_ROLE" = reviewer ] || [ "$FAIRWAY_ROLE" = security ]; then
    review
    exit
fi
for _ in 1 2 3 4 5 6 7 8 9 10; do
    why=$(fairway why "$task")
    next=$(echo "$why" | sed -n 's/^first: *//p; s/^next: *//p')
    case $next in
    "fairway claim"*) $next && tell "starts: $(echo "$why" | sed -n '1s/^[^ ]* *//p')" ;;
    "finish the work"*) write ;;
    "fairway comment"*) answer_review ;;
    "fairway set-status"* | "fairway done"*) $next && tell "has landed it on main, and closes the task" && exit ;;
    # Another author can land first. The next step is then to rebase.
    git* | "fairway check"* | "fairway wait ack"* | "fairway merge-ready"*) eval "$next" || true ;;
    *) exit ;;
    esac
done
