//! `[[advisory_provider_adapters]]`: who may be asked, and how far they are trusted. Metadata only.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::requirements::variable_name;
use crate::advisory::AdviceAction;
use crate::config::Config;
use crate::text::lenient::list;
use crate::{Error, ErrorKind, Result, Span, text};

vocabulary! {
    #[derive(Default)]
    pub enum ProviderType("provider type") {
        #[default]
        Noop = "noop",
        RulesOnly = "rules-only",
        Ollama = "local_ollama" | "ollama",
        LlamaCpp = "local_llamacpp" | "llamacpp",
        OpenAiCompatible = "openai-compatible",
        Codex = "codex",
        Claude = "claude",
        Gemini = "gemini",
    }
}

vocabulary! {
    #[derive(Default)]
    pub enum AdapterMode("adapter mode") {
        #[default]
        Advisory = "advisory",
        ReportOnly = "report_only",
        Disabled = "disabled",
    }
}

vocabulary! {
    #[derive(Default)]
    pub enum Trust("trust") {
        #[default]
        Low = "low",
        Medium = "medium",
        High = "high",
    }
}

/// Someone who can be asked for advice. Addresses and keys come only from the variables that it names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Adapter {
    /// What `--provider` takes.
    pub name: String,
    /// The label under which its usage is recorded and priced. Default: its type.
    pub provider: Option<String>,
    /// Default `noop`, which gives no advice.
    #[serde(rename = "type", default)]
    pub kind: ProviderType,
    /// Advice from a `report_only` adapter is shown and never recorded. Default `advisory`.
    #[serde(default)]
    pub mode: AdapterMode,
    /// High-risk advice from a `low` adapter is rejected. Default `low`.
    #[serde(default)]
    pub trust: Trust,
    /// Needed to ask `local_ollama` and `openai-compatible`. The others have a default of their own.
    pub model: Option<String>,
    /// The variable that holds the base URL. Without it, the local types use their usual port on 127.0.0.1.
    pub endpoint_env: Option<String>,
    /// The variable that holds the API key, if the server needs one.
    pub token_env: Option<String>,
    /// How long one reply may take. Default `2m`.
    #[serde(default = "usual_timeout")]
    pub timeout: Span,
    /// Labels for people. Only shown.
    #[serde(default, deserialize_with = "list")]
    pub capabilities: Vec<String>,
    /// The actions that it may recommend. With none, all nine.
    #[serde(default, deserialize_with = "list")]
    pub allowed_actions: Vec<AdviceAction>,
}

fn usual_timeout() -> Span {
    Span::seconds(120)
}

impl Adapter {
    /// The provider that every project has, and that is asked when none is named.
    pub const DEFAULT: &str = "rules-only";

    fn built_in(kind: ProviderType) -> Self {
        Self {
            name: kind.to_string(),
            provider: None,
            kind,
            mode: AdapterMode::Advisory,
            trust: Trust::High,
            model: None,
            endpoint_env: None,
            token_env: None,
            timeout: usual_timeout(),
            capabilities: Vec::new(),
            allowed_actions: Vec::new(),
        }
    }

    pub fn variables(&self) -> impl Iterator<Item = &String> {
        self.endpoint_env.iter().chain(&self.token_env)
    }

    pub fn allows(&self, action: AdviceAction) -> bool {
        self.allowed_actions.is_empty() || self.allowed_actions.contains(&action)
    }

    pub fn refuse_if_disabled(&self) -> Result<()> {
        if self.mode != AdapterMode::Disabled {
            return Ok(());
        }
        Err(Error::refused(format!("provider {} is disabled", self.name)).hint("set its mode to \"advisory\""))
    }

    pub fn refuse_if_report_only(&self) -> Result<()> {
        if self.mode != AdapterMode::ReportOnly {
            return Ok(());
        }
        Err(Error::refused(format!("provider {} is report_only, so its advice is not recorded", self.name))
            .hint("leave out --record-evidence"))
    }
}

impl Config {
    /// The built-in adapter, unless the config has one of that name, and then the configured ones.
    pub fn adapters(&self, include_disabled: bool) -> Vec<Adapter> {
        let configured = &self.advisory_provider_adapters;
        let replaced = configured.iter().any(|adapter| adapter.name == Adapter::DEFAULT);
        let built_in = (!replaced).then(|| Adapter::built_in(ProviderType::RulesOnly));
        let all = built_in.into_iter().chain(configured.iter().cloned());
        all.filter(|adapter| include_disabled || adapter.mode != AdapterMode::Disabled).collect()
    }

    pub fn adapter(&self, name: &str) -> Result<Adapter> {
        let adapters = self.adapters(true);
        if let Some(exact) = adapters.iter().find(|adapter| adapter.name == name) {
            return Ok(exact.clone());
        }
        let words: Vec<_> = adapters.iter().map(|adapter| (adapter.name.as_str(), adapter)).collect();
        text::pick("provider", name, &words).cloned().or_else(|unknown| match name.parse() {
            Ok(ProviderType::Noop) => Ok(Adapter::built_in(ProviderType::Noop)),
            Ok(kind) => Err(Error::refused(unknown.message)
                .hint(format!("add an [[advisory_provider_adapters]] entry with name and type both \"{kind}\""))),
            Err(_) => Err(Error { kind: ErrorKind::Refused, ..unknown }),
        })
    }
}

/// The dotted path of the first offending key, and what is wrong with it.
pub(super) fn check_config(config: &Config) -> Result<(), (String, Error)> {
    if !(0.0..=1.0).contains(&config.advisory.min_confidence) {
        let error = Error::refused("min_confidence must be between 0 and 1").hint("write it like 0.5");
        return Err(("advisory.min_confidence".into(), error));
    }
    for (index, adapter) in config.advisory_provider_adapters.iter().enumerate() {
        let key = |name: &str| format!("advisory_provider_adapters.{index}.{name}");
        variable_name(key("endpoint_env"), adapter.endpoint_env.as_deref())?;
        variable_name(key("token_env"), adapter.token_env.as_deref())?;
        if adapter.name.contains(',') {
            return Err((key("name"), Error::refused("a comma parts the names in --provider").hint("leave it out")));
        }
        if adapter.name == Adapter::DEFAULT && adapter.kind != ProviderType::RulesOnly {
            let error = Error::refused("rules-only is asked when no provider is named, so it must send nothing");
            return Err((key("name"), error.hint("rename this adapter, or set type = \"rules-only\"")));
        }
        if adapter.timeout <= Span::ZERO {
            return Err((key("timeout"), Error::refused("the timeout is zero").hint("write it like 2m")));
        }
    }
    Ok(())
}
