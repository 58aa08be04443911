//! Input past a limit is refused by name, in little memory and time.

use fairway_model::limits;
use fairway_tests::Sandbox;

use crate::rig::{Rig, on_sqlite};

/// The caps are on memory and on processor time, which a busy machine does not use up.
#[track_caller]
fn refused(sandbox: &Sandbox, megabytes: usize, line: &str, limit: &str) {
    let caps = format!("ulimit -d {}; ulimit -t 20; exec \"$@\"", megabytes * 1024);
    let run = sandbox.run_under(&["sh", "-c", &caps, "sh"], line).says(limit);
    assert!(matches!(run.code, 1 | 2) && run.stderr.len() < 2000, "{run}");
}

#[test]
fn a_text_at_the_limit_is_taken_and_a_longer_one_is_refused_by_every_route() {
    let sandbox = Sandbox::new();
    let (longest, too_long) = ("é".repeat(limits::TEXT_BYTES / 2), "x".repeat(limits::TEXT_BYTES + 1));
    sandbox.write("longest.txt", &longest);
    sandbox.write("long.txt", &too_long);
    sandbox.ok("add T-1 --title Long --role backend --notes @longest.txt");
    assert_eq!(sandbox.json("list")[0]["notes"], longest);

    sandbox.write("backlog.yaml", format!("- {{id: T-2, title: Long, role: backend, tags: [{too_long}]}}"));
    sandbox.write("facts.jsonl", sandbox.export().replace(&longest, &too_long));
    for line in [
        "update T-1 --notes @long.txt",
        "record handoff T-1 --to ops --payload @/dev/zero",
        "import backlog.yaml",
        "db import facts.jsonl --force",
    ] {
        refused(&sandbox, 64, line, "limit of 256 KiB");
    }
    assert_eq!(sandbox.facts(), 1);
}

#[test]
fn files_that_are_too_large_or_endless_are_refused() {
    let Some(sandbox) = on_sqlite(&[]) else { return };
    std::fs::File::create(sandbox.root.join("huge")).unwrap().set_len(limits::BACKLOG_BYTES as u64 + 1).unwrap();
    refused(&sandbox, 64, "import huge", "limit of 256 MiB");
    refused(&sandbox, 640, "import /dev/zero", "limit of 256 MiB");
    refused(&sandbox, 64, "list --config /dev/zero", "limit of 1 MiB");
    refused(&sandbox, 128, "db import /dev/zero", "limit of 16 MiB");
    sandbox.write("keys.toml", (0..20_000).map(|number| format!("key{number} = 1\n")).collect::<String>());
    refused(&sandbox, 64, "list --config keys.toml", "more than 50 unknown keys");
}

#[test]
fn deep_nesting_is_refused_in_every_format() {
    let Some(sandbox) = on_sqlite(&[]) else { return };
    let brackets = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let task = |extra: &str| format!("- id: T-1\n  title: Deep\n  role: backend\n  extra:\n    {extra}");
    for deep in [brackets(limits::NESTING), brackets(200_000), "- ".repeat(200_000), "{a: ".repeat(200_000)] {
        sandbox.write("deep.yaml", task(&deep));
        refused(&sandbox, 64, "import deep.yaml", "limit of 64");
    }
    sandbox.write("deep.toml", format!("extra = {}", brackets(200_000)));
    refused(&sandbox, 128, "list --config deep.toml", "deep.toml:1");
    sandbox.write("deep.jsonl", format!("{{\"seq\":{}}}", brackets(200_000)));
    refused(&sandbox, 64, "db import deep.jsonl", "deep.jsonl:1");
    sandbox.write("deep.yaml", task(&brackets(limits::NESTING - 2)));
    sandbox.ok("import deep.yaml");
}

#[test]
fn aliases_cannot_make_a_small_file_large() {
    let Some(sandbox) = on_sqlite(&[]) else { return };
    let level = |level: usize| format!("l{level}: &l{level} [{}]\n", vec![format!("*l{}", level - 1); 9].join(","));
    let nested = format!("l0: &l0 lol\n{}tasks: []", (1..12).map(level).collect::<String>());
    let task = |number| format!("- {{id: T-{number}, title: Wide, role: backend, notes: *text}}\n");
    let wide = format!("text: &text {}\ntasks:\n{}", "x".repeat(200_000), (0..20_000).map(task).collect::<String>());
    let merge = |level: usize| format!("m{level}: &m{level} {{<<: [*m{0}, *m{0}, *m{0}, *m{0}]}}\n", level - 1);
    let merged = format!("m0: &m0 {{a: 1}}\n{}tasks: [*m24]", (1..25).map(merge).collect::<String>());
    for bomb in [nested, wide, merged] {
        sandbox.write("bomb.yaml", bomb);
        refused(&sandbox, 128, "import bomb.yaml", "aliases expand past the limit");
    }
}

#[test]
fn the_sqlite_that_is_built_in_does_not_corrupt_its_log_under_concurrent_checkpoints() {
    let Some(sandbox) = on_sqlite(&[]) else { return };
    // The header records the version that last wrote the file.
    let header = std::fs::read(sandbox.root.join(crate::rig::DATABASE)).unwrap();
    assert!(u32::from_be_bytes(header[96..100].try_into().unwrap()) > 3_051_002);
}
