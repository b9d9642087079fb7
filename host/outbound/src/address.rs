//! Resolving names, and telling public addresses from the rest.

use std::{io, net::IpAddr, sync::LazyLock};

use ipnet::IpNet;

/// From IANA's special-purpose address registries. IPv6 outside 2000::/3 is not global either, which also rules out
/// addresses that embed an IPv4 one.
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let ranges = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 \
                  192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
                  ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16 3fff::/20";
    ranges.split_whitespace().map(|range| range.parse().expect("a range in the list above")).collect()
});

pub(crate) fn is_public(address: IpAddr) -> bool {
    // On an IPv6-only network, DNS64 gives every IPv4 host an address under 64:ff9b::/96.
    if let IpAddr::V6(address) = address
        && let [0, 0x64, 0xff, 0x9b, 0, 0, 0, 0, 0, 0, 0, 0, a, b, c, d] = address.octets()
    {
        return is_public([a, b, c, d].into());
    }
    !NOT_PUBLIC.iter().any(|range| range.contains(&address))
}

/// The system resolver's addresses for a name, in its order, without repeats.
pub(crate) async fn resolve(host: &str) -> io::Result<Vec<IpAddr>> {
    let mut seen = std::collections::HashSet::new();
    Ok(tokio::net::lookup_host((host, 0))
        .await?
        .map(|address| address.ip())
        .filter(|address| seen.insert(*address))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_global_addresses_are_public() {
        let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.2 169.254.1.1 172.31.0.1 192.168.0.1 255.255.255.255 :: ::1 \
                       ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: fd00::1 fe80::1 ff02::1";
        for (addresses, public) in [(private, false), ("11.0.0.1 172.32.0.1 2600::1 64:ff9b::b00:1", true)] {
            addresses
                .split_whitespace()
                .for_each(|address| assert_eq!(is_public(address.parse().unwrap()), public, "{address}"));
        }
    }
}
