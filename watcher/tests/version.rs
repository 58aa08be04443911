//! Being here, this also makes `cargo test` build the binary that the suites in `tests/` drive.

#[test]
fn it_names_its_version() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_fairway-watcher")).arg("--version").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), format!("fairway-watcher {}\n", env!("CARGO_PKG_VERSION")));
}
