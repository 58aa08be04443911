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

use crate::reader::Reader;

fn pages() -> Vec<PathBuf> {
    let folders = [repository(), repository().join("docs")];
    let files = folders.iter().flat_map(|folder| folder.read_dir().unwrap()).map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

pub fn blocks(page: impl AsRef<Path>, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository().join(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).map(Into::into).collect()
}

#[test]
fn a_task_goes_from_the_backlog_to_the_trunk_as_the_page_on_gates_has_it() {
    let script = blocks("docs/gates.md", "sh").remove(0);
    Sandbox::uninitialised().shell(&format!("git init -qb main\n{script}")).ok().says("status T-1 done");
}

#[test]
fn the_pages_that_tell_a_story_run_from_top_to_bottom() {
    for page in ["concepts", "planning", "review-waits", "reviewing", "waits", "memory", "live-operations", "stuck"]
        .map(|name| format!("docs/{name}.md"))
    {
        Reader::new(&Sandbox::new()).follow(&page);
    }
}

#[test]
fn every_backlog_in_the_manual_imports_without_a_warning() {
    let backlogs: Vec<_> = pages().into_iter().flat_map(|page| blocks(page, "yaml")).collect();
    assert!(!backlogs.is_empty());
    for backlog in backlogs {
        let project = Sandbox::new();
        project.ok(&format!("import {}", project.write("backlog.yaml", backlog).display())).never_says("warning");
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

/// As a forge makes them of the headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    let headings = text.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches(['#', ' ']));
    let is_kept = |letter: &char| letter.is_alphanumeric() || "-_".contains(*letter);
    headings.map(|heading| heading.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect()).collect()
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    let mut broken = Vec::new();
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !anchor.is_empty() && !anchors(&target).iter().any(|it| it == anchor) {
                broken.push(format!("{link} in {}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_leads_to_every_page() {
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    for page in pages().iter().filter(|page| page.parent().unwrap().ends_with("docs")) {
        let link = format!("(docs/{}", page.file_name().unwrap().display());
        assert!(readme.contains(&link), "README.md lacks {link})");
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
