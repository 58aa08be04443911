name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    # tests/setup installs Debian's packages. Ubuntu's chromium is a snap.
    container:
      image: rust:1.95-trixie
      options: --init
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE" && rustup component add clippy rustfmt
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run

  # The suites that need no outside server, and the services under the real launchd.
  macos:
    runs-on: macos-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      # The tests' own scripts use GNU's flags. Fairway runs none of these programs.
      - run: brew install coreutils gnu-sed && printf '%s/libexec/gnubin\n' "$(brew --prefix coreutils)" "$(brew --prefix gnu-sed)" >> "$GITHUB_PATH"
      - run: cargo build --locked --workspace
      # With CI set, a test that lacks one of Debian's programs would fail.
      - run: env -u CI cargo test --locked --workspace --no-fail-fast --lib --test coordination --test reviews --test gates
      - run: env -u CI cargo test --locked --workspace --test integration -- 'install::' 'service::'
      - name: Install, restart and remove the services
        run: |
          export PATH=$PWD/target/debug:$PATH
          cd "$(mktemp -d)"
          fairway init
          fairway project add --name trial
          fairway service install
          fairway service install
          curl --fail --silent --show-error --retry 5 --retry-connrefused --output /dev/null http://127.0.0.1:7878/p/trial/
          fairway service remove
