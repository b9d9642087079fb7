//! The engine's requests as HTTP.

use bytes::Bytes;
use davit_contract::Operation;
use davit_engine::{Request, Verb};
use http::{Method, header};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Everything that could end a path segment or a query value is escaped.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
const JSON: &str = "application/json";
const USER_AGENT: &str = concat!("davit/", env!("CARGO_PKG_VERSION"));

/// The path of an `apiVersion`, which the engine has checked.
pub(crate) fn root(api_version: &str) -> String {
    [if api_version.contains('/') { "/apis/" } else { "/api/" }, api_version].concat()
}

pub(crate) fn get(path: &str) -> http::Result<http::Request<Bytes>> {
    http::Request::get(path).header(header::USER_AGENT, USER_AGENT).header(header::ACCEPT, JSON).body(Bytes::new())
}

pub(crate) fn build(request: &Request) -> http::Result<http::Request<Bytes>> {
    let mut uri = root(&request.kind.api_version);
    let in_namespace = if request.namespace.is_empty() { "" } else { "namespaces" };
    for segment in [in_namespace, request.namespace, &request.kind.plural, request.name, request.subresource] {
        if !segment.is_empty() {
            uri.push('/');
            uri.extend(utf8_percent_encode(segment, ESCAPED));
        }
    }
    let mut separator = "?";
    let mut query = |name: &str, value: &str| {
        if !value.is_empty() {
            uri.extend(
                [std::mem::replace(&mut separator, "&"), name, "="]
                    .into_iter()
                    .chain(utf8_percent_encode(value, ESCAPED)),
            );
        }
    };
    query("labelSelector", request.labels);
    query("fieldSelector", request.fields);

    let (mut builder, mut content) = (http::Request::builder(), Bytes::new());
    match &request.verb {
        Verb::Get => {}
        Verb::List { limit, after } => {
            query("limit", &limit.to_string());
            query("continue", after);
        }
        Verb::Watch { since, timeout } => {
            query("watch", "true");
            query("allowWatchBookmarks", "true");
            query("resourceVersion", since);
            query("timeoutSeconds", &timeout.as_secs().to_string());
        }
        Verb::Write { operation, manager, body } => {
            let (method, content_type) = match operation {
                Operation::Apply(_) => (Method::PATCH, "application/apply-patch+yaml"),
                Operation::Create => (Method::POST, JSON),
                Operation::Update => (Method::PUT, JSON),
                Operation::MergePatch => (Method::PATCH, "application/merge-patch+json"),
                Operation::JsonPatch => (Method::PATCH, "application/json-patch+json"),
                Operation::StrategicPatch => (Method::PATCH, "application/strategic-merge-patch+json"),
                Operation::Delete => (Method::DELETE, JSON),
            };
            query("fieldManager", if method == Method::DELETE { "" } else { manager });
            query("force", if *operation == Operation::Apply(true) { "true" } else { "" });
            query("dryRun", if request.dry_run { "All" } else { "" });
            builder = builder.method(method).header(header::CONTENT_TYPE, content_type);
            content = body.clone();
        }
    }
    let accept = match (request.metadata_only, &request.verb) {
        (true, Verb::List { .. }) => {
            "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
        }
        (true, _) => "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json",
        (false, _) => JSON,
    };
    if !request.user.is_empty() {
        builder = builder.header("impersonate-user", request.user);
    }
    builder.uri(uri).header(header::USER_AGENT, USER_AGENT).header(header::ACCEPT, accept).body(content)
}

#[cfg(test)]
mod tests {
    use davit_contract::Kind;

    use super::*;

    #[test]
    fn a_plugins_text_stays_inside_its_part_of_the_url() {
        let kind = Kind::new("apps/v1", "Deployment", "deployments");
        let request = Request { name: "a?b#c/..", labels: "x=1&watch=true", ..Request::new(Verb::Get, &kind, "shop") };
        let expected = "/apis/apps/v1/namespaces/shop/deployments/a%3Fb%23c%2F..?labelSelector=x%3D1%26watch%3Dtrue";
        assert_eq!(build(&request).unwrap().uri(), expected);
    }
}
