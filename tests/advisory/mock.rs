//! A model server that speaks Ollama's chat API and OpenAI's chat completions, and refuses what they would refuse.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

/// It looks like no known kind of key, so only knowing it can keep it out.
pub const KEY: &str = "open-sesame-please";

#[derive(Clone)]
pub enum Reply {
    Says(String),
    CutShort,
    Refuses,
    /// An HTTP status and a body.
    Raw(u16, String),
    Hangs,
}

impl Reply {
    pub fn json(advice: &Value) -> Self {
        Self::Says(advice.to_string())
    }
}

#[derive(Default)]
struct Script {
    replies: VecDeque<Reply>,
    requests: Vec<Value>,
}

pub struct Mock {
    pub url: String,
    script: Arc<Mutex<Script>>,
    _runtime: tokio::runtime::Runtime,
}

impl Mock {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, script) = (format!("http://{}", listener.local_addr().unwrap()), Arc::default());
        let routes = Router::new().route("/api/chat", post(chat)).route("/v1/chat/completions", post(chat));
        runtime.spawn(axum::serve(listener, routes.with_state(Arc::clone(&script))).into_future());
        Self { url, script, _runtime: runtime }
    }

    /// Forgets the requests so far.
    pub fn script(&self, replies: impl IntoIterator<Item = Reply>) {
        *self.script.lock().unwrap() = Script { replies: replies.into_iter().collect(), requests: Vec::new() };
    }

    pub fn requests(&self) -> Vec<Value> {
        self.script.lock().unwrap().requests.clone()
    }

    pub fn prompts(&self) -> Vec<String> {
        self.requests().iter().map(|request| request["messages"][0]["content"].as_str().unwrap().into()).collect()
    }
}

/// The rules of OpenAI's strict mode, with those of Anthropic's on bounds.
fn is_strict(schema: &Value) -> bool {
    let keys = ["type", "enum", "items", "properties", "required", "additionalProperties"];
    let plain = schema.as_object().is_some_and(|node| node.keys().all(|key| keys.contains(&key.as_str())));
    plain
        && schema["enum"] != json!([])
        && match schema["type"].as_str() {
            Some("object") => schema["properties"].as_object().is_some_and(|properties| {
                schema["additionalProperties"] == false
                    && schema["required"] == json!(properties.keys().collect::<Vec<_>>())
                    && properties.values().all(is_strict)
            }),
            Some("array") => is_strict(&schema["items"]),
            other => other.is_some(),
        }
}

fn fault(ollama: bool, headers: &HeaderMap, request: &Value) -> Option<StatusCode> {
    let (format, hosted) = (&request["response_format"], request["model"] == "large");
    let chat = request["model"].is_string() && request["messages"][0]["role"] == "user";
    let well_formed = if ollama {
        // Without `stream: false` it would answer in lines.
        request["stream"] == false && request["format"]["type"] == "object"
    } else {
        let schema = &format["json_schema"]["schema"];
        let named = format["type"] == "json_schema" && format["json_schema"]["name"].is_string();
        format.is_null() || named && if hosted { is_strict(schema) } else { schema["type"] == "object" }
    };
    let key = headers.get("authorization").and_then(|value| value.to_str().ok());
    if key != hosted.then(|| format!("Bearer {KEY}")).as_deref() {
        return Some(StatusCode::UNAUTHORIZED);
    }
    // Not 400, which would only make the client try again without a schema.
    (!chat || !well_formed).then_some(StatusCode::IM_A_TEAPOT)
}

async fn chat(
    State(script): State<Arc<Mutex<Script>>>,
    uri: Uri,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let ollama = uri.path() == "/api/chat";
    if let Some(status) = fault(ollama, &headers, &request) {
        return (status, format!("bad request, with {headers:?}")).into_response();
    }
    let reply = {
        let mut script = script.lock().unwrap();
        script.requests.push(request.clone());
        script.replies.pop_front().unwrap_or(Reply::Raw(410, "asked more often than was scripted".into()))
    };
    let (content, refusal, reason) = match reply {
        Reply::Says(content) => (Some(content), None, "stop"),
        Reply::CutShort => (Some("{\"action\": \"insp".into()), None, "length"),
        Reply::Refuses => (None, Some("I cannot help with that."), "stop"),
        Reply::Raw(status, body) => return (StatusCode::from_u16(status).unwrap(), body).into_response(),
        Reply::Hangs => return std::future::pending().await,
    };
    Json(if ollama {
        json!({
            "model": request["model"], "created_at": "2027-01-01T09:00:00Z",
            "message": {"role": "assistant", "content": content.as_deref().or(refusal)},
            "done": true, "done_reason": reason, "prompt_eval_count": 700, "eval_count": 60,
        })
    } else {
        json!({
            "id": "chatcmpl-1", "object": "chat.completion", "created": 1_798_794_000, "model": request["model"],
            "choices": [{"index": 0, "finish_reason": reason, "message": {"role": "assistant", "content": content, "refusal": refusal}}],
            "usage": {"prompt_tokens": 700, "completion_tokens": 60, "total_tokens": 760, "prompt_tokens_details": {"cached_tokens": 100}},
        })
    })
    .into_response()
}
