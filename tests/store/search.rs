//! The full-text index, which must find the same on both engines.

use fairway_tests::{Sandbox, column};

use crate::rig::Rig;

fn found(project: &Sandbox, words: &str) -> Vec<String> {
    column(&project.ok(&format!("search --json -- {}", shlex::try_quote(words).unwrap())).json(), "id")
}

fn project() -> Sandbox {
    let project = Sandbox::new();
    project.all(
        "add A-1 --title 'Retry failed payouts' --notes 'See ledger_v2.rs. Café owners asked; 支払いの再試行'
        add A-12 --title 'Ledger export' --acceptance 'Retries are logged' --notes 'payouts payouts payouts' --tag books
        comment A-12 'The quokka rounding is off'
        memory append --track money --decision 'Payouts run on Fridays'
        done A-1",
    );
    project
}

#[test]
fn every_part_is_found_in_any_case_or_ending_and_a_title_comes_first() {
    let project = project();
    for (words, ids) in [
        ("RETRIES", &["A-1", "A-12"][..]),
        ("ledger", &["A-12", "A-1"]),
        ("export quokka", &["A-12"]),
        ("book", &["A-12"]),
        ("friday", &["money"]),
        ("cafe", &["A-1"]),
        ("再試行", &["A-1"]),
        ("試再", &[]),
        ("ledger_v2", &["A-1"]),
        ("a-1", &["A-1"]),
        ("quokka friday", &[]),
    ] {
        assert_eq!(found(&project, words), ids, "{words}");
    }
    let payouts = found(&project, "payout");
    assert_eq!((payouts[0].as_str(), payouts.len()), ("A-1", 3));
    assert_eq!(column(&project.json("search payout --status open"), "id"), ["A-12"]);
}

#[test]
fn no_word_is_query_syntax() {
    let project = project();
    for words in ["\"quokka", "quokka*", "(quokka)", "-quokka", "!quokka &", "^quokka:", "'quokka' |", "{quokka}\\"] {
        assert_eq!(found(&project, words), ["A-12"], "{words}");
    }
    for words in ["quokka OR friday", "quokka NOT friday", "NEAR(quokka export)", "body:quokka", "%", "'; --", "ǂ"] {
        assert!(found(&project, words).is_empty(), "{words}");
    }
}

#[test]
fn words_that_were_replaced_or_retired_are_no_longer_found() {
    let project = project();
    project.ok("update A-12 --title 'Journal export'");
    let entry = project.json("memory show --track money")[0]["entries"][0]["id"].take();
    project.ok(&format!("memory update --track money --retire {entry}"));
    assert_eq!((found(&project, "ledger"), found(&project, "journal")), (vec!["A-1".into()], vec!["A-12".into()]));
    assert!(found(&project, "friday").is_empty());
    project.ok("db check");
}

#[test]
fn the_largest_texts_are_taken() {
    let project = Sandbox::new();
    project.ok("add BIG --title Big");
    for part in 0..5 {
        project.write("text", (0..25_000).map(|n| format!("w{part}é{n:x} ")).collect::<String>() + &"y".repeat(5000));
        project.ok("comment BIG @text");
    }
    assert_eq!(found(&project, "w0e1ff"), ["BIG"]);
}

#[test]
fn a_check_finds_a_wrong_index_and_a_rebuild_or_a_restore_remakes_it() {
    if fairway_tests::require("sqlite3").is_none() {
        return;
    }
    let project = project();
    let mut faults = vec![
        "DELETE FROM search",
        "UPDATE search SET body = 'other'",
        "INSERT INTO search (rowid, subject, title, body) VALUES (99, 'task:A-1', 'quokka', '')",
    ];
    faults.extend(project.postgres_url().is_none().then_some("DELETE FROM search_content"));
    for fault in faults {
        project.sql(fault);
        project.run("db check").exits(1).says("db check --rebuild");
        project.all("db check --rebuild\ndb check");
        assert_eq!(found(&project, "quokka"), ["A-12"], "{fault}");
    }
    project
        .all("db backup saved.db\nadd 'A later quokka'\ndb check --db saved.db\ndb restore saved.db --force\ndb check");
    assert_eq!(found(&project, "quokka"), ["A-12"]);
}

#[test]
fn an_upgrade_indexes_what_the_last_release_stored() {
    let Some(project) = crate::last_release::shop() else { return };
    assert_eq!(found(&project, "squashed"), ["SQUASHED"]);
}
