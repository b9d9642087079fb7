//! Measures a quota's keys in one namespace, reading each kind once.

use std::{collections::BTreeMap, time::Duration};

use davit_sdk::{Kind, Quantity, Timestamp, now, prelude::*};

use super::{
    ClusterQuotaSettings,
    claims::{self, Claim},
    counted,
    devices::{self, ResourceClaim},
    pods::{self, Pod},
    services::Service,
};
use crate::quota::{
    amounts::Amounts,
    count, each,
    spec::{Scope, Spec},
};

/// A kind whose objects use more of a quota than their number.
pub trait Metered: Resource {
    fn meets(&self, _: &Scope) -> bool {
        false
    }

    /// What it uses of a key that [`resource_of`] gives to its kind, `count/` keys aside.
    fn uses(&self, key: &str, now: Timestamp) -> Quantity;

    /// A time after which it uses less, though it does not change.
    fn expires(&self) -> Option<Timestamp> {
        None
    }
}

/// The resource that a key is about, as kubectl names it. `None` for an unknown key.
fn resource_of(key: &str) -> Option<&str> {
    Some(match key {
        "pods" | "configmaps" | "secrets" | "replicationcontrollers" | "resourcequotas" => key,
        "services" | "services.loadbalancers" | "services.nodeports" => "services",
        "openshift.io/imagestreams" => "imagestreams.image.openshift.io",
        "count/events" | "count/events.events.k8s.io" => return None,
        _ if key.starts_with("count/") => return key.strip_prefix("count/").filter(|name| counted::is_resource(name)),
        _ if claims::measure(key).is_some() => "persistentvolumeclaims",
        _ if devices::class(key).is_some() => "resourceclaims.resource.k8s.io",
        _ if pods::measure(key).is_some() => "pods",
        _ => return None,
    })
}

pub fn by_resource(hard: &Amounts) -> BTreeMap<&str, Vec<&str>> {
    let mut keys = BTreeMap::<_, Vec<_>>::new();
    for (resource, key) in hard.keys().filter_map(|key| Some((resource_of(key)?, key.as_str()))) {
        keys.entry(resource).or_default().push(key);
    }
    keys
}

enum Source {
    Pods,
    Services,
    Claims,
    Devices,
    Number(Kind),
    /// Discovery failed, for this reason.
    Unknown(String),
}

pub struct Meter<'a> {
    sources: Vec<(Source, Vec<&'a str>)>,
    scopes: Vec<Scope>,
    now: Timestamp,
    /// When the result may change though no watched object does.
    expires: Option<Timestamp>,
}

impl<'a> Meter<'a> {
    pub fn new(spec: &'a Spec, settings: &ClusterQuotaSettings) -> Self {
        let mut meter = Self { sources: vec![], scopes: spec.scopes(), now: now(), expires: None };
        for (resource, keys) in by_resource(&spec.hard) {
            let source = match resource {
                "pods" => Source::Pods,
                "services" => Source::Services,
                "persistentvolumeclaims" => Source::Claims,
                "resourceclaims.resource.k8s.io" => Source::Devices,
                _ => match counted::kind(resource, settings) {
                    Ok(Some(kind)) => Source::Number(kind),
                    Ok(None) => {
                        meter.expire(meter.now + counted::REDISCOVERY);
                        continue;
                    }
                    Err(error) => Source::Unknown(format!("{error:#}")),
                },
            };
            meter.sources.push((source, keys));
        }
        meter
    }

    pub fn measure(&mut self, namespace: &str) -> Result<Amounts> {
        let (mut used, mut expiries) = (Amounts::new(), vec![]);
        for (source, keys) in &self.sources {
            let sums = match source {
                Source::Pods => self.sum::<Pod>(namespace, keys, &mut expiries)?,
                Source::Services => self.sum::<Service>(namespace, keys, &mut expiries)?,
                Source::Claims => self.sum::<Claim>(namespace, keys, &mut expiries)?,
                Source::Devices => self.sum::<ResourceClaim>(namespace, keys, &mut expiries)?,
                Source::Number(_) if !self.scopes.is_empty() => vec![Quantity::default(); keys.len()],
                Source::Number(kind) => vec![count(kind.clone(), namespace)?.into(); keys.len()],
                Source::Unknown(why) => bail!("{why}"),
            };
            used.extend(keys.iter().zip(sums).map(|(&key, sum)| (key.into(), sum.into())));
        }
        expiries.into_iter().for_each(|time| self.expire(time));
        Ok(used)
    }

    pub fn expires_in(&self) -> Option<Duration> {
        self.expires.map(|time| time.duration_since(self.now).unsigned_abs())
    }

    fn expire(&mut self, time: Timestamp) {
        if time > self.now && self.expires.is_none_or(|first| time < first) {
            self.expires = Some(time);
        }
    }

    fn sum<K: Metered>(&self, namespace: &str, keys: &[&str], expiries: &mut Vec<Timestamp>) -> Result<Vec<Quantity>> {
        let mut sums = vec![Quantity::default(); keys.len()];
        for object in each::<K>(K::kind(), namespace) {
            let object = object?;
            if self.scopes.iter().all(|scope| object.meets(scope)) {
                expiries.extend(object.expires());
                for (key, sum) in keys.iter().zip(&mut sums) {
                    *sum += if key.starts_with("count/") { 1.into() } else { object.uses(key, self.now) };
                }
            }
        }
        Ok(sums)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_belongs_to_one_resource_or_is_unknown() {
        for (key, resource) in [
            ("cpu", Some("pods")),
            ("requests.hugepages-2Mi", Some("pods")),
            ("requests.example.com/gpu", Some("pods")),
            ("limits.ephemeral-storage", Some("pods")),
            ("count/pods", Some("pods")),
            ("requests.storage", Some("persistentvolumeclaims")),
            ("requests.fast.storageclass.storage.k8s.io/requests.storage", Some("persistentvolumeclaims")),
            ("gpu.deviceclass.resource.k8s.io/devices", Some("resourceclaims.resource.k8s.io")),
            ("count/deployments.apps", Some("deployments.apps")),
            ("example.com/gpu", None),
            ("limits.example.com/gpu", None),
            ("limits.hugepages-2Mi", None),
            ("requests.kubernetes.io/x", None),
            ("count/events", None),
            ("count/", None),
            ("count/a/b", None),
            ("openshift.io/images", None),
        ] {
            assert_eq!(resource_of(key), resource, "{key}");
        }
    }
}
