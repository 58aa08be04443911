.PHONY: demo install release bench soak night dist docs screenshot test-models test-install test-agents test-histories test lint suites

BINARIES = fairway fairway-dashboard fairway-watcher
PROFILE = quick
PREFIX ?= $(or $(CARGO_HOME),$(HOME)/.cargo)

# The demo needs no speed, and a debug build is ready soonest.
demo:
	cargo build --locked --workspace $(BINARIES:%=--bin %)
	target/debug/fairway demo

# One build for the three binaries, where `cargo install` builds their dependencies for each.
install:
	cargo build --locked --profile $(PROFILE) --workspace $(BINARIES:%=--bin %)
	install -d "$(PREFIX)/bin"
	install $(BINARIES:%=target/$(PROFILE)/%) "$(PREFIX)/bin"

release:
	cargo build --locked --release --workspace $(BINARIES:%=--bin %)

# BENCH passes flags, such as BENCH="--parts sizes --sizes 1,10 --rows why". See docs/performance.md.
bench: release
	cargo build --locked --release --workspace --bin fairway-bench
	bench/setup
	bench/run $(BENCH)

# SOAK passes flags, such as SOAK="--duration 30s". /tmp is often memory, where a durable commit would cost nothing.
soak: release
	cargo build --locked --release --workspace --bin soak
	TMPDIR=$${TMPDIR:-/var/tmp} tests/with-postgres --durable target/release/soak $(SOAK)

# Three nights of the real agent CLIs against a mock model. SEEDS chooses others, such as SEEDS=7. See docs/tested.md.
night: release
	tests/night/run $(or $(SEEDS),1 2 3)

dist: release
	contrib/package target/release dist

# Regenerates docs/reference.
docs:
	cargo build --locked --workspace
	target/debug/fairway generate reference docs/reference

# Installs the real codex, claude and gemini CLIs in .tools, and runs them against a mock model. It needs npm and tmux.
test-agents:
	cargo build --locked --workspace
	tests/agents/run

# Asks real Ollama and llama.cpp servers for advice, and the real agent CLIs too. It needs micromamba and npm.
test-models:
	cargo build --locked --workspace
	tests/advisory/models
	tests/agents/run advisory

# Redraws docs/dashboard.png.
screenshot:
	cargo build --locked --workspace
	node tests/browser/screenshot.mjs

# The simulation of crashing watchers and the random git histories, with some twenty times the histories that `make test` plays.
test-histories:
	cargo build --locked --workspace
	FAIRWAY_HISTORIES=4000 cargo test --locked --workspace --test wakes simulation
	FAIRWAY_GIT_HISTORIES=160 cargo test --locked --workspace --test git --test gates histories

test-install:
	tests/install

# Installs what it can of what the suites need, and names any that it has to skip.
test:
	tests/setup
	$(MAKE) lint suites

lint:
	tests/lint

suites:
	tests/suites
