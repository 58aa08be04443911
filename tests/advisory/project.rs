//! A project with work in every state, and a mock model behind each of its adapters.

use fairway_tests::{Run, Sandbox};
use serde_json::{Value, json};

use crate::mock::{KEY, Mock, Reply};

pub const CONFIG: &str = r#"
roles = [{ name = "backend" }, { name = "ops" }, { name = "security" }]
gates = { require_evidence_before_done = true }
advisory_provider_adapters = [
    { name = "ollama", type = "local_ollama", model = "small", endpoint_env = "MODEL_HOST" },
    { name = "llama", type = "local_llamacpp", endpoint_env = "MODEL_URL" },
    { name = "hosted", provider = "acme", type = "openai-compatible", model = "large", trust = "high", endpoint_env = "MODEL_URL", token_env = "MODEL_KEY" },
    { name = "narrow", type = "local_llamacpp", endpoint_env = "MODEL_URL", allowed_actions = "inspect_task" },
    { name = "shown", type = "local_llamacpp", endpoint_env = "MODEL_URL", mode = "report_only" },
    { name = "off", type = "local_llamacpp", endpoint_env = "MODEL_URL", mode = "disabled" },
    { name = "hasty", type = "local_llamacpp", endpoint_env = "MODEL_URL", timeout = "200ms" },
]
"#;

pub struct Project {
    pub sandbox: Sandbox,
    pub mock: Mock,
}

impl std::ops::Deref for Project {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Project {
    /// T-1 is in review: ops has approved, and security has not answered.
    pub fn new() -> Self {
        let (mut sandbox, mock) = (Sandbox::with_config(CONFIG), Mock::start());
        sandbox.set("MODEL_HOST", &mock.url).set("MODEL_URL", format!("{}/v1", mock.url)).set("MODEL_KEY", KEY);
        sandbox.all(
            "add T-1 --title 'Add login' --role backend --review-domains ops,security
             claim T-1
             route review T-1
             record review T-1 --domain ops --reviewer olga --verdict approve",
        );
        Self { sandbox, mock }
    }

    /// Records evidence, and gives its id.
    pub fn evidence(&self, task: &str, command: &str, result: &str) -> Value {
        self.json(&format!("record evidence {task} --command-text '{command}' --result {result}"))["id"].clone()
    }

    pub fn validate(&self, advice: &Value, flags: &str) -> Run {
        self.write("advice.json", advice.to_string());
        self.run(&format!("advisory validate --file advice.json --json {flags}"))
    }

    /// Asks a model that gives this answer however often it is asked.
    pub fn ask(&self, advice: &Value, flags: &str) -> Run {
        self.mock.script([Reply::json(advice), Reply::json(advice)]);
        self.run(&format!("advisory ask {} --json {flags}", advice["task_id"].as_str().unwrap()))
    }

    pub fn advice_on(&self, task: &str) -> Vec<Value> {
        self.json(&format!("task-detail {task}"))["advice"].as_array().unwrap().clone()
    }
}

/// Valid advice on T-1, with `changes` made to it. A null takes the key out.
pub fn advice(changes: Value) -> Value {
    let mut advice = json!({
        "action": "wake_provider",
        "task_id": "T-1",
        "target_role": "security",
        "confidence": 0.76,
        "requires_human": false,
        "rationale": "One review is still open.",
        "risk_flags": [],
        "cited_fairway_facts": ["task:T-1 status=review"],
    });
    let fields = advice.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    advice
}
