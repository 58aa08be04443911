use std::path::{Path, PathBuf};

use fairway_model::failures::FailureClass;
use fairway_model::live::Phase;
use fairway_model::review::{NotificationState, ReviewStatus};
use fairway_model::waits::Condition;
use fairway_rules::comments::CommentState;
use fairway_rules::coordinator::Class;
use fairway_rules::liveness::SessionState;
use fairway_rules::waits::WaitState;
use fairway_tests::{Sandbox, repository};

fn pages() -> Vec<PathBuf> {
    let folders = [repository(), repository().join("docs")];
    let files = folders.iter().flat_map(|folder| folder.read_dir().unwrap()).map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

fn blocks(page: impl AsRef<Path>, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository().join(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).map(Into::into).collect()
}

#[test]
fn the_quick_start_works_as_typed() {
    let quick_start = blocks("README.md", "sh").into_iter().find(|block| block.starts_with("fairway init")).unwrap();
    Sandbox::uninitialised().shell(&format!("git init -qb main\n{quick_start}")).ok().says("status T-1 done");
}

#[test]
fn the_pages_that_tell_a_story_run_from_top_to_bottom() {
    for page in ["concepts", "planning", "gates", "review-waits", "reviewing", "waits", "memory"]
        .map(|name| format!("docs/{name}.md"))
    {
        let project = Sandbox::new();
        project.shell(&blocks(&page, "sh").concat()).ok();
        for backlog in blocks(&page, "yaml") {
            project.ok(&format!("import {}", project.write("backlog.yaml", backlog).display())).never_says("warning");
        }
    }
}

/// Flags and their values are checked in order, so a `--help` at the end is reached only if all before it are valid.
#[test]
fn every_command_in_the_manual_parses() {
    let (project, mut checked) = (Sandbox::empty(), 0);
    for block in pages().into_iter().flat_map(|page| blocks(page, "sh")) {
        for line in block.replace("\\\n", " ").lines().filter_map(|line| line.trim().strip_prefix("fairway ")) {
            let words = shlex::Shlex::new(line)
                .take_while(|word| !["--", "|", "||", "&&", "&", ">", "<"].contains(&word.as_str()));
            let words: Vec<_> =
                words.map(|word| if word.starts_with(['@', '$']) { "1".into() } else { word }).collect();
            project.ok(&format!("{} --help", shlex::try_join(words.iter().map(String::as_str)).unwrap()));
            checked += 1;
        }
    }
    assert!(checked > 60, "only {checked} commands were found");
}

#[test]
fn every_config_in_the_manual_has_only_known_keys() {
    let project = Sandbox::empty();
    let configs: Vec<_> = pages().into_iter().flat_map(|page| blocks(page, "toml")).collect();
    assert!(configs.len() > 4);
    for config in configs {
        project.configure(&config);
        project.ok("config validate").never_says("unknown key").never_says("is unused");
    }
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        for target in text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(
                target.is_empty() || target.contains("://") || page.with_file_name(target).exists(),
                "{target} in {}",
                page.display()
            );
        }
    }
}

#[test]
fn the_tables_of_the_manual_lack_no_word() {
    fn explains(page: &str, words: &[impl std::fmt::Display]) {
        let text = std::fs::read_to_string(repository().join(format!("docs/{page}.md"))).unwrap();
        words.iter().for_each(|word| assert!(text.contains(&format!("`{word}`")), "{page}.md lacks `{word}`"));
    }
    explains("waits", Condition::ALL);
    explains("waits", WaitState::ALL);
    explains("waits", SessionState::ALL);
    explains("waits", Class::ALL);
    explains("reviewing", CommentState::ALL);
    explains("review-waits", NotificationState::ALL);
    explains("review-waits", ReviewStatus::ALL);
    explains("live-operations", Phase::ALL);
    explains("live-operations", FailureClass::ALL);
}

#[test]
fn a_reason_or_a_note_can_come_from_a_file_in_every_command() {
    let project = Sandbox::new();
    project.write("why.txt", "from the file\n");
    project.all(
        "add T-1 --title x --role backend
        claim T-1
        claim T-1 --take-over --reason @why.txt
        check T-1 --notes @why.txt -- true
        live-window record T-1 --phase packet_ready --next-action @why.txt
        session upsert --id s --role backend
        session end s --reason @why.txt",
    );
    assert_eq!(project.ok("db export").stdout.matches("from the file").count(), 4);
}
