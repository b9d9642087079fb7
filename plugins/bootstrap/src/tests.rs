//! What scenarios show only at length: tables of bad input, and the order for any shuffle.

use serde_json::{Value, json};

use crate::{access, bundle::Bundle, settings::Settings};

fn load(mut settings: Value) -> Result<Bundle, String> {
    settings["action"] = json!("apply");
    let settings: Settings = serde_json::from_value(settings).unwrap();
    let bundle = Bundle::of(&settings).and_then(|bundle| access::needed(&bundle).map(|_| bundle));
    bundle.map_err(|error| format!("{error:#}"))
}

fn object(type_: &str, metadata: Value) -> Value {
    let (version, kind) = type_.split_once(' ').unwrap();
    json!({"apiVersion": version, "kind": kind, "metadata": metadata})
}

fn crd(name: &str) -> Value {
    let mut crd = object("apiextensions.k8s.io/v1 CustomResourceDefinition", json!({"name": name}));
    crd["spec"] = json!({
        "group": "zoo.test", "scope": "Namespaced", "names": {"kind": "Mouse", "plural": "mice"},
        "versions": [{"name": "v1", "served": true}, {"name": "v0", "served": false}],
    });
    crd
}

#[test]
fn any_shuffle_comes_out_by_stage_and_keeps_its_order_within_one() {
    let stages: [&[&str]; 7] = [
        &["crd"],
        &["v1 Namespace"],
        &["v1 ServiceAccount", "rbac.authorization.k8s.io/v1 ClusterRole", "rbac.authorization.k8s.io/v1 Role"],
        &["v1 Secret", "v1 ConfigMap", "policy/v1 PodDisruptionBudget", "networking.k8s.io/v1 Ingress"],
        &["apps/v1 Deployment", "batch/v1 Job", "v1 Pod", "apps/v1 DaemonSet"],
        &["v1 Service"],
        &["zoo.test/v1 Mouse", "zoo.test/v1 Service", "gateway.networking.k8s.io/v1 Gateway"],
    ];
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..200 {
        let picks = Vec::from_iter((0..random.usize(1..60)).map(|position| (random.usize(..7), position)));
        let objects = picks.iter().map(|(stage, position)| match *random.choice(stages[*stage]).unwrap() {
            "crd" => crd(&position.to_string()),
            type_ => object(type_, json!({"name": position.to_string()})),
        });
        let bundle = load(json!({"objects": Value::from_iter(objects)})).unwrap();
        let order = Vec::from_iter(bundle.items.iter().map(|item| picks[item.key.name().parse::<usize>().unwrap()]));
        assert!(order.len() == picks.len() && order.is_sorted(), "{order:?}");
    }
}

#[test]
fn plurals_and_scopes_are_known_without_a_cluster() {
    for (type_, namespace, plural, key) in [
        ("v1 Endpoints", None, "endpoints", "home/a"),
        ("networking.k8s.io/v1 NetworkPolicy", Some("shop"), "networkpolicies", "shop/a"),
        ("storage.k8s.io/v1 StorageClass", Some("shop"), "storageclasses", "a"),
        ("zoo.test/v1 Mouse", None, "mice", "home/a"),
        ("zoo.test/v1 Goose", Some("shop"), "geese", "shop/a"),
        ("zoo.test/v1 Monkey", None, "monkeys", "a"),
        ("zoo.test/v1 Node", Some("shop"), "nodes", "shop/a"),
        ("zoo.test/v1 Finch", None, "finches", "a"),
    ] {
        let objects = [object(type_, json!({"name": "a", "namespace": namespace})), crd("mice.zoo.test")];
        let settings = json!({"objects": objects, "namespace": "home", "plurals": {"Goose.zoo.test": "geese"}});
        let item = load(settings).unwrap().items.remove(1);
        assert_eq!((&*item.kind.plural, item.key.as_str()), (plural, key));
        assert_eq!(item.object["metadata"]["namespace"].as_str().unwrap_or_default(), item.key.namespace());
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let map = |metadata: Value| object("v1 ConfigMap", metadata);
    let named = |type_: &str| json!({"objects": [object(type_, json!({"name": "a"}))]});
    let a = || map(json!({"name": "a"}));
    let many = |count: usize, namespace: fn(usize) -> String| {
        let objects = (0..count).map(|n| map(json!({"name": format!("a{n}"), "namespace": namespace(n)})));
        json!({"objects": Value::from_iter(objects)})
    };
    load(many(1000, |_| "shop".into())).unwrap();
    for (settings, expected) in [
        (json!({"objects": []}), "objects: has no objects"),
        (json!({"manifests": "# nothing\n---\n"}), "manifests: has no objects"),
        (json!({"manifests": "a: 1\n---\nb: [\n"}), "manifests:3: "),
        (json!({"manifests": "install.yaml"}), "manifests: document 1 is not a Kubernetes object"),
        (json!({"manifests": " ".repeat(17 << 20)}), "manifests: is larger than the limit of 16 MiB"),
        (json!({"objects": [a(), 7]}), "objects: document 2 is not a Kubernetes object"),
        (json!({"objects": [a(), map(json!({"generateName": "a"}))]}), "object 2 (ConfigMap): has no `metadata.name`"),
        (json!({"objects": [map(json!("a"))]}), "has no `metadata.name`"),
        (json!({"objects": [map(json!({"name": 7}))]}), "`metadata.name` must be text"),
        (json!({"objects": [map(json!({"name": "a/../b"}))]}), "cannot be used as a name"),
        (json!({"objects": [map(json!({"name": "a,b=c"}))]}), "cannot be used as a name"),
        (json!({"objects": [map(json!({"name": "a", "namespace": "A"}))]}), "is not a namespace's name"),
        (json!({"objects": [map(json!({"name": "a", "annotations": []}))]}), "`metadata.annotations` must be a map"),
        (json!({"objects": [map(json!({"name": "a", "labels": {"v": 1}}))]}), "\"v\" in `metadata.labels` must be"),
        (json!({"objects": [a(), map(json!({"name": "a", "namespace": "default"}))]}), "ConfigMap default/a twice"),
        (named("apps Deployment"), "\"apps\" is not an apiVersion"),
        (named("v1 *"), "\"*\" is not a kind"),
        (named("rbac.authorization.k8s.io/v1 RoleBinding"), "RoleBinding default/a: `roleRef` must name"),
        (named("apiextensions.k8s.io/v1 CustomResourceDefinition"), "needs a sound `spec.group`"),
        (json!({"objects": [crd("a"), object("zoo.test/v0 Mouse", json!({"name": "a"}))]}), "does not serve v0"),
        (json!({"objects": [a()], "local": false}), "local: has no use"),
        (json!({"objects": [a()], "deploymentSize": "small"}), "deploymentSize: has no use"),
        (json!({"objects": [a()], "namespace": "a.b"}), "namespace: \"a.b\" is not"),
        (json!({"objects": [a()], "plurals": {"Goose": "geese"}}), "must be `Kind.group`"),
        (json!({"objects": [a()], "plurals": {"Goose.zoo.test": "*"}}), "must be a plural"),
        (json!({"bundle": "tbd-platform", "namespace": "a"}), "namespace: has no use"),
        (many(1001, |_| "shop".into()), "has 1001 objects; the limit is 1000"),
        (many(513, |n| format!("n{n}")), "need 513 watches"),
    ] {
        let error = load(settings).err().unwrap_or_else(|| panic!("accepted in place of: {expected}"));
        assert!(error.contains(expected), "{error}");
    }
}
