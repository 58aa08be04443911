//! A request's query string. Every filter, order and page is in it, so any view can be bookmarked.

use std::str::FromStr;

use fairway_model::{Error, Result, text};
use fairway_rules::waits::WaitFilter;

/// A query parameter, as the API's description gives it: its name, its JSON type and its meaning.
pub type Parameter = (&'static str, &'static str, &'static str);

#[derive(Clone, Default)]
pub struct Query(Vec<(String, String)>);

impl Query {
    /// Refuses a name that is not `known`: a mistyped filter must not pass for an unfiltered list.
    pub fn parse<'k>(query: Option<&str>, known: impl IntoIterator<Item = &'k str>) -> Result<Self> {
        let known: Vec<_> = known.into_iter().map(|name| (name, name)).collect();
        let mut pairs: Vec<(String, String)> = Vec::new();
        for (name, value) in url::form_urlencoded::parse(query.unwrap_or_default().as_bytes()) {
            let name = text::pick("parameter", &name, &known)?;
            if pairs.iter().any(|(earlier, _)| earlier == name) {
                return Err(Error::usage(format!("{name} is given twice")).hint("give each parameter once"));
            }
            // A form sends its empty fields too.
            pairs.extend((!value.trim().is_empty()).then(|| (name.into(), value.trim().into())));
        }
        Ok(Self(pairs))
    }

    pub fn pairs(&self) -> impl Iterator<Item = &(String, String)> {
        self.0.iter()
    }

    pub fn without(&self, name: &str) -> Self {
        Self(self.0.iter().filter(|(own, _)| own != name).cloned().collect())
    }

    /// Empty when it was not given.
    pub fn text(&self, name: &str) -> &str {
        self.0.iter().find(|(own, _)| own == name).map_or("", |(_, value)| value)
    }

    pub fn with<T>(&self, name: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        Some(self.text(name)).filter(|text| !text.is_empty()).map(parse).transpose().map_err(|error| error.at(name))
    }

    pub fn get<T: FromStr<Err = Error>>(&self, name: &str) -> Result<Option<T>> {
        self.with(name, str::parse)
    }

    pub fn choice<T: Clone>(&self, name: &str, words: &[(&str, T)]) -> Result<Option<T>> {
        self.with(name, |typed| text::pick("value", typed, words))
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.choice(name, &[("true", true), ("false", false), ("1", true), ("0", false)])?.unwrap_or(false))
    }

    pub fn number(&self, name: &str, most: usize) -> Result<Option<usize>> {
        self.with(name, |typed| {
            let refusal =
                || Error::usage(format!("\"{}\" is not a whole number from 1 to {most}", text::excerpt(typed, 60)));
            typed.parse().ok().filter(|number| (1..=most).contains(number)).ok_or_else(refusal)
        })
    }

    pub fn wait_filter(&self) -> Result<WaitFilter> {
        Ok(WaitFilter {
            task: self.get("task")?,
            track: self.get("track")?,
            kind: self.get("kind")?,
            state: self.get("state")?,
            stale: self.flag("stale")?,
            all: self.flag("all")?,
        })
    }

    /// A link to this list with one parameter changed, or dropped if `value` is empty. It starts at the first page.
    pub fn link(&self, name: &str, value: impl ToString) -> String {
        let (mut link, value) = (url::form_urlencoded::Serializer::for_suffix("?".to_owned(), 1), value.to_string());
        let is_kept = |own: &str| own != name && own != "page" && (own != "list" || name == "page");
        link.extend_pairs(self.0.iter().filter(|(own, _)| is_kept(own)));
        link.extend_pairs((!value.is_empty()).then_some((name, value))).finish()
    }
}
