//! `advisory ask`: each provider in turn, with one retry each, until one gives an answer that can be used.

use std::fmt;
use std::time::Instant;

use fairway_model::config::{Adapter, ProviderType};
use fairway_model::usage::Usage;
use fairway_model::{Error, ErrorKind, Result, text};
use fairway_queries::{advice_packet, check_advice};
use fairway_rules::advisory::{Packet, Redactor, Submission, Verdict};
use fairway_watching::{Writer, record_advice, record_usage};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};

use super::command::Request;
use super::provider::{Question, Reply, Said};
use super::{agent, server};
use crate::transport::program::Launcher;
use crate::transport::{Outcome, Step};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema, strum::Display)]
#[schemars(rename = "AskOutcome")]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Ending {
    Valid,
    Invalid,
    LowConfidence,
    // It may work later.
    Unavailable,
    Failed,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "AskAttempt")]
struct Attempt {
    provider: String,
    outcome: Ending,
    issues: Vec<String>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Consultation {
    /// On the answer that was taken, or else on the last that was given.
    #[serde(flatten)]
    verdict: Verdict,
    needs_person: bool,
    attempts: Vec<Attempt>,
    /// With `--show-packet`: the last one that was sent.
    packet: Option<Packet>,
}

struct Asker<'a> {
    writer: &'a mut Writer,
    request: &'a Request,
    runtime: Runtime,
    launcher: Launcher,
    redactor: Redactor,
    /// An answer less confident than this goes to the next provider.
    escalate_below: f64,
    result: Consultation,
}

pub fn ask(writer: &mut Writer, launcher: Launcher, request: &Request) -> Result<Consultation> {
    // Asking costs money.
    writer.refuse_repeat()?;
    let config = writer.config();
    let names = request.providers.iter().flat_map(|names| text::lenient::split(names));
    let mut adapters = names.map(|name| config.adapter(name)).collect::<Result<Vec<_>>>()?;
    if adapters.is_empty() {
        adapters.push(config.adapter(Adapter::DEFAULT)?);
    }
    for adapter in &adapters {
        adapter.refuse_if_disabled()?;
        if request.record {
            adapter.refuse_if_report_only()?;
        }
    }
    let redactor = Redactor::new(&config, launcher.secrets.iter().flat_map(std::env::var));
    let min_confidence = config.advisory.min_confidence;
    let mut asker = Asker {
        writer,
        request,
        redactor,
        launcher,
        runtime: crate::host::runtime()?,
        escalate_below: if adapters.len() > 1 { min_confidence } else { 0.0 },
        result: Consultation { verdict: Verdict::default(), needs_person: true, attempts: Vec::new(), packet: None },
    };
    for adapter in &adapters {
        let submission = match asker.consult(adapter) {
            // A provider that may do nothing here is no reason not to ask the next.
            Err(error) if error.kind == ErrorKind::Refused && adapters.len() > 1 => {
                asker.note(adapter, Ending::Failed, vec![error.to_string()], &Usage::default());
                None
            }
            other => other?,
        };
        if let Some(submission) = submission {
            let mut result = Consultation { needs_person: false, ..asker.result };
            if request.record {
                result.verdict = record_advice(asker.writer, &submission)?;
            }
            let unsure = result.verdict.confidence() < min_confidence;
            result.verdict.warnings.extend(unsure.then(|| format!("its confidence is under {min_confidence}")));
            return Ok(result);
        }
    }
    let mut result = asker.result;
    result.verdict.issues = result.attempts.last().map(|last| last.issues.clone()).unwrap_or_default();
    (result.verdict.ok, result.verdict.suggested_command) = (false, None);
    Ok(result)
}

impl Asker<'_> {
    /// The provider's answer, if it gave one that can be used.
    fn consult(&mut self, adapter: &Adapter) -> Result<Option<Submission>> {
        let packet = advice_packet(self.writer, &self.request.task_id, self.request.job, adapter, &self.redactor)?;
        self.result.packet = self.request.show_packet.then(|| packet.clone());
        let (mut reasons, mut rejected) = (Vec::new(), None);
        for _ in 0..if adapter.kind == ProviderType::RulesOnly { 1 } else { 2 } {
            let (question, started) = (Question { adapter, packet: &packet, reasons: &reasons }, Instant::now());
            let (mut draft, usage) = match self.until_interrupted(self.send(&question))? {
                Ok(None) => (packet.own_answer(), Usage::default()),
                Ok(Some(Reply { said, usage })) => {
                    self.record_usage(adapter, usage.clone(), started)?;
                    match said {
                        Said::Text(reply) => (packet.read_reply(&reply, &self.redactor), usage),
                        Said::CutShort => {
                            reasons = vec!["the answer was cut short; it must be briefer".into()];
                            self.note(adapter, Ending::Invalid, reasons.clone(), &usage);
                            continue;
                        }
                        Said::Refusal => {
                            self.note(adapter, Ending::Failed, vec!["the model refused to answer".into()], &usage);
                            break;
                        }
                    }
                }
                Err(failure) => {
                    let ending =
                        if matches!(failure, Outcome::Failed { .. }) { Ending::Unavailable } else { Ending::Failed };
                    self.note(adapter, ending, vec![failure.detail().into()], &Usage::default());
                    break;
                }
            };
            if let Some(earlier) = &rejected {
                draft.keep_risks_of(earlier);
            }
            let mut submission = Submission {
                task_id: self.request.task_id.clone(),
                draft,
                provider: Some(adapter.name.clone()),
                authorized_by: None,
                redactor: self.redactor.clone(),
            };
            self.result.verdict = check_advice(self.writer, &submission)?;
            let confidence = self.result.verdict.confidence();
            if !self.result.verdict.ok {
                (reasons, rejected) = (self.result.verdict.issues.clone(), self.result.verdict.recommendation.clone());
                self.note(adapter, Ending::Invalid, reasons.clone(), &usage);
            } else if confidence < self.escalate_below {
                let why = format!("its confidence, {confidence}, is under {}", self.escalate_below);
                self.note(adapter, Ending::LowConfidence, vec![why], &usage);
                break;
            } else {
                self.note(adapter, Ending::Valid, Vec::new(), &usage);
                // Only now, because no retry of the model's could mend who authorises it.
                submission.authorized_by = self.request.authorized_by.clone();
                return Ok(Some(submission));
            }
        }
        Ok(None)
    }

    /// An agent CLI has a process group of its own, which Ctrl-C does not reach. Dropping `work` ends it.
    fn until_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.runtime.block_on(async {
            let listen =
                |kind| signal(kind).map_err(|error| Error::try_again(format!("cannot catch signals: {error}")));
            let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
            tokio::select! {
                done = work => return Ok(done),
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            Err(Error::try_again("interrupted before an answer came"))
        })
    }

    /// `None` when the rules answer, and nothing is sent.
    async fn send(&self, question: &Question<'_>) -> Step<Option<Reply>> {
        Ok(Some(match question.adapter.kind {
            ProviderType::RulesOnly => return Ok(None),
            ProviderType::Noop => return Err(Outcome::Refused("its type is noop, which gives no advice".into())),
            ProviderType::Ollama => server::ollama(question).await?,
            ProviderType::LlamaCpp => server::llama_cpp(question).await?,
            ProviderType::OpenAiCompatible => server::openai_compatible(question).await?,
            ProviderType::Codex => agent::codex(&self.launcher, question).await?,
            ProviderType::Claude => agent::claude(&self.launcher, question).await?,
            ProviderType::Gemini => agent::gemini(&self.launcher, question).await?,
        }))
    }

    fn note(&mut self, adapter: &Adapter, outcome: Ending, issues: Vec<String>, usage: &Usage) {
        let (input_tokens, output_tokens) = (usage.input_tokens, usage.output_tokens);
        self.result.attempts.push(Attempt {
            provider: adapter.name.clone(),
            outcome,
            issues,
            input_tokens,
            output_tokens,
        });
    }

    /// A reply costs tokens whether or not it is of any use.
    fn record_usage(&mut self, adapter: &Adapter, usage: Usage, started: Instant) -> Result<()> {
        let usage = Usage {
            provider: text::given(adapter.provider.clone()).unwrap_or_else(|| adapter.kind.to_string()),
            model: usage.model.or(adapter.model.clone()),
            phase: Some("advisory".into()),
            elapsed_seconds: Some(started.elapsed().as_secs_f64()),
            metadata: [("adapter".into(), adapter.name.clone()), ("job".into(), self.request.job.to_string())].into(),
            ..usage
        };
        // A request id stands for the advice. Tokens that a repeat spends are spent again.
        let request_id = self.writer.caller.request_id.take();
        let recorded = record_usage(self.writer, &self.request.task_id, usage);
        self.writer.caller.request_id = request_id;
        recorded.map(drop)
    }
}

impl Consultation {
    pub fn exit_code(&self) -> u8 {
        match () {
            () if self.verdict.ok => 0,
            () if self.attempts.iter().all(|attempt| attempt.outcome == Ending::Unavailable) => {
                ErrorKind::TryAgain.exit_code()
            }
            () => ErrorKind::Refused.exit_code(),
        }
    }
}

impl fmt::Display for Consultation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(packet) = &self.packet {
            writeln!(f, "{}\n", serde_json::to_string_pretty(packet).map_err(|_| fmt::Error)?)?;
        }
        for attempt in self.attempts.iter().filter(|attempt| attempt.outcome != Ending::Valid) {
            writeln!(f, "{}: {}", attempt.provider, attempt.outcome)?;
            attempt.issues.iter().try_for_each(|issue| writeln!(f, "  - {}", text::one_line(issue)))?;
        }
        if self.needs_person { f.write_str("no usable advice: this needs a person") } else { self.verdict.fmt(f) }
    }
}
