//! Which usage may be recorded, and what it cost by today's `[[provider_model_prices]]`.

use fairway_model::config::{Config, ModelPrice};
use fairway_model::spending::{Spend, Tokens};
use fairway_model::usage::Usage;
use fairway_model::{Error, Result, text};

/// Each kind of token that needs a price, with that price and its key in the config.
fn parts(price: &ModelPrice, tokens: Tokens) -> impl Iterator<Item = (u64, Option<f64>, &'static str)> {
    let (input, output) = (price.input_per_million, price.output_per_million);
    let brief_writes = tokens.cache_write.saturating_sub(tokens.cache_write_1h);
    let writes = [
        (brief_writes, price.cache_write_per_million, "cache_write_per_million"),
        (tokens.cache_write_1h, price.cache_write_1h_per_million, "cache_write_1h_per_million"),
    ];
    let others = [
        (tokens.input, input, "input_per_million"),
        (tokens.output.saturating_sub(tokens.reasoning), output, "output_per_million"),
        (tokens.cache_read, price.cached_input_per_million.or(input), "input_per_million"),
        (tokens.reasoning, price.reasoning_per_million.or(output), "output_per_million"),
    ];
    others.into_iter().chain(writes.into_iter().filter(|(tokens, ..)| *tokens > 0))
}

fn price_of<'c>(spend: &Spend, config: &'c Config) -> Option<&'c ModelPrice> {
    let of_provider =
        || config.provider_model_prices.iter().filter(|price| price.provider.eq_ignore_ascii_case(&spend.provider));
    let own = |price: &&ModelPrice| {
        price.model.as_ref().zip(spend.model.as_ref()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
    };
    let general = |price: &&ModelPrice| matches!(price.model.as_deref(), None | Some("" | "*"));
    of_provider().find(own).or_else(|| of_provider().find(general))
}

/// `None` when a price is missing.
pub(crate) fn cost_of(spend: &Spend, config: &Config) -> Option<f64> {
    let price = price_of(spend, config)?;
    let by_parts = |tokens| parts(price, tokens).map(|(tokens, rate, _)| Some(tokens as f64 * rate?)).sum();
    let millionths = spend.tokens.and_then(by_parts).or_else(|| Some(spend.total as f64 * price.total_per_million?))?;
    Some(millionths / 1e6)
}

/// `None` when a count or a price is missing.
pub fn estimated_cost(usage: &Usage, config: &Config) -> Option<f64> {
    usage.total().and_then(|_| cost_of(&usage.spend()?, config))
}

/// The first model that cannot be priced, and the change to the config that would price it.
pub(crate) fn missing_price(spent: &[Spend], config: &Config) -> Option<(String, String)> {
    let spend = spent.iter().find(|spend| cost_of(spend, config).is_none())?;
    let (provider, model) =
        (text::excerpt(&spend.provider, 40), text::excerpt(spend.model.as_deref().unwrap_or("*"), 100));
    let entry = format!("[[provider_model_prices]] entry with provider = {provider:?} and model = {model:?}");
    let edit = match price_of(spend, config) {
        None => format!("add a {entry}"),
        Some(price) => {
            let lacking = spend.tokens.and_then(|tokens| parts(price, tokens).find(|(_, rate, _)| rate.is_none()));
            format!("set {} in a {entry}", lacking.map_or("total_per_million", |(.., key)| key))
        }
    };
    Some((format!("{provider}/{model}"), edit))
}

/// A small cost must not read as none.
pub(crate) fn money(cost: f64) -> String {
    if cost > 0.0 && cost < 0.01 { cost.to_string() } else { format!("{cost:.2}") }
}

/// A metadata key that holds one of these would carry a secret or a conversation.
const PRIVATE_WORDS: &str = "secret password passwd credential authorization bearer cookie apikey privatekey \
                             accesskey prompt transcript message content";

/// These are harmless inside a longer key, such as `input_kind` or `token_limit`.
const PRIVATE_ENDINGS: &[&str] = &["token", "input", "output", "body", "response", "completion"];

pub fn check_usage(usage: &Usage) -> Result<()> {
    text::required(&usage.provider, "--provider")?;
    let exceeds = |part: Option<u64>, whole: Option<u64>| part.zip(whole).is_some_and(|(part, whole)| part > whole);
    let parts = [usage.cached_input_tokens, usage.cache_write_input_tokens, usage.uncached_input_tokens];
    let parts = parts.into_iter().flatten().reduce(u64::saturating_add);
    let known = usage.input().unwrap_or(0).saturating_add(usage.output_tokens.unwrap_or(0));
    let contradictions = [
        (
            exceeds(parts, usage.input_tokens),
            "cached and uncached input are more than --input-tokens, which includes both",
            "if the provider counts cached input apart, pass its input as --uncached-input-tokens",
        ),
        (
            exceeds(Some(known), usage.total_tokens),
            "input and output are more than --total-tokens",
            "leave the total out",
        ),
        (
            exceeds(usage.started_token_snapshot, usage.completed_token_snapshot),
            "--completed-token-snapshot is below --started-token-snapshot",
            "if the counter restarted, pass --total-tokens instead",
        ),
        (
            usage.started_at.zip(usage.completed_at).is_some_and(|(start, end)| end < start),
            "--completed-at is before --started-at",
            "check both offsets",
        ),
        (
            usage.elapsed_seconds.is_some_and(|seconds| !seconds.is_finite() || seconds < 0.0),
            "--elapsed-seconds must be zero or more",
            "leave it out if it is unknown",
        ),
    ];
    if let Some((_, problem, hint)) = contradictions.into_iter().find(|(found, ..)| *found) {
        return Err(Error::refused(problem).hint(hint));
    }
    match usage.metadata.keys().find(|key| is_private(key)) {
        Some(key) => {
            Err(Error::refused(format!("the metadata key \"{}\" names a secret or content", text::excerpt(key, 60)))
                .hint("usage holds only counts and labels; leave it out"))
        }
        None => Ok(()),
    }
}

fn is_private(key: &str) -> bool {
    let letters: String = key.to_lowercase().chars().filter(char::is_ascii_alphabetic).collect();
    // A count of tokens, such as `prompt_tokens`, is what usage is for.
    !letters.ends_with("tokens")
        && (PRIVATE_WORDS.split_whitespace().any(|word| letters.contains(word))
            || PRIVATE_ENDINGS.iter().any(|word| letters.ends_with(word)))
}
