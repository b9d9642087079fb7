//! Keeps one ReplicationController for each version of a DeploymentConfig, and scales them between rollouts.

use davit_sdk::{event, name::is_object_name, prelude::*};
use serde_json::{Value, json};

use super::{
    defaults,
    revision::{self, CANCELLED, CONFIG, Phase, REASON, Revision},
    status, trigger,
};
use crate::{
    frame::Part,
    json::Json,
    kinds::{annotation, patch_as_read},
    loose::{DeploymentConfig, save},
    server,
    settings::Settings,
};

pub const NAME: &str = "openshift.io/deploymentconfig";
/// ReplicationControllers by the DeploymentConfigs that their label, annotation or owner names.
const BY_CONFIG: &str = "config";

pub fn declare(_: &Settings) -> Result<Part> {
    let revisions = Watch::of::<Revision>().index_with(BY_CONFIG, |_, revision| configs(&revision.metadata)).map(
        |_, Revision { metadata, .. }| {
            Ok(configs(&metadata).iter().map(|name| Key::new(&metadata.namespace, name)).collect())
        },
    );
    Ok(Part::new()
        .controller(Controller::of(NAME, reconcile).watch(revisions))
        .right(Right::to::<DeploymentConfig>(&["update"]).subresource("status"))
        .right(Right::to::<DeploymentConfig>(&["update"]).subresource("finalizers"))
        .right(Right::to::<Revision>(&["create", "patch", "delete"]))
        .right(Right::events()))
}

fn configs(revision: &Meta) -> Vec<String> {
    let owners =
        revision.owner_references.iter().filter(|owner| owner.kind == "DeploymentConfig").map(|owner| &*owner.name);
    let named = owners.chain(revision.labels.get(CONFIG).map(String::as_str)).chain(annotation(revision, CONFIG));
    let names: std::collections::BTreeSet<_> = named.filter(|name| is_object_name(name)).collect();
    names.into_iter().map(String::from).collect()
}

fn reconcile(_: &Settings, stored: DeploymentConfig) -> Result<Action> {
    let config = defaults::apply(stored.clone(), server::APPS.is_native()?);
    let is_manual = config.version() == 0 && config.spec["triggers"].items().is_empty();
    let mut rollout = Rollout { revisions: if is_manual { vec![] } else { claim(&config)? }, config };
    let (status, outcome) = match rollout.advance() {
        Ok(Some(status)) => (status, Ok(Done)),
        Ok(None) => (rollout.status(), Ok(Done)),
        Err(error) if error.downcast_ref().is_some_and(server::is_passing) => return Err(error),
        Err(error) => (rollout.status(), Err(error)),
    };
    save(DeploymentConfig::api().status(), &stored, DeploymentConfig { status, ..stored.clone() })?;
    outcome
}

/// The ReplicationControllers that are this DeploymentConfig's, oldest first, once strays are adopted or released.
fn claim(config: &DeploymentConfig) -> Result<Vec<Revision>> {
    let (Meta { namespace, name, uid, deletion_timestamp, .. }, mut claimed) = (&config.metadata, vec![]);
    for revision in Revision::api().within(namespace).indexed(BY_CONFIG, name).list()? {
        let Meta { labels, owner_references: owners, .. } = &revision.metadata;
        let controller = owners.iter().find(|owner| owner.controller == Some(true));
        let others = owners.iter().filter(|owner| owner.uid != *uid).cloned();
        let own = |owners: Vec<_>| {
            patch_as_read(Revision::api(), &revision.metadata, json!({"metadata": {"ownerReferences": owners}}))
        };
        match (controller.map(|owner| owner.uid == *uid), labels.get(CONFIG) == Some(name)) {
            (Some(true), true) => claimed.push(revision),
            _ if deletion_timestamp.is_some() => {}
            (Some(true), false) => _ = own(others.collect())?,
            (None, true) if revision.metadata.deletion_timestamp.is_none() => {
                let live = Partial::<DeploymentConfig>::api().live().get(config.key())?;
                let is_alive =
                    live.is_some_and(|live| live.metadata.uid == *uid && live.metadata.deletion_timestamp.is_none());
                ensure!(is_alive, "the DeploymentConfig has just been deleted");
                claimed.push(own(others.chain([revision::reference(config)]).collect())?);
            }
            _ => {}
        }
    }
    claimed.sort_by_key(Revision::version);
    Ok(claimed)
}

struct Rollout {
    /// With its defaults.
    config: DeploymentConfig,
    revisions: Vec<Revision>,
}

impl Rollout {
    fn latest(&self) -> Option<&Revision> {
        self.revisions.last().filter(|revision| revision.version() == self.config.version())
    }

    fn active(&self) -> Option<i64> {
        self.revisions.iter().rfind(|revision| revision.phase() == Phase::Complete).map(Revision::version)
    }

    fn status(&self) -> Value {
        status::of(&self.config, &self.revisions, self.latest())
    }

    /// Takes the next step. Returns the status to write, if that is not the one that the revisions call for.
    fn advance(&mut self) -> Result<Option<Value>> {
        let (config, mut status) = (&self.config, self.config.status.clone());
        if config.metadata.deletion_timestamp.is_some() {
            return Ok(None);
        }
        if config.spec["paused"] == true {
            return self.prune("DeploymentCleanupFailed").map(|()| None);
        }
        if let Some(highest) =
            self.revisions.last().map(Revision::version).filter(|highest| *highest > config.version())
            && config.version() > 0
        {
            status.put("latestVersion", highest);
            return Ok(Some(status));
        }
        if self.latest().is_none() && !self.revisions.iter().all(Revision::is_finished) {
            return self.cancel().map(|()| Some(status));
        }
        let template = config.template();
        if template["spec"]["containers"].items().iter().any(|container| container["image"].is_null()) {
            return Ok(None);
        }
        if let Some(details) = trigger::fired(config, self.latest())? {
            status.put("latestVersion", config.version() + 1);
            status.put("details", details);
            return Ok(Some(status));
        }
        match self.latest().map(Revision::is_finished) {
            _ if config.version() == 0 => {}
            Some(false) => {}
            Some(true) => self.scale().and_then(|()| self.prune("ReplicationControllerCleanupFailed"))?,
            None => self.create().and_then(|()| self.prune("DeploymentCleanupFailed"))?,
        }
        Ok(None)
    }

    fn warn(&self, reason: &str, error: &davit_sdk::Error) {
        if error.cause() != Cause::Conflict {
            event::warning(&self.config, reason, error.to_string());
        }
    }

    fn cancel(&self) -> Result<()> {
        let marks = json!({"metadata": {"annotations": {CANCELLED: "true", REASON: "a newer rollout replaces it"}}});
        for revision in self.revisions.iter().filter(|revision| !revision.is_finished() && !revision.is_cancelled()) {
            patch_as_read(Revision::api(), &revision.metadata, marks.clone())
                .inspect_err(|error| self.warn("DeploymentCancellationFailed", error))?;
            event::normal(&self.config, "DeploymentCancelled", format!("cancelled {}", revision.metadata.name));
        }
        let message = format!("version {} waits for older rollouts to end", self.config.version());
        event::normal(&self.config, "DeploymentAwaitingCancellation", message);
        Ok(())
    }

    fn scale(&mut self) -> Result<()> {
        let (spec, active) = (&self.config.spec, self.active().filter(|_| self.config.spec["test"] != true));
        for position in 0..self.revisions.len() {
            let revision = &self.revisions[position];
            let (old, new) = (
                revision.spec["replicas"].count(),
                if Some(revision.version()) == active { spec["replicas"].count() } else { 0 },
            );
            if old != new {
                let message = format!("scaled {} from {old} to {new}", revision.metadata.name);
                self.revisions[position] =
                    patch_as_read(Revision::api(), &revision.metadata, json!({"spec": {"replicas": new}}))
                        .inspect_err(|error| self.warn("ReplicationControllerScaleFailed", error))?;
                event::normal(&self.config, "ReplicationControllerScaled", message);
            }
        }
        Ok(())
    }

    fn create(&mut self) -> Result<()> {
        let revision = Revision::of(&self.config)?;
        match Revision::api().create(&revision) {
            Ok(created) => self.revisions.push(created),
            Err(error) if server::is_passing(&error) => return Err(error.into()),
            Err(error) => {
                self.warn("DeploymentCreationFailed", &error);
                status::set(
                    &mut self.config.status,
                    "Progressing",
                    "False",
                    "ReplicationControllerCreateError",
                    error.to_string(),
                );
                return Err(error.into());
            }
        }
        self.config.status.put("observedGeneration", self.config.metadata.generation);
        event::normal(&self.config, "DeploymentCreated", format!("created {}", revision.metadata.name));
        Ok(())
    }

    /// Only a failure that may pass is an error.
    fn prune(&self, reason: &str) -> Result<()> {
        let Some(limit) = self.config.spec["revisionHistoryLimit"].as_u64() else { return Ok(()) };
        let kept_from = self.active().unwrap_or(self.config.version());
        let old = self.revisions.iter().take_while(|revision| revision.version() < kept_from);
        let surplus = old.clone().count().saturating_sub(limit.try_into().unwrap_or(usize::MAX));
        let is_idle =
            |revision: &&Revision| revision.spec["replicas"] == 0 && revision.metadata.deletion_timestamp.is_none();
        for revision in old.take(surplus).filter(is_idle) {
            match Revision::api().delete(revision) {
                Err(error) if server::is_passing(&error) => return Err(error.into()),
                Err(error) => self.warn(reason, &error),
                Ok(_) => {}
            }
        }
        Ok(())
    }
}
