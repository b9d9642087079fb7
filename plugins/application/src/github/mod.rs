//! GitHub's REST API: requests, pages and redirects.

mod credentials;
mod pace;
mod reply;
mod rs256;

use std::{cell::OnceCell, time::Duration};

pub use credentials::Credentials;
use davit_sdk::{
    Key,
    outside::{Request, Response},
};
pub use pace::Turn;
pub use reply::Failure;
use serde::{Serialize, de::DeserializeOwned};

use crate::settings::Settings;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 3;
const MAX_PAGES: usize = 100;

type Result<T> = std::result::Result<T, Failure>;

/// The API, for one reconcile.
pub struct GitHub<'a> {
    settings: &'a Settings,
    key: Key,
    /// Read when they are first needed.
    credentials: OnceCell<Credentials>,
}

impl<'a> GitHub<'a> {
    pub fn new(settings: &'a Settings, key: Key) -> Self {
        Self { settings, key, credentials: OnceCell::new() }
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        reply::decode(&self.call("GET", &self.url(path), &[])?)
    }

    /// The items of a list. A page is fetched only when its items are asked for.
    pub fn list<T: DeserializeOwned>(&self, path: &str) -> impl Iterator<Item = Result<T>> {
        let (mut next, mut pages) = (Some(Ok(self.url(path) + "?per_page=100")), 0);
        let pages = std::iter::from_fn(move || {
            pages += 1;
            Some(next.take()?.and_then(|url| {
                let response = self.call("GET", &url, &[])?;
                next = reply::next_page(&response).map(|link| match pages {
                    MAX_PAGES => Err(Failure::Passing(format!("the list has more than {MAX_PAGES} pages"))),
                    _ => self.follow(link),
                });
                reply::decode::<Vec<T>>(&response)
            }))
        });
        pages.flat_map(|page| match page {
            Ok(items) => items.into_iter().map(Ok).collect(),
            Err(failure) => vec![Err(failure)],
        })
    }

    /// The right to POST next. It is taken before the look that precedes a POST, so that no look is wasted.
    pub fn turn(&self) -> Result<Turn> {
        pace::check_pause(self.credentials()?)?;
        Turn::take(&self.key)
    }

    pub fn post(&self, mut turn: Turn, path: &str, body: &impl Serialize) -> Result<()> {
        let body = serde_json::to_vec(body).map_err(Failure::passing)?;
        turn.spend();
        self.call("POST", &self.url(path), &body).map(drop)
    }

    fn call(&self, method: &str, url: &str, body: &[u8]) -> Result<Response> {
        let credentials = self.credentials()?;
        pace::check_pause(credentials)?;
        let exchange = |path: &str, jwt: &str| self.judge(self.send("POST", &self.url(path), jwt, &[])?);
        let mut response = self.send(method, url, &credentials.token(exchange)?, body)?;
        if response.status == 401 && credentials.forget_token() {
            response = self.send(method, url, &credentials.token(exchange)?, body)?;
        }
        self.judge(response)
    }

    fn judge(&self, response: Response) -> Result<Response> {
        match reply::rate_limit(&response, davit_sdk::now()) {
            Some(limit) => Err(pace::pause(self.credentials()?, limit)),
            None => reply::success(response),
        }
    }

    /// A repository that was renamed answers with a redirect.
    fn send(&self, method: &str, url: &str, bearer: &str, body: &[u8]) -> Result<Response> {
        let mut url = url.to_owned();
        for _ in 0..=MAX_REDIRECTS {
            let mut request = Request::new(method, &url)
                .header("authorization", &format!("Bearer {bearer}"))
                .header("accept", "application/vnd.github+json")
                .header("x-github-api-version", "2022-11-28")
                .header("user-agent", concat!("davit-application/", env!("CARGO_PKG_VERSION")))
                .timeout(TIMEOUT);
            if !body.is_empty() {
                request = request.header("content-type", "application/json").body(body);
            }
            let response = request.send().map_err(Failure::passing)?;
            match (response.status, reply::header(&response, "location")) {
                (301 | 302 | 307 | 308, Some(location)) => url = self.follow(location)?,
                _ => return Ok(response),
            }
        }
        Err(Failure::Passing(format!("GitHub redirected more than {MAX_REDIRECTS} times")))
    }

    fn follow(&self, location: &str) -> Result<String> {
        let site = &self.settings.site;
        site.follow(location).ok_or_else(|| Failure::Passing(format!("GitHub pointed to a URL outside {}", site.api)))
    }

    fn url(&self, path: &str) -> String {
        format!("{}{path}", self.settings.site.api)
    }

    fn credentials(&self) -> Result<&Credentials> {
        if let Some(credentials) = self.credentials.get() {
            return Ok(credentials);
        }
        let credentials = Credentials::read(self.settings).map_err(Failure::passing)?;
        Ok(self.credentials.get_or_init(|| credentials))
    }
}
