//! Recording and replay, with scripts in place of modules.

use std::{path::Path, sync::Arc, sync::atomic::Ordering::Relaxed};

use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use davit_contract::{
    Answer, Ask, Cause, Error, Event, HttpRequest, HttpResponse, Kind, Operation, Outcome, Page, Query, Read, Returned,
    Served, Source, Target, Task, Write,
};
use davit_engine::{Guest, Host, Trap, config::Limits};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{
    Plugin, Reconcile, Recorder, calls,
    format::{self, Line},
    redact::Redactor,
};

type Exchange = (Ask, Result<Answer, Error>);

/// Makes these calls, and keeps the answers.
#[derive(Default)]
struct Script(Vec<Ask>, Mutex<Vec<Result<Answer, Error>>>);

#[async_trait]
impl Guest for Script {
    fn digest(&self) -> &str {
        "script"
    }

    fn fresh(&self) -> Arc<dyn Guest> {
        Arc::new(Self(self.0.clone(), Mutex::default()))
    }

    async fn run(&self, _: Task<'_>, host: Arc<dyn Host>, _: &Limits) -> Result<Returned, Trap> {
        for ask in &self.0 {
            let answer = host.ask(ask.clone()).await;
            self.1.lock().push(answer);
        }
        Ok(Returned::Outcome(Outcome::Done))
    }
}

fn target(kind: &str, name: &str) -> Target {
    let kind = Kind::new("v1", kind, format!("{}s", kind.to_lowercase()));
    Target { kind, namespace: "shop".into(), name: name.into(), subresource: String::new() }
}

const WHOLE: Read = Read { source: Source::Auto, metadata_only: false };

fn get(name: &str) -> Ask {
    Ask::Get(target("Pod", name), WHOLE)
}

fn list(labels: &str) -> Ask {
    let (Target { kind, namespace, .. }, fields) = (target("Pod", ""), String::new());
    Ask::List(Query { kind, namespace, labels: labels.into(), fields, index: None, after: None }, WHOLE)
}

fn apply(kind: &str, name: &str, body: Value) -> Ask {
    let body = body.to_string().into();
    Ask::Write(Write { target: target(kind, name), operation: Operation::Apply(true), body, manager: None })
}

fn http(url: &str, header: (&str, &str), body: &str) -> Ask {
    let headers = vec![(header.0.into(), header.1.into())];
    Ask::Http(HttpRequest { method: "POST".into(), url: url.into(), headers, body: body.into(), timeout: None })
}

fn pod(name: &str, generation: u32) -> Vec<u8> {
    json!({"metadata": {"namespace": "shop", "name": name, "generation": generation}}).to_string().into()
}

fn bytes(bytes: impl Into<Vec<u8>>) -> Result<Answer, Error> {
    Ok(Answer::Bytes(bytes.into()))
}

fn recorded(redactor: &mut Redactor, exchanges: &[Exchange]) -> Reconcile {
    let mut reconcile = Reconcile {
        plugin: "p".into(),
        controller: "c".into(),
        key: "k".into(),
        time: "2026-01-01T00:00:00Z".into(),
        redacted: false,
        calls: exchanges.iter().filter_map(|(ask, answer)| calls::answered(ask, answer)).collect(),
        outcome: format::Outcome::Done,
    };
    redactor.reconcile(&mut reconcile);
    reconcile
}

/// The differences, and the answers that the script got.
async fn play(reconcile: &Reconcile, asks: &[Ask]) -> (Vec<String>, Vec<Result<Answer, Error>>) {
    let [name, digest, module] = Default::default();
    let plugin = Plugin { name, digest, module, settings: json!({}), memory_bytes: 0, cpu_ms: 0, timeout_ms: 60_000 };
    let script = Script(asks.into(), Mutex::default());
    let differences = super::replay(&script, &plugin, &Arc::new(reconcile.clone())).await.unwrap();
    (differences.into_iter().map(|difference| difference.what).collect(), script.1.into_inner())
}

#[tokio::test]
async fn each_kind_of_call_reads_back_from_format_1() {
    let (regarding, kind) = (target("Pod", "a"), target("Pod", "").kind);
    let (uid, reason, message) = ("u".into(), "Seen".into(), "m".into());
    let served = Served { kind: kind.clone(), namespaced: true, verbs: vec!["get".into()], subresources: vec![] };
    let conflict = Error { status: Some(br#"{"code":409}"#.into()), ..Cause::Conflict.error("stale") };
    let response = HttpResponse { status: 200, headers: vec![("a".into(), "b".into())], body: vec![0xff] };
    let nothing = || Ok(Answer::Nothing(()));
    let (asks, answers): (Vec<_>, Vec<_>) = [
        (get("a"), bytes("{}")),
        (list("a=b"), Ok(Page { items: vec![b"{}".into()], next: Some("n".into()) }.into())),
        (apply("Pod", "a", json!({"spec": {}})), Err(conflict)),
        (Ask::Discover(String::new()), Ok(vec![served].into())),
        (Ask::Emit(Event { regarding, uid, warning: true, reason, message, source: None }), nothing()),
        (Ask::WatchMetadata(kind, "k".into()), nothing()),
        (Ask::Enqueue("c".into(), vec!["k".into()]), nothing()),
        (Ask::SetStatus("s".into()), nothing()),
        (Ask::Now, Ok(1_000_000_001.into())),
        (Ask::Random(2), bytes([0xff, 0])),
        (Ask::MemoGet("m".into()), Ok(Answer::MaybeBytes(None))),
        (Ask::MemoSet("m".into(), Some(vec![])), nothing()),
        (Ask::MemoSwap("m".into(), Some(vec![]), None), Ok(true.into())),
        (Ask::Secret("s".into()), Err(Cause::NotFound.error("none"))),
        (http("https://a.test/", ("accept", "*/*"), "text"), Ok(response.into())),
        (Ask::Resolve("a.test".into()), Ok(vec!["192.0.2.1".to_owned()].into())),
    ]
    .into_iter()
    .unzip();
    let exchanges: Vec<_> = asks.iter().cloned().zip(answers.clone()).collect();
    let written = json!(recorded(&mut Redactor::default(), &exchanges).calls);
    let kept: Value = serde_json::from_str(include_str!("../../../../tests/recordings/format-1-calls.json")).unwrap();
    assert_eq!(written, kept, "{written}");
    let reconcile =
        Reconcile { calls: serde_json::from_value(kept).unwrap(), ..recorded(&mut Redactor::default(), &[]) };
    assert_eq!(play(&reconcile, &asks).await, (vec![], answers));
}

#[tokio::test]
async fn reads_may_move_but_what_is_written_may_not() {
    let write = |name, replicas| apply("Pod", name, json!({"spec": {"replicas": replicas}}));
    let page = Ok(Page { items: vec![pod("a", 1), pod("b", 1)], next: None }.into());
    let exchanges = [
        (get("a"), bytes(pod("a", 1))),
        (list(""), page),
        (write("a", 1), bytes(pod("a", 2))),
        (write("b", 1), bytes(pod("b", 2))),
    ];
    let reconcile = recorded(&mut Redactor::default(), &exchanges);

    let moved = [list(""), get("b"), get("a"), get("a"), get("c"), write("a", 1), get("a"), get("b"), write("b", 1)];
    let (differences, answers) = play(&reconcile, &moved).await;
    assert_eq!(differences, [""; 0]);
    assert_eq!([&answers[1], &answers[3], &answers[6]], [pod("b", 1), pod("a", 1), pod("a", 2)].map(bytes).each_ref());
    assert!(answers[4].as_ref().is_err_and(|error| error.cause == Cause::NotFound));

    let unanswered = "list Pod shop: the recording has no answer, so the rest is not compared";
    for (asks, expected) in [
        (vec![write("a", 2), write("b", 1)], "changed: apply Pod shop/a"),
        (vec![write("b", 1)], "no longer: apply Pod shop/a"),
        (vec![write("a", 1), write("b", 1), write("c", 1)], "now also: apply Pod shop/c"),
        (vec![write("b", 1), write("a", 1)], "now after apply Pod shop/b: apply Pod shop/a"),
        (vec![list("a=b")], unanswered),
        // The recorded list is from before the write.
        (vec![write("a", 1), list("")], unanswered),
    ] {
        assert_eq!(play(&reconcile, &asks).await.0, [expected]);
    }
}

#[tokio::test]
async fn a_secret_that_was_read_must_be_passed_on_and_one_that_was_made_up_may_be_any() {
    let write = |read: &str, made: &str| apply("Secret", "a", json!({"stringData": {"read": read, "made": made}}));
    let exchanges = [
        (Ask::Secret("s".into()), bytes("abc")),
        (Ask::Random(16), bytes("0123456789abcdef")),
        (write("abc", "a password"), bytes("{}")),
    ];
    let reconcile = recorded(&mut Redactor::default(), &exchanges);
    assert_ne!(reconcile.calls[1].answer, "0123456789abcdef");
    let stand_in = reconcile.calls[0].answer.as_str().unwrap();
    assert_eq!(play(&reconcile, &[write(stand_in, "another")]).await.0, [""; 0]);
    assert_eq!(play(&reconcile, &[write("other", "another")]).await.0, ["changed: apply Secret shop/a"]);
}

#[test]
fn a_secret_from_any_source_is_in_no_form_in_this_reconcile_or_the_next() {
    let mut random = fastrand::Rng::with_seed(3);
    let encode = |text: &str| BASE64_STANDARD.encode(text);
    for round in 0..450 {
        let core: String = (0..16).map(|_| random.alphanumeric()).collect();
        let tail: String =
            (0..random.usize(..9)).filter_map(|_| random.choice(['"', '\\', '/', '+', 'é', '&'])).collect();
        let secret = format!("{core}{tail}");
        let in_url: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let read = |kind, object: Value| (Ask::Get(target(kind, "a"), WHOLE), bytes(object.to_string()));
        let sent = |url: &str, header, body: &str| (http(url, header, body), Err(Cause::Unavailable.error("")));
        let source = match round % 9 {
            0 => (Ask::Secret("s".into()), bytes(format!("{secret}\n"))),
            1 => read("Secret", json!({"data": {"k": encode(&format!("one line\n{secret}\n"))}})),
            2 => read("Secret", json!({"data": {"k": encode(&json!({"a": {"password": secret}}).to_string())}})),
            3 => read("Template", json!({"objects": [{"kind": "Secret", "stringData": {"k": secret}}]})),
            4 => read("ConfigMap", json!({"data": {"k": format!("kind: Secret\ndata:\n  k: {}", encode(&secret))}})),
            5 => sent("https://a.test", ("Authorization", &format!("Basic {}", encode(&format!("u:{secret}")))), ""),
            6 => sent("https://a.test", ("X-Api-Key", &secret), ""),
            7 => sent("https://a.test", ("a", "b"), &format!("a=b&client_secret={in_url}")),
            _ => sent(&format!("https://a.test/?token={in_url}"), ("a", "b"), ""),
        };
        let forms = [
            format!("it is {secret}."),
            json!({"a": secret}).to_string(),
            format!("/path/{in_url}"),
            format!("/path/{}", encode(&secret)),
            encode(&format!("{}:{secret}", "u".repeat(random.usize(..3)))),
            encode(&encode(&secret)),
        ];
        let copy = (apply("Pod", "a", json!({"forms": forms, &secret: 1})), bytes("{}"));
        let mut redactor = Redactor::default();
        for exchanges in [vec![copy.clone(), source], vec![copy]] {
            let reconcile = recorded(&mut redactor, &exchanges);
            let kept = reconcile.calls[0].with["body"]["json"]["forms"].as_array().unwrap().clone();
            assert!(
                reconcile.redacted && kept.iter().zip(&forms).all(|(kept, form)| kept != form),
                "{round}: {kept:?}"
            );
            let line = String::from_utf8(Line::Reconcile(reconcile).to_bytes()).unwrap();
            assert!(!line.contains(&core) && !line.contains(&encode(&core[..15])), "{round}: {line}");
        }
    }
}

struct Generous;

#[async_trait]
impl Host for Generous {
    async fn ask(&self, _: Ask) -> Result<Answer, Error> {
        bytes(vec![b' '; 1 << 20])
    }
}

#[tokio::test]
async fn reconciles_go_on_while_nothing_is_written_and_what_waits_is_bounded() {
    let (recorder, stalled) = Recorder::new();
    let run = async |calls| {
        let guest = recorder.wrap("p", Path::new("p.wasm"), Arc::new(Script(vec![get("a"); calls], Mutex::default())));
        guest.run(Task::Reconcile { controller: "c", key: "k" }, Arc::new(Generous), &Limits::default()).await.unwrap();
    };
    for _ in 0..100 {
        run(1).await;
    }
    assert_eq!((stalled.try_iter().count(), recorder.lost.load(Relaxed)), (63, 37));
    run(16).await;
    run(15).await;
    assert_eq!((stalled.try_iter().count(), recorder.lost.load(Relaxed)), (1, 38));
}
