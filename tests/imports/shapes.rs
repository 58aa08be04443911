//! Backlogs that are tangled, deep or wide.

use fairway_append::Writer;
use fairway_commands::tasks::{Backlog, ImportOptions, ImportSummary, import_backlog};
use fairway_model::Caller;
use fairway_rules::tasks::Order;
use fairway_store::{Reader, Scope};
use fairway_tests::Sandbox;

use crate::{SAMPLES, sample};

fn import(writer: &mut Writer, table: &str) -> ImportSummary {
    let backlog = Backlog::parse(table, "plan.csv".as_ref()).unwrap();
    import_backlog(writer, backlog, &ImportOptions::default(), &mut |_, _| {}).unwrap()
}

#[test]
fn any_tangle_of_parents_and_blockers_imports_as_work_that_can_be_finished() {
    let sandbox = Sandbox::new();
    let (mut writer, mut random) =
        (Writer::open(sandbox.project(), Caller::default()).unwrap(), fastrand::Rng::with_seed(19));
    let (mut given, mut told) = (0, 0);
    for round in 0..40 {
        let mut other =
            |odds| if random.u8(..10) < odds { format!("R{round}-{}", random.u8(..8)) } else { String::new() };
        let rows: Vec<_> = (0..8).map(|number| (number, other(5), other(6))).collect();
        given += rows.iter().filter(|(.., blocker)| !blocker.is_empty()).count();
        let rows = rows
            .iter()
            .map(|(number, parent, blocker)| format!("R{round}-{number},Task {round} {number},{parent},{blocker}\n"));
        let summary = import(&mut writer, &format!("id,title,parent,blocked by\n{}", rows.collect::<String>()));
        let cuts = summary.warnings.iter().filter_map(|warning| warning.split_once("wait on each other: "));
        told += cuts.map(|(_, cases)| cases.split(", ").count()).sum::<usize>();
    }
    let snapshot = Reader::open(sandbox.project()).unwrap().snapshot(Scope::Open, None).unwrap();
    let tasks: Vec<_> = snapshot.world.tasks.values().map(|task| &*task.definition).collect();
    assert_eq!(Order::of(tasks.iter().copied()).deadlock(tasks.iter().map(|task| &task.id)), None);
    assert_eq!(tasks.iter().map(|task| task.dependencies.len()).sum::<usize>() + told, given);
    assert!((20..given / 2 + 20).contains(&told), "{told} of {given}");
}

#[test]
fn a_mangled_file_is_imported_whole_or_refused() {
    const SCRAPS: [&str; 12] = ["\n", "\"", ",", "é", "[", "]", "- [ ] ", "\t", "#", "---\n", "\0", "9"];
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(19));
    let mut writer = Writer::open(sandbox.project(), Caller::default()).unwrap();
    let files = SAMPLES.into_iter().chain(["backlog/tasks/bike-001.md"]).map(sample).filter(|path| path.is_file());
    for path in files {
        let whole: Vec<String> = std::fs::read_to_string(&path).unwrap().chars().map(Into::into).collect();
        let mut imported = 0;
        for _ in 0..25 {
            let (mut mangled, place) = (whole.clone(), random.usize(..whole.len()));
            let cut = place..whole.len().min(place + random.usize(..4));
            mangled.splice(cut, [SCRAPS[random.usize(..SCRAPS.len())].into()]);
            let options = ImportOptions { dry_run: true, ..ImportOptions::default() };
            let read = Backlog::parse(&mangled.concat(), &path);
            match read.and_then(|backlog| import_backlog(&mut writer, backlog, &options, &mut |_, _| {})) {
                Ok(summary) => imported += usize::from(summary.changes.unwrap().len() == summary.added),
                Err(error) => assert!(error.hint.unwrap().starts_with("nothing was imported")),
            }
        }
        assert!(imported > 0, "{}", path.display());
    }
    assert_eq!(sandbox.facts(), 0);
}

#[test]
fn deep_chains_and_wide_epics_cost_in_proportion_to_their_tasks() {
    type Links = fn(usize) -> String;
    let shapes: [(&str, Links); 3] = [
        ("a chain of blockers", |number| format!(",T-{}", number - 1)),
        ("a chain of parents", |number| format!("T-{},", number - 1)),
        ("one epic", |_| "T-0,".into()),
    ];
    for (shape, links) in shapes {
        let efforts = |count: usize| {
            let sandbox = Sandbox::new();
            let mut writer = Writer::open(sandbox.project(), Caller::default()).unwrap();
            let rows: String =
                (1..count).map(|number| format!("T-{number},Task {number},open,{}\n", links(number))).collect();
            let table = format!("id,title,status,parent,blocked by\nT-0,First,open,,\n{rows}");
            [table.clone(), table.clone(), table.replace(",open,", ",done,")].map(|table| {
                let before = writer.effort();
                import(&mut writer, &table);
                let after = writer.effort();
                (after.0 - before.0, after.1 - before.1)
            })
        };
        // The lowest task's ancestors are read one by one, once.
        let climbing = if shape == "a chain of parents" { 400 } else { 0 };
        for (few, many) in efforts(100).into_iter().zip(efforts(400)) {
            assert!(many.0 <= few.0 * 5 + climbing && many.1 <= few.1 * 5 + 10, "{shape}: {few:?}, then {many:?}");
        }
    }
}

#[test]
fn an_issue_names_its_blockers_by_number_or_link_and_not_in_code_or_a_comment() {
    let sandbox = Sandbox::new();
    let body = "Depends on: https://github.com/Example/Bikes/issues/2, other/locks#4 and Example/Bikes#3.\n\n\
                ```\nblocked by #4\n```\n<!--\nBlocked by #4\n- [ ] #4\n-->";
    let issues = [body, "", "", ""].into_iter().zip(1..).map(|(body, number)| {
        let url = format!("https://github.com/Example/Bikes/issues/{number}");
        serde_json::json!({ "number": number, "title": format!("Issue {number}"), "body": body, "url": url })
    });
    sandbox.write("issues.json", serde_json::Value::from_iter(issues).to_string());
    sandbox.ok("import issues.json").says("other/locks/issues/4");
    assert_eq!(crate::task(&sandbox, "GH-1")["dependencies"], serde_json::json!(["GH-2", "GH-3"]));
    assert!(crate::task(&sandbox, "GH-4")["parent_id"].is_null());
}
