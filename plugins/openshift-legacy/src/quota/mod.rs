//! Controllers that report usage against quotas. None of them enforces a quota.

mod amounts;
mod cluster;
mod resource_quota;
mod spec;

use davit_sdk::{Dynamic, Kind, prelude::*};

pub use self::{cluster::ClusterQuotaSettings, resource_quota::ResourceQuotaSettings};
use crate::{frame::Entry, loose::ImageStream};

pub const CONTROLLERS: &[Entry] = &[(resource_quota::NAME, resource_quota::declare), (cluster::NAME, cluster::declare)];

/// The objects of a kind in a namespace. A kind that the cluster does not serve has none.
fn each<K: Object>(kind: Kind, namespace: &str) -> impl Iterator<Item = Result<K, davit_sdk::Error>> {
    let objects = Api::<K>::of(kind).within(namespace).items();
    objects.filter(|object| !object.as_ref().is_err_and(|error| error.cause() == Cause::NotServed))
}

fn count(kind: Kind, namespace: &str) -> Result<u64> {
    each::<Partial<Dynamic>>(kind, namespace).try_fold(0, |count, object| Ok(object.map(|_| count + 1)?))
}
