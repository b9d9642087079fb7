//! Address arithmetic.

use std::{
    borrow::Cow,
    collections::BTreeSet,
    fmt,
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    str::FromStr,
};

use ipnet::IpNet;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use crate::spec::IpBlock;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
pub enum Family {
    IPv4,
    IPv6,
}

/// A range of addresses that remembers how it was written, since that is how it goes into a policy.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Cidr {
    text: String,
    range: IpNet,
}

impl Cidr {
    pub fn family(&self) -> Family {
        match self.range {
            IpNet::V4(_) => Family::IPv4,
            IpNet::V6(_) => Family::IPv6,
        }
    }

    /// Where a service network has its DNS service: ten past the network address, if it reaches that far.
    pub fn dns_address(&self) -> Option<IpAddr> {
        let address = match self.range.network() {
            IpAddr::V4(network) => Ipv4Addr::from_bits(network.to_bits().checked_add(10)?).into(),
            IpAddr::V6(network) => Ipv6Addr::from_bits(network.to_bits().checked_add(10)?).into(),
        };
        self.range.contains(&address).then_some(address)
    }

    /// This range without the `barred` ones, or `None` if one of them covers it whole. The API server takes only
    /// exceptions that lie strictly inside, so the others are left out.
    pub fn carve<'a>(&self, barred: impl IntoIterator<Item = &'a Self>) -> Option<IpBlock> {
        let mut seen = BTreeSet::new();
        let mut except = vec![];
        for entry in barred {
            if entry.range.contains(&self.range) {
                return None;
            }
            if self.range.contains(&entry.range) && seen.insert(&entry.text) {
                except.push(entry.text.clone());
            }
        }
        Some(IpBlock { except, ..self.block() })
    }

    /// The whole range.
    pub fn block(&self) -> IpBlock {
        IpBlock { cidr: self.text.clone(), except: vec![] }
    }
}

/// The range of one address.
impl From<IpAddr> for Cidr {
    fn from(address: IpAddr) -> Self {
        let range = IpNet::from(address.to_canonical());
        Self { text: range.to_string(), range }
    }
}

impl TryFrom<String> for Cidr {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // Programs disagree on what leading zeros and IPv4-mapped addresses mean, and `IpNet` takes both.
        let address = text.split_once('/').and_then(|(address, _)| IpAddr::from_str(address).ok());
        match (text.parse(), address) {
            (Ok(range), Some(address)) if address == address.to_canonical() => Ok(Self { text, range }),
            _ => Err(format!("{text:?} is not a CIDR such as 10.0.0.0/8 or fd00::/8")),
        }
    }
}

impl FromStr for Cidr {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for Cidr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl JsonSchema for Cidr {
    fn schema_name() -> Cow<'static, str> {
        "Cidr".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "cidr", "examples": ["10.0.0.0/8", "fd00::/8"]})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cidr(text: &str) -> Cidr {
        text.parse().unwrap()
    }

    #[test]
    fn what_is_malformed_or_ambiguous_is_refused() {
        for text in ["", "10.0.0.0", "10.0.0.0/33", "10.0.0/8", "010.0.0.0/8", " 10.0.0.0/8", "::ffff:10.0.0.0/104"] {
            assert!(text.parse::<Cidr>().is_err(), "{text}");
        }
    }

    #[test]
    fn the_dns_address_lies_in_its_range() {
        for (range, expected) in [
            ("10.41.0.0/20", Some("10.41.0.10")),
            ("10.41.0.21/28", Some("10.41.0.26")),
            ("10.41.0.0/29", None),
            ("255.255.255.255/32", None),
            ("FD00:77:0::/124", Some("fd00:77::a")),
            ("fd00:77::/125", None),
        ] {
            assert_eq!(cidr(range).dns_address().map(|address| address.to_string()).as_deref(), expected, "{range}");
        }
    }

    #[test]
    fn exceptions_are_copied_as_written_and_in_order() {
        for (range, barred, expected) in [
            ("10.0.0.0/8", "10.2.0.0/16 10.1.0.0/16 10.2.3.0/24", Some("10.2.0.0/16 10.1.0.0/16 10.2.3.0/24")),
            ("10.0.0.0/8", "10.1.0.9/16 10.1.0.0/16 10.1.0.9/16", Some("10.1.0.9/16 10.1.0.0/16")),
            ("10.0.0.0/8", "11.0.0.0/16 ::/0", Some("")),
            ("fc00::/7", "FD00:0::/16 0.0.0.0/0", Some("FD00:0::/16")),
            ("10.0.0.0/8", "10.1.0.0/16 10.9.9.9/8", None),
            ("10.0.0.0/8", "8.0.0.0/6", None),
        ] {
            let barred: Vec<_> = barred.split(' ').map(cidr).collect();
            assert_eq!(
                cidr(range).carve(&barred).map(|block| block.except.join(" ")).as_deref(),
                expected,
                "{barred:?}"
            );
        }
    }

    /// Ranges are drawn from two spaces of 64 addresses, so that they often meet and every address can be tried.
    #[test]
    fn a_carved_range_admits_exactly_its_addresses_that_are_not_barred() {
        let address = |v6: bool, n: u8| if v6 { format!("fd00::{n:x}") } else { format!("10.0.0.{n}") };
        let covers =
            |(v6, start, free): (bool, u8, u8), (is_v6, n): (bool, u8)| v6 == is_v6 && start >> free == n >> free;
        let written = |(v6, start, free)| cidr(&format!("{}/{}", address(v6, start), if v6 { 128 } else { 32 } - free));
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let count = random.usize(..7);
            let mut draw = || (random.bool(), random.u8(..64), random.u8(..=6));
            let (range, barred) = (draw(), Vec::from_iter((0..count).map(|_| draw())));
            let (outer, inner) = (written(range), Vec::from_iter(barred.iter().copied().map(written)));

            let block = outer.carve(&inner);
            let except: Vec<_> = block.iter().flat_map(|block| &block.except).map(|text| cidr(text)).collect();
            for (position, entry) in except.iter().enumerate() {
                let strictly_inside =
                    outer.range.contains(&entry.range) && entry.range.prefix_len() > outer.range.prefix_len();
                assert!(strictly_inside && !except[..position].contains(entry), "{entry} in {block:?}");
            }
            for probe in (0..64).flat_map(|n| [(false, n), (true, n)]) {
                let ip: IpAddr = address(probe.0, probe.1).parse().unwrap();
                let inside = block.as_ref().is_some_and(|block| cidr(&block.cidr).range.contains(&ip));
                let admitted = inside && !except.iter().any(|entry| entry.range.contains(&ip));
                let expected = covers(range, probe) && !barred.iter().any(|&entry| covers(entry, probe));
                assert_eq!(admitted, expected, "{ip} in {outer} without {inner:?}");
            }
        }
    }
}
