//! From the kind that a test names to the one that the cluster serves.

use davit_contract::{Cause, Error, Kind, Served};
use serde_json::Value;

use super::{Client, name::text};

const BUILT_IN_GROUPS: [&str; 18] = [
    "apps",
    "rbac.authorization.k8s.io",
    "networking.k8s.io",
    "apiextensions.k8s.io",
    "batch",
    "policy",
    "coordination.k8s.io",
    "discovery.k8s.io",
    "autoscaling",
    "storage.k8s.io",
    "admissionregistration.k8s.io",
    "apiregistration.k8s.io",
    "certificates.k8s.io",
    "events.k8s.io",
    "flowcontrol.apiserver.k8s.io",
    "node.k8s.io",
    "resource.k8s.io",
    "scheduling.k8s.io",
];

pub(crate) fn crds() -> Kind {
    Kind::new("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions")
}

impl Client {
    /// The kind of an object.
    pub(super) async fn kind_of(&self, object: &Value) -> Result<Served, Error> {
        let (version, name) = (text(&object["apiVersion"]), text(&object["kind"]));
        let served = self.stage.kinds(version).await?.into_iter().find(|served| served.kind.name == name);
        let missing = || Cause::NotServed.error(format!("{name} of {version} is not served; add its CRD"));
        served.ok_or_else(missing).inspect(|served| self.note(&served.kind))
    }

    /// Remembers a kind, so that its name is still understood while it is not served.
    pub(crate) fn note(&self, kind: &Kind) {
        let mut known = self.known.lock();
        if !known.iter().any(|other| other.name == kind.name && other.group() == kind.group()) {
            known.push(kind.clone());
        }
    }

    /// `Kind` or `Kind.group`; `None` if it is known but not served now. As in kubectl, the core group goes first.
    pub(super) async fn kind_named(&self, wanted: &str) -> Result<Option<Served>, Error> {
        let (name, group) = wanted.split_once('.').map_or((wanted, None), |(name, group)| (name, Some(group)));
        let noted = self.known.lock().iter().filter(|kind| kind.name == name).cloned().collect::<Vec<_>>();
        let mut groups: Vec<String> = match group {
            Some(group) => vec![group.into()],
            None if noted.is_empty() => self.groups().await?,
            None => noted.iter().map(|kind| kind.group().into()).collect(),
        };
        groups.sort();
        groups.dedup();
        let mut found = vec![];
        for group in groups {
            let seen = noted.iter().find(|kind| kind.group() == group).map(|kind| kind.api_version.clone());
            for version in seen.into_iter().chain(self.stage.versions(&group).await?) {
                if let Some(served) = self.stage.kinds(&version).await?.into_iter().find(|s| s.kind.name == name) {
                    found.push(served);
                    break;
                }
            }
            if group.is_empty() && !found.is_empty() {
                break;
            }
        }
        match &found[..] {
            [] if noted.is_empty() => Err(Cause::Invalid.error(format!("the cluster has no kind {wanted}"))),
            [one, other, ..] => {
                let [one, other] = [one, other].map(|served| served.kind.group());
                Err(Cause::Invalid.error(format!("{name} is ambiguous; write {name}.{one} or {name}.{other}")))
            }
            _ => Ok(found.pop().inspect(|served| self.note(&served.kind))),
        }
    }

    async fn groups(&self) -> Result<Vec<String>, Error> {
        let crds = self.items(&crds(), "", true).await?;
        let custom = crds.iter().filter_map(|crd| Some(text(&crd["metadata"]["name"]).split_once('.')?.1));
        Ok([""].into_iter().chain(BUILT_IN_GROUPS).chain(custom).map(String::from).collect())
    }
}
