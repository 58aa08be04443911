.PHONY: demo release test lint suites

demo: release
	target/release/fairway demo

release:
	cargo build --locked --release --workspace

# Installs what it can of what the suites need, and names any that it has to skip.
test:
	tests/setup
	$(MAKE) lint suites

lint:
	tests/lint

suites:
	tests/suites
