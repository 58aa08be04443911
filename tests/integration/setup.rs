use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use fairway_tests::{Sandbox, column, require};
use serde_json::{Value, json};

const AGENTS: [&str; 3] = ["codex", "claude", "gemini"];
const BLOCK: &str = "<!-- fairway:begin -->";

const OWN_FILES: &[(&str, &str)] = &[
    ("AGENTS.md", "# Rules\n\nUse tabs."),
    ("CLAUDE.md", "Be brief.\n"),
    ("GEMINI.md", ""),
    (".mcp.json", "{\"mcpServers\":{}}"),
    (
        ".claude/settings.json",
        "{\n\t\"permissions\": { \"allow\": [], \"deny\": [\"Bash(rm *)\"] },\n\t\"hooks\": {\n\t\t\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"make lint\"}]}]\n\t}\n}\n",
    ),
    (".codex/config.toml", "# Ours\nmodel = 'small' # cheap\n\n[mcp_servers.docs]\ncommand = 'docs'"),
    (
        ".codex/hooks.json",
        "{ \"hooks\": { \"SessionStart\": [ { \"hooks\": [ { \"type\": \"command\", \"command\": \"hello\" } ] } ] } }\n",
    ),
    (
        ".gemini/settings.json",
        "// Shared by the team\n{\n    \"theme\": \"dark\", // easier to read\n    /* none yet */\n}\n",
    ),
];

/// Every file and folder but the database's.
fn tree(sandbox: &Sandbox) -> BTreeMap<PathBuf, Option<String>> {
    let (mut found, mut folders) = (BTreeMap::new(), vec![sandbox.root.clone()]);
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            folders.extend(path.is_dir().then(|| path.clone()));
            if !path.to_string_lossy().contains("state.db") {
                found.insert(path.clone(), fs::read_to_string(path).ok());
            }
        }
    }
    found
}

fn parsed(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(sandbox.read(path).trim_start_matches('\u{feff}')).unwrap()
}

fn for_all(sandbox: &Sandbox, flags: &str) {
    AGENTS.iter().for_each(|agent| drop(sandbox.ok(&format!("setup {agent} {flags}"))));
}

#[test]
fn setup_twice_keeps_the_users_content_and_removal_restores_every_byte() {
    for (mark, newline) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let sandbox = Sandbox::new();
        for (path, text) in OWN_FILES {
            sandbox.write(path, format!("{mark}{}", text.replace('\n', newline)));
        }
        let original = tree(&sandbox);
        for_all(&sandbox, "--dry-run");
        assert_eq!(tree(&sandbox), original);

        for_all(&sandbox, "");
        let once = tree(&sandbox);
        for (path, before) in OWN_FILES {
            let after = sandbox.read(path);
            let mut kept = after.chars();
            assert!(before.chars().filter(|c| !c.is_whitespace()).all(|c| kept.any(|other| other == c)), "{after}");
            assert!(after.starts_with(mark) && after.contains("fairway"), "{after}");
            assert!(
                !before.contains('\n') || after.matches('\n').count() == after.matches(newline).count(),
                "{after:?}"
            );
        }
        let stop = parsed(&sandbox, ".claude/settings.json")["hooks"]["Stop"].take();
        assert_eq!((&stop[0]["hooks"][0]["command"], stop.as_array().unwrap().len()), (&json!("make lint"), 2));

        for_all(&sandbox, "");
        assert_eq!(tree(&sandbox), once);
        for_all(&sandbox, "--remove --dry-run");
        assert_eq!(tree(&sandbox), once);
        for _ in 0..2 {
            for_all(&sandbox, "--remove");
            assert_eq!(tree(&sandbox), original);
        }
    }
}

#[test]
fn removal_leaves_nothing_where_there_was_nothing() {
    let sandbox = Sandbox::new();
    let original = tree(&sandbox);
    for_all(&sandbox, "");
    assert_eq!(column(&sandbox.json("setup claude")["files"], "action"), ["keep"; 3]);
    for_all(&sandbox, "--remove");
    assert_eq!(tree(&sandbox), original);
}

#[test]
fn edits_made_after_setup_survive_another_setup_and_the_removal() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "Before.\n");
    sandbox.write(".claude/settings.json", "{}");
    sandbox.ok("setup claude");
    let mut settings = parsed(&sandbox, ".claude/settings.json");
    let group = settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap();
    group[0]["timeout"] = json!(5);
    group.push(json!({ "command": "make lint" }));
    sandbox.write(".claude/settings.json", settings.to_string());
    sandbox.write("CLAUDE.md", sandbox.read("CLAUDE.md") + "After.\n");

    sandbox.ok("setup claude").says("set up already");
    sandbox.ok("setup claude --remove");
    assert_eq!(
        parsed(&sandbox, ".claude/settings.json"),
        json!({ "hooks": { "Stop": [{ "hooks": [{ "command": "make lint" }] }] } })
    );
    assert_eq!(sandbox.read("CLAUDE.md"), "Before.\nAfter.\n");
}

#[test]
fn a_file_that_cannot_be_parsed_is_refused_and_no_file_changes() {
    let sandbox = Sandbox::new();
    for (agent, path, text, cause) in [
        ("claude", ".claude/settings.json", &b"{\"a\": 1\n\"b\": 2}"[..], "line"),
        ("claude", ".claude/settings.json", b"[]", "JSON object"),
        ("claude", ".claude/settings.json", b"{\"hooks\": {\"Stop\": {}}}", "\"Stop\" is not a list"),
        ("claude", ".claude/settings.json", b"{\"hooks\": {}, \"hooks\": {}}", "twice"),
        ("gemini", "GEMINI.md", b"<!-- fairway:begin -->\nMy own words\n", "fairway:end"),
        ("gemini", "GEMINI.md", b"\xff\xfeh\0i\0", "UTF-8"),
        ("codex", ".codex/config.toml", b"\nkey = \"hunter2", "line 2"),
        ("codex", ".codex/config.toml", b"mcp_servers = { docs = { command = 'docs' } }", "[mcp_servers.NAME]"),
    ] {
        let file = sandbox.write(path, text);
        let before = tree(&sandbox);
        sandbox.run(&format!("setup {agent}")).exits(1).says(path).says(cause).never_says("hunter2");
        assert_eq!((tree(&sandbox), fs::read(&file).unwrap()), (before, text.into()));
        fs::remove_file(file).unwrap();
    }
}

#[test]
fn a_server_of_the_users_own_named_fairway_is_theirs() {
    let sandbox = Sandbox::new();
    let (json, toml) =
        (r#"{"mcpServers":{"fairway":{"command":"/opt/fairway"}}}"#, "[mcp_servers.fairway]\ncommand = 'x'\n");
    sandbox.write(".mcp.json", json);
    sandbox.write(".codex/config.toml", toml);
    for flags in ["", "--remove"] {
        for_all(&sandbox, flags);
        assert_eq!((sandbox.read(".mcp.json"), sandbox.read(".codex/config.toml")), (json.into(), toml.into()));
    }
}

#[test]
fn a_server_that_an_earlier_setup_wrote_gets_the_variables_that_postgres_needs() {
    let sandbox = Sandbox::new();
    let codex = "[mcp_servers.fairway]\r\ncommand = 'fairway' # ours\r\nenv_vars = ['OWN', 'PGPASSWORD']\r\n";
    sandbox.write(".codex/config.toml", codex);
    sandbox
        .write(".gemini/settings.json", r#"{"mcpServers":{"fairway":{"command":"fairway","env":{"PGSSLKEY":"own"}}}}"#);
    sandbox.all("setup codex \n setup gemini");
    let variables = parsed(&sandbox, ".gemini/settings.json")["mcpServers"]["fairway"]["env"].take();
    assert_eq!((&variables["PGSSLKEY"], &variables["PGPASSWORD"]), (&json!("own"), &json!("${PGPASSWORD:-}")));
    let after = sandbox.read(".codex/config.toml");
    assert!(after.starts_with(codex.trim_end_matches("]\r\n")) && after.ends_with("]\r\n"), "{after:?}");
    for name in ["PGPASSWORD", "PGPASSFILE", "PGSSLMODE", "PGSSLROOTCERT", "PGSSLCERT", "PGSSLKEY"] {
        assert_eq!(after.matches(name).count(), 1, "{name} in {after}");
    }
    sandbox.ok("setup codex").says("set up already");
}

#[test]
fn agents_that_share_an_instructions_file_share_one_block() {
    for linked in [true, false] {
        let sandbox = Sandbox::new();
        sandbox.write("AGENTS.md", "Rules");
        if linked {
            symlink("AGENTS.md", sandbox.root.join("CLAUDE.md")).unwrap();
        }
        sandbox.all("setup codex \n setup claude \n setup codex --remove");
        assert_eq!(sandbox.read("AGENTS.md").matches(BLOCK).count(), 1);
        // A new CLAUDE.md would stop Claude Code from reading AGENTS.md.
        assert_eq!(
            sandbox.root.join("CLAUDE.md").symlink_metadata().ok().map(|file| file.is_symlink()),
            linked.then_some(true)
        );
        sandbox.ok("setup claude --remove");
        assert_eq!(sandbox.read("AGENTS.md"), "Rules");
    }
}

#[test]
fn a_link_out_of_the_project_is_not_written_through() {
    let sandbox = Sandbox::new();
    symlink("../home", sandbox.root.join(".gemini")).unwrap();
    sandbox.run("setup gemini").exits(1).says("leads out of the project");
    assert!(!sandbox.root.join("../home/settings.json").exists());
}

#[test]
fn setup_works_in_the_callers_worktree_and_private_settings_stay_private() {
    let Some(_) = require("git") else { return };
    let sandbox = Sandbox::new();
    sandbox.shell("git init -q; git add .; git commit -qm Start; git worktree add -q ../side; mkdir ../side/deep").ok();
    let settings = sandbox.write("../side/.mcp.json", r#"{"mcpServers":{"x":{"env":{"KEY":"hunter2"}}}}"#);
    fs::set_permissions(&settings, fs::Permissions::from_mode(0o600)).unwrap();
    sandbox.run_in("../side/deep", "setup claude").ok();

    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&settings), mode(&settings.with_file_name(".fairway/originals"))), (0o600, 0o700));
    assert_eq!(sandbox.shell("git status --short").stdout, "");
    assert_eq!(sandbox.shell("git -C ../side status --short").stdout, "?? .claude/\n?? .mcp.json\n?? CLAUDE.md\n");
}

fn any_json(random: &mut fastrand::Rng, depth: u8) -> Value {
    let keys = ["hooks", "Stop", "SessionStart", "permissions", "allow", "mcpServers", "fairway", "command", "other"];
    match random.u8(if depth == 0 {
        0..2
    } else if depth == 4 {
        3..4
    } else {
        0..7
    }) {
        0 => json!("text"),
        1 => json!([]),
        2 => (0..random.u8(..3)).map(|_| any_json(random, depth - 1)).collect(),
        _ => (0..random.u8(..4)).map(|_| (keys[random.usize(..keys.len())], any_json(random, depth - 1))).collect(),
    }
}

#[test]
fn any_settings_are_either_refused_untouched_or_stay_json_and_come_back() {
    let (sandbox, mut random, mut accepted) = (Sandbox::new(), fastrand::Rng::with_seed(8), 0);
    for _ in 0..60 {
        let settings = any_json(&mut random, 4);
        let text = if random.bool() { settings.to_string() } else { format!("{settings:#}\n") };
        sandbox.write(".claude/settings.json", &text);
        if sandbox.run("setup claude").code == 0 {
            accepted += 1;
            assert!(
                parsed(&sandbox, ".claude/settings.json")["hooks"]["Stop"].to_string().contains("fairway hook stop")
            );
            sandbox.ok("setup claude --remove");
        }
        assert_eq!(sandbox.read(".claude/settings.json"), text);
    }
    assert!((20..60).contains(&accepted), "{accepted}");
}
