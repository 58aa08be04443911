//! Notifiers, used by hand.

use std::sync::Arc;

use fairway_model::config::{Notifier, NotifierMode, NotifierType};
use fairway_model::review::{Notification, NotificationState};
use fairway_model::{Domain, Error, Party, Result, TaskId, text};
use fairway_rules::reach::{Address, own_address};
use fairway_state::View;
use fairway_store::Scope;
use fairway_watching::{Writer, record_notice};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Context, Exit, phone};
use crate::courier::Allowance;
use crate::dispatch::Carrier;
use crate::permits::Permits;
use crate::transport::notifier::Channel;
use crate::transport::{Message, Outcome, Transport, Variables};
use crate::{host, render};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the notifiers, and say whether each could send from here
    #[command(after_help = "Example:\n  fairway notify notifiers")]
    Notifiers {
        /// Those with mode "disabled" too
        #[arg(long)]
        include_disabled: bool,
    },
    /// Print what `notify send` would send
    #[command(after_help = "Example:\n  fairway notify dry-run --notifier log --task T-1 --domain ops")]
    DryRun {
        #[command(flatten)]
        notice: Notice,
        /// Record the intent, which is no attempt and starts no clock
        #[arg(long)]
        record_intent: bool,
    },
    /// Send a notification about one review, and record it on that domain
    #[command(after_help = "Example:\n  fairway notify send --notifier log --task T-1 --domain ops")]
    Send(Notice),
    /// Have what needs a person sent to your phone, through ntfy
    Phone(phone::Args),
    /// Send a test message, without touching a task
    #[command(after_help = "Example:\n  fairway notify test coordinator")]
    Test {
        /// A notifier, the domain of a [[provider_targets]] entry, a role or a session
        name: String,
    },
}

#[derive(clap::Args)]
pub struct Notice {
    /// An [[external_notifiers]] entry
    #[arg(long, value_name = "NAME")]
    notifier: String,
    /// The task that it is about
    #[arg(long, value_name = "ID")]
    task: TaskId,
    /// The review that it is about
    #[arg(long)]
    domain: Domain,
    /// A label for the message, in place of the notifier's template_name
    #[arg(long, value_name = "LABEL", value_parser = label)]
    template: Option<String>,
    /// A label to record as its target
    #[arg(long, value_name = "LABEL", value_parser = label)]
    target: Option<String>,
}

/// It reaches a message and the log, so it can be neither prose nor a URL.
fn label(typed: &str) -> Result<String> {
    let not_one = |_| Error::usage("a label has up to 128 letters, digits, dots, dashes and underscores");
    typed.parse::<TaskId>().map(|name| name.to_string()).map_err(not_one)
}

impl Command {
    pub fn run(self, context: &Context) -> Exit {
        match self {
            Self::Notifiers { include_disabled } => list(context, include_disabled),
            Self::DryRun { notice, record_intent } => notice.rehearse(context, record_intent),
            Self::Send(notice) => notice.send(context),
            Self::Phone(args) => args.run(context),
            Self::Test { name } => test(context, &name),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct NotifierRow<'a> {
    #[serde(flatten)]
    notifier: &'a Notifier,
    /// Why it could not send from here.
    problem: Option<String>,
}

fn list(context: &Context, include_disabled: bool) -> Exit {
    let project = context.project()?;
    let shown = |notifier: &&Notifier| include_disabled || notifier.mode != NotifierMode::Disabled;
    let launcher = Permits::new(project.config.clone()).launcher(&project).with(Variables::for_a_trial(&project));
    let row = |notifier| NotifierRow { notifier, problem: Channel::open(notifier, &launcher).err() };
    let rows: Vec<_> = project.config.external_notifiers.iter().filter(shown).map(row).collect();
    let line = |NotifierRow { notifier, problem }: &NotifierRow| {
        format!(
            "{} ({}, mode {}): {}",
            notifier.name,
            notifier.kind,
            notifier.mode,
            problem.as_deref().unwrap_or("ready")
        )
    };
    context.report(true, &rows, || match rows.is_empty() {
        true => "no notifiers; add one to [[external_notifiers]]".into(),
        false => text::joined(rows.iter().map(line), "\n"),
    })
}

/// Each of these is sent because somebody asked, so none is a repeat of another.
pub(super) fn fresh_id() -> String {
    format!("{:032x}", fastrand::u128(..))
}

/// Sends one message now, within its notifier's rate limit.
fn carry(context: &Context, writer: &mut Writer, transport: &Transport, message: &Message) -> Result<Outcome> {
    if let Transport::Notifier(notifier) = transport {
        writer.write(|tx| {
            let mut allowance = Allowance::of(tx, notifier)?;
            match allowance.reopens_at() {
                Some(time) => Err(Error::try_again(format!("notifier {} is at its rate limit", notifier.name))
                    .hint(format!("try again at {time}"))),
                None => allowance.spend(tx, 1),
            }
        })?;
    }
    let config = writer.config();
    let launcher = Permits::new(config.clone()).launcher(&writer.project).with(Variables::for_a_trial(&writer.project));
    let carrier = Carrier::new(Arc::new(launcher), context.console(), &config.watcher);
    Ok(host::runtime()?.block_on(carrier.carry(transport, message)))
}

fn address_of(view: View<'_>, name: &str) -> Result<Address> {
    let of_party = |party: Option<Party>| own_address(view, &party?);
    let notifier = view.config.notifier(name).map(|_| Address::notifier(name));
    let found = notifier
        .or_else(|| of_party(name.parse().ok().map(Party::Role)))
        .or_else(|| of_party(name.parse().ok().map(Party::Session)));
    found.ok_or_else(|| {
        let notifiers = view.config.external_notifiers.iter().map(|notifier| notifier.name.as_str());
        let known = notifiers.chain(view.config.provider_targets.iter().map(|entry| entry.domain.as_str()));
        Error::not_found(format!("no notifier, target or session with an address is called \"{name}\""))
            .hint(text::suggestion(name, known, "see `fairway notify notifiers` and `fairway session status`"))
    })
}

#[derive(Serialize, JsonSchema)]
pub struct NotifyTest<'a> {
    ok: bool,
    provider: &'a str,
    target: &'a str,
    state: &'a str,
    reason: &'a str,
}

fn test(context: &Context, name: &str) -> Exit {
    let mut writer = context.automaton()?;
    let snapshot = writer.snapshot(Scope::Subjects(Vec::new()), None)?;
    let address = address_of(snapshot.view(), name)?;
    let message = render::test(snapshot.view(), fresh_id());
    let outcome = match Permits::new(writer.config()).transport(&snapshot.config, Some(&address)) {
        Ok(transport) => carry(context, &mut writer, &transport, &message)?,
        Err(outcome) => outcome,
    };
    let (ok, reason) = (outcome.went_out(), outcome.detail());
    let state = if let Outcome::Held(_) = outcome { "held" } else { outcome.state().as_str() };
    let result = NotifyTest { ok, provider: &address.provider, target: &address.target, state, reason };
    context.report(ok, &result, || format!("{state}: a test, at {address} ({reason})"))
}

#[derive(Serialize, JsonSchema)]
struct Prepared {
    notifier: String,
    r#type: NotifierType,
    mode: NotifierMode,
    task_id: TaskId,
    domain: Domain,
    target: String,
    template: String,
    text: String,
    recorded_reason: String,
    #[serde(skip)]
    transport: Transport,
    #[serde(skip)]
    message: Message,
}

#[derive(Serialize, JsonSchema)]
pub struct NotifyDryRun<'a> {
    ok: bool,
    #[serde(flatten)]
    prepared: &'a Prepared,
    record_intent: bool,
    recorded_state: Option<NotificationState>,
}

#[derive(Serialize, JsonSchema)]
pub struct NotifySend<'a> {
    ok: bool,
    #[serde(flatten)]
    prepared: &'a Prepared,
    attempt_state: NotificationState,
    delivery_state: NotificationState,
    error: Option<&'a str>,
}

impl Prepared {
    fn notification(&self, state: NotificationState, reason: String) -> Notification {
        let (provider, target) =
            (Some(format!("{}{}", Notification::BY_NOTIFIER, self.notifier)), Some(self.target.clone()));
        let bare = Notification::new(self.domain.clone(), state);
        Notification { provider, target, reason: Some(reason), ..bare }
    }
}

impl Notice {
    fn prepare(self, writer: &mut Writer, verb: &str) -> Result<Prepared> {
        let Self { notifier: name, task: task_id, domain, template, target } = self;
        let snapshot = writer.snapshot(Scope::Task(task_id.clone()), None)?;
        let (view, known) = (snapshot.view(), snapshot.config.external_notifiers.iter().map(|known| &known.name));
        let notifier = view.config.notifier(&name).ok_or_else(|| {
            Error::not_found(format!("there is no notifier \"{name}\"")).hint(text::suggestion(
                &name,
                known,
                "see `fairway notify notifiers`",
            ))
        })?;
        if notifier.mode == NotifierMode::Disabled {
            return Err(Error::refused(format!("notifier {name} is disabled")).hint("set its mode to dry_run or send"));
        }
        if !notifier.domains.is_empty() && !notifier.domains.contains(&domain) {
            return Err(Error::refused(format!("notifier {name} is only for {}", text::listed(&notifier.domains)))
                .hint(format!("add {domain} to its domains, or use another notifier")));
        }
        let configured =
            notifier.template_name.as_deref().map(label).transpose().map_err(|error| error.at("template_name"));
        let template = template.or(configured?).unwrap_or_else(|| "external_notification".into());
        let transport = Transport::notifier(notifier);
        let message = render::notice(view, transport.read_by(), fresh_id(), view.task(&task_id)?, &domain, &template);
        Ok(Prepared {
            r#type: notifier.kind,
            mode: notifier.mode,
            target: target.unwrap_or_else(|| name.clone()),
            text: message.text.clone(),
            recorded_reason: format!("external_notifier_{verb} template={template}"),
            notifier: name,
            task_id,
            domain,
            template,
            transport,
            message,
        })
    }

    fn rehearse(self, context: &Context, record_intent: bool) -> Exit {
        let mut writer = context.writer()?;
        let prepared = self.prepare(&mut writer, "intent")?;
        let state = record_intent.then_some(NotificationState::Intent);
        if let Some(state) = state {
            writer.write(|tx| {
                record_notice(tx, &prepared.task_id, prepared.notification(state, prepared.recorded_reason.clone()))
            })?;
        }
        let result = NotifyDryRun { ok: true, prepared: &prepared, record_intent, recorded_state: state };
        let recorded = if record_intent { "; the intent is recorded" } else { "" };
        context.report(true, &result, || {
            format!("{}\n\nnothing was sent to {}{recorded}", prepared.text, prepared.notifier)
        })
    }

    fn send(self, context: &Context) -> Exit {
        let mut writer = context.writer()?;
        let prepared = self.prepare(&mut writer, "attempted")?;
        let Prepared { notifier, task_id, domain, .. } = &prepared;
        if prepared.mode != NotifierMode::Send {
            return Err(Error::refused(format!("notifier {notifier} has mode {}", prepared.mode))
                .hint("set its mode to send, or use `fairway notify dry-run`"));
        }
        let outcome = carry(context, &mut writer, &prepared.transport, &prepared.message)?;
        let (ok, state, detail) = (outcome.went_out(), outcome.state(), outcome.detail());
        // Repeating a send that failed must try again.
        writer.caller.request_id.take_if(|_| !ok);
        // Both are recorded afterwards, so that a crash cannot leave a `sent` that never was.
        writer.write(|tx| {
            record_notice(
                tx,
                task_id,
                prepared.notification(NotificationState::Sent, prepared.recorded_reason.clone()),
            )?;
            let ending = format!("external_notifier_{}: {detail}", if ok { "delivered" } else { "failed" });
            (state != NotificationState::Sent)
                .then(|| record_notice(tx, task_id, prepared.notification(state, ending)))
                .transpose()
        })?;
        let result = NotifySend {
            ok,
            prepared: &prepared,
            attempt_state: NotificationState::Sent,
            delivery_state: state,
            error: (!ok).then_some(detail),
        };
        context.report(ok, &result, || format!("{state}: {task_id}/{domain}, by {notifier} ({detail})"))
    }
}
