#!/usr/bin/env bash
# An agent with a role is reached whenever it is idle, and its state is what it is really doing.
# It plays each agent in and out of tmux, or one of them: `idle.sh gemini outside`.
if [[ $# == 0 ]]; then
  for agent in claude codex gemini; do
    for place in tmux outside; do bash "$0" $agent $place || failed=1; done
  done
  exit "${failed:-0}"
fi
# shellcheck source=tests/agents/scenario.sh
. "$(dirname "$0")/../scenario.sh"
agent=$1 place=$2
echo "-- $agent, $place"

fairway() { sandboxed fairway "$@"; }
fairway init >/dev/null
fairway setup "$agent" >/dev/null
# The watcher's output stands for the person.
printf '[[roles]]\nname = "%s"\n' author worker coordinator >.fairway/config.toml
printf '[coordinator]\nnotification_ack_timeout = "20m"\n' >>.fairway/config.toml
sandboxed git add .
sandboxed git -c user.name=Test -c user.email=test@example.com commit -q -m "Set up Fairway"
in_background "$scratch/watcher.log" fairway watch --send
eventually "the watcher sends" grep -q "sending wakes" "$scratch/watcher.log"

is() { fairway session status --all --json | grep -q "\"state\": \"$1\""; }
has_answered() { [[ $(turns "$1") -gt ${2:-0} ]]; }
person_hears() { grep -q "$1" "$scratch/watcher.log"; }
wake_says() { fairway wakes list --task "$1" --json | grep -q "$2"; }
ask_for_review() {
  fairway add "$1" --title "Work" --role author --review-domains worker >/dev/null
  fairway claim "$1" --as author >/dev/null
  fairway route review "$1" --as author >/dev/null 2>&1
}
drop() { fairway set-status "$1" cancelled --reason "It has served" --as "${2:-author}" >/dev/null; }

# one_turn CLAIM TEXT COMMAND...: the command's news starts one turn, after which the agent is idle again.
one_turn() {
  local before heard
  before=$(turns) heard=$(turns "$2")
  "${@:3}" >/dev/null
  eventually "$1" has_answered "$2" "$heard"
  eventually "  it is idle again" is idle
  sleep 3
  holds "  it took one turn" test "$(turns)" == $((before + 1))
}

# Outside tmux it still has a terminal, of which Fairway knows nothing.
start=(env FAIRWAY_ROLE=worker)
[[ $place == tmux ]] || start=(env -u TMUX -u TMUX_PANE FAIRWAY_ROLE=worker)
needs_permission="MOCK-RUN touch written"
case $agent in
  # Only a subscription is told when its limit resets.
  claude) start=(env -u ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN=dummy-key "${start[@]}" claude --permission-mode manual) ;;
  codex)
    start+=(codex --dangerously-bypass-hook-trust -a on-request -s read-only Hello)
    needs_permission='MOCK-CALL exec_command {"cmd":"touch written","sandbox_permissions":"require_escalated"}'
    ;;
  gemini) [[ $place == tmux ]] && start+=(gemini) || start+=(gemini -i Hello) ;;
esac
terminal new-session -d -x 160 -y 50 "${start[@]}"
eventually "it is idle" is idle
sleep 5
calls=$(wc -l <"$MODEL_LOG")
sleep 8
holds "it calls no model while it is idle" test "$(wc -l <"$MODEL_LOG")" == "$calls"

one_turn "a review request wakes it" R-1 ask_for_review R-1
drop R-1

echo 'MOCK-CALL claim {"id":"W-1"}' >"$MODEL_LOG.script"
one_turn "new work wakes it" W-1 fairway add W-1 --title "Work" --role worker
rm "$MODEL_LOG.script"
holds "  it has claimed the work" grep "W-1" <(fairway session status)

one_turn "a person can go on typing" "Say something" types "Say something"

types "$needs_permission"
eventually "the model asks for a command" has_answered "touch written"
PATIENCE=10 eventually "a person hears of the prompt within 10 s" person_hears "asks for permission"
holds "  its state says so" is at_prompt
terminal send-keys Enter
eventually "  the answer ends that" is idle
one_turn "the end of its task wakes it" W-1 drop W-1 coordinator

echo $(($(date +%s) + 30)) >"$MODEL_LOG.limit"
if [[ $agent == gemini ]]; then
  # It opens a dialog, and neither a hook nor a record says so, or when the quota resets.
  sed -i 's/"20m"/"8s"/' .fairway/config.toml
  fairway add W-2 --title "Work" --role worker >/dev/null
  eventually "at a usage limit, its turn counts as failed" is failed
  eventually "  a person hears of it" person_hears "W-2"
  sed -i 's/"8s"/"20m"/' .fairway/config.toml
  rm "$MODEL_LOG.limit"
  terminal send-keys 2
  eventually "  once the dialog is answered, the news is told again" has_answered W-2
  eventually "  it is idle again" is idle
else
  before=$(turns)
  fairway add W-2 --title "Work" --role worker >/dev/null
  eventually "it is out of usage" is out_of_usage
  holds "  until the reset" grep "$(date -u -d "@$(cat "$MODEL_LOG.limit")" +%FT%T)" <(fairway session status)
  eventually "  its news is told again then" has_answered W-2
  eventually "  it is idle again" is idle
  sleep 3
  holds "  it was refused once, and took one turn" test "$(grep -c '"turn":true,"refused":true' "$MODEL_LOG") $(turns)" == "1 $((before + 1))"
fi
drop W-2 worker

touch "$MODEL_LOG.hold"
types "Take your time"
eventually "it is working" model_heard "Take your time"
holds "  its state says so" is working
terminal send-keys Escape
eventually "it is interrupted" is interrupted
rm "$MODEL_LOG.hold"
terminal send-keys C-u
ask_for_review R-2
if [[ $agent == claude || $place == tmux ]]; then
  eventually "  a request still reaches it" has_answered R-2
else
  eventually "  a request fails visibly" wake_says R-2 "no hook is listening"
  eventually "  and a person hears of it" person_hears "R-2.*needs you"
  types "Carry on"
  eventually "  it is told once someone has typed" has_answered R-2
fi
eventually "  it is idle again" is idle

kill -KILL "$(fairway session status --json | grep -oE '"pid": [0-9]+' | grep -oE '[0-9]+')"
eventually "it is gone" is gone
