//! The `ntfy` notifier, against the real server on loopback.

use fairway_tests::{Background, Sandbox, eventually, require, reserved_address};
use serde_json::Value;

use crate::{Work, assert_has, notifier};

const TOKEN: &str = "tk_aaaaaaaaaabbbbbbbbbbccccccccc";

struct Server {
    url: String,
    _process: Background,
}

impl Server {
    /// Anyone may read. Only the holder of [`TOKEN`] may publish.
    fn start(sandbox: &Sandbox) -> Option<Self> {
        let (mut command, address) = (sandbox.program(require("ntfy")?), reserved_address().to_string());
        // The hash is of no password: it only has the form that the server asks for.
        let (user, token) = (format!("ada:$2a$10${}:admin", "a".repeat(53)), format!("ada:{TOKEN}"));
        command.args(["serve", "--config"]).arg(sandbox.write("ntfy.yml", "{}")).args(["--listen-http", &address]);
        command.args(["--auth-file", "users.db", "--auth-default-access", "read-only"]);
        let process = Background::start(command.args(["--auth-users", &user, "--auth-tokens", &token]));
        eventually("the ntfy server", || std::net::TcpStream::connect(&address).ok());
        Some(Self { url: format!("http://{address}"), _process: process })
    }
}

/// What a phone that subscribed to the topic would show.
fn messages(topic: &str) -> Vec<Value> {
    fairway_watcher::install_tls();
    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    let lines = client.get(format!("{topic}/json?poll=1")).send().unwrap().text().unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_question_reaches_a_protected_topic_as_text_however_long_it_is() {
    let settings = "watcher.escalate_to = 'phone'\ndashboard.public_url = 'https://example.com/fairway'\n";
    let mut sandbox = Sandbox::with_config(&[settings, &notifier("phone", "ntfy", "token_env = 'TOKEN'")].concat());
    let Some(server) = Server::start(&sandbox) else { return };
    let topic = format!("{}/night", server.url);
    sandbox.set("PHONE", &topic).set("TOKEN", TOKEN).ok("add T-1 --title 'Ship {{.it}} & go' --role backend");
    sandbox.ok(&format!("wait add --task T-1 --on answer --reason {}", "質問".repeat(900)));

    sandbox.run(&format!("PHONE={} wait wake --send", server.url)).exits(1).says("must be the URL of a topic");
    sandbox.run("TOKEN=tk_wrong wait wake --send").exits(1).says("HTTP 401");
    sandbox.ok("wait wake --send");
    sandbox.wake_in("T-1", "sent");
    let [message] = &messages(&topic)[..] else { panic!("{:?}", messages(&topic)) };
    assert_eq!(message["title"], "Fairway: T-1: a question awaits an answer");
    assert_eq!((&message["priority"], &message["attachment"]), (&4.into(), &Value::Null));
    assert_eq!(message["click"], "https://example.com/fairway/tasks/T-1");
    assert_has(message["message"].as_str().unwrap(), "Task: Ship {{.it}} & go\nQuestion: 質問");
    sandbox.ok("log --json").never_says(TOKEN).never_says("night");
}

#[test]
fn one_command_sets_up_a_phone_that_a_running_watcher_then_uses() {
    let mut sandbox = Sandbox::new();
    let Some(server) = Server::start(&sandbox) else { return };
    let (before, _watcher) = (sandbox.read(".fairway/config.toml"), sandbox.watch());
    sandbox.run("notify phone").exits(2).says("name the ntfy server");
    sandbox.run(&format!("notify phone {}", server.url)).exits(1).says("HTTP 403").says("--token-env");
    assert_eq!(sandbox.read(".fairway/config.toml"), before);

    let set_up = sandbox.set("TOKEN", TOKEN).json(&format!("notify phone {}/ --token-env TOKEN", server.url));
    let topic = set_up["topic_url"].as_str().unwrap();
    let added = "\n[[external_notifiers]]\nname = \"phone\"\ntype = \"ntfy\"\nmode = \"send\"\n";
    assert_eq!(sandbox.read(".fairway/config.toml"), before + added);
    sandbox.all("add T-1 --title Work --role backend\nset-status T-1 blocked --reason 'No key'");
    let shown = eventually("the second message", || messages(topic).into_iter().nth(1));
    assert_eq!(shown["title"], "Fairway: T-1: it is blocked");

    sandbox.ok(&format!("notify phone {}", server.url)).says(topic).says("already").never_says(TOKEN);
    sandbox.shell("find ~/.local/state/fairway/phone -type f -perm 600").ok().says("topic.json");
}

#[test]
fn a_phone_joins_the_notifiers_that_a_config_names_however_it_is_written() {
    let mut sandbox = Sandbox::new();
    let Some(server) = Server::start(&sandbox) else { return };
    sandbox.set("TOKEN", TOKEN).ok(&format!("notify phone {} --token-env TOKEN", server.url));
    let inline =
        "watcher = { escalate_to = 'phone' }\nexternal_notifiers = [{ name = 'phone', type = 'log', mode = 'send' }]\n";
    let windows = "\u{feff}[watcher]\r\nescalate_to = 'phone' # mine\r\n[[external_notifiers]]\r\nname = 'phone'\r\ntype = 'log'\r\nmode = 'send'\r\n";
    for config in [inline, windows] {
        sandbox.configure(config);
        sandbox.ok("notify phone");
        sandbox.run("doctor").says("questions and failed wakes go to phone, phone-2");
        let edited = sandbox.read(".fairway/config.toml");
        assert_eq!((edited.contains("\r\n"), edited.contains("# mine")), (config == windows, config == windows));
    }
}
