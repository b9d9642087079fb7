//! The `scale` subresource.

use davit_contract::{Error, Kind, Operation, Selector};
use serde_json::{Value, json};

use super::{
    catalog::Resource,
    json::{Json, at, nested},
    refusal::{Faults, bad_request, conflict, internal},
    server::Server,
    store::Key,
    write::Write,
};

impl Server {
    pub fn scale(&self, resource: &Resource, key: &Key) -> Result<Value, Error> {
        let (object, path) = (self.read(resource, key)?, replicas_path(resource));
        if at(&object, path).is_null() {
            return Err(internal(format!("the spec replicas field {path:?} does not exist")));
        }
        Ok(scale_of(resource, &object))
    }

    pub fn write_scale(&mut self, write: &Write, operation: Operation, body: Value) -> Result<Value, Error> {
        let (resource, name) = (write.resource, write.name);
        let old = scale_of(resource, &self.read(resource, &write.key())?);
        let new = match operation {
            Operation::Update | Operation::Apply(_) => body,
            _ => self.patched(resource, operation, old.clone(), body)?,
        };
        let replicas = &new["spec"]["replicas"];
        if new.meta("name") != name || !(replicas.is_null() || replicas.is_i64()) {
            return Err(bad_request(format!("the body is not a Scale named {name:?}")));
        }
        if !["", old.meta("uid")].contains(&new.meta("uid")) {
            return Err(conflict(resource.kind(), name, "Precondition failed: the UID differs"));
        }
        let (count, mut faults) = (replicas.as_i64().unwrap_or_default(), Faults::default());
        if count < 0 {
            faults.invalid("spec.replicas", count, "must be greater than or equal to 0");
        }
        faults.finish(&Kind::new("autoscaling/v1", "Scale", "scales"), name)?;
        let is_apply = matches!(operation, Operation::Apply(_));
        let mut change =
            if is_apply && replicas.is_null() { json!({}) } else { nested(replicas_path(resource), count.into()) };
        change.put("apiVersion", &*resource.kind().api_version);
        change.put("kind", &*resource.kind().name);
        change["metadata"].put("name", name);
        change["metadata"].put("resourceVersion", new["metadata"]["resourceVersion"].clone());
        let written = self.write(write, if is_apply { operation } else { Operation::MergePatch }, change)?;
        Ok(scale_of(resource, &written))
    }
}

fn replicas_path(resource: &Resource) -> &str {
    resource.custom.as_ref().map_or(".spec.replicas", |custom| custom.scale["specReplicasPath"].text())
}

fn scale_of(resource: &Resource, object: &Value) -> Value {
    let (observed, selector) = match &resource.custom {
        Some(custom) => {
            let selector = custom.scale["labelSelectorPath"].as_str().map(|path| at(object, path).text().into());
            (custom.scale["statusReplicasPath"].text(), selector.unwrap_or_default())
        }
        None if resource.builtin() == "ReplicationController" => {
            (".status.replicas", print(json!({"matchLabels": object["spec"]["selector"]})))
        }
        None => (".status.replicas", print(object["spec"]["selector"].clone())),
    };
    let count = |path| at(object, path).as_i64().unwrap_or_default();
    let mut scale =
        json!({"kind": "Scale", "apiVersion": "autoscaling/v1", "spec": {}, "status": {"replicas": count(observed)}});
    for field in ["name", "namespace", "uid", "resourceVersion", "creationTimestamp"] {
        scale["metadata"].put(field, object["metadata"][field].clone());
    }
    scale["spec"].put("replicas", Some(count(replicas_path(resource))).filter(|count| *count != 0));
    scale["status"].put("selector", Some(selector).filter(|selector| !selector.is_empty()));
    scale
}

fn print(selector: Value) -> String {
    serde_json::from_value::<Selector>(selector).map(|selector| selector.to_string()).unwrap_or_default()
}
