//! What GitHub's answers mean.

use std::{fmt, time::Duration};

use davit_sdk::{Timestamp, outside::Response};
use serde::{Deserialize, de::DeserializeOwned};

use crate::text;

#[derive(Debug, PartialEq)]
pub enum Failure {
    /// No call may be made before this time.
    Wait(Timestamp),
    /// A later try may succeed. If this was a POST, it may have landed.
    Passing(String),
    /// A later try would get the same answer.
    Refused { status: u16, message: String },
}

impl Failure {
    pub fn passing(error: impl fmt::Display) -> Self {
        Self::Passing(format!("{error:#}"))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Wait(time) => write!(f, "no call may be made before {time}"),
            Self::Passing(why) => f.write_str(why),
            Self::Refused { status, message } => write!(f, "GitHub answered {status}: {message}"),
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum RateLimit {
    For(Duration),
    /// GitHub does not say for how long.
    Open,
}

pub fn rate_limit(response: &Response, now: Timestamp) -> Option<RateLimit> {
    if !matches!(response.status, 403 | 429) {
        return None;
    }
    let number = |name| header(response, name).and_then(|value| value.trim().parse::<u64>().ok());
    let is_used_up = number("x-ratelimit-remaining") == Some(0);
    // A reset that seems past, by a clock that is ahead, must not make a hot loop.
    let reset = number("x-ratelimit-reset").and_then(|reset| reset.checked_sub(now.as_second().unsigned_abs()));
    match number("retry-after").or(reset.filter(|seconds| is_used_up && *seconds > 0)) {
        Some(seconds) => Some(RateLimit::For(Duration::from_secs(seconds.clamp(1, 24 * 3600)))),
        None => (response.status == 429 || is_used_up || message(response).to_ascii_lowercase().contains("rate limit"))
            .then_some(RateLimit::Open),
    }
}

/// Credentials and their permissions can be mended, so 401 and 403 are passing.
pub fn success(response: Response) -> Result<Response, Failure> {
    let refused = || Failure::Refused { status: response.status, message: message(&response) };
    match response.status {
        200..300 => Ok(response),
        400 | 402 | 404..500 => Err(refused()),
        _ => Err(Failure::passing(refused())),
    }
}

pub fn decode<T: DeserializeOwned>(response: &Response) -> Result<T, Failure> {
    // The parser's own message may quote the reply, which may hold a token.
    serde_json::from_slice(&response.body).map_err(|_| Failure::passing("GitHub's reply is not the JSON expected"))
}

pub fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers.iter().find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
}

pub fn next_page(response: &Response) -> Option<&str> {
    let mut links = header(response, "link")?.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.contains(r#"rel="next""#)).map(|(url, _)| url)
}

fn message(response: &Response) -> String {
    #[derive(Deserialize)]
    struct Problem {
        message: String,
    }
    decode(response).map_or_else(|_| "no message".into(), |Problem { message }| text::cut(&message, 300).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn response(status: u16, headers: &[(&str, &str)], message: &str) -> Response {
        let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Response { status, headers, body: serde_json::json!({"message": message}).to_string().into() }
    }

    #[test]
    fn a_rate_limit_is_told_from_a_lack_of_permission() {
        let seconds = |seconds| Some(RateLimit::For(Duration::from_secs(seconds)));
        let budget = |remaining, reset| vec![("x-ratelimit-remaining", remaining), ("x-ratelimit-reset", reset)];
        for (status, headers, message, expected) in [
            (403, vec![("Retry-After", "90")], "", seconds(90)),
            (429, [budget("0", "1500"), vec![("retry-after", "0")]].concat(), "", seconds(1)),
            (403, budget("0", "1500"), "", seconds(500)),
            (403, budget("0", "900"), "", Some(RateLimit::Open)),
            (403, budget("12", "1500"), "Resource not accessible by integration", None),
            (403, budget("12", "1500"), "You have exceeded a secondary rate limit", Some(RateLimit::Open)),
            (429, vec![("retry-after", "soon")], "", Some(RateLimit::Open)),
            (200, budget("0", "1500"), "", None),
        ] {
            let found = rate_limit(&response(status, &headers, message), Timestamp::from_second(1000).unwrap());
            assert_eq!(found, expected, "{status} {headers:?} {message}");
        }
    }

    #[test]
    fn the_next_page_is_found_among_the_links() {
        let first = r#"<https://a.test/?page=1>; rel="prev", <https://a.test/?a=b,c>; rel="next""#;
        assert_eq!(next_page(&response(200, &[("link", first)], "")), Some("https://a.test/?a=b,c"));
        assert_eq!(next_page(&response(200, &[("link", r#"<https://a.test/>; rel="last""#)], "")), None);
    }
}
