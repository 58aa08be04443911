//! Links `fairway` at a fixed address. Relocating it would write to 150 pages at each start, which is a third of a
//! short command's time. It listens on no socket; the dashboard and the watcher, which face the network, stay movable.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |key, value| std::env::var(key).is_ok_and(|found| found == value);
    let is_static = std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
