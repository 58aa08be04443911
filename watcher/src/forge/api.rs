//! Requests to one repository's REST API: conditional, paged, one at a time, and within the rate limit.
//!
//! The token goes only to addresses that are built here. No redirect or link from a reply is followed.

use std::any::Any;
use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use fairway_model::config::{Forge, ForgeType};
use fairway_model::text;
use reqwest::header::{ACCEPT, AUTHORIZATION, DATE, ETAG, HeaderMap, HeaderValue, IF_NONE_MATCH, LINK};
use reqwest::{Method, RequestBuilder, StatusCode, Url};
use serde::de::DeserializeOwned;

use crate::transport::{Variables, http};

const TIMEOUT: Duration = Duration::from_secs(30);
/// A page of a hundred pull requests from GitHub is several megabytes.
const REPLY_BYTES: usize = 32 << 20;
const MOST_PAGES: usize = 200;
/// What GitHub asks for when it names no time.
const UNNAMED_PAUSE: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

/// Why a request came to nothing. It quotes neither the token nor a reply.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Failure {
    /// Any other request would fail too.
    General(String),
    NotFound,
    Particular(String),
}

pub type Answer<T> = Result<T, Failure>;

impl Failure {
    pub fn cause(&self) -> &str {
        match self {
            Self::General(cause) | Self::Particular(cause) => cause,
            Self::NotFound => "HTTP 404; check the repository's name, and that the token may read it",
        }
    }
}

/// One page of a list.
pub trait Page: DeserializeOwned + Clone + Send + Sync + 'static {
    type Item;

    fn items(self) -> Vec<Self::Item>;
}

impl<T: DeserializeOwned + Clone + Send + Sync + 'static> Page for Vec<T> {
    type Item = T;

    fn items(self) -> Self {
        self
    }
}

#[derive(Clone, Copy)]
struct Paging {
    links_to_more: bool,
    total: Option<usize>,
}

struct Cached {
    tag: HeaderValue,
    value: Box<dyn Any + Send + Sync>,
    paging: Paging,
    used: bool,
}

/// What the rate-limit headers last said.
#[derive(Clone, Copy)]
struct Allowance {
    remaining: u32,
    renewed_at: Instant,
}

pub struct Api {
    kind: ForgeType,
    repository: Url,
    token: Answer<HeaderValue>,
    cache: HashMap<Url, Cached>,
    allowance: Option<Allowance>,
    /// The requests of this poll that counted against the allowance.
    spent: u32,
    silent_until: Option<Instant>,
    refusals_in_a_row: u32,
}

fn number<T: std::str::FromStr>(headers: &HeaderMap, name: &str) -> Option<T> {
    headers.get(name)?.to_str().ok()?.parse().ok()
}

/// By the server's clock, which need not agree with ours.
fn allowance_in(headers: &HeaderMap) -> Option<Allowance> {
    let said = headers.get(DATE).and_then(|date| httpdate::parse_http_date(date.to_str().ok()?).ok());
    let now = said.unwrap_or_else(SystemTime::now).duration_since(UNIX_EPOCH).ok()?;
    let left = Duration::from_secs(number(headers, "x-ratelimit-reset")?).saturating_sub(now).min(LONGEST_PAUSE);
    let renewed_at = Instant::now() + left + Duration::from_secs(1);
    Some(Allowance { remaining: number(headers, "x-ratelimit-remaining")?, renewed_at })
}

fn unreachable(error: reqwest::Error) -> Failure {
    Failure::General(match error.is_timeout() {
        true => format!("no reply within {TIMEOUT:?}"),
        false => format!("it cannot be reached: {}", http::root_cause(&error.without_url())),
    })
}

impl Api {
    pub fn new(forge: &Forge, variables: &Variables) -> Self {
        let name = &forge.token_env;
        let token = variables
            .secret(name)
            .and_then(|it| http::parse_token(&it).map_err(|want| format!("{name} must be {want}")));
        Self {
            kind: forge.kind,
            repository: forge.api().expect("the config was checked"),
            token: token.map_err(Failure::General),
            cache: HashMap::new(),
            allowance: None,
            spent: 0,
            silent_until: None,
            refusals_in_a_row: 0,
        }
    }

    fn url(&self, path: &str, query: &[(&str, &str)]) -> Url {
        let mut url = self.repository.clone();
        url.path_segments_mut().expect("it is a web address").extend(path.split('/'));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    fn request(&self, method: Method, url: &Url) -> Answer<RequestBuilder> {
        let client = http::client_for(url).map_err(|outcome| Failure::General(outcome.detail().into()))?;
        let request = client.request(method, url.clone()).timeout(TIMEOUT).header(AUTHORIZATION, self.token.clone()?);
        Ok(match self.kind {
            ForgeType::GitHub => {
                request.header(ACCEPT, "application/vnd.github+json").header("x-github-api-version", "2022-11-28")
            }
            ForgeType::Gitea => request.header(ACCEPT, "application/json"),
        })
    }

    /// The reply to a request that succeeded, or that found nothing changed.
    async fn send(&mut self, request: RequestBuilder, what: &str) -> Answer<(StatusCode, HeaderMap, Vec<u8>)> {
        if self.silent_until.is_some_and(|until| Instant::now() < until) {
            return Err(Failure::General("the token's rate limit is used up".into()));
        }
        let mut reply = request.send().await.map_err(unreachable)?;
        let (status, headers, mut body) = (reply.status(), std::mem::take(reply.headers_mut()), Vec::new());
        while let Some(chunk) = reply.chunk().await.map_err(unreachable)? {
            body.extend_from_slice(&chunk);
            if body.len() > REPLY_BYTES {
                return Err(Failure::Particular(
                    text::too_large(format_args!("the reply to {what}"), REPLY_BYTES).message,
                ));
            }
        }
        self.spent += u32::from(status != StatusCode::NOT_MODIFIED);
        self.allowance = allowance_in(&headers);
        self.silent_until = self.allowance.filter(|left| left.remaining == 0).map(|left| left.renewed_at);
        if status.is_success() || status == StatusCode::NOT_MODIFIED {
            self.refusals_in_a_row = 0;
            return Ok((status, headers, body));
        }
        let asked = http::retry_after(&headers, SystemTime::now()).map(|pause| Instant::now() + pause);
        self.silent_until = self.silent_until.max(asked);
        let says_limit = self.silent_until.is_some() || String::from_utf8_lossy(&body).contains("rate limit");
        let code = status.as_u16();
        Err(match code {
            429 | 403 if code == 429 || says_limit => {
                let pause = (UNNAMED_PAUSE * (1 << self.refusals_in_a_row.min(6))).min(LONGEST_PAUSE);
                self.silent_until.get_or_insert(Instant::now() + pause);
                self.refusals_in_a_row += 1;
                Failure::General(format!("HTTP {code}; the token's rate limit is used up"))
            }
            401 => Failure::General("HTTP 401; the token is wrong, or has expired".into()),
            403 => Failure::Particular(format!("HTTP 403; the token lacks the permission for {what}")),
            404 => Failure::NotFound,
            300..=399 => Failure::General(format!("HTTP {code}; set url and repository to where it has moved")),
            _ if self.silent_until.is_some() => Failure::General(format!("HTTP {status}")),
            _ => Failure::Particular(format!("HTTP {status} for {what}")),
        })
    }

    async fn fetch<T: DeserializeOwned + Clone + Send + Sync + 'static>(
        &mut self,
        path: &str,
        query: &[(&str, &str)],
    ) -> Answer<(T, Paging)> {
        let (url, what) = (self.url(path, query), format!("GET {}", text::excerpt(path, 120)));
        let mut request = self.request(Method::GET, &url)?;
        if let Some(cached) = self.cache.get(&url) {
            request = request.header(IF_NONE_MATCH, &cached.tag);
        }
        let (status, headers, body) = self.send(request, &what).await?;
        let unreadable =
            || Failure::Particular(format!("the reply to {what} is not what its API gives; check type and url"));
        if status == StatusCode::NOT_MODIFIED {
            let cached = self.cache.get_mut(&url).ok_or_else(unreadable)?;
            cached.used = true;
            return Ok((cached.value.downcast_ref::<T>().ok_or_else(unreadable)?.clone(), cached.paging));
        }
        let value: T = serde_json::from_slice(&body).map_err(|_| unreadable())?;
        let mut links = headers.get_all(LINK).iter().flat_map(HeaderValue::to_str);
        let paging = Paging {
            links_to_more: links.any(|it| it.contains("rel=\"next\"")),
            total: number(&headers, "x-total-count"),
        };
        if let Some(tag) = headers.get(ETAG).cloned() {
            self.cache.insert(url, Cached { tag, value: Box::new(value.clone()), paging, used: true });
        }
        Ok((value, paging))
    }

    pub async fn get<T: DeserializeOwned + Clone + Send + Sync + 'static>(&mut self, path: &str) -> Answer<T> {
        Ok(self.fetch(path, &[]).await?.0)
    }

    pub async fn list<P: Page>(&mut self, path: &str, query: &[(&str, &str)]) -> Answer<Vec<P::Item>> {
        self.list_until::<P>(path, query, |_| false).await
    }

    /// Stops after the page that ends with an item which is `enough`.
    pub async fn list_until<P: Page>(
        &mut self,
        path: &str,
        query: &[(&str, &str)],
        enough: impl Fn(&P::Item) -> bool,
    ) -> Answer<Vec<P::Item>> {
        let (size_key, size) = match self.kind {
            ForgeType::GitHub => ("per_page", 100),
            ForgeType::Gitea => ("limit", 50),
        };
        let mut all = Vec::new();
        for page in 1..=MOST_PAGES {
            let (wanted, page) = (size.to_string(), page.to_string());
            let query = [query, &[(size_key, wanted.as_str()), ("page", page.as_str())]].concat();
            let (page, paging) = self.fetch::<P>(path, &query).await?;
            let items = page.items();
            // A full page that has not changed does not say that another now follows it. Gitea often gives only a total.
            let has_more = paging.links_to_more
                || paging.total.map_or(items.len() >= size, |total| all.len() + items.len() < total);
            let is_last = !has_more || items.last().is_none_or(&enough);
            all.extend(items);
            if is_last {
                return Ok(all);
            }
        }
        Err(Failure::Particular(format!("{} has more than {MOST_PAGES} pages", text::excerpt(path, 120))))
    }

    pub async fn post(&mut self, path: &str, body: &impl serde::Serialize) -> Answer<()> {
        let request = self.request(Method::POST, &self.url(path, &[]))?.json(body);
        self.send(request, &format!("POST {path}")).await.map(drop)
    }

    /// Forgets the replies that were not asked for since the last call.
    pub fn forget_unused(&mut self) {
        self.cache.retain(|_, cached| std::mem::take(&mut cached.used));
    }

    /// How long to rest, so that polls like the last one make the allowance last until it is renewed.
    pub fn rest(&mut self) -> Duration {
        let (now, spent) = (Instant::now(), std::mem::take(&mut self.spent));
        let paced = self.allowance.map_or(Duration::ZERO, |Allowance { remaining, renewed_at }| {
            renewed_at.saturating_duration_since(now) * spent / remaining.max(spent).max(1)
        });
        paced.max(self.silent_until.map_or(Duration::ZERO, |until| until.saturating_duration_since(now)))
    }
}
