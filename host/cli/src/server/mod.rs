//! The host's HTTP endpoint: probes, metrics, and what `davit status` and `davit explain` read.

mod access;
mod metrics;
mod routes;
mod tls;

use std::{collections::VecDeque, convert::Infallible, net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use routes::Channel;
pub use routes::Routes;
pub use tls::Options as TlsOptions;
use tls::Tls;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    time::{sleep, timeout},
};
use tokio_util::task::AbortOnDropHandle;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:9440";
/// Past this the oldest is closed, so that idle connections cannot keep the probes out.
const MAX_CONNECTIONS: usize = 256;
const MAX_HEADERS: usize = 64 << 10;
const HANDSHAKE: Duration = Duration::from_secs(10);
/// The first byte of a TLS connection.
const TLS_RECORD: u8 = 0x16;

pub struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
    /// Off loopback.
    tls: Option<Arc<Tls>>,
}

impl Listener {
    pub async fn bind(address: SocketAddr, tls: &TlsOptions) -> Result<Self> {
        let tls = (!address.ip().is_loopback()).then(|| Tls::new(tls)).transpose()?.map(Arc::new);
        let socket = TcpListener::bind(address).await;
        let socket =
            socket.with_context(|| format!("cannot listen on {address}; choose another address with --listen"))?;
        Ok(Self { address: socket.local_addr()?, socket, tls })
    }

    pub async fn serve(self, routes: Arc<Routes>) {
        let mut connections = VecDeque::<AbortOnDropHandle<_>>::new();
        loop {
            let Ok((socket, _)) = self.socket.accept().await else {
                // Out of file descriptors, most likely.
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            connections.retain(|connection| !connection.is_finished());
            connections.drain(..connections.len().saturating_sub(MAX_CONNECTIONS - 1));
            connections.push_back(AbortOnDropHandle::new(tokio::spawn(greet(
                socket,
                self.tls.clone(),
                routes.clone(),
            ))));
        }
    }
}

async fn greet(socket: TcpStream, tls: Option<Arc<Tls>>, routes: Arc<Routes>) -> Result<()> {
    let Some(tls) = tls else { return converse(socket, Channel::Loopback, routes).await };
    let mut first = [0];
    timeout(HANDSHAKE, socket.peek(&mut first)).await??;
    match first {
        [TLS_RECORD] => converse(timeout(HANDSHAKE, tls.acceptor().accept(socket)).await??, Channel::Tls, routes).await,
        _ => converse(socket, Channel::Plain, routes).await,
    }
}

async fn converse(socket: impl AsyncRead + AsyncWrite + Unpin, channel: Channel, routes: Arc<Routes>) -> Result<()> {
    let service = service_fn(|request| async { Ok::<_, Infallible>(routes.answer(request, channel).await) });
    let mut server = http1::Builder::new();
    Ok(server
        .timer(TokioTimer::new())
        .max_buf_size(MAX_HEADERS)
        .serve_connection(TokioIo::new(socket), service)
        .await?)
}
