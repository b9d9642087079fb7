//! Whether the objects of an instance are ready.

use davit_sdk::{
    Kind,
    prelude::*,
    readiness::{self, Readiness},
};
use serde_json::{Value, json};

use super::{Kinds, key_of, requester::Requester};
use crate::{
    builds::Phase,
    json::Json,
    loose::{Build, TemplateInstance},
    names,
};

const WAIT: &str = "template.alpha.openshift.io/wait-for-ready";

type Rule = fn(&Value) -> Result<Readiness>;

/// The first object that has failed, or else the first that is not ready.
pub fn of(instance: &TemplateInstance) -> Result<Readiness> {
    let (requester, mut kinds, mut verdict) = (Requester::of(instance)?, Kinds::default(), Readiness::Ready);
    for (entry, template) in instance.status["objects"].items().iter().zip(instance.spec["template"]["objects"].items())
    {
        let (reference, title) =
            (&entry["ref"], format!("{} {}", template["kind"].text(), template["metadata"]["name"].text()));
        let Some(rule) = rule(Kind::group_of(reference["apiVersion"].text()), reference["kind"].text()) else {
            continue;
        };
        let kind = kinds.of(reference)?.with_context(|| format!("{title}: its kind is no longer served"))?.kind;
        let get = json!({
            "verb": "get", "group": kind.group(), "resource": kind.plural, "namespace": reference["namespace"], "name": reference["name"],
        });
        ensure!(requester.may(get)?, "{title}: {requester} may not get it");
        let object =
            Api::dynamic(kind).get(key_of(reference))?.filter(|object| object["metadata"]["uid"] == reference["uid"]);
        let object = object.with_context(|| format!("{title}: it has been deleted"))?;
        match if object["metadata"]["annotations"][WAIT].says_true() { rule(&object)? } else { Readiness::Ready } {
            Readiness::Failed(why) => return Ok(Readiness::Failed(format!("{title}: {why}"))),
            Readiness::Waiting(why) => verdict = verdict.and(Readiness::Waiting(format!("{title}: {why}"))),
            Readiness::Ready => {}
        }
    }
    Ok(verdict)
}

fn rule(group: &str, kind: &str) -> Option<Rule> {
    Some(match (group, kind) {
        ("build.openshift.io", "Build") => |object| Ok(build(&serde_json::from_value(object.clone())?)),
        ("build.openshift.io", "BuildConfig") => last_build,
        ("apps", "Deployment") => |object| Ok(readiness::rollout(object, "NewReplicaSetAvailable")),
        ("apps.openshift.io", "DeploymentConfig") => {
            |object| Ok(readiness::rollout(object, "NewReplicationControllerAvailable"))
        }
        ("apps", "StatefulSet") => readiness::of,
        ("batch", "Job") => |object| match &object["status"] {
            status if status["completionTime"].is_null() && status["failed"].count() > 0 => {
                Ok(Readiness::Failed("a pod has failed".into()))
            }
            _ => readiness::of(object),
        },
        ("route.openshift.io", "Route") => {
            |object| Ok(Readiness::when(object["spec"]["host"].given().is_some(), "it has no host"))
        }
        _ => return None,
    })
}

fn build(build: &Build) -> Readiness {
    match build.phase() {
        Phase::Complete => Readiness::Ready,
        phase if phase.is_terminal() => Readiness::Failed(format!("the build is {phase:?}")),
        _ => Readiness::Waiting("the build has not completed".into()),
    }
}

fn last_build(config: &Value) -> Result<Readiness> {
    let name = names::derive(config["metadata"]["name"].text(), &config["status"]["lastVersion"].count().to_string());
    let last = Build::api().get(Key::new(config["metadata"]["namespace"].text(), &name))?;
    Ok(last.as_ref().map_or(Readiness::Waiting("it has no build yet".into()), build))
}
