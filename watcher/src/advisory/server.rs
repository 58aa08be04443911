//! Models behind HTTP: Ollama's own chat API, and the chat completions of llama.cpp and the like.

use fairway_model::config::{Adapter, ProviderType};
use reqwest::header::{AUTHORIZATION, HeaderValue};
use reqwest::{StatusCode, Url};
use serde_json::{Value, json};

use super::provider::{Question, Reply, Said, tokens};
use crate::transport::{Outcome, Step, http};

const LONGEST_ANSWER_TOKENS: usize = 1024;
/// Ollama silently cuts a prompt that overflows its context, which is 4,096 tokens on a small machine.
const SMALLEST_CONTEXT: usize = 8192;

pub async fn ollama(question: &Question<'_>) -> Step<Reply> {
    let prompt = question.prompt();
    let context = (prompt.len() / 2 + LONGEST_ANSWER_TOKENS).next_power_of_two().max(SMALLEST_CONTEXT);
    let request = json!({
        "model": model(question.adapter)?,
        "messages": [{"role": "user", "content": prompt}],
        "stream": false,
        "think": false,
        "format": question.packet.bounded_schema(),
        "options": {"temperature": 0, "num_ctx": context, "num_predict": LONGEST_ANSWER_TOKENS},
    });
    let reply = parsed(post(question, &request).await?, "/message")?;
    let cut = reply["done_reason"] == "length" || reply["done"] == false;
    Ok(Reply {
        said: if cut { Said::CutShort } else { Said::text(&reply["message"]["content"]) },
        usage: tokens(reply["prompt_eval_count"].as_u64(), None, reply["eval_count"].as_u64()),
    })
}

pub async fn llama_cpp(question: &Question<'_>) -> Step<Reply> {
    let request = json!({
        "model": question.adapter.model.as_deref().unwrap_or("default"),
        "messages": [{"role": "user", "content": question.prompt()}],
        "temperature": 0,
        "max_tokens": LONGEST_ANSWER_TOKENS,
        "chat_template_kwargs": {"enable_thinking": false},
        "response_format": response_format(&question.packet.bounded_schema()),
    });
    completion(post(question, &request).await?)
}

/// Sends no temperature and no token limit: reasoning models refuse the one, and servers disagree on the other's name.
pub async fn openai_compatible(question: &Question<'_>) -> Step<Reply> {
    let plain =
        json!({"model": model(question.adapter)?, "messages": [{"role": "user", "content": question.prompt()}]});
    let mut constrained = plain.clone();
    constrained["response_format"] = response_format(&question.packet.schema());
    completion(match post(question, &constrained).await? {
        // Not every server can hold a model to a schema.
        refused if matches!(refused.status, StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY) => {
            post(question, &plain).await?
        }
        reply => reply,
    })
}

fn response_format(schema: &Value) -> Value {
    json!({"type": "json_schema", "json_schema": {"name": "advice", "strict": true, "schema": schema}})
}

fn completion(reply: http::Reply) -> Step<Reply> {
    let reply = parsed(reply, "/choices/0/message")?;
    let (choice, usage) = (&reply["choices"][0], &reply["usage"]);
    let refused = choice["message"]["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty());
    let said = match choice["finish_reason"].as_str() {
        _ if refused => Said::Refusal,
        Some("content_filter") => Said::Refusal,
        Some("length") => Said::CutShort,
        _ => Said::text(&choice["message"]["content"]),
    };
    let cached = usage["prompt_tokens_details"]["cached_tokens"].as_u64();
    Ok(Reply { said, usage: tokens(usage["prompt_tokens"].as_u64(), cached, usage["completion_tokens"].as_u64()) })
}

fn model(adapter: &Adapter) -> Step<&str> {
    adapter.model.as_deref().ok_or(Outcome::Refused("it names no model; set `model` in its config entry".into()))
}

fn variable(name: &str) -> Step<String> {
    let value = fairway_model::text::given(std::env::var(name).ok());
    Ok(value.ok_or_else(|| Outcome::Refused(format!("{name} is not set; export it, then ask again")))?.trim().into())
}

async fn post(question: &Question<'_>, body: &Value) -> Step<http::Reply> {
    let adapter = question.adapter;
    let base = adapter.endpoint_env.as_deref().map(variable).transpose()?;
    let url = endpoint(adapter.kind, base.as_deref()).map_err(|problem| Outcome::Refused(problem.into()))?;
    let mut request = http::post_json(&url, body.to_string().into_bytes())?;
    if let Some(name) = &adapter.token_env {
        let mut bearer = HeaderValue::try_from(format!("Bearer {}", variable(name)?))
            .map_err(|_| Outcome::Refused(format!("{name} holds characters that a key cannot have")))?;
        bearer.set_sensitive(true);
        request = request.header(AUTHORIZATION, bearer);
    }
    http::fetch(request, question.timeout()).await
}

fn endpoint(kind: ProviderType, base: Option<&str>) -> Result<Url, &'static str> {
    let base = match (kind, base) {
        // Ollama's own OLLAMA_HOST may leave out the scheme, and then the port too.
        (ProviderType::Ollama, Some(bare)) if !bare.contains("://") => {
            let (host, path) = bare.split_once('/').unwrap_or((bare, ""));
            let has_port = host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
            let local = if host.starts_with(':') { "127.0.0.1" } else { "" };
            &format!("http://{local}{host}{}/{path}", if has_port { "" } else { ":11434" })
        }
        (_, Some(base)) => base,
        (ProviderType::Ollama, None) => "http://127.0.0.1:11434",
        (ProviderType::LlamaCpp, None) => "http://127.0.0.1:8080",
        (_, None) => return Err("it has no address; set `endpoint_env` to the variable that holds its base URL"),
    };
    let mut url = http::parse_url(base).map_err(|_| "its endpoint_env must hold an http:// or https:// URL")?;
    let path = url.path().trim_end_matches('/');
    let root = path.strip_suffix("/v1").unwrap_or(path);
    url.set_path(&match kind {
        ProviderType::Ollama => format!("{root}/api/chat"),
        ProviderType::LlamaCpp => format!("{root}/v1/chat/completions"),
        _ => format!("{path}/chat/completions"),
    });
    Ok(url)
}

/// The body of a reply that has something at `answer`. No cause quotes the body, which may echo a key.
fn parsed(reply: http::Reply, answer: &str) -> Step<Value> {
    if reply.status == StatusCode::NOT_FOUND {
        return Err(Outcome::Refused(
            "HTTP 404 Not Found; check the base URL, and that the server has the model".into(),
        ));
    }
    if reply.status == StatusCode::BAD_REQUEST {
        let remedy = "check the model's name, and that its context holds 8,192 tokens";
        return Err(Outcome::Refused(format!("HTTP 400 Bad Request; {remedy}")));
    }
    let body = serde_json::from_slice(&reply.whole_body()?).ok().filter(|body: &Value| body.pointer(answer).is_some());
    body.ok_or(Outcome::Refused("the reply is not a chat reply; check the base URL and the adapter's type".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_leads_to_the_chat_path_however_it_is_written() {
        use ProviderType::{LlamaCpp, Ollama, OpenAiCompatible};
        for (kind, base, expected) in [
            (Ollama, None, "http://127.0.0.1:11434/api/chat"),
            (Ollama, Some("gpu.example:11434"), "http://gpu.example:11434/api/chat"),
            (Ollama, Some("gpu.example"), "http://gpu.example:11434/api/chat"),
            (Ollama, Some("[::1]"), "http://[::1]:11434/api/chat"),
            (Ollama, Some(":9000"), "http://127.0.0.1:9000/api/chat"),
            (Ollama, Some("https://gpu.example/v1/"), "https://gpu.example/api/chat"),
            (LlamaCpp, None, "http://127.0.0.1:8080/v1/chat/completions"),
            (LlamaCpp, Some("http://gpu.example/v1"), "http://gpu.example/v1/chat/completions"),
            (OpenAiCompatible, Some("https://a.example/x/v1/?v=2"), "https://a.example/x/v1/chat/completions?v=2"),
        ] {
            assert_eq!(endpoint(kind, base).unwrap().as_str(), expected);
        }
        assert!(endpoint(OpenAiCompatible, None).is_err());
    }
}
