//! From a kubeconfig to a client.

use std::{path::PathBuf, time::Duration};

use bytes::Bytes;
use davit_contract::Cause;
use davit_engine::Body;
use futures::{StreamExt, TryStreamExt};
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper_util::{
    client::legacy::{Client as HyperClient, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use kube::{
    Config,
    client::ConfigExt,
    config::{KubeConfigOptions, Kubeconfig},
};
use tower::{BoxError, ServiceBuilder, ServiceExt, service_fn, util::BoxCloneSyncService};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);
const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// A write that the network holds up for this long is given up, and so cannot land after its Lease has passed on.
const UNACKNOWLEDGED: Duration = Duration::from_secs(5);
const IDLE_CONNECTION: Duration = Duration::from_secs(30);
/// Each connection keeps a buffer that may grow to this.
const BUFFER: usize = 64 << 10;

/// Unlike kube's own, it has no task between the caller and the connection.
pub(crate) type Client = BoxCloneSyncService<Request<Bytes>, Response<Body>, davit_contract::Error>;

/// Which cluster to use. By default: `KUBECONFIG`, `~/.kube/config`, or the pod's own ServiceAccount.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no cluster is configured: pass --kubeconfig, set KUBECONFIG, or try `davit dev` for a local one")]
    NoConfig,
    #[error("cannot use the kubeconfig: {0}")]
    Config(String),
    #[error(
        "the kubeconfig's user impersonates another (`as`), but Davit impersonates each plugin's ServiceAccount, and \
         a request cannot do both; use a user without `as`"
    )]
    Impersonating,
    #[error(
        "cannot reach the cluster at {url}: {why}; check --kubeconfig and --context, or try `davit dev` for a local one"
    )]
    Unreachable { url: String, why: String },
}

impl Target {
    pub(crate) async fn config(&self) -> Result<Config, Error> {
        let unusable = |error: kube::config::KubeconfigError| Error::Config(explain(&error));
        let is_named = self.context.is_some() || std::env::var_os("KUBECONFIG").is_some_and(|value| !value.is_empty());
        let has_default = std::env::home_dir().is_some_and(|home| home.join(".kube/config").exists());
        let kubeconfig = match &self.kubeconfig {
            Some(file) => Kubeconfig::read_from(file),
            None if is_named || has_default => Kubeconfig::read(),
            None => return Config::incluster().map_err(|_| Error::NoConfig),
        };
        let options = KubeConfigOptions { context: self.context.clone(), ..Default::default() };
        let config = Config::from_custom_kubeconfig(kubeconfig.map_err(unusable)?, &options).await.map_err(unusable)?;
        if config.auth_info.impersonate.is_some() { Err(Error::Impersonating) } else { Ok(config) }
    }
}

pub(crate) fn client(mut config: Config) -> Result<Client, Error> {
    config.default_retry = false;
    let build = || -> Result<Client, kube::Error> {
        if config.proxy_url.is_some() {
            let client = kube::Client::try_from(config)?;
            return Ok(Client::new(service_fn(move |request: Request<Bytes>| {
                let client = client.clone();
                async move { client.send(request.map(Into::into)).await.map(streamed).map_err(|error| broken(&error)) }
            })));
        }
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_LIMIT));
        tcp.set_keepalive(Some(KEEP_ALIVE));
        tcp.set_keepalive_interval(Some(KEEP_ALIVE / 3));
        tcp.set_keepalive_retries(Some(2));
        #[cfg(target_os = "linux")]
        tcp.set_tcp_user_timeout(Some(UNACKNOWLEDGED));
        let mut builder = HyperClient::builder(TokioExecutor::new());
        builder.pool_timer(TokioTimer::new()).pool_idle_timeout(IDLE_CONNECTION).http1_max_buf_size(BUFFER);
        let service = ServiceBuilder::new().layer(config.base_uri_layer()).option_layer(config.auth_layer()?);
        let service =
            service.map_err(BoxError::from).service(builder.build(config.rustls_https_connector_with_connector(tcp)?));
        let service = service.map_request(|request: Request<Bytes>| request.map(Full::new));
        Ok(Client::new(service.map_response(streamed).map_err(|error: BoxError| broken(&*error))))
    };
    build().map_err(|error| Error::Config(explain(&error)))
}

fn streamed(
    response: Response<impl BodyExt<Data = Bytes, Error: std::error::Error + 'static> + Send + 'static>,
) -> Response<Body> {
    response.map(|body| body.into_data_stream().map_err(|error| broken(&error)).boxed())
}

pub(crate) fn broken(error: &(dyn std::error::Error + 'static)) -> davit_contract::Error {
    Cause::Unavailable.error(explain(error))
}

/// An error with its deepest cause.
fn explain(error: &(dyn std::error::Error + 'static)) -> String {
    let (text, cause) = (error.to_string(), std::iter::successors(Some(error), |error| error.source()).last());
    match cause.map(ToString::to_string).filter(|cause| !text.contains(cause)) {
        Some(cause) => format!("{text}: {cause}"),
        None => text,
    }
}
