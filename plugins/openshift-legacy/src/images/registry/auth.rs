//! Answers to a registry's `WWW-Authenticate` challenges.

use super::{Fetched, Login, parse, transport};
use crate::json::Json;

/// The `Authorization` header to try, if there is one.
pub fn answer(challenge: &str, path: &str, login: Option<&Login>, is_insecure: bool) -> Fetched<Option<String>> {
    let (scheme, parameters) = challenge.split_once(' ').unwrap_or((challenge, ""));
    let basic = login.map(Login::header);
    let Some(realm) = parameter(parameters, "realm").filter(|_| scheme.eq_ignore_ascii_case("bearer")) else {
        return Ok(basic);
    };
    let mut query = form_urlencoded::Serializer::new(String::new());
    query.extend_pairs(parameter(parameters, "service").map(|service| ("service", service)));
    query.append_pair("scope", &format!("repository:{path}:pull"));
    let url = format!("{realm}{}{}", if realm.contains('?') { '&' } else { '?' }, query.finish());
    let response = transport::get(&url, "application/json", basic.as_deref(), is_insecure)?;
    if matches!(response.status, 401 | 403) {
        return Ok(None);
    }
    let reply = parse(&transport::success(response)?)?;
    Ok(reply["token"].given().or(reply["access_token"].given()).map(|token| format!("Bearer {token}")))
}

/// From a list such as `realm="https://a.test/token",service=a.test`.
fn parameter<'a>(mut list: &'a str, wanted: &str) -> Option<&'a str> {
    loop {
        let (name, rest) = list.split_once('=')?;
        let (value, rest) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => rest.split_once(',').unwrap_or((rest, "")),
        };
        if name.trim_matches([',', ' ']).eq_ignore_ascii_case(wanted) {
            return Some(value);
        }
        list = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_value_may_hold_commas_and_equal_signs() {
        let list = r#"scope="a:pull,push,service=x", Realm="https://a.test/t?k=v",service=a.test"#;
        let found = ["realm", "service", "error"].map(|name| parameter(list, name));
        assert_eq!(found, [Some("https://a.test/t?k=v"), Some("a.test"), None]);
    }
}
