//! What the comparison with a real server cannot show: the controllers' timing, and what only the simulator has.

use std::time::Duration;

use davit_contract::{Cause, Error, Kind, Operation};
use davit_engine::{Body, Cluster, Request, Verb};
use futures::{FutureExt, StreamExt};
use serde_json::{Value, json};

use super::{MemoryCluster, json::Json};
use crate::Clock;

fn cluster() -> MemoryCluster {
    MemoryCluster::new(Clock::new(Duration::from_secs(1_767_225_600)), 1)
}

fn maps() -> Kind {
    Kind::new("v1", "ConfigMap", "configmaps")
}

fn namespaces() -> Kind {
    Kind::new("v1", "Namespace", "namespaces")
}

/// `path` is `namespace/name/subresource`, with parts left empty or off.
fn open(cluster: &MemoryCluster, kind: &Kind, path: &str, verb: Verb) -> Result<Body, Error> {
    let part = |index| path.split('/').nth(index).unwrap_or_default();
    let request = Request { name: part(1), subresource: part(2), ..Request::new(verb, kind, part(0)) };
    cluster.open(&request).now_or_never().unwrap()
}

/// What has arrived so far.
fn drain(body: &mut Body) -> Vec<Value> {
    let chunks = std::iter::from_fn(|| body.next().now_or_never().flatten());
    chunks.map(|chunk| serde_json::from_slice(&chunk.unwrap()).unwrap()).collect()
}

fn ask(cluster: &MemoryCluster, kind: &Kind, path: &str, verb: Verb) -> Result<Value, Error> {
    Ok(drain(&mut open(cluster, kind, path, verb)?).remove(0))
}

fn write(cluster: &MemoryCluster, kind: &Kind, path: &str, operation: Operation, body: Value) -> Result<Value, Error> {
    ask(cluster, kind, path, Verb::Write { operation, manager: "test", body: body.to_string().into() })
}

fn create(cluster: &MemoryCluster, kind: &Kind, namespace: &str, metadata: Value) -> Value {
    let object = json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata});
    write(cluster, kind, namespace, Operation::Create, object).unwrap()
}

fn names(cluster: &MemoryCluster, kind: &Kind) -> Vec<String> {
    let list = ask(cluster, kind, "", Verb::List { limit: 0, after: "" }).unwrap();
    list["items"].items().iter().map(|item| item.meta("name").into()).collect()
}

fn owned_by(owner: &Value) -> Value {
    let (name, uid) = (owner.meta("name"), owner.meta("uid"));
    json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid, "blockOwnerDeletion": true})
}

fn release(cluster: &MemoryCluster, kind: &Kind, path: &str) {
    write(cluster, kind, path, Operation::MergePatch, json!({"metadata": {"finalizers": null}})).unwrap();
}

#[test]
fn each_propagation_policy_treats_dependents_in_its_way() {
    for (policy, while_held, at_last) in [
        ("Background", &["child", "grandchild"][..], &[][..]),
        ("Foreground", &["child", "owner"], &[]),
        ("Orphan", &["child", "grandchild"], &["child", "grandchild"]),
    ] {
        let (cluster, maps) = (&cluster(), &maps());
        let owner = create(cluster, maps, "default", json!({"name": "owner"}));
        let child = json!({"name": "child", "finalizers": ["a.test/hold"], "ownerReferences": [owned_by(&owner)]});
        let child = create(cluster, maps, "default", child);
        create(cluster, maps, "default", json!({"name": "grandchild", "ownerReferences": [owned_by(&child)]}));
        write(cluster, maps, "default/owner", Operation::Delete, json!({"propagationPolicy": policy})).unwrap();
        assert_eq!(names(cluster, maps), while_held, "{policy}");
        release(cluster, maps, "default/child");
        assert_eq!(names(cluster, maps), at_last, "{policy}");
    }
}

#[test]
fn a_namespace_goes_when_its_last_object_does() {
    let (cluster, maps) = (&cluster(), &maps());
    create(cluster, &namespaces(), "", json!({"name": "shop"}));
    create(cluster, maps, "shop", json!({"name": "a"}));
    create(cluster, maps, "shop", json!({"name": "b", "finalizers": ["a.test/hold"]}));
    let reply = write(cluster, &namespaces(), "/shop", Operation::Delete, Value::Null).unwrap();
    assert_eq!(reply["status"]["phase"], "Terminating");
    assert_eq!(names(cluster, maps), ["b"]);
    let late =
        || write(cluster, maps, "shop", Operation::Create, json!({"metadata": {"name": "c"}})).unwrap_err().cause;
    assert_eq!(late(), Cause::Forbidden);
    release(cluster, maps, "shop/b");
    assert_eq!(late(), Cause::NotFound);
}

#[test]
fn a_crd_serves_its_kind_until_it_is_deleted() {
    let (cluster, things) = (&cluster(), &Kind::new("a.test/v1", "Thing", "things"));
    let crds = &Kind::new("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions");
    let schema = json!({"type": "object", "properties": {"size": {"type": "integer", "default": 3}}});
    let spec = json!({
        "group": "a.test", "scope": "Cluster", "names": {"kind": "Thing", "plural": "things"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
    });
    write(cluster, crds, "", Operation::Create, json!({"metadata": {"name": "things.a.test"}, "spec": spec})).unwrap();
    let crd = ask(cluster, crds, "/things.a.test", Verb::Get).unwrap();
    assert_eq!(crd["status"]["conditions"][1]["type"], "Established");
    let mut watch = open(cluster, things, "", Verb::Watch { since: "", timeout: Duration::ZERO }).unwrap();
    assert_eq!(create(cluster, things, "", json!({"name": "a"}))["size"], 3);
    write(cluster, crds, "/things.a.test", Operation::Delete, Value::Null).unwrap();
    assert_eq!(drain(&mut watch).iter().map(|event| event["type"].text()).collect::<Vec<_>>(), ["ADDED", "DELETED"]);
    assert!(matches!(watch.next().now_or_never(), Some(None)));
    assert_eq!(ask(cluster, things, "/a", Verb::Get).unwrap_err().cause, Cause::NotServed);
}

#[test]
fn later_pages_show_the_objects_as_they_were_at_the_first() {
    let (cluster, maps) = (&cluster(), &maps());
    for name in ["a", "b", "d"] {
        create(cluster, maps, "default", json!({"name": name}));
    }
    let first = ask(cluster, maps, "default", Verb::List { limit: 1, after: "" }).unwrap();
    write(cluster, maps, "default/b", Operation::Delete, Value::Null).unwrap();
    create(cluster, maps, "default", json!({"name": "c"}));
    let rest = ask(cluster, maps, "default", Verb::List { limit: 2, after: first.meta("continue") }).unwrap();
    assert_eq!(rest["items"].items().iter().map(|item| item.meta("name")).collect::<Vec<_>>(), ["b", "d"]);
    assert_eq!(rest.meta("continue"), "");
}

#[test]
fn what_is_not_modelled_is_refused_and_listed() {
    let cluster = &cluster();
    let accounts = Kind::new("v1", "ServiceAccount", "serviceaccounts");
    let reviews = Kind::new("authentication.k8s.io/v1", "TokenReview", "tokenreviews");
    for (kind, path) in [(&accounts, "default/a/token"), (&reviews, "")] {
        let error = write(cluster, kind, path, Operation::Create, json!({})).unwrap_err();
        assert!(error.message.starts_with("the simulator does not model create of"), "{}", error.message);
    }
    let expected = ["create of ServiceAccount/token in v1", "create of TokenReview in authentication.k8s.io/v1"];
    assert_eq!(cluster.unmodelled(), expected);
}

#[test]
fn a_loaded_object_outlives_absent_owners_but_not_deleted_ones() {
    let (cluster, maps, things) = (&cluster(), &maps(), &Kind::new("a.test/v1", "Thing", "things"));
    cluster.declare(things, true);
    let map = |name| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "shop", "name": name, "uid": name}});
    for owner in ["absent", "present"] {
        let metadata = json!({"namespace": "shop", "name": owner, "ownerReferences": [owned_by(&map(owner))]});
        cluster
            .load(json!({"apiVersion": "a.test/v1", "kind": "Thing", "metadata": metadata, "status": {"a": 1}}))
            .unwrap();
    }
    cluster.load(map("present")).unwrap();
    let patched = write(cluster, things, "shop/absent", Operation::MergePatch, json!({"spec": 1, "status": null}));
    assert_eq!(patched.unwrap()["status"], json!({"a": 1}));
    write(cluster, maps, "shop/present", Operation::Delete, Value::Null).unwrap();
    assert_eq!(names(cluster, things), ["absent"]);
}

#[test]
fn the_seed_decides_names_and_uids_unless_the_host_gives_them() {
    let make = |metadata| create(&cluster(), &maps(), "default", metadata);
    assert_eq!(make(json!({"generateName": "a-"})), make(json!({"generateName": "a-"})));
    let given = make(json!({"name": "a", "uid": "u", "creationTimestamp": "2020-01-01T00:00:00Z"}));
    assert_eq!((given.meta("uid"), given.meta("creationTimestamp")), ("u", "2020-01-01T00:00:00Z"));
}

#[test]
fn an_apply_prunes_what_it_dropped_and_a_repeat_keeps_the_version() {
    let (cluster, maps) = (&cluster(), &maps());
    let apply = |manager, data: Value| {
        let body = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": data});
        let verb = Verb::Write { operation: Operation::Apply(false), manager, body: body.to_string().into() };
        ask(cluster, maps, "default/a", verb)
    };
    apply("one", json!({"a": "1", "b": "1", "c": "1"})).unwrap();
    apply("two", json!({"b": "1"})).unwrap();
    let refused = apply("two", json!({"a": "2"})).unwrap_err();
    assert_eq!(refused.message, r#"Apply failed with 1 conflict: conflict with "one": .data.a"#);
    let pruned = apply("one", json!({"a": "1"})).unwrap();
    assert_eq!(pruned["data"], json!({"a": "1", "b": "1"}));
    assert_eq!(apply("one", json!({"a": "1"})).unwrap(), pruned);
}
