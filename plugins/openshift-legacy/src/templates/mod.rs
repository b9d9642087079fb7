//! TemplateInstances: making a template's objects for its requester, and deleting them again.

mod create;
mod finalizer;
mod generate;
mod instance;
mod parameters;
mod process;
mod readiness;
mod requester;

use std::collections::HashMap;

use davit_sdk::{Kind, Served, discover, prelude::*};
use serde_json::Value;

use crate::{
    frame::{Entry, Part},
    json::Json,
    settings::{Settings, right_on},
};

pub const CONTROLLERS: &[Entry] = &[(instance::NAME, instance::declare), (finalizer::NAME, finalizer::declare)];

const FINALIZER: &str = "template.openshift.io/finalizer";
/// The label with the UID of the instance that made an object.
const OWNER: &str = "template.openshift.io/template-instance-owner";
/// In the status: the objects that are being created, so that none is forgotten if the instance is deleted meanwhile.
const PENDING: &str = "pendingObjects";

const USUAL_RESOURCES: [&str; 17] = [
    "configmaps",
    "secrets",
    "services",
    "serviceaccounts",
    "persistentvolumeclaims",
    "replicationcontrollers",
    "deployments.apps",
    "statefulsets.apps",
    "jobs.batch",
    "cronjobs.batch",
    "horizontalpodautoscalers.autoscaling",
    "ingresses.networking.k8s.io",
    "routes.route.openshift.io",
    "deploymentconfigs.apps.openshift.io",
    "imagestreams.image.openshift.io",
    "buildconfigs.build.openshift.io",
    "builds.build.openshift.io",
];

/// These verbs on all that templates may hold.
fn ceiling(settings: &Settings, verbs: &[&str]) -> Result<Part> {
    let resources = settings.template_resources.clone().unwrap_or(USUAL_RESOURCES.map(String::from).into());
    let rights = resources.iter().map(|resource| right_on(resource, verbs).context("templateResources"));
    Ok(rights.collect::<Result<Vec<_>>>()?.into_iter().fold(Part::new().finalizer(FINALIZER), Part::right))
}

/// Discovery, asked once for each group in one pass.
#[derive(Default)]
struct Kinds(HashMap<String, Vec<Served>>);

impl Kinds {
    /// The kind of an object or a reference, in the server's preferred version. `None` if it is not served.
    fn of(&mut self, object: &Value) -> Result<Option<Served>, davit_sdk::Error> {
        let group = Kind::group_of(object["apiVersion"].text());
        if !self.0.contains_key(group) {
            let is_group = group.is_empty() || davit_sdk::name::is_subdomain(group);
            self.0.insert(group.into(), if is_group { discover(group)? } else { vec![] });
        }
        Ok(self.0[group].iter().find(|served| object["kind"] == served.kind.name).cloned())
    }
}

fn key_of(reference: &Value) -> Key {
    Key::new(reference["namespace"].text(), reference["name"].text())
}
