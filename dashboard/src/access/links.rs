//! The share links that a request presents, and the cookies that carry them.

use axum::http::header::{AUTHORIZATION, COOKIE, LOCATION, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Response};
use fairway_model::{Error, Span};
use fairway_store::Share;

use super::Audience;
use crate::feed::Picture;
use crate::reply::Failure;
use crate::routes;

/// Each link has a cookie of its own, since a browser shares cookies among all tabs and all ports of a host.
const COOKIE_PREFIX: &str = "fairway_share_";
/// A cookie outlives its link, so that the page can go on saying why it ended.
const COOKIE_GRACE: Span = Span::hours(7 * 24);

/// The links of this project among a request's tokens, oldest first, each beside its token's hash.
pub struct Presented<'p> {
    valid: Vec<(&'p String, &'p Share)>,
    ended: Vec<&'p Share>,
    has_bearer: bool,
}

impl<'p> Presented<'p> {
    /// A bearer token stands alone. Cookies add up.
    pub fn by(headers: &HeaderMap, picture: &'p Picture) -> Self {
        let texts = |name| headers.get_all(name).into_iter().filter_map(|value| str::from_utf8(value.as_bytes()).ok());
        let mut credentials = texts(AUTHORIZATION).filter_map(|value| value.split_once(' '));
        if let Some((_, token)) = credentials.find(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
            return Self::of([token], true, picture);
        }
        let cookies = texts(COOKIE).flat_map(|line| line.split(';')).filter_map(|cookie| cookie.split_once('='));
        Self::of(
            cookies.filter(|(name, _)| name.trim().starts_with(COOKIE_PREFIX)).map(|(_, token)| token),
            false,
            picture,
        )
    }

    fn of<'t>(tokens: impl IntoIterator<Item = &'t str>, has_bearer: bool, picture: &'p Picture) -> Self {
        let hashes: Vec<_> = tokens.into_iter().map(|token| Share::hash(token.trim())).collect();
        let mut valid: Vec<_> = hashes.iter().filter_map(|hash| picture.links.get_key_value(hash)).collect();
        let mut ended: Vec<_> = hashes.iter().filter_map(|hash| picture.ended_links.get(hash)).collect();
        valid.sort_by_key(|(_, share)| share.created_at);
        ended.sort_by_key(|share| share.created_at);
        Self { valid, ended, has_bearer }
    }

    /// All that the valid links cover together, and their hashes.
    pub fn audience(&self) -> Result<(Audience, Vec<String>), Failure> {
        let audience = self.valid.iter().map(|(_, share)| Audience::of(share)).reduce(Audience::with);
        let audience = audience.ok_or_else(|| match self.ended.last() {
            Some(share) => ended(share),
            None if self.has_bearer => unknown(),
            None => refusal("this dashboard needs a share link".into(), "ask whoever runs it for one"),
        })?;
        Ok((audience, self.valid.iter().map(|(hash, _)| (*hash).clone()).collect()))
    }

    /// Why the page at `path` is closed, if it was the page of a link that has ended.
    pub fn ended_at(&self, path: &str) -> Option<Failure> {
        self.ended.iter().rfind(|share| path.strip_prefix('/') == Some(&home(share))).map(|share| ended(share))
    }
}

fn refusal(message: String, hint: &str) -> Failure {
    Failure::new(StatusCode::UNAUTHORIZED, Error::refused(message).hint(hint))
}

fn unknown() -> Failure {
    refusal("this share link is not known here".into(), "check that it was copied whole, or ask for a new one")
}

fn ended(share: &Share) -> Failure {
    let (verb, time) = share.revoked_at.map_or(("expired", share.expires_at), |time| ("was revoked", time));
    refusal(format!("this share link {verb} on {}", time.utc().format("%b %-d at %H:%M UTC")), "ask for a new one")
}

/// The page that a link opens, from the root.
fn home(share: &Share) -> String {
    let track = || share.track_id.as_ref().map(|id| format!("tracks/{id}"));
    share.task_id.as_ref().map(|id| format!("tasks/{id}")).or_else(track).unwrap_or_default()
}

/// Mail and chat programs take the punctuation after a link for a part of it.
fn token_in(path: &str) -> &str {
    path.trim_start_matches("/s/").split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default()
}

/// Whether a request has a link that this project gave out, even one that has ended.
pub fn knows_a_link(picture: &Picture, path: &str, headers: &HeaderMap) -> bool {
    let presented = [Presented::by(headers, picture), Presented::of([token_in(path)], true, picture)];
    presented.iter().any(|links| !links.valid.is_empty() || !links.ended.is_empty())
}

/// Moves the token at `path` from the address, where histories and screenshots would keep it, into a cookie.
pub fn open(path: &str, headers: &HeaderMap, picture: &Picture) -> Result<Response, Failure> {
    let token = token_in(path);
    let link = Presented::of([token], true, picture);
    link.audience()?;
    let (share, prefix) = (link.valid[0].1, &picture.prefix);
    let public_url = picture.project.config.dashboard.public_url.as_deref();
    let secure = if public_url.is_some_and(|url| url.starts_with("https:")) { "; Secure" } else { "" };
    let cookie = |id: &str, token: &str, seconds: u64| {
        let attributes = format!("Path={prefix}/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
        (SET_COOKIE, format!("{COOKIE_PREFIX}{id}={token}; {attributes}"))
    };
    let lifetime = (share.expires_at + COOKIE_GRACE).since(picture.now).duration().as_secs();
    let mut cookies = vec![cookie(&share.id, token, lifetime)];
    cookies.extend(Presented::by(headers, picture).ended.iter().map(|share| cookie(&share.id, "", 0)));
    let root = if prefix.is_empty() { routes::root_from(path) } else { format!("{prefix}/") };
    Ok((StatusCode::SEE_OTHER, AppendHeaders(cookies), [(LOCATION, root + &home(share))]).into_response())
}
