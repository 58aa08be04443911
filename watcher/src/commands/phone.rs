//! `notify phone`: from nothing to a phone that rings.

use fairway_model::config::{Config, NotifierMode, NotifierType};
use fairway_model::{Error, Result, text};
use fairway_store::{Project, Scope};
use qrcode::QrCode;
use qrcode::render::unicode::Dense1x2;
use schemars::JsonSchema;
use serde::Serialize;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item};

use super::{Context, Exit, notify};
use crate::transport::http;
use crate::transport::ntfy::Phone;
use crate::{host, render};

const NAME: &str = "phone";

#[derive(clap::Args)]
#[command(
    after_help = "It makes a secret topic, saves it outside the project, adds a notifier to the config and sends a \
test. Task titles and questions then pass through that server.\n\nExample:\n  fairway notify phone https://ntfy.example.com"
)]
pub struct Args {
    /// An ntfy server: your own, or https://ntfy.sh. Leave it out to use the phone that you set up before
    server: Option<String>,
    /// A topic of your own, in place of a random one
    #[arg(long, requires = "server", value_name = "NAME")]
    topic: Option<String>,
    /// The variable that holds the server's access token now. The token is saved with the topic
    #[arg(long, requires = "server", value_name = "VARIABLE")]
    token_env: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct PhoneSetUp {
    /// What to subscribe to. Whoever knows it can read the messages.
    topic_url: String,
    notifier: String,
    config_changed: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Exit {
        let mut writer = context.automaton()?;
        let project = writer.project.clone();
        let (phone, (notifier, config)) = (self.phone()?, with_phone(&project)?);
        let topic = phone.topic().map_err(|form| Error::usage(format!("that does not make {form}")))?;
        // Nothing is changed until the server has taken a message.
        let snapshot = writer.snapshot(Scope::Subjects(Vec::new()), None)?;
        let (test, timeout) = (render::test(snapshot.view(), notify::fresh_id()), project.config.watcher.send_timeout);
        let outcome =
            host::runtime()?.block_on(topic.publish(&test, timeout.duration())).unwrap_or_else(|outcome| outcome);
        if !outcome.went_out() {
            return Err(Error::refused(format!("the server did not take a test message: {}", outcome.detail()))
                .hint("check its address; for a server that needs a login, pass --token-env"));
        }
        phone.save().map_err(|error| Error::refused(format!("cannot save the phone: {error}")))?;
        config.as_deref().map(|config| replace_config(&project, config)).transpose()?;

        let mut url = topic.url;
        let _ = (url.set_username(""), url.set_password(None));
        let result = PhoneSetUp { topic_url: url.into(), notifier, config_changed: config.is_some() };
        context.report(true, &result, || result.describe(&project))
    }

    /// The same server keeps its topic, so that running this again cuts off no phone.
    fn phone(&self) -> Result<Phone> {
        let saved = Phone::saved().ok().flatten();
        let Some(server) = &self.server else {
            return saved.ok_or_else(|| {
                Error::usage("name the ntfy server that your messages may pass through")
                    .hint("your own, or the public one: `fairway notify phone https://ntfy.sh`")
            });
        };
        let server = http::parse_url(server).map_err(|form| Error::usage(format!("the server must be {form}")))?;
        let server = server.as_str().trim_end_matches('/');
        let saved = saved.filter(|saved| saved.url.rsplit_once('/').is_some_and(|(known, _)| known == server));
        let read = |name| {
            let unset =
                || Error::usage("the variable that --token-env names is not set").hint("give its name, not the token");
            text::given(std::env::var(name).ok()).map(|token| token.trim().to_owned()).ok_or_else(unset)
        };
        let token = self.token_env.as_ref().map(read).transpose()?.or_else(|| saved.as_ref()?.token.clone());
        let url = match (&self.topic, saved) {
            (Some(topic), _) => format!("{server}/{topic}"),
            (None, Some(saved)) => saved.url,
            (None, None) => format!("{server}/fairway-{}", uuid::Uuid::new_v4().simple()),
        };
        Ok(Phone { url, token })
    }
}

impl PhoneSetUp {
    fn describe(&self, project: &Project) -> String {
        let code = QrCode::new(&self.topic_url).map(|code| code.render::<Dense1x2>().build()).unwrap_or_default();
        let config = match self.config_changed {
            true => {
                format!("{} now escalates to it. A running watcher needs no restart.", project.config_path.display())
            }
            false => "The config already escalates to it.".into(),
        };
        format!(
            "Subscribe to this topic in the ntfy app, or scan the code to open it:\n  {}\n{code}\n\
             A test message is waiting there. Keep the address to yourself: whoever knows it can read along.\n{config}",
            self.topic_url
        )
    }
}

/// The notifier's name, and the config that escalates to it, unless the present one does.
fn with_phone(project: &Project) -> Result<(String, Option<String>)> {
    let config = &project.config;
    let known = config.external_notifiers.iter().find(|notifier| {
        (notifier.kind, notifier.mode) == (NotifierType::Ntfy, NotifierMode::Send) && notifier.target_env.is_none()
    });
    let mut names = std::iter::once(NAME.to_owned()).chain((2..).map(|number| format!("{NAME}-{number}")));
    let name = known.map(|known| known.name.clone()).or_else(|| names.find(|name| config.notifier(name).is_none()));
    let name = name.expect("one of endless names is free");
    let escalates = |config: &Config| config.escalation_notifiers().any(|notifier| notifier.name == name);
    if escalates(config) {
        return Ok((name, None));
    }
    let edit = || {
        let mut document: DocumentMut = project.config_source.parse().ok()?;
        if !config.watcher.escalate_to.is_empty() {
            let all = Array::from_iter(config.watcher.escalate_to.iter().chain([&name]));
            let named = document.get_mut("watcher")?.get_mut("escalate_to")?.as_value_mut()?;
            let comments = named.decor().clone();
            *named = all.into();
            *named.decor_mut() = comments;
        }
        let entry = InlineTable::from_iter([("name", name.as_str()), ("type", "ntfy"), ("mode", "send")]);
        match document.entry("external_notifiers").or_insert(ArrayOfTables::new().into()) {
            _ if known.is_some() => {}
            Item::ArrayOfTables(entries) => entries.push(entry.into_table()),
            inline => inline.as_array_mut()?.push(entry),
        }
        let edited = document.to_string();
        let crlf = project.config_source.contains("\r\n");
        let edited = if crlf { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited };
        let reread = Config::parse(&edited, &project.config_path).ok()?;
        escalates(&reread).then_some(edited)
    };
    let edited = edit().ok_or_else(|| {
        Error::refused(format!("cannot edit {}", project.config_path.display())).hint(format!(
            "add a notifier with name = \"{name}\", type = \"ntfy\" and mode = \"send\", name it in [watcher] escalate_to, and run this again"
        ))
    })?;
    Ok((name, Some(edited)))
}

/// In one step, since a watcher may be reading it.
fn replace_config(project: &Project, config: &str) -> Result<()> {
    let replaced = project.config_path.canonicalize().and_then(|path| fairway_host::replace_shared(&path, config));
    replaced.map_err(|error| Error::file("write", &project.config_path, &error))
}
