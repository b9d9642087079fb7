//! What the cluster serves. Answers are kept until a request shows them to be out of date.

use std::{collections::HashMap, sync::Arc};

use davit_contract::{Cause, Error, Kind, Served};
use parking_lot::RwLock;

use crate::cluster::{Cluster, REQUEST_LIMIT, within};

pub struct Discovery {
    cluster: Arc<dyn Cluster>,
    versions: RwLock<HashMap<String, Vec<Arc<Served>>>>,
}

impl Discovery {
    pub fn new(cluster: Arc<dyn Cluster>) -> Self {
        Self { cluster, versions: RwLock::default() }
    }

    /// The kind, if it is known to be served with this subresource.
    pub fn known(&self, kind: &Kind, subresource: &str) -> Option<Arc<Served>> {
        let versions = self.versions.read();
        let served = versions.get(&kind.api_version)?.iter().find(|served| served.kind.plural == kind.plural)?;
        (subresource.is_empty() || served.subresources.iter().any(|name| name == subresource)).then(|| served.clone())
    }

    /// As [`known`](Self::known), asking the server if need be.
    pub async fn find(&self, kind: &Kind, subresource: &str) -> Result<Arc<Served>, Error> {
        if self.known(kind, subresource).is_none() {
            self.fetch(&kind.api_version).await?;
        }
        self.known(kind, subresource).ok_or_else(|| {
            let part =
                if subresource.is_empty() { String::new() } else { format!("the subresource {subresource} of ") };
            Cause::NotServed.error(format!("the cluster does not serve {part}{kind} ({})", kind.api_version))
        })
    }

    pub fn forget(&self, kind: &Kind) {
        self.versions.write().remove(&kind.api_version);
    }

    /// The kinds of a group now, each in the most preferred version that has it.
    pub async fn group(&self, group: &str) -> Result<Vec<Served>, Error> {
        if !group.is_empty() && !is_segment(group) {
            return Err(Cause::Invalid.error(format!("{group:?} is not an API group")));
        }
        let mut kinds: Vec<Served> = vec![];
        for version in within(REQUEST_LIMIT, self.cluster.versions(group)).await? {
            let mut more = self.fetch(&version).await?;
            more.retain(|new| kinds.iter().all(|known| known.kind.plural != new.kind.plural));
            kinds.extend(more);
        }
        Ok(kinds)
    }

    async fn fetch(&self, api_version: &str) -> Result<Vec<Served>, Error> {
        if !is_api_version(api_version) {
            return Err(Cause::Invalid.error(format!("{api_version:?} is not an apiVersion")));
        }
        let kinds = within(REQUEST_LIMIT, self.cluster.kinds(api_version)).await?;
        let mut versions = self.versions.write();
        match kinds.is_empty() {
            true => versions.remove(api_version),
            false => versions.insert(api_version.into(), kinds.iter().cloned().map(Arc::new).collect()),
        };
        Ok(kinds)
    }
}

pub(crate) fn is_api_version(text: &str) -> bool {
    text.splitn(2, '/').all(is_segment)
}

/// Whether `text` has the form of a group, version, plural or namespace.
pub(crate) fn is_segment(text: &str) -> bool {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.len() <= 253
        && text.starts_with(plain)
        && text.ends_with(plain)
        && text.chars().all(|c| plain(c) || c == '.' || c == '-')
}
