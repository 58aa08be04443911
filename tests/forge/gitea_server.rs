//! A real Gitea on loopback, with everything that would reach out switched off.

use std::path::Path;

use fairway_tests::{Background, Run, Sandbox, eventually, require, reserved_address};
use reqwest::Method;
use serde_json::{Value, json};

const SETTINGS: &str = "
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[api]
MAX_RESPONSE_ITEMS = 2
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[queue]
TYPE = channel
[cron.update_checker]
ENABLED = false
[cron.update_mirrors]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[actions]
ENABLED = false
[mirror]
ENABLED = false
[federation]
ENABLED = false
[log]
LEVEL = Warn
";

/// `bot` owns the private repository `shop`, and `pat` may write to it. Its lists have two items to a page.
pub struct Gitea {
    pub url: String,
    pub bot: String,
    pub pat: String,
    client: reqwest::blocking::Client,
    _server: Background,
    _home: Sandbox,
}

impl Gitea {
    pub fn start() -> Option<Self> {
        let (program, home) = (require("gitea")?, Sandbox::empty());
        let gitea = |settings: &Path, line: &str| {
            let mut command = home.program(&program);
            command.arg("--config").arg(settings).arg("--work-path").arg(&home.root).args(line.split(' '));
            command
        };
        let address = reserved_address();
        let settings = home.write("app.ini", SETTINGS.replace("{port}", &address.port().to_string()));
        let server = Background::start(&mut gitea(&settings, "web"));
        fairway_watcher::install_tls();
        let (url, client) =
            (format!("http://{address}"), reqwest::blocking::Client::builder().no_proxy().build().unwrap());
        eventually("Gitea", || client.get(format!("{url}/api/v1/version")).send().ok()?.error_for_status().ok());
        let [bot, pat] = ["bot", "pat"].map(|name| {
            let line = format!(
                "admin user create --username {name} --email {name}@example.com --random-password \
                 --must-change-password=false --access-token"
            );
            let said = Run::new(&line, &gitea(&settings, &line).output().unwrap()).ok().stdout;
            said.lines().find(|line| line.starts_with("Access token")).unwrap().rsplit(' ').next().unwrap().to_owned()
        });
        let gitea = Self { url, bot, pat, client, _server: server, _home: home };
        let shop = json!({ "name": "shop", "private": true, "default_branch": "main" });
        gitea.ask(&gitea.bot, Method::POST, "/user/repos", shop).unwrap();
        gitea.ask(&gitea.bot, Method::PUT, "collaborators/pat", json!({ "permission": "admin" })).unwrap();
        Some(gitea)
    }

    pub fn remote(&self) -> String {
        format!("{}/bot/shop.git", self.url.replace("//", &format!("//bot:{}@", self.bot)))
    }

    /// A path with no slash in front is in the repository.
    pub fn ask(&self, token: &str, method: Method, path: &str, body: Value) -> Result<Value, String> {
        let repository = if path.starts_with('/') { "" } else { "/repos/bot/shop/" };
        let request = self.client.request(method, format!("{}/api/v1{repository}{path}", self.url));
        let reply = request.bearer_auth(token).json(&body).send().unwrap();
        let (status, text) = (reply.status(), reply.text().unwrap());
        if status.is_success() { Ok(text.parse().unwrap_or_default()) } else { Err(format!("{path}: {status} {text}")) }
    }

    /// Gitea takes in a push in the background, and refuses what depends on it until then.
    #[track_caller]
    pub fn post(&self, token: &str, path: &str, body: Value) -> Value {
        eventually(path, || self.ask(token, Method::POST, path, body.clone()).inspect_err(|it| eprintln!("{it}")).ok())
    }

    pub fn get(&self, path: &str) -> Value {
        self.ask(&self.bot, Method::GET, path, Value::Null).unwrap()
    }
}
