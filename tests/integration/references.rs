use fairway_tests::{Sandbox, repository};

use crate::project;

#[test]
fn the_references_are_up_to_date() {
    let sandbox = Sandbox::empty();
    sandbox.ok("generate reference .");
    for page in ["cli.md", "config.md", "json.md"] {
        let (fresh, kept) = (sandbox.read(page), sandbox.read(repository().join("docs/reference").join(page)));
        let difference = fresh.lines().zip(kept.lines()).find(|(fresh, kept)| fresh != kept);
        assert!(fresh == kept, "docs/reference/{page} is out of date: run `make docs`\n{difference:#?}");
    }
}

/// Which command prints which type is the one part of the references that is written by hand.
#[test]
fn commands_print_the_types_that_the_reference_gives_them() {
    let sandbox = project();
    sandbox.ok("generate reference .");
    let page = sandbox.read("json.md");
    let lines = "init
        config validate
        ready
        claim T-1 --as backend
        list
        record evidence T-1 --command-text make --result pass
        record handoff T-1 --to security --payload Yours
        route review T-1
        record notification T-1 --domain security --state sent
        review-waits list
        wait add --on manual --task T-1
        wait list
        checkpoint record T-1 --state active --summary Begun
        checkpoint status
        session upsert --role backend
        session status
        monitor start M-1 --task T-1
        monitor status
        memory update --track auth --task T-1
        memory show
        memory packet --track auth
        record review T-1 --reviewer security --verdict approve
        review-waits wake
        wait wake
        coordinator tick --wakes
        advisory ask T-1
        wakes list
        merge-ready T-1
        why T-1
        task-detail T-1
        log
        coordinator plan
        coordinator status
        coordinator preflight
        coordinator report
        set-status T-1 done
        delivery report
        usage report
        audit failure-routing
        automation candidates
        advisory adapters
        mute --for 1h
        share create
        share list
        db backup
        db check
        setup codex
        doctor";
    for line in lines.lines().map(str::trim) {
        let words: Vec<_> = line.split(' ').collect();
        let row = |length| {
            let name = format!("`{}`", words.get(..length)?.join(" "));
            page.lines().find(|row| row.starts_with('|') && row.contains(&name))
        };
        let row = row(3).or_else(|| row(2)).or_else(|| row(1)).unwrap_or_else(|| panic!("no type for {line}"));
        let kind = row.trim_end_matches(" |").rsplit(' ').next().unwrap();
        let start = format!("**{}**", kind.trim_matches(['[', ']']));
        let fields = page.lines().find(|entry| entry.starts_with(&start)).unwrap();

        let printed = sandbox.json(line);
        let object = if kind.starts_with('[') { &printed[0] } else { &printed };
        for key in object.as_object().unwrap_or_else(|| panic!("{line} printed {printed}, not {kind}")).keys() {
            assert!(fields.contains(&format!("`{key}`")), "{line} prints `{key}`, which {kind} lacks");
        }
    }
}

#[test]
fn every_command_that_ends_has_its_json_in_the_reference() {
    let page = |name| std::fs::read_to_string(repository().join("docs/reference").join(name)).unwrap();
    let (commands, json) = (page("cli.md"), page("json.md"));
    for heading in commands.lines().filter_map(|line| line.strip_prefix("### `fairway ")) {
        let words = heading.split([' ', '`']).take_while(|word| word.starts_with(char::is_lowercase));
        let name = words.collect::<Vec<_>>().join(" ");
        let listed = [format!("`{name}`"), format!("`{name} ")].iter().any(|start| json.contains(start));
        assert!(listed || ["demo", "mcp", "dashboard"].contains(&name.as_str()), "json.md lacks {name}");
    }
}
