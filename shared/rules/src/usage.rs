//! Which usage may be recorded, and what it cost by today's `[[provider_model_prices]]`.

use fairway_model::config::{Config, ModelPrice};
use fairway_model::usage::Usage;
use fairway_model::{Error, Result, text};

fn by_parts(price: &ModelPrice, usage: &Usage) -> Option<f64> {
    let (input_rate, output_rate) = (price.input_per_million?, price.output_per_million?);
    let (cached, reasoning) = (usage.cached().unwrap_or(0), usage.reasoning_tokens.unwrap_or(0));
    let parts = [
        (usage.input()?.saturating_sub(cached), input_rate),
        (cached, price.cached_input_per_million.unwrap_or(input_rate)),
        (usage.output()?.saturating_sub(reasoning), output_rate),
        (reasoning, price.reasoning_per_million.unwrap_or(output_rate)),
    ];
    Some(parts.into_iter().map(|(tokens, rate)| tokens as f64 * rate).sum())
}

/// `None` when a count or a price is missing.
pub fn estimated_cost(usage: &Usage, config: &Config) -> Option<f64> {
    let of_provider =
        || config.provider_model_prices.iter().filter(|price| price.provider.eq_ignore_ascii_case(&usage.provider));
    let own = |price: &&ModelPrice| {
        price.model.as_ref().zip(usage.model.as_ref()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
    };
    let general = |price: &&ModelPrice| matches!(price.model.as_deref(), None | Some("" | "*"));
    let price = of_provider().find(own).or_else(|| of_provider().find(general))?;
    let millionths = by_parts(price, usage).or_else(|| Some(usage.total()? as f64 * price.total_per_million?))?;
    Some(millionths / 1e6)
}

/// A metadata key that holds one of these would carry a secret or a conversation.
const PRIVATE_WORDS: &str = "secret password passwd credential authorization bearer cookie apikey privatekey \
                             accesskey prompt transcript message content";

/// These are harmless inside a longer key, such as `input_kind` or `token_limit`.
const PRIVATE_ENDINGS: &[&str] = &["token", "input", "output", "body", "response", "completion"];

pub fn check_usage(usage: &Usage) -> Result<()> {
    text::required(&usage.provider, "--provider")?;
    let exceeds = |part: Option<u64>, whole: Option<u64>| part.zip(whole).is_some_and(|(part, whole)| part > whole);
    let parts = usage.cached_input_tokens.zip(usage.uncached_input_tokens).map(|(a, b)| a.saturating_add(b));
    let parts = parts.or(usage.cached_input_tokens).or(usage.uncached_input_tokens);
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
