#!/bin/sh
# Makes the repo, three worktrees and twenty tasks.
set -eu

git init --quiet --initial-branch main
fairway init
git add .fairway
git commit --quiet --message "Start"
for worktree in author quality security; do
    git worktree add --quiet --detach "../$worktree"
done

# Four chains of tasks, of which the first needs two reviews, and a deploy that depends on them all.
for number in $(seq 19); do
    domains=quality dependency=
    [ $((number % 4)) != 1 ] || domains=quality,security
    [ "$number" -le 4 ] || dependency=T-$((number - 4))
    fairway add "T-$number" --title "Feature $number" --role backend --review-domains "$domains" --dependencies "$dependency"
done
fairway add T-20 --title "Deploy" --role backend --review-domains quality --dependencies T-16,T-17,T-18,T-19

# An agent takes T-4 and dies.
FAIRWAY_SESSION_ID=doomed sh -c 'fairway session upsert --role backend --pid $$ && fairway claim T-4 && kill -KILL $$' || true
