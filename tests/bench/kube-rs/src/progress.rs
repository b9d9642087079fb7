//! Counts reconciles, and serves the counts in the shape of Davit's `/status`.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    thread,
};

static RUNNING: AtomicU64 = AtomicU64::new(0);
static RECONCILES: AtomicU64 = AtomicU64::new(0);
static ERRORS: AtomicU64 = AtomicU64::new(0);

pub async fn count<E>(reconcile: impl Future<Output = Result<(), E>>) -> Result<(), E> {
    RUNNING.fetch_add(1, Relaxed);
    let outcome = reconcile.await;
    ERRORS.fetch_add(outcome.is_err().into(), Relaxed);
    RECONCILES.fetch_add(1, Relaxed);
    RUNNING.fetch_sub(1, Relaxed);
    outcome
}

pub fn serve() -> io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    eprintln!("listening address={}", listener.local_addr()?);
    thread::spawn(move || listener.incoming().flatten().for_each(|connection| _ = answer(&connection)));
    Ok(())
}

/// Answers each request on a connection. The harness sends only GETs, which end at a blank line.
fn answer(mut connection: &TcpStream) -> io::Result<()> {
    for line in BufReader::new(connection).lines() {
        if line?.is_empty() {
            let [running, reconciles, errors] = [&RUNNING, &RECONCILES, &ERRORS].map(|count| count.load(Relaxed));
            let counts = format!(r#"{{"running":{running},"reconciles":{reconciles},"errors":{errors}}}"#);
            let body = format!(r#"{{"plugins":[{{"controllers":[{counts}]}}]}}"#);
            let response = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len());
            connection.write_all(response.as_bytes())?;
        }
    }
    Ok(())
}
