//! Done means that this content was reviewed by someone else, passed its checks, and is on the trunk.

mod authors;
mod calls;
mod checks;
mod early_parts;
mod empty;
mod histories;
mod holds;
mod landing;
mod merge_order;
mod obstacles;
mod packet;
mod pushing;
mod rules;
mod stacks;
mod whereabouts;

use fairway_tests::{Run, Sandbox};

/// `no TEXT COMMAND...` requires that the command is refused with that text, and `says` that it succeeds with it.
const STEPS: &str = r#"
top=${PWD%/*}
put() { mkdir -p "$(dirname "$1")"; echo "$2" > "$1"; git add -A; git commit -qm "$1 $2"; }
at() { cd "$top/$1"; }
heard() { case $said in *"$1"*) ;; *) echo "expected \"$1\" in: $said"; exit 9 ;; esac; }
says() { text=$1; shift; said=$(fairway "$@" 2>&1) || { echo "refused: $*: $said"; exit 9; }; heard "$text"; }
no() { text=$1; shift; ! said=$(fairway "$@" 2>&1) || { echo "allowed: $*: $said"; exit 9; }; heard "$text"; }
add() { fairway add "$@" --title x --role backend; }
begin() { add "$@"; git worktree add -q -b "b$1" "$top/$1"; at "$1"; fairway claim "$1" --as backend; }
pass() { fairway route review "$1" --as backend; fairway record review "$1" --verdict approve --as reviewer; }
merge() { at project; git merge -q --no-ff -m merge "b$1"; }
squash() { at project; git merge -q --squash "b$1"; git commit -qm squash; }
tidy() { at project; git worktree remove "../$1"; git branch -qD "b$1"; }
hint() { fairway why "$1" --as backend | sed -n 's/^next: *//p'; }
obey() { for _ in 1 2 3 4 5 6; do eval "$(hint "$1")"; done; says 'it is done' why "$1"; }
set_up() { printf '\n%s\n' "$1" >> .fairway/config.toml; git add -A; git commit -qm config; }
gate() { sed -i "/^${1%% *}/d; s/^\[gates\]$/&\n$1/" .fairway/config.toml; git commit -qam config; }
guard() { set_up "[[roles]]
name = 'backend'
[[roles]]
name = 'security'
[[review_profiles]]
name = 'keys'
match_paths = ['$1']
required_review_domains = ['security']"; }
tool() {
    mkfifo "$top/answers"
    { printf '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}\n'
      printf '{"jsonrpc":"2.0","method":"notifications/initialized"}\n{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"%s","arguments":%s}}\n' "$1" "$2"
      head -n 2 "$top/answers" > "$top/answer"; } | fairway mcp > "$top/answers"
    rm "$top/answers"; said=$(cat "$top/answer"); heard "$3"
}
"#;

/// A repo on `main`, with the config that `init` writes.
fn repo() -> Sandbox {
    let project = Sandbox::uninitialised();
    project.shell("git init -qb main; seq 40 > numbers; fairway init; git add -A; git commit -qm start").ok();
    project
}

#[track_caller]
fn play_in(project: &Sandbox, script: &str) -> Run {
    project.shell(&format!("{STEPS}{script}")).ok()
}

#[track_caller]
fn play(script: &str) -> Run {
    play_in(&repo(), script)
}
