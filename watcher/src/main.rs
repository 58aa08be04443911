fn main() -> std::process::ExitCode {
    fairway_watcher::commands::main()
}
