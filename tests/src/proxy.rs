//! A loopback proxy between a host and the API server, which records requests and misbehaves on demand.

use std::{convert::Infallible, io, net::SocketAddr, sync::Arc};

use bytes::Bytes;
use davit_control_plane::Admin;
use futures::stream;
use http::{Method, Request, Response, header};
use http_body_util::{BodyExt, Full, StreamBody, combinators::UnsyncBoxBody};
use hyper::{body::Frame, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::{net::TcpListener, sync::watch};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::block_on;

type Body = UnsyncBoxBody<Bytes, io::Error>;
type Rule = Box<dyn FnMut(&Seen) -> Option<Fault> + Send>;

/// A request that the host made.
#[derive(Clone, Debug)]
pub struct Seen {
    pub method: Method,
    pub path: String,
    pub query: String,
    /// Who was impersonated; empty for the host itself.
    pub user: String,
}

impl Seen {
    pub fn is_watch(&self) -> bool {
        self.query.contains("watch=true")
    }

    /// Whether the host is filling a cache.
    pub fn is_list(&self) -> bool {
        self.user.is_empty() && self.query.contains("limit=")
    }

    pub fn is_write(&self) -> bool {
        self.method != Method::GET
    }
}

/// What the proxy does to a request in place of passing it on.
pub enum Fault {
    /// Answers with this code and body.
    Reply(u16, String),
    /// Passes it on, then closes the connection without a reply.
    LoseReply,
}

struct Shared {
    admin: Admin,
    seen: Mutex<Vec<Seen>>,
    rule: Mutex<Option<Rule>>,
    /// Watches whose path contains this deliver nothing for now.
    held: watch::Sender<Option<String>>,
    connections: Mutex<CancellationToken>,
}

pub struct Proxy {
    address: SocketAddr,
    shared: Arc<Shared>,
    _stop: DropGuard,
}

impl Proxy {
    pub(crate) fn start(admin: Admin) -> Self {
        let stop = CancellationToken::new();
        let (seen, rule, held) = Default::default();
        let shared = Arc::new(Shared { admin, seen, rule, held, connections: Mutex::new(stop.child_token()) });
        let address = block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let address = listener.local_addr().unwrap();
            tokio::spawn(stop.clone().run_until_cancelled_owned(accept(listener, shared.clone())));
            address
        });
        Self { address, shared, _stop: stop.drop_guard() }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The requests so far that `wanted` accepts.
    pub fn seen(&self, wanted: impl Fn(&Seen) -> bool) -> Vec<Seen> {
        self.shared.seen.lock().iter().filter(|seen| wanted(seen)).cloned().collect()
    }

    /// Forgets the requests so far.
    pub fn forget(&self) {
        self.shared.seen.lock().clear();
    }

    /// Asks `rule` about each request from now on.
    pub fn inject(&self, rule: impl FnMut(&Seen) -> Option<Fault> + Send + 'static) {
        *self.shared.rule.lock() = Some(Box::new(rule));
    }

    /// Holds back the events of watches whose path contains `part`, until [`release`](Self::release).
    pub fn hold_watches(&self, part: &str) {
        self.shared.held.send_replace(Some(part.into()));
    }

    pub fn release(&self) {
        self.shared.held.send_replace(None);
    }

    /// Closes every open connection. Events that were held back are lost.
    pub fn cut(&self) {
        std::mem::take(&mut *self.shared.connections.lock()).cancel();
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    while let Ok((socket, _)) = listener.accept().await {
        socket.set_nodelay(true).unwrap();
        let (cut, shared) = (shared.connections.lock().clone(), shared.clone());
        let service = service_fn(move |request| forward(shared.clone(), request));
        tokio::spawn(
            cut.run_until_cancelled_owned(http1::Builder::new().serve_connection(TokioIo::new(socket), service)),
        );
    }
}

async fn forward(shared: Arc<Shared>, request: Request<Incoming>) -> io::Result<Response<Body>> {
    let (mut head, body) = request.into_parts();
    let user = head.headers.get("impersonate-user").map_or("", |user| user.to_str().unwrap()).into();
    let query = head.uri.query().unwrap_or_default().into();
    let seen = Seen { method: head.method.clone(), path: head.uri.path().into(), query, user };
    shared.seen.lock().push(seen.clone());
    let fault = shared.rule.lock().as_mut().and_then(|rule| rule(&seen));
    if let Some(Fault::Reply(code, body)) = fault {
        let body = Full::from(body).map_err(|never: Infallible| match never {}).boxed_unsync();
        return Ok(Response::builder().status(code).body(body).unwrap());
    }

    head.headers.remove(header::HOST);
    let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
    let request = shared.admin.anonymous().request(head.method, format!("{}{}", shared.admin.url(), head.uri));
    let reply = request.headers(head.headers).body(body).send().await.map_err(io::Error::other)?;
    if let Some(Fault::LoseReply) = fault {
        return Err(io::Error::other("the reply is lost"));
    }

    let mut response = Response::builder().status(reply.status());
    *response.headers_mut().unwrap() = reply.headers().clone();
    let chunks = stream::try_unfold((reply, shared.held.subscribe(), seen), async |(mut reply, mut held, seen)| {
        let Some(chunk) = reply.chunk().await.map_err(io::Error::other)? else { return Ok(None) };
        _ = held
            .wait_for(|part| !(seen.is_watch() && part.as_ref().is_some_and(|part| seen.path.contains(part))))
            .await;
        Ok(Some((Frame::data(chunk), (reply, held, seen))))
    });
    Ok(response.body(StreamBody::new(chunks).boxed_unsync()).unwrap())
}
