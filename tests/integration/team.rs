//! `setup team`, and the command lines of the agents that it has the watcher start. Scripts stand in for them.

#[cfg(target_os = "linux")]
use fairway_tests::eventually;
use fairway_tests::{Sandbox, binary, require};

/// Its path has these programs and ours, and no other. Each notes how it was run, in `ran/`.
fn with_only(programs: &[&str]) -> Sandbox {
    let mut project = Sandbox::new();
    let ran = project.root.with_file_name("ran");
    std::fs::create_dir(&ran).unwrap();
    for program in programs {
        project.install(program, &format!(r#"printf '%s\n' "$@" END > "{}/$FAIRWAY_ROLE""#, ran.display()));
    }
    let path = format!("{}:{}", project.programs().display(), binary("fairway").parent().unwrap().display());
    project.set("PATH", path);
    project
}

fn roles(project: &Sandbox) -> String {
    let config = project.read(".fairway/config.toml");
    config[config.find("[[roles]]").unwrap()..].into()
}

#[test]
fn a_team_is_made_of_the_agents_that_are_installed_and_once() {
    let project = with_only(&["claude", "codex", "gemini"]);
    let before = project.read(".fairway/config.toml");
    project.ok("setup team --dry-run").says("would update .fairway/config.toml");
    assert_eq!(project.read(".fairway/config.toml"), before);

    let said = project.ok("setup team").stdout;
    assert!(project.read(".fairway/config.toml").starts_with(&before));
    insta::assert_snapshot!("team", format!("{said}\n{}", roles(&project)));
    project.ok("config validate").never_says("unknown key");
    project.ok("setup team").says("the team is set up already");
}

#[test]
fn a_team_keeps_the_roles_that_tasks_have_and_the_way_that_its_config_was_saved() {
    let project = with_only(&["codex"]);
    project.configure("\u{feff}[[review_routes]]\r\nmatch = 'db'\r\nreviewer = 'dba'\r\n");
    project.all("add T-1 --title Work --role backend\nsetup team\nclaim T-1 --as backend");
    let expected = "[[roles]]\nname = \"backend\"\nstart = { agent = \"codex\", max = 2 }\n\n\
        [[roles]]\nname = \"reviewer\"\nstart = { agent = \"codex\", max = 2 }\n\n[[roles]]\nname = \"dba\"\n";
    assert_eq!(roles(&project), expected.replace('\n', "\r\n"));
    assert!(project.read(".fairway/config.toml").starts_with('\u{feff}'));
}

#[test]
fn a_team_gets_no_author_that_could_never_merge() {
    let Some(git) = require("git") else { return };
    let project = with_only(&["gemini"]);
    std::os::unix::fs::symlink(&git, project.programs().join("git")).unwrap();
    assert!(project.program(git).args(["init", "-qb", "main"]).status().unwrap().success());
    project.configure("[[roles]]\nname = 'backend'\nprovider = 'gemini'\n");
    project.run("setup team").exits(1).says("will not merge in the main checkout").says("push_to_trunk = true");
    assert!(!roles(&project).contains("start"));
    std::os::unix::fs::symlink("gemini", project.programs().join("codex")).unwrap();
    project.ok("setup team").says("backend: codex").says("reviewer: gemini");
}

#[test]
fn with_no_agent_installed_there_is_no_team() {
    with_only(&[]).run("setup team").says("none of claude, codex and gemini is on your PATH");
}

#[test]
fn a_start_that_makes_no_sense_is_refused_with_its_line() {
    let project = Sandbox::empty();
    for (start, complaint) in [
        ("max = 2", "needs either an agent or a command"),
        ("agent = 'codex', command = ['x']", "needs either an agent or a command"),
        ("command = ['x'], model = 'big'", "model is for an agent"),
        ("agent = 'codx'", "codex"),
    ] {
        project.configure(&format!("[[roles]]\nname = 'backend'\nstart = {{ {start} }}"));
        project.run("config validate").exits(1).says(complaint).says("config.toml:3");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn each_agent_is_started_in_a_sandbox_with_only_what_its_role_names() {
    let Some(git) = require("git") else { return };
    let project = with_only(&["claude", "codex", "gemini", "bwrap", "socat"]);
    std::os::unix::fs::symlink(git, project.programs().join("git")).unwrap();
    let role = |agent| {
        format!(
            "[[roles]]\nname = '{agent}'\nstart = {{ agent = '{agent}', model = 'small', writable = ['bin'], hosts = ['example.com'] }}\n"
        )
    };
    let agents = ["claude", "codex", "gemini"];
    project.configure(&format!("fairway.push_to_trunk = true\n{}", agents.map(role).concat()));
    std::fs::create_dir(project.root.join("bin")).unwrap();
    let mut git = project.program("/bin/sh");
    assert!(git.args(["-ec", "git init -qb main; git commit -q --allow-empty -m Start"]).status().unwrap().success());
    agents.iter().for_each(|agent| drop(project.ok(&format!("add {agent} --title Work --role {agent}"))));
    project.write("../home/.config/fairway/env/shop.env", "");
    let _watcher = project.spawn("watch --send");

    let ran = agents.map(|agent| {
        let noted = || std::fs::read_to_string(project.root.with_file_name("ran").join(agent)).ok();
        eventually(agent, || noted().filter(|arguments| arguments.ends_with("END\n")))
    });
    let scratch = project.root.parent().unwrap().to_str().unwrap();
    let filters = vec![
        (r"project-[0-9a-f]{8}", "PROJECT"),
        (r#"[^"\n]*/fairway-[0-9A-Za-z]{6}\b"#, "TMPDIR"),
        (r#""hooks":\{.*?\},"sandbox""#, r#"HOOKS,"sandbox""#),
        (r"(--config=(hooks|developer_instructions|mcp_servers.fairway)=)(?s:.*?)(\n--)", "$1...$3"),
        (r"(--config=developer_instructions=)(?s:.*?)(\n--config)", "$1...$2"),
        (r"(--append-system-prompt\n)(?s:.*?)(\n--model)", "$1...$2"),
        (r"(--(?:ro-)?bind-try)\n.*\n", "$1 "),
    ];
    insta::with_settings!({ filters => filters }, {
        insta::assert_snapshot!("command_lines", ran.join("\n").replace(scratch, ""));
    });
}
