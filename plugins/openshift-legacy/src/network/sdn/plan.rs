//! The network settings, checked, and the order in which subnets are given.

use std::{net::Ipv4Addr, num::NonZeroU16};

use davit_sdk::prelude::*;
use ipnet::Ipv4Net;
use schemars::JsonSchema;
use serde::Deserialize;

pub const VXLAN_PORT: u16 = 4789;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct NetworkSettings {
    /// `redhat/openshift-ovs-subnet`, `-networkpolicy` or `-multitenant`. With any other, the controller is skipped.
    network_plugin_name: String,
    /// The IPv4 networks that pod subnets are cut from, in order.
    cluster_networks: Vec<RangeSettings>,
    /// The IPv4 network of Services. It may never change.
    #[serde(rename = "serviceNetworkCIDR")]
    service_network_cidr: String,
    /// The default is 4789.
    vxlan_port: Option<NonZeroU16>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct RangeSettings {
    cidr: String,
    /// The host bits of each node's subnet: 9 gives a /23.
    host_subnet_length: u8,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// No network IDs.
    Subnet,
    NetworkPolicy,
    /// Network IDs that may be changed.
    Multitenant,
}

pub struct Plan {
    pub plugin: String,
    pub mode: Mode,
    pub ranges: Vec<Range>,
    pub services: Ipv4Net,
    pub vxlan_port: u16,
    /// Faults in the settings that were mended.
    pub complaints: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Range {
    pub network: Ipv4Net,
    pub host_bits: u8,
}

impl Plan {
    /// `None` if the settings are for another network plugin.
    pub fn read(settings: &NetworkSettings) -> Result<Option<Self>> {
        let mode = match settings.network_plugin_name.as_str() {
            "redhat/openshift-ovs-subnet" => Mode::Subnet,
            "redhat/openshift-ovs-networkpolicy" => Mode::NetworkPolicy,
            "redhat/openshift-ovs-multitenant" => Mode::Multitenant,
            _ => return Ok(None),
        };
        let (mut seen, mut complaints) = (Vec::<(String, Ipv4Net)>::new(), vec![]);
        let mut parse = |key: String, text: &str| {
            let written: Ipv4Net = text.parse().map_err(|_| anyhow!("{key}: {text:?} is not an IPv4 CIDR"))?;
            let network = written.trunc();
            if let Some((other, _)) = seen.iter().find(|(_, other)| overlap(*other, network)) {
                bail!("{key}: {text} overlaps {other}");
            }
            complaints.extend((network != written).then(|| format!("{key}: {text} has host bits; using {network}")));
            seen.push((key, network));
            Ok(network)
        };

        ensure!(!settings.cluster_networks.is_empty(), "network.clusterNetworks needs at least one network");
        let mut ranges = vec![];
        for (position, range) in settings.cluster_networks.iter().enumerate() {
            let key = format!("network.clusterNetworks[{position}]");
            let (network, host_bits) = (parse(format!("{key}.cidr"), &range.cidr)?, range.host_subnet_length);
            let most = 32 - network.prefix_len();
            ensure!((2..=most).contains(&host_bits), "{key}.hostSubnetLength must be from 2 to {most} for {network}");
            ranges.push(Range { network, host_bits });
        }
        let services = parse("network.serviceNetworkCIDR".into(), &settings.service_network_cidr)?;
        let (plugin, vxlan_port) =
            (settings.network_plugin_name.clone(), settings.vxlan_port.map_or(VXLAN_PORT, NonZeroU16::get));
        Ok(Some(Self { plugin, mode, ranges, services, vxlan_port, complaints }))
    }

    /// Whether a cluster network holds all of `network`.
    pub fn covers(&self, network: Ipv4Net) -> bool {
        self.ranges.iter().any(|range| range.network.contains(&network))
    }

    /// How many subnets there are to give.
    pub fn size(&self) -> u64 {
        self.ranges.iter().map(Range::size).sum()
    }

    /// The subnet at a position under [`size`](Self::size).
    pub fn subnet(&self, mut position: u64) -> Option<Ipv4Net> {
        for range in &self.ranges {
            match position.checked_sub(range.size()) {
                Some(rest) => position = rest,
                None => return Some(range.subnet(position)),
            }
        }
        None
    }

    /// The subnets of the plan that share an address with `held`.
    pub fn subnets_touching(&self, held: Ipv4Net) -> impl Iterator<Item = Ipv4Net> {
        self.ranges.iter().filter(move |range| overlap(range.network, held)).flat_map(move |range| {
            let length = held.prefix_len().clamp(range.network.prefix_len(), range.prefix_len());
            let shared = Ipv4Net::new_assert(held.network().max(range.network.network()), length).trunc();
            shared.subnets(range.prefix_len()).into_iter().flatten()
        })
    }
}

pub fn overlap(a: Ipv4Net, b: Ipv4Net) -> bool {
    a.contains(&b) || b.contains(&a)
}

impl Range {
    fn prefix_len(&self) -> u8 {
        32 - self.host_bits
    }

    fn subnet_bits(&self) -> u8 {
        self.prefix_len() - self.network.prefix_len()
    }

    fn size(&self) -> u64 {
        1 << self.subnet_bits()
    }

    /// Where subnet and host bits share an octet, the subnets with zeros there come first, being easier to read.
    fn subnet(&self, position: u64) -> Ipv4Net {
        let (host, subnet) = (self.host_bits, self.subnet_bits());
        let number = if host % 8 != 0 && (host - 1) / 8 != (host + subnet - 1) / 8 {
            let turn = 8 - host % 8;
            (position << turn | position >> (subnet - turn)) & (self.size() - 1)
        } else {
            position
        };
        let first = Ipv4Addr::from_bits(self.network.network().to_bits() + (number << host) as u32);
        Ipv4Net::new_assert(first, self.prefix_len())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::json;

    use super::*;

    fn plan(ranges: &[(&str, u8)], services: &str) -> Result<Plan> {
        let ranges: Vec<_> =
            ranges.iter().map(|(cidr, bits)| json!({"cidr": cidr, "hostSubnetLength": bits})).collect();
        let plugin = "redhat/openshift-ovs-subnet";
        let settings = json!({"networkPluginName": plugin, "clusterNetworks": ranges, "serviceNetworkCIDR": services});
        Ok(Plan::read(&serde_json::from_value(settings)?)?.unwrap())
    }

    #[test]
    fn wrong_settings_name_their_key() {
        let cases: [(&[_], _, _); 7] = [
            (&[], "172.30.0.0/16", "network.clusterNetworks needs"),
            (&[("fd00::/48", 8)], "172.30.0.0/16", "network.clusterNetworks[0].cidr: "),
            (&[("10.0.0.0/16", 1)], "172.30.0.0/16", "network.clusterNetworks[0].hostSubnetLength "),
            (&[("10.0.0.0/16", 17)], "172.30.0.0/16", "network.clusterNetworks[0].hostSubnetLength "),
            (&[("10.0.0.0/16", 8), ("10.0.0.0/8", 8)], "172.30.0.0/16", "network.clusterNetworks[1].cidr: "),
            (&[("10.0.0.0/16", 8)], "10.0.1.0/24", "network.serviceNetworkCIDR: 10.0.1.0/24 overlaps"),
            (&[("10.0.0.0/16", 8)], "", "network.serviceNetworkCIDR: "),
        ];
        for (ranges, services, start) in cases {
            let error = plan(ranges, services).err().unwrap().to_string();
            assert!(error.starts_with(start), "{error}");
        }
    }

    #[test]
    fn every_plan_gives_each_of_its_subnets_once_and_knows_which_a_network_touches() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let prefix = random.u8(8..=30);
            let host_bits = (32 - prefix).saturating_sub(random.u8(..10)).max(2);
            let plan = plan(&[(&format!("10.0.0.0/{prefix}"), host_bits), ("11.0.0.0/24", 6)], "12.0.0.0/8").unwrap();
            let given: Vec<_> = (0..plan.size()).map(|position| plan.subnet(position).unwrap()).collect();
            let all = plan.ranges.iter().flat_map(|range| range.network.subnets(range.prefix_len()).unwrap());
            assert_eq!(BTreeSet::from_iter(given.clone()), all.collect(), "/{prefix} by {host_bits}");
            assert_eq!(given.len(), BTreeSet::from_iter(&given).len());

            let held = Ipv4Net::new_assert(given[random.usize(..given.len())].broadcast(), random.u8(..=32)).trunc();
            let touched: BTreeSet<_> = given.into_iter().filter(|subnet| overlap(*subnet, held)).collect();
            assert_eq!(plan.subnets_touching(held).collect::<BTreeSet<_>>(), touched, "{held}");
        }
    }
}
