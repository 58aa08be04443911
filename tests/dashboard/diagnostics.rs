//! `/diagnostics`, beside a real watcher whose transports fail.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

use fairway_tests::{Sandbox, eventually, reserved_address};

use crate::client::{Answer, Dashboard, import, project};

const SECRET: &str = "s3cr3t";

fn serve(answer: fn(TcpStream) -> std::io::Result<()>) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().flatten().for_each(|socket| drop(answer(socket))));
    address
}

/// Answers with the status that the path starts with.
fn http(mut socket: TcpStream) -> std::io::Result<()> {
    let mut request = BufReader::new(&socket);
    let head: Vec<_> = request.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    request.read_exact(&mut vec![0; length.unwrap_or(0)])?;
    let status = head.first().and_then(|line| line.split('/').nth(1)).unwrap_or("400");
    write!(socket, "HTTP/1.1 {status} Said\r\ncontent-length: 0\r\nconnection: close\r\n\r\n")
}

fn smtp(mut socket: TcpStream) -> std::io::Result<()> {
    socket.write_all(b"554 no mail today\r\n")
}

fn target(domain: &str, rest: &str) -> String {
    format!("[[provider_targets]]\ndomain = '{domain}'\n{rest}\n")
}

/// A domain, with a notifier of the same name.
fn notified(name: &str, entry: &str) -> String {
    let target = target(name, &format!("type = 'notifier'\ntarget = '{name}'"));
    format!("{target}[[external_notifiers]]\nname = '{name}'\n{entry}\n")
}

fn sending(name: &str, kind: &str) -> String {
    let to = if kind == "email" { "to = 'ops@example.com'" } else { "" };
    notified(name, &format!("type = '{kind}'\nmode = 'send'\ntarget_env = '{}'\n{to}", name.to_uppercase()))
}

fn ask(sandbox: &Sandbox, id: &str, domains: &str) {
    sandbox.all(&format!(
        "add {id} --title Work --role backend --review-domains {domains}\nclaim {id}\nroute review {id}"
    ));
}

fn channel(page: &Answer, user: &str) -> String {
    let row = page.panel("channels").split("<tr>").find(|row| row.contains(&format!("\"users\">{user}<")));
    row.unwrap_or_else(|| panic!("{user} has no channel in {}", page.panel("channels"))).into()
}

fn tile(page: &Answer, name: &str) -> String {
    page.body.split("<div class=\"tile\">").find(|tile| tile.contains(&format!(">{name}</span>"))).unwrap().into()
}

#[test]
fn every_transport_that_fails_is_red_with_its_cause_and_no_secret() {
    let thread = "type = 'thread'\nprovider = 'codex'\ntarget = '0199a213-81c0-7800-8aa1-bbab2a035a53'";
    let config = [
        sending("good", "webhook"),
        sending("hook", "webhook"),
        sending("dead", "webhook"),
        sending("slack", "slack"),
        sending("teams", "teams"),
        sending("phone", "ntfy"),
        sending("mail", "email"),
        notified("screen", "type = 'desktop'\nmode = 'send'")
            .replace("[[provider", "[watcher]\nescalate_to = 'good'\n[[provider"),
        target("pane", "type = 'tmux'\ntarget = '%99'"),
        target("agent", thread),
        target("script", "type = 'cli'\ntarget = 'script'\ncommand = ['grumble']"),
    ];
    let (mut sandbox, web) = (project(&config.concat()), serve(http));
    for (name, status) in [("GOOD", 200), ("HOOK", 500), ("SLACK", 403), ("TEAMS", 401), ("PHONE", 404)] {
        sandbox.set(name, format!("http://{web}/{status}/{SECRET}"));
    }
    let root = sandbox.root.clone();
    sandbox
        .set("DEAD", format!("http://{}/{SECRET}", reserved_address()))
        .set("MAIL", format!("smtp://user:{SECRET}@{}", serve(smtp)))
        .set("TMUX_TMPDIR", root);
    for program in ["notify-send", "osascript", "codex", "grumble"] {
        sandbox.install(program, "echo it is broken >&2; exit 3");
    }
    let causes = [
        ("hook", "500"),
        ("dead", "refused"),
        ("slack", "403"),
        ("teams", "401"),
        ("phone", "404"),
        ("mail", "554"),
        ("screen", "desktop"),
        ("pane", "tmux"),
        ("agent", "codex"),
        ("script", "grumble ended"),
    ];
    ask(&sandbox, "T-1", &format!("good,{}", causes.map(|(domain, _)| domain).join(",")));
    let (_watcher, dashboard) = (sandbox.spawn("watch --send"), Dashboard::start(&sandbox, ""));
    let page = eventually("every attempt", || {
        let page = dashboard.page("/diagnostics");
        let is_tried = |user| channel(&page, user).contains("<time");
        (causes.iter().all(|(user, _)| is_tried(user)) && is_tried("good, people")).then_some(page)
    });
    for (user, cause) in causes {
        let row = channel(&page, user);
        let said = row.split("<small").nth(1).unwrap();
        assert!(row.contains("state failed") && said.contains(cause), "{row}");
    }
    assert!(channel(&page, "good, people").contains("state good"));
    assert_eq!(page.panel("routing").matches("state failed").count(), causes.len());
    assert!(tile(&page, "Wake-ups").contains("state failed"));
    page.never_says(SECRET);

    let mut shared = Dashboard::start(&sandbox, "--shared");
    shared.share(&sandbox, "");
    let page = shared.page("/diagnostics").never_says("grumble").never_says("%99").never_says("0199a213");
    assert!(channel(&page, "script").contains("state failed"));
}

#[test]
fn a_channel_that_cannot_send_is_red_before_any_wake_has_failed() {
    let config = [
        target("lost", "type = 'notifier'\ntarget = 'nowhere'"),
        notified("dry", "type = 'webhook'\ntarget_env = 'DRY'"),
        notified("off", "type = 'log'\nmode = 'disabled'"),
        notified("idle", "mode = 'send'"),
        notified("logged", "type = 'log'\nmode = 'send'"),
        sending("unset", "webhook"),
        sending("garbled", "slack"),
        sending("fine", "webhook"),
        target("absent", "type = 'cli'\ntarget = 'absent'\ncommand = ['no-such-program']"),
        "[[roles]]\nname = 'worker'\nstart = { command = ['no-such-agent'] }".into(),
    ];
    let mut sandbox = project(&config.concat());
    sandbox.set("GARBLED", SECRET).set("FINE", format!("http://{}/", reserved_address()));
    let dashboard = Dashboard::start(&sandbox, "");
    let check = |page: &Answer, tone: &str, rows: &[(&str, &str)]| {
        for (user, words) in rows {
            let row = channel(page, user);
            assert!(row.contains(&format!("state {tone}")) && row.contains(words), "{row}");
        }
        assert!(tile(page, "Wake-ups").contains("broken") && !page.panel("routing").contains("state good"));
    };
    let page = dashboard.page("/diagnostics").says("fairway watch");
    check(&page, "failed", &[("lost", "names no"), ("dry", "Dry run"), ("off", "Turned off")]);
    check(&page, "stale", &[("unset", "No watcher sends"), ("fine", "No watcher sends")]);

    let _watcher = sandbox.spawn("watch --send");
    let page = eventually("the watcher's word", || {
        Some(dashboard.page("/diagnostics")).filter(|page| tile(page, "Watcher").contains("Has problems"))
    });
    let unusable = [
        ("unset", "UNSET is not set"),
        ("garbled", "GARBLED must be"),
        ("idle", "noop"),
        ("absent", "no-such-program"),
        ("worker", "no-such-agent"),
    ];
    check(&page, "failed", &unusable);
    check(&page, "stale", &[("logged", "Only logged"), ("people", "Only logged")]);
    check(&page, "idle", &[("fine", "Not tried yet")]);
    page.never_says(SECRET);
}

#[test]
fn every_failed_wake_is_counted_and_can_be_read() {
    let mut sandbox = project(&sending("hook", "webhook"));
    sandbox.set("HOOK", format!("http://{}/400/", serve(http)));
    import(&sandbox, 25, "");
    sandbox.shell("for n in $(seq 25); do fairway route review B-$n --reviewer hook; done").ok();
    let (_watcher, dashboard) = (sandbox.spawn("watch --send"), Dashboard::start(&sandbox, ""));
    let page = eventually("the failures", || {
        Some(dashboard.page("/diagnostics")).filter(|page| channel(page, "hook").contains("25 wake-ups failing"))
    });
    assert!(page.panel("deliveries").contains("?list=deliveries#deliveries"));
    let all = dashboard.page("/diagnostics?list=deliveries");
    assert_eq!(all.panel("deliveries").matches("via hook").count(), 25);
}

#[test]
fn a_question_that_only_reaches_the_watchers_output_is_not_shown_as_sent() {
    let sandbox = project("");
    sandbox.all("add T-1 --title x --role ops\nwait add --task T-1 --on answer --reason 'May we?'");
    let (_watcher, dashboard) = (sandbox.spawn("watch --send"), Dashboard::start(&sandbox, ""));
    eventually("the wake", || dashboard.page("/").body.contains("To a person: only logged").then_some(()));
    let page = dashboard.page("/diagnostics");
    assert!(tile(&page, "Wake-ups").contains("No person is told") && page.panel("deliveries").contains("Only logged"));
}

#[test]
fn the_configs_warnings_are_those_of_config_validate() {
    let sandbox = project("[coordinator]\nnotification_ack_timeot = '1h'");
    let (warnings, page) = (sandbox.json("config validate"), Dashboard::start(&sandbox, "").page("/diagnostics"));
    let (warnings, shown) =
        (warnings["warnings"].as_array().unwrap(), page.panel("warnings").replace("&#34;", "\"").replace("&#39;", "'"));
    assert!(shown.contains("notification_ack_timeot"));
    warnings.iter().for_each(|warning| assert!(shown.contains(warning.as_str().unwrap()), "{warning}"));
    assert!(tile(&page, "Config").contains(&format!("{} warnings", warnings.len())));
}

#[test]
fn a_person_whom_one_notifier_reached_is_shown_as_told_whatever_the_other_did() {
    let config =
        ["[watcher]\nescalate_to = ['good', 'bad']\n", &sending("good", "webhook"), &sending("bad", "webhook")];
    let mut sandbox = Sandbox::with_config(&config.concat());
    let receiver = serve(http);
    sandbox.set("GOOD", format!("http://{receiver}/200/")).set("BAD", format!("http://{receiver}/500/"));
    sandbox.all("add T-1 --title Work --role backend\nwait add --task T-1 --on answer --reason Which --as backend");
    let _watcher = sandbox.spawn("watch --send");
    let attempts = |state: &str| sandbox.ok("log T-1 --json").stdout.matches(state).count();
    // The failing one is tried again, so its attempt is the last.
    eventually("a retry", || (attempts("notification_delivered") == 1 && attempts("HTTP 500") >= 2).then_some(()));
    let page = Dashboard::start(&sandbox, "").get("/");
    assert!(page.body.contains("To a person: delivered"), "{}", page.body);
    let checks = sandbox.run("doctor --json").json()["checks"].as_array().unwrap().clone();
    assert_eq!(checks.iter().find(|check| check["name"] == "person").unwrap()["status"], "warn");
}
