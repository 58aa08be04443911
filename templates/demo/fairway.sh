# shellcheck shell=sh
# Runs `fairway` on the demo's project from any terminal, with none of that terminal's variables and no trace in its home.
cd "$(dirname "$0")" && exec env -i HOME="$PWD/.." PATH="$PATH" USER=you ../fairway "$@"
