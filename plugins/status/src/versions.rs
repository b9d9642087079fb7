//! `status.versions`, which reach their targets only once every IngressController is available.

use crate::{
    kinds::{IngressController, Version},
    settings::Settings,
};

/// Where the versions were, where they are now, and where they are going.
pub struct Rollout<'a> {
    pub all_available: bool,
    pub versions: Vec<Version>,
    stored: &'a [Version],
    targets: [(&'static str, &'a str); 3],
}

impl<'a> Rollout<'a> {
    pub fn new(settings: &'a Settings, controllers: &[IngressController], stored: &'a [Version]) -> Self {
        let targets = [
            ("operator", settings.operator_release_version.as_str()),
            ("ingress-controller", &settings.ingress_controller_image),
            ("canary-server", &settings.canary_image),
        ];
        let is_available = |controller: &IngressController| controller.reports("Available", true).is_some();
        let all_available = !controllers.is_empty() && controllers.iter().all(is_available);
        let entry = |name: &str, version: &str| Version { name: name.into(), version: version.into() };
        let versions = match (all_available, stored) {
            (true, _) => targets.map(|(name, target)| entry(name, target)).into(),
            (false, []) => targets.map(|(name, _)| entry(name, "unknown")).into(),
            (false, _) => stored.into(),
        };
        Self { all_available, versions, stored, targets }
    }

    /// Whether this entry was stored with another value.
    pub fn has_moved(&self, entry: &Version) -> bool {
        self.stored.iter().any(|stored| stored.name == entry.name) && !self.stored.contains(entry)
    }

    /// The target that this entry has yet to reach.
    pub fn pending(&self, entry: &Version) -> Option<&str> {
        let (_, target) = self.targets.iter().find(|(name, _)| *name == entry.name)?;
        (*target != entry.version).then_some(target)
    }
}
