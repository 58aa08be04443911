//! A tool is a struct of arguments. Its doc comments are what the model reads, and they count against every prompt.

use std::time::Duration;

use fairway_model::{Error, Result};
use rmcp::RoleServer;
use rmcp::model::{JsonObject, ProgressNotificationParam, ToolAnnotations};
use rmcp::service::RequestContext;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::oneshot;

use super::Client;
use super::receipts::{Receipt, Receipts};

/// Progress keeps a client from timing out a long wait.
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

pub trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const READ_ONLY: bool = false;

    /// Runs on a thread of its own. A text is answered as it is, and anything else as JSON.
    fn run(self, call: &mut Call) -> Result<Value>;
}

pub struct Call {
    pub client: Client,
    pub receipt: Receipt,
    pub reply: Reply,
}

pub struct Reply(Option<oneshot::Sender<Result<Value>>>);

impl Reply {
    /// Answers now, for a tool that has more to do afterwards. Only the first answer counts.
    pub fn send(&mut self, answer: Result<Value>) {
        if let Some(reply) = self.0.take() {
            reply.send(answer).unwrap_or_default();
        }
    }
}

pub struct Entry {
    pub name: &'static str,
    read_only: bool,
    schema: fn() -> Schema,
    run: fn(JsonObject, &mut Call) -> Result<Value>,
}

impl Entry {
    pub const fn of<T: Tool>() -> Self {
        Self { name: T::NAME, read_only: T::READ_ONLY, schema: plain_schema::<T>, run: parse_and_run::<T> }
    }

    pub fn describe(&self) -> rmcp::model::Tool {
        let mut schema = (self.schema)().as_object().cloned().unwrap_or_default();
        let description = schema.remove("description").unwrap_or_default();
        let tool =
            rmcp::model::Tool::new(self.name, description.as_str().unwrap_or_default().replace('\n', " "), schema);
        if self.read_only { tool.with_annotations(ToolAnnotations::new().read_only(true)) } else { tool }
    }

    pub async fn call(
        &self,
        arguments: JsonObject,
        client: Client,
        receipts: &Receipts,
        context: &RequestContext<RoleServer>,
    ) -> Result<Value> {
        let ((reply, mut answer), run) = (oneshot::channel(), self.run);
        let mut call = Call { client, receipt: receipts.expect(&context.id), reply: Reply(Some(reply)) };
        tokio::task::spawn_blocking(move || {
            let outcome = run(arguments, &mut call);
            call.reply.send(outcome);
        });
        let started = tokio::time::Instant::now();
        loop {
            if let Ok(answer) = tokio::time::timeout(PROGRESS_EVERY, &mut answer).await {
                return answer.unwrap_or_else(|_| Err(Error::refused(format!("{} failed unexpectedly", self.name))));
            }
            if let Some(token) = context.meta.get_progress_token() {
                let seconds = started.elapsed().as_secs_f64().round();
                let progress =
                    ProgressNotificationParam::new(token, seconds).with_message(format!("waited {seconds}s"));
                // A client that has gone is noticed by the transport.
                context.peer.notify_progress(progress).await.unwrap_or_default();
            }
        }
    }
}

fn parse_and_run<T: Tool>(mut arguments: JsonObject, call: &mut Call) -> Result<Value> {
    // Models fill in arguments that they mean to leave out.
    arguments.retain(|_, value| !value.is_null() && value != "");
    let unreadable = |error| Error::usage(format!("{error}")).hint(format!("see the arguments of {}", T::NAME));
    serde_path_to_error::deserialize::<_, T>(Value::Object(arguments)).map_err(unreadable)?.run(call)
}

/// The part of JSON Schema that every model's API takes: no references, no unions and no formats.
fn plain_schema<T: JsonSchema>() -> Schema {
    let simplify = |schema: &mut Schema| {
        for key in ["title", "format", "default", "minimum", "additionalProperties"] {
            schema.remove(key);
        }
        if let Some(kind) = schema.get("type").and_then(|kinds| kinds.get(0)).cloned() {
            schema.insert("type".into(), kind);
        }
        if let Some(Value::Array(words)) = schema.get_mut("enum") {
            words.retain(|word| !word.is_null());
        }
    };
    let mut settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(simplify));
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    settings.into_generator().into_root_schema_for::<T>()
}
