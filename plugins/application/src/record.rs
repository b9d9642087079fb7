//! The ApplicationHealth that holds an Application's ledger.
//!
//! The ledger is not on the Application, where a parent Application would wipe it, and not in the record's status,
//! where upstream's schema would prune it.

use davit_sdk::{OwnerReference, event::Event, prelude::*};
use serde_json::{Value, json};

use crate::{
    kinds::{Application, ApplicationHealth},
    ledger::Ledger,
    stage::Stage,
};

pub const FINALIZER: &str = "argocd-commenter.int128.github.io/notify";
const LEDGER: &str = "argocd-commenter.int128.github.io/ledger";

impl ApplicationHealth {
    /// One that is not stored yet.
    pub fn new(key: &Key) -> Self {
        Self { metadata: Meta::new(key.namespace(), key.name()), ..Self::default() }
    }

    pub fn is_stored(&self) -> bool {
        !self.metadata.resource_version.is_empty()
    }

    pub fn is_being_deleted(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    /// Whether it has this plugin's finalizer.
    pub fn is_held(&self) -> bool {
        self.metadata.finalizers.iter().any(|held| held == FINALIZER)
    }

    /// `None` if it has none.
    pub fn ledger(&self) -> Result<Option<Ledger>> {
        self.metadata.annotations.get(LEDGER).map(|json| Ledger::parse(json)).transpose()
    }

    /// The UID of the Application that controls it.
    pub fn owner(&self) -> Option<&str> {
        let mut owners = self.metadata.owner_references.iter();
        owners.find(|owner| owner.controller == Some(true)).map(|owner| &*owner.uid)
    }

    /// Stores the ledger, if it has changed. It fails if someone else has written the record since it was read.
    pub fn save(&mut self, ledger: &Ledger) -> Result<()> {
        self.save_for(None, ledger)
    }

    /// As [`save`](Self::save), and also creates the record or gives it its owner.
    pub fn save_for(&mut self, owner: Option<&Application>, ledger: &Ledger) -> Result<()> {
        let mut metadata = self.metadata.clone();
        metadata.annotations.insert(LEDGER.into(), ledger.json());
        if !ledger.needs_finalizer() {
            metadata.finalizers.retain(|held| held != FINALIZER);
        } else if !self.is_being_deleted() && !self.is_held() {
            metadata.finalizers.push(FINALIZER.into());
        }
        if let Some(owner) = owner.filter(|owner| self.owner() != Some(&owner.metadata.uid)) {
            let reference = OwnerReference { block_owner_deletion: Some(false), ..OwnerReference::controller(owner) };
            metadata.owner_references = vec![reference];
        }

        if !self.is_stored() {
            *self = Self::api().create(&Self { metadata, ..Self::default() })?;
        } else if metadata != self.metadata {
            let Meta { annotations, finalizers, owner_references, .. } = metadata;
            let annotations = json!({LEDGER: annotations[LEDGER]});
            let metadata =
                json!({"annotations": annotations, "finalizers": finalizers, "ownerReferences": owner_references});
            self.patch(Self::api(), json!({"metadata": metadata}))?;
        }
        Ok(())
    }

    pub fn set_last_healthy_revision(&mut self, revision: &str) -> Result<()> {
        if self.status.last_healthy_revision != revision {
            self.patch(Self::api().status(), json!({"status": {"lastHealthyRevision": revision}}))?;
            let message = format!("the last healthy revision is now {revision}");
            let event = Event::new(Self::kind(), self, "UpdatedLastHealthyRevision", message);
            event.source(Stage::Healthy.source(true)).emit();
        }
        Ok(())
    }

    fn patch(&mut self, api: Api<Self>, mut patch: Value) -> Result<()> {
        patch["metadata"]["resourceVersion"] = self.metadata.resource_version.as_str().into();
        *self = api.merge_patch(self.key(), &patch)?;
        Ok(())
    }
}
