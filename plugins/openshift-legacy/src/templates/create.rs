//! Creates a template's objects, if its requester may create them all.

use davit_sdk::{Dynamic, Error, Kind, finalizer, prelude::*};
use serde_json::{Value, json};

use super::{
    FINALIZER, Kinds, OWNER, PENDING,
    parameters::Parameters,
    process,
    requester::{self, Requester},
};
use crate::{
    json::Json,
    loose::{TemplateInstance, save},
    names,
    server::is_passing,
    settings::Settings,
};

const RBAC: &str = "rbac.authorization.k8s.io";
const MAX_OBJECTS: usize = 1000;

struct Planned {
    /// As the template has it, so that it gives away no parameter's value.
    title: String,
    kind: Kind,
    object: Dynamic,
}

/// Records what it creates in `instance`, which it keeps current with the server.
pub fn instantiate(settings: &Settings, instance: &mut TemplateInstance) -> Result<()> {
    requester::check_is_vouched_for(settings, instance)?;
    let requester = Requester::of(instance)?;
    let templates = instance.spec["template"]["objects"].items();
    ensure!(templates.len() <= MAX_OBJECTS, "a template may have {MAX_OBJECTS} objects");
    let parameters = Parameters::of(instance, &requester)?;
    let (mut kinds, mut plans, mut failures) = (Kinds::default(), vec![], vec![]);
    for (position, (object, template)) in
        process::objects(instance, &parameters.values, &requester)?.into_iter().zip(templates).enumerate()
    {
        let named = &template["metadata"];
        let title =
            format!("{} {}", template["kind"].text(), named["name"].given().unwrap_or(named["generateName"].text()));
        let planned = plan(instance, position, title.clone(), object, &mut kinds);
        plans.extend(note(planned.and_then(|plan| review(&plan, &requester).map(|()| plan)), &title, &mut failures)?);
    }
    ensure!(failures.is_empty(), failures.join("\n"));

    finalizer::add::<TemplateInstance>(instance.key(), FINALIZER)?;
    let current =
        TemplateInstance::api().get(instance.key())?.filter(|current| current.metadata.uid == instance.metadata.uid);
    let current = current
        .filter(|current| current.metadata.deletion_timestamp.is_none())
        .context("the instance is being deleted")?;
    parameters.save()?;
    let mut announced = current.clone();
    announced.status.put(PENDING, plans.iter().map(|plan| reference(&plan.kind, &plan.object)).collect::<Value>());
    *instance = save(TemplateInstance::api().status(), &current, announced)?;

    let mut made = vec![];
    for plan in &plans {
        made.extend(
            note(create(plan, &instance.metadata.uid), &plan.title, &mut failures)?.map(|made| json!({"ref": made})),
        );
    }
    instance.status.put("objects", made);
    instance.status.put(PENDING, Value::Null);
    ensure!(failures.is_empty(), failures.join("\n"));
    Ok(())
}

/// Only a failure that may pass ends the pass. The others are collected.
fn note<T>(result: Result<T>, title: &str, failures: &mut Vec<String>) -> Result<Option<T>> {
    let error = match result {
        Ok(value) => return Ok(Some(value)),
        Err(error) => error,
    };
    match error.downcast_ref::<Error>() {
        Some(cause) if is_passing(cause) => return Err(error),
        Some(cause) => failures.push(format!("{title}: {}", refusal(cause))),
        None => failures.push(format!("{title}: {error:#}")),
    }
    Ok(None)
}

/// Without the server's own words, which may quote a parameter's value.
pub fn refusal(error: &Error) -> String {
    let status = error.status().unwrap_or_default();
    let field = |cause: &Value| {
        format!("; {} at {}", cause["reason"].text(), cause["field"].text().split('[').next().unwrap_or_default())
    };
    match error.cause() {
        Cause::Denied => "the controller's `templateResources` or its grant do not cover it".into(),
        cause => format!(
            "it was refused as {cause:?}{}",
            status["details"]["causes"].items().iter().map(field).collect::<String>()
        ),
    }
}

fn plan(
    instance: &TemplateInstance,
    position: usize,
    title: String,
    mut object: Value,
    kinds: &mut Kinds,
) -> Result<Planned> {
    let served = kinds.of(&object)?.context("the cluster does not serve its kind")?;
    let kind = Kind { api_version: object["apiVersion"].text().into(), ..served.kind };
    let (owner, metadata) = (&instance.metadata, object.at("metadata"));
    metadata.at("labels").put(OWNER, &*owner.uid);
    // A name from the server would be another on each try.
    let suffix = names::hash(&format!("{}{position}", owner.uid));
    metadata.fill("name", metadata["generateName"].given().map(|prefix| format!("{prefix}{}", &suffix[..5])));
    let name = metadata["name"].text();
    ensure!(!matches!(name, "" | "." | "..") && !name.contains(['/', '%']), "it has no name, or one with a slash");
    let namespace = served.namespaced.then(|| metadata["namespace"].given().unwrap_or(&owner.namespace).to_owned());
    metadata.put("namespace", namespace);
    ["uid", "resourceVersion"].into_iter().for_each(|field| metadata.put(field, Value::Null));
    Ok(Planned { title, kind, object: Dynamic(object) })
}

/// The server makes its checks against escalation on the plugin, so the requester must be exempt from them.
fn review(Planned { kind, object, .. }: &Planned, requester: &Requester) -> Result<()> {
    let (name, role) = (object.metadata().name(), &object["roleRef"]);
    let mut needs = vec![("create", kind.group(), kind.plural.clone(), name)];
    match (kind.group(), &*kind.name) {
        (RBAC | "authorization.openshift.io", "Role" | "ClusterRole") => {
            needs.push(("escalate", RBAC, kind.plural.clone(), name))
        }
        (RBAC | "authorization.openshift.io", "RoleBinding" | "ClusterRoleBinding") => {
            let is_local = role["kind"] == "Role" || role["namespace"].given().is_some();
            needs.push(("bind", RBAC, if is_local { "roles" } else { "clusterroles" }.into(), role["name"].text()));
        }
        _ => {}
    }
    for (verb, group, resource, name) in needs {
        let namespace = object.metadata().namespace();
        let attributes =
            json!({"verb": verb, "group": group, "resource": resource, "namespace": namespace, "name": name});
        ensure!(requester.may(attributes)?, "{requester} may not {verb} {resource} there");
    }
    Ok(())
}

fn create(Planned { kind, object, .. }: &Planned, owner: &str) -> Result<Value> {
    let api = Api::dynamic(kind.clone());
    let stored = match api.create(object) {
        Err(error) if error.cause() == Cause::AlreadyExists => {
            let ours = api.get(object.key())?.filter(|stored| stored["metadata"]["labels"][OWNER] == owner);
            ours.context("it already exists, and is not this instance's")?
        }
        created => created?,
    };
    Ok(reference(kind, &stored))
}

fn reference(kind: &Kind, object: &Dynamic) -> Value {
    let mut reference = json!({"apiVersion": kind.api_version, "kind": kind.name});
    ["namespace", "name", "uid"].into_iter().for_each(|field| reference.put(field, object["metadata"][field].clone()));
    reference
}
