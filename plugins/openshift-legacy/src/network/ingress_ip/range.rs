//! The addresses of the pool.

use std::{
    fmt,
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
};

use davit_sdk::prelude::*;
use ipnet::IpNet;

const MAX_IPV6: u64 = 65_535;

/// A network without its first address, and in IPv4 without its last.
#[derive(Clone, Copy)]
pub struct Range(IpNet);

impl Range {
    /// `None` if the text is empty or has an all-zero address.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        if text.is_empty() {
            return Ok(None);
        }
        let network: IpNet = text.parse().map_err(|_| anyhow!("{text:?} is not a CIDR such as 192.0.2.0/24"))?;
        if network.addr().is_unspecified() {
            return Ok(None);
        }
        let range = Self(network.trunc());
        ensure!(range.size() > 0, "{text} is too small to have an address to give");
        Ok(Some(range))
    }

    pub fn size(self) -> u64 {
        let all = 1_u64 << (self.0.max_prefix_len() - self.0.prefix_len()).min(32);
        match self.0 {
            IpNet::V4(_) => all.saturating_sub(2),
            IpNet::V6(_) => (all - 1).min(MAX_IPV6),
        }
    }

    /// The address at a position under [`size`](Self::size).
    pub fn at(self, position: u64) -> IpAddr {
        match self.0.network() {
            IpAddr::V4(base) => Ipv4Addr::from_bits(base.to_bits() + 1 + position as u32).into(),
            IpAddr::V6(base) => Ipv6Addr::from_bits(base.to_bits() + 1 + u128::from(position)).into(),
        }
    }

    /// The address that `text` spells, if it is in the pool.
    pub fn member(self, text: &str) -> Option<IpAddr> {
        text.parse().ok().filter(|address| (self.at(0)..=self.at(self.size() - 1)).contains(address))
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pool_leaves_out_its_network_and_broadcast_addresses() {
        for (cidr, size, inside, outside) in [
            ("192.0.2.0/30", 2, ["192.0.2.1", "192.0.2.2"], ["192.0.2.0", "192.0.2.3", "::1"]),
            ("192.0.2.77/24", 254, ["192.0.2.1", "192.0.2.254"], ["192.0.2.255", "192.0.3.1", "x"]),
            ("2001:db8::/126", 3, ["2001:db8::1", "2001:DB8:0::3"], ["2001:db8::", "2001:db8::4", "192.0.2.1"]),
            ("2001:db8::/32", 65_535, ["2001:db8::1", "2001:db8::ffff"], ["2001:db8::", "2001:db8::1:0", ""]),
        ] {
            let range = Range::parse(cidr).unwrap().unwrap();
            assert_eq!(range.size(), size, "{cidr}");
            assert_eq!(inside.map(|text| range.member(text)), [Some(range.at(0)), Some(range.at(size - 1))]);
            assert_eq!(outside.map(|text| range.member(text)), [None; 3], "{cidr}");
        }
    }

    #[test]
    fn text_may_name_no_pool_or_be_wrong() {
        assert!(["", "0.0.0.0/32", "::/0"].iter().all(|text| Range::parse(text).unwrap().is_none()));
        assert!(["192.0.2.1", "192.0.2.0/31", "2001:db8::1/128"].iter().all(|text| Range::parse(text).is_err()));
    }
}
