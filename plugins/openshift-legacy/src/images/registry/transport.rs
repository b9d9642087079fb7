//! GET requests that follow redirects. Tenants choose the URLs, and the host checks each against the grant.

use std::time::Duration;

use davit_sdk::{
    Cause,
    outside::{Request, Response},
};

use super::{Failure, Fetched};

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_REDIRECTS: usize = 5;

/// `scheme://host[:port]`.
pub fn origin(url: &str) -> Option<String> {
    let uri: http::Uri = url.parse().ok()?;
    let (scheme, authority) = (uri.scheme_str()?, uri.authority()?.as_str());
    (matches!(scheme, "http" | "https") && !authority.contains('@')).then(|| format!("{scheme}://{authority}"))
}

pub fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

/// `authorization` goes only to the origin of `url`. Plain HTTP is used only if `is_insecure`.
pub fn get(url: &str, accept: &str, authorization: Option<&str>, is_insecure: bool) -> Fetched<Response> {
    let (home, mut url) = (origin(url), url.to_owned());
    for _ in 0..=MAX_REDIRECTS {
        let at = origin(&url).ok_or_else(|| Failure::internal("the registry names a malformed URL"))?;
        if !is_insecure && at.starts_with("http:") {
            return Err(Failure::new(
                "BadRequest",
                format!("{at} is plain HTTP, and the import is not marked insecure"),
            ));
        }
        let mut request = Request::new("GET", &url).header("accept", accept).timeout(TIMEOUT);
        if let Some(value) = authorization.filter(|_| home.as_ref() == Some(&at)) {
            request = request.header("authorization", value);
        }
        let response = request.send().map_err(|error| match error.cause() {
            Cause::Denied => Failure::new("Forbidden", format!("the controller may not reach {at}")),
            _ if error.to_string().contains("InvalidContentType") => {
                Failure::new("BadRequest", format!("{at} answers in plain HTTP, and the import is not marked insecure"))
            }
            _ => Failure { is_outage: true, ..Failure::internal(error) },
        })?;
        url = match header(&response, "location").filter(|_| (300..400).contains(&response.status)) {
            Some(path) if path.starts_with('/') => at + path,
            Some(elsewhere) => elsewhere.into(),
            None => return Ok(response),
        };
    }
    Err(Failure::internal("the registry redirects too often"))
}

/// The body of a refusal is left out: the URL may lead to something that its tenant cannot read.
pub fn success(response: Response) -> Fetched<Response> {
    match response.status {
        200..300 => Ok(response),
        404 => Err(Failure::new("NotFound", "the registry does not have it")),
        401 | 403 => Err(Failure::new("Unauthorized", "the registry refuses access")),
        status => Err(Failure::internal(format!("the registry answered {status}"))),
    }
}
