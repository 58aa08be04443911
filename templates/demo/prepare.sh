# shellcheck shell=sh
# Makes the demo's repository and project, in a folder that already holds the other files of the demo.
set -eu
ln -s "$(command -v fairway)" ../fairway
git init --quiet
git symbolic-ref HEAD refs/heads/main
git config user.name "Stand-in"
git config user.email stand-in@example.com
mkdir src
echo 'checkout() { echo "Thank you"; }' > src/checkout.sh
fairway init
git add --all
git commit --quiet --message "Start the checkout"
fairway import backlog.yaml
fairway memory update --track payments --task PAY --current-objective "Take cards safely by Friday" \
    --decision "Tokens are encrypted for each merchant"
