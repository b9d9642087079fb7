//! An HTTP or HTTPS server on loopback, which stands in for an outside service.

use std::{
    io,
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, crypto::ring, pki_types::PrivatePkcs8KeyDer};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::block_on;

/// With `None` the request is never answered.
pub type Reply = Option<Response<Bytes>>;
type Handler = Arc<dyn Fn(Request<Bytes>) -> Reply + Send + Sync>;

pub struct Server {
    pub address: SocketAddr,
    /// With HTTPS, the certificate of an authority that only this server uses, in PEM.
    pub authority: Option<String>,
    connections: Arc<AtomicUsize>,
    _stop: DropGuard,
}

impl Server {
    pub fn http(handler: impl Fn(Request<Bytes>) -> Reply + Send + Sync + 'static) -> Self {
        Self::start(None, Arc::new(handler))
    }

    /// Its certificate is for `127.0.0.1` and `service.localhost`.
    pub fn https(handler: impl Fn(Request<Bytes>) -> Reply + Send + Sync + 'static) -> Self {
        Self::start(Some(certify()), Arc::new(handler))
    }

    pub fn origin(&self) -> String {
        format!("{}://{}", if self.authority.is_some() { "https" } else { "http" }, self.address)
    }

    /// How many it has accepted.
    pub fn connections(&self) -> usize {
        self.connections.load(SeqCst)
    }

    fn start(tls: Option<(String, TlsAcceptor)>, handler: Handler) -> Self {
        let (authority, acceptor) = tls.unzip();
        let (stop, connections) = (CancellationToken::new(), Arc::new(AtomicUsize::new(0)));
        let listener = block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let (address, count, stopped) = (listener.local_addr().unwrap(), connections.clone(), stop.clone());
        let accept = async move {
            while let Ok((socket, _)) = listener.accept().await {
                count.fetch_add(1, SeqCst);
                let (acceptor, handler) = (acceptor.clone(), handler.clone());
                tokio::spawn(stopped.clone().run_until_cancelled_owned(async move {
                    socket.set_nodelay(true)?;
                    match acceptor {
                        Some(acceptor) => serve(acceptor.accept(socket).await?, handler).await,
                        None => serve(socket, handler).await,
                    }
                }));
            }
        };
        block_on(async { _ = tokio::spawn(stop.clone().run_until_cancelled_owned(accept)) });
        Self { address, authority, connections, _stop: stop.drop_guard() }
    }
}

async fn serve(socket: impl AsyncRead + AsyncWrite + Unpin, handler: Handler) -> io::Result<()> {
    let service = service_fn(move |request| answer(request, handler.clone()));
    http1::Builder::new().serve_connection(TokioIo::new(socket), service).await.map_err(io::Error::other)
}

async fn answer(request: Request<Incoming>, handler: Handler) -> hyper::Result<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let request = Request::from_parts(head, body.collect().await?.to_bytes());
    match handler(request) {
        Some(response) => Ok(response.map(Full::new)),
        None => std::future::pending().await,
    }
}

fn certify() -> (String, TlsAcceptor) {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "test authority");
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let (key, names) = (KeyPair::generate().unwrap(), ["127.0.0.1".into(), "service.localhost".into()]);
    let certificate = CertificateParams::new(names).unwrap().signed_by(&key, &authority).unwrap();
    #[allow(deprecated, reason = "ring is the provider that kube builds in")]
    let config = ServerConfig::builder_with_provider(ring::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let key = PrivatePkcs8KeyDer::from(key.serialize_der());
    (authority.pem(), Arc::new(config.with_single_cert(vec![certificate.der().clone()], key.into()).unwrap()).into())
}
