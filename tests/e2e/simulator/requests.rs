//! Random requests on a few objects, so that they meet.

use davit_contract::{Kind, Operation};
use fastrand::Rng;
use serde_json::{Value, json};

pub const KINDS: [[&str; 3]; 4] = [
    ["v1", "ConfigMap", "configmaps"],
    ["apps/v1", "Deployment", "deployments"],
    ["differential.davit.dev/v1", "Gadget", "gadgets"],
    ["v1", "Secret", "secrets"],
];

pub const CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.differential.davit.dev}
spec:
  group: differential.davit.dev
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}, scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                replicas: {type: integer, default: 1, minimum: 0}
                words: {type: array, items: {type: string}}
                free: {type: object, x-kubernetes-preserve-unknown-fields: true}
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items: {type: object, required: [name], properties: {name: {type: string}, number: {type: integer, default: 80}}}
            status: {type: object, properties: {replicas: {type: integer}}}
";

/// In a body, `VERSION NAME` and `UID NAME` stand for those of an object, which each server has its own of.
#[derive(Debug)]
pub struct Call {
    pub kind: Kind,
    pub name: String,
    pub subresource: &'static str,
    pub what: What,
}

#[derive(Debug)]
pub enum What {
    Get,
    List(&'static str, &'static str),
    Write(Operation, &'static str, Value),
}

impl Call {
    pub fn get(kind: &Kind, name: &str, subresource: &'static str) -> Self {
        Self { kind: kind.clone(), name: name.into(), subresource, what: What::Get }
    }

    pub fn list(kind: &Kind, labels: &'static str, fields: &'static str) -> Self {
        Self { what: What::List(labels, fields), ..Self::get(kind, "", "") }
    }

    pub fn write(kind: &Kind, name: &str, subresource: &'static str, operation: Operation, mut body: Value) -> Self {
        if matches!(operation, Operation::Create | Operation::Update | Operation::Apply(_)) && subresource != "scale" {
            (body["apiVersion"], body["kind"]) = (json!(kind.api_version), json!(kind.name));
        }
        Self { what: What::Write(operation, "one", body), ..Self::get(kind, name, subresource) }
    }
}

pub fn any(random: &mut Rng, [api_version, kind, plural]: [&str; 3]) -> Call {
    let (kind, name) = (&Kind::new(api_version, kind, plural), random.choice(["a", "b"]).unwrap());
    let has_parts = matches!(plural, "deployments" | "gadgets");
    let (mut body, status) = (content(random, plural), if has_parts && random.u8(..4) == 0 { "status" } else { "" });
    body["metadata"]["name"] = name.into();
    let version = random
        .choice([json!(format!("VERSION {name}")), json!(format!("VERSION {name}")), json!("1"), Value::Null])
        .unwrap();
    let mut call = match random.u8(..20) {
        0 => Call::get(kind, name, if has_parts && random.bool() { "scale" } else { "" }),
        1 => {
            let labels = random.choice(["", "x=1", "x!=1", "!y", "x in (1,2),y"]).unwrap();
            Call::list(kind, labels, random.choice(["", "metadata.name!=a"]).unwrap())
        }
        2 | 3 => Call::write(kind, "", "", Operation::Create, body),
        4 if random.u8(..4) == 0 => {
            body["metadata"] = json!({"generateName": "made-"});
            Call::write(kind, "", "", Operation::Create, body)
        }
        4..=6 => {
            body["metadata"]["resourceVersion"] = version;
            Call::write(kind, name, status, Operation::Update, body)
        }
        7..=9 => {
            let removal = random.choice([
                json!({"labels": {"x": null}}),
                json!({"finalizers": null}),
                json!({"resourceVersion": version}),
            ]);
            let patch = if random.bool() { body } else { json!({"metadata": removal}) };
            Call::write(
                kind,
                name,
                status,
                if random.u8(..4) == 0 { Operation::StrategicPatch } else { Operation::MergePatch },
                patch,
            )
        }
        10 => {
            let step = json!({"op": random.choice(["add", "remove", "replace", "test"]), "path": "/metadata/labels/x", "value": "1"});
            Call::write(kind, name, "", Operation::JsonPatch, json!([step]))
        }
        11 if has_parts => {
            // Always a new count: scaling to the same one is a known difference.
            Call::write(kind, name, "scale", Operation::MergePatch, json!({"spec": {"replicas": random.i32(4..)}}))
        }
        12 | 13 => {
            let preconditions =
                random.choice([json!({}), json!({"uid": format!("UID {name}")}), json!({"uid": "another"})]);
            Call::write(kind, name, "", Operation::Delete, json!({"preconditions": preconditions}))
        }
        _ => Call::write(kind, name, status, Operation::Apply(random.bool()), body),
    };
    if let What::Write(_, manager, _) = &mut call.what {
        *manager = random.choice(["one", "two", "three"]).unwrap();
    }
    call
}

fn content(random: &mut Rng, plural: &str) -> Value {
    let mut some = |fields: &[(&str, &[Value])]| -> Value {
        let chosen: Vec<_> = fields.iter().filter(|_| random.bool()).collect();
        chosen.iter().map(|(name, values)| (*name, random.choice(*values).unwrap().clone())).collect()
    };
    let (digits, numbers, bytes) =
        ([json!("1"), json!("2")], [json!(0), json!(2), json!(2), json!(3), json!(-1)], [json!("MQ=="), json!("Mg==")]);
    let labels = some(&[("x", &digits), ("y", &digits)]);
    let metadata = some(&[("labels", &[labels]), ("finalizers", &[json!(["example.com/a"]), json!([]), json!([])])]);
    let status = some(&[("replicas", &numbers[..4])]);
    let mut body = match plural {
        "configmaps" => json!({"data": some(&[("k", &digits), ("l", &digits)])}),
        "secrets" => json!({"data": some(&[("k", &bytes), ("l", &bytes)]), "stringData": some(&[("l", &digits)])}),
        "deployments" => {
            let containers = [
                json!([{"name": "a", "image": "a:1"}]),
                json!([{"name": "b", "image": "b"}, {"name": "a", "image": "a:2"}]),
            ];
            let mut spec = some(&[("replicas", &numbers), ("paused", &[json!(true)])]);
            spec["selector"] = json!({"matchLabels": {"app": "a"}});
            let pod =
                some(&[("containers", &containers[1..])]).get("containers").cloned().unwrap_or(containers[0].clone());
            spec["template"] = json!({"metadata": {"labels": {"app": "a"}}, "spec": {"containers": pod}});
            json!({"spec": spec, "status": status})
        }
        _ => {
            let ports = [json!([{"name": "a"}]), json!([{"name": "b", "number": 1}, {"name": "a", "number": 2}])];
            let (words, free) = ([json!(["p"]), json!(["q", "p"])], [json!({"a": {"b": 1}}), json!({"a": {"c": 2}})]);
            json!({"spec": some(&[("replicas", &numbers), ("ports", &ports), ("words", &words), ("free", &free)]), "status": status})
        }
    };
    body["metadata"] = metadata;
    body
}
