//! Outbound HTTP: private authorities, limits, connections and proxies.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::mpsc,
    thread,
};

use bytes::Bytes;
use davit_tests::{
    Cluster,
    server::{Reply, Server},
};
use http::{Request, Response};
use serde_json::{Value, json};

use crate::probe::{Probe, causes};

fn answer(request: Request<Bytes>) -> Reply {
    let body = match request.uri().path() {
        "/silent" => return None,
        "/largest" => "a".repeat(16 << 20),
        "/too-large" => "a".repeat((16 << 20) + 1),
        "/exchange" => r#"{"token":"a-fresh-token"}"#.into(),
        _ => request.uri().to_string(),
    };
    Some(Response::new(body.into()))
}

fn fetch(url: impl Into<String>) -> Value {
    json!({"op": "fetch", "text": url.into()})
}

/// The message with which one step fails.
fn failure(probe: &Probe, step: Value) -> String {
    let results = probe.run(json!([step]));
    results[0]["message"].as_str().unwrap_or_else(|| panic!("it gave {results}")).into()
}

#[test]
fn a_private_authority_counts_only_for_its_own_origin_and_can_be_replaced() {
    let (ours, other) = (Server::https(answer), Server::https(answer));
    let file = json!({
        "settings": {"http": [ours.origin(), other.origin()]},
        "grants": {"http": [{"origin": ours.origin(), "ca": "ca.pem"}]},
    });
    let probe = Probe::start_on(Cluster::shared(), "trusting", file);
    let step = || fetch(ours.origin() + "/a");
    assert!(failure(&probe, step()).contains("ca.pem"));
    probe.host.put("ca.pem", "no certificate");
    assert!(failure(&probe, step()).contains("`ca` file holds no certificate"));
    probe.host.put("ca.pem", other.authority.as_ref().unwrap());
    assert!(failure(&probe, step()).contains("invalid peer certificate"));

    let both = format!("\u{feff}{}# next\n{}", ours.authority.as_ref().unwrap(), other.authority.as_ref().unwrap());
    probe.host.put("ca.pem", both.replace('\n', "\r\n"));
    assert_eq!(causes(probe.run(json!([step(), fetch(other.origin())]))), json!(["/a", "Unavailable"]));
}

#[test]
fn connections_are_reused_and_replies_are_limited_in_size_and_time() {
    let server = Server::http(answer);
    let probe = Probe::start("fetching", json!({"http": [server.origin()]}));
    let at = |path: &str| fetch(server.origin() + path);
    for _ in 0..2 {
        assert_eq!(probe.run(vec![at("/a"); 20].into()), json!(vec!["/a"; 20]));
    }
    // A connection may be just short of idle when the next request starts.
    assert!(server.connections() <= 4, "{} connections for 40 requests", server.connections());

    assert_eq!(probe.run(json!([at("/largest")])), json!([16 << 20]));
    assert!(failure(&probe, at("/too-large")).contains("larger than 16 MiB"));
    let with = |path, options| {
        let mut step = at(path);
        step["body"] = options;
        step
    };
    assert!(failure(&probe, with("/silent", json!({"timeout": 100}))).contains("timed out"));
    assert!(failure(&probe, with("/a", json!({"headers": {"Host": "localhost"}}))).contains("set by the host"));
    let two_lines = with("/a", json!({"headers": {"a": "b\r\nc: d"}}));
    assert_eq!(causes(probe.run(json!([two_lines]))), json!(["Invalid"]));
    assert_eq!(probe.run(json!([at("/exchange")])), json!([r#"{"token":"[redacted]"}"#]));
}

#[test]
fn exact_grants_go_through_the_proxy_and_wildcards_do_not() {
    let (service, plain_proxy) = (Server::https(answer), Server::http(answer));
    let (tunnel, heads) = tunnel_to(service.address);
    let port = service.address.port();
    let (secure, plain) = (format!("https://service.localhost:{port}"), format!("http://service.localhost:{port}"));
    let file = json!({
        "settings": {"http": [secure, plain, format!("https://*.localhost:{port}"), plain_proxy.origin()]},
        "grants": {"http": [{"origin": secure, "ca": "ca.pem"}]},
    });
    let mut probe = Probe::start_on(Cluster::shared(), "proxied", file);
    probe.host.put("ca.pem", service.authority.as_ref().unwrap());
    probe.host.kill();
    probe.host.variables = vec![
        ("HTTPS_PROXY", format!("http://user:word@{tunnel}")),
        ("HTTP_PROXY", plain_proxy.origin()),
        // For the API server.
        ("NO_PROXY", "127.0.0.1".into()),
    ];
    probe.host.start();

    let refused = failure(&probe, fetch(format!("https://other.localhost:{port}/a")));
    assert!(refused.contains("a wildcard grant does not reach through a proxy"), "{refused}");
    let steps = json!([fetch(format!("{secure}/b")), fetch(format!("{plain}/c")), fetch(plain_proxy.origin() + "/d")]);
    // Only a proxy is sent a whole URL.
    assert_eq!(probe.run(steps), json!(["/b", format!("{plain}/c"), "/d"]));
    let head = heads.recv().unwrap().to_lowercase();
    assert!(head.starts_with(&format!("connect service.localhost:{port} ")), "{head}");
    assert!(head.contains("proxy-authorization: basic dxnlcjp3b3jk"), "{head}");
}

/// A proxy that takes one CONNECT, reports its head, and joins it to `target` whatever it asks for.
fn tunnel_to(target: SocketAddr) -> (SocketAddr, mpsc::Receiver<String>) {
    let (listener, (heads, received)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let address = listener.local_addr().unwrap();
    thread::spawn(move || -> io::Result<u64> {
        let (mut client, _) = listener.accept()?;
        let (mut from_client, mut head) = (BufReader::new(client.try_clone()?), String::new());
        while from_client.read_line(&mut head)? > "\r\n".len() {}
        _ = heads.send(head);
        let mut server = TcpStream::connect(target)?;
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        let mut to_server = server.try_clone()?;
        thread::spawn(move || io::copy(&mut from_client, &mut to_server));
        io::copy(&mut server, &mut client)
    });
    (address, received)
}
