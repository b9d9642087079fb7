//! Where the registry can be reached.

use std::{collections::BTreeSet, net::IpAddr};

use davit_sdk::{memo, prelude::*};

use super::PullSecretSettings;
use crate::kinds::Service;

/// The namespaces and names of the integrated registry's Services.
pub const SERVICES: [(&str, &str); 2] =
    [("default", "docker-registry"), ("openshift-image-registry", "image-registry")];

const LAST: &str = "pull-secrets/addresses";

/// The addresses now or, if there are none, the last that there were.
pub fn current(settings: &PullSecretSettings) -> Result<BTreeSet<String>> {
    let mut addresses: BTreeSet<_> = settings.registry_urls.iter().cloned().collect();
    for (namespace, name) in SERVICES {
        addresses.extend(Service::api().watched().get(Key::new(namespace, name))?.iter().flat_map(of_service));
    }
    if addresses.is_empty() {
        return Ok(memo::get(LAST).unwrap_or_default());
    }
    memo::set(LAST, &addresses)?;
    Ok(addresses)
}

fn of_service(Service { metadata, spec }: &Service) -> Vec<String> {
    let (Ok(ip), Some(port)) = (spec.cluster_ip.parse::<IpAddr>(), spec.ports.first().map(|first| first.port)) else {
        return vec![];
    };
    let short = format!("{}.{}.svc", metadata.name, metadata.namespace);
    let mut hosts = vec![format!("{short}.cluster.local"), short];
    hosts.extend(ip.is_ipv4().then(|| ip.to_string()));
    let mut addresses: Vec<_> = hosts.iter().map(|host| format!("{host}:{port}")).collect();
    if matches!(port, 80 | 443) {
        addresses.extend(hosts);
    }
    addresses
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_service_yields_its_names_and_an_ipv4_address() {
        for (ip, ports, expected) in [
            ("172.30.4.9", &[5000, 80][..], "r.n.svc.cluster.local:5000 r.n.svc:5000 172.30.4.9:5000"),
            ("fd00::9", &[443], "r.n.svc.cluster.local:443 r.n.svc:443 r.n.svc.cluster.local r.n.svc"),
            ("None", &[5000], ""),
            ("", &[5000], ""),
            ("172.30.4.9", &[], ""),
        ] {
            let ports: Vec<_> = ports.iter().map(|port| json!({"port": port})).collect();
            let service =
                json!({"metadata": {"namespace": "n", "name": "r"}, "spec": {"clusterIP": ip, "ports": ports}});
            assert_eq!(of_service(&serde_json::from_value(service).unwrap()).join(" "), expected);
        }
    }
}
