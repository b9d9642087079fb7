//! What each path answers, and to whom.

use std::{collections::HashMap, net::IpAddr, sync::Arc};

use bytes::Bytes;
use davit_cluster::ApiServer;
use davit_engine::Engine;
use http::{HeaderValue, Method, Request, Response, StatusCode, header, request::Parts, uri::Authority};
use http_body_util::Full;
use hyper::body::Incoming;
use tokio_util::task::TaskTracker;

use super::{access::Gate, metrics};

/// How a request came.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Channel {
    /// To an address that only this machine can reach.
    Loopback,
    Plain,
    Tls,
}

pub(super) type Refusal = (StatusCode, &'static str);

pub struct Routes {
    engine: Arc<Engine>,
    cluster: Arc<ApiServer>,
    gate: Gate,
    /// The loads of the plugins that were there at the start.
    starting: TaskTracker,
}

impl Routes {
    pub fn new(engine: Arc<Engine>, cluster: Arc<ApiServer>, starting: TaskTracker) -> Self {
        Self { gate: Gate::new(cluster.clone()), engine, cluster, starting }
    }

    pub(super) async fn answer(&self, request: Request<Incoming>, channel: Channel) -> Response<Full<Bytes>> {
        let (status, content_type, body) = match self.route(&request.into_parts().0, channel).await {
            Ok((content_type, body)) => (StatusCode::OK, content_type, body),
            Err((status, text)) => (status, "text/plain", format!("{text}\n").into()),
        };
        let mut response = Response::new(body.into());
        *response.status_mut() = status;
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }

    async fn route(&self, request: &Parts, channel: Channel) -> Result<(&'static str, Vec<u8>), Refusal> {
        let path = request.uri.path();
        match (path, channel) {
            _ if !matches!(request.method, Method::GET | Method::HEAD) => {
                return Err((StatusCode::METHOD_NOT_ALLOWED, "use GET"));
            }
            ("/readyz", _) if !self.starting.is_empty() => {
                return Err((StatusCode::SERVICE_UNAVAILABLE, "plugins are being loaded"));
            }
            ("/healthz" | "/readyz", _) => return Ok(("text/plain", "ok".into())),
            ("/metrics" | "/status" | "/explain", Channel::Loopback) if is_addressed_to_loopback(request) => {}
            ("/metrics" | "/status" | "/explain", Channel::Tls) => self.gate.admit(request).await?,
            (_, Channel::Plain) => return Err((StatusCode::FORBIDDEN, "use https")),
            (_, Channel::Loopback) if !is_addressed_to_loopback(request) => {
                return Err((StatusCode::MISDIRECTED_REQUEST, "use a loopback address"));
            }
            _ => return Err((StatusCode::NOT_FOUND, "not found")),
        }
        let json = match path {
            "/metrics" => return Ok((prometheus::TEXT_FORMAT, metrics::text(&self.engine.status(), &self.cluster))),
            "/status" => serde_json::to_vec(&self.engine.status()),
            _ => {
                let query: HashMap<_, _> =
                    url::form_urlencoded::parse(request.uri.query().unwrap_or("").as_bytes()).collect();
                let [plugin, key] = ["plugin", "key"].map(|name| query.get(name).map_or("", |value| value));
                let explanation = self.engine.explain(plugin, key);
                serde_json::to_vec(
                    &explanation.ok_or((StatusCode::NOT_FOUND, "it has no such plugin; see `davit status`"))?,
                )
            }
        };
        Ok(("application/json", json.unwrap_or_default()))
    }
}

/// A web page can point a name of its own at loopback, but cannot change the `Host` that the browser sends.
fn is_addressed_to_loopback(request: &Parts) -> bool {
    let authority = request.headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    authority.is_some_and(|authority| {
        authority.host() == "localhost" || authority.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    })
}
