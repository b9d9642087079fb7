//! Controllers that give out addresses, subnets and network IDs, make Routes, and wake idle workloads.

mod ingress_ip;
mod ingress_to_route;
mod pool;
mod sdn;
mod unidling;

use davit_sdk::prelude::*;
use serde_json::Value;

pub use self::{ingress_ip::IngressSettings, sdn::NetworkSettings};
use crate::frame::Entry;

pub const CONTROLLERS: &[Entry] = &[
    (ingress_ip::NAME, ingress_ip::declare),
    (ingress_to_route::NAME, ingress_to_route::declare),
    (unidling::NAME, unidling::declare),
    (sdn::NAME, sdn::declare),
];

/// Sends a merge patch that holds only if the object is still the one that was read.
fn patch_as_read<K: Object>(api: Api<K>, read: &Meta, mut patch: Value) -> Result<K, davit_sdk::Error> {
    patch["metadata"]["resourceVersion"] = read.resource_version.as_str().into();
    api.merge_patch(Key::new(&read.namespace, &read.name), &patch)
}

/// Whether text that a user wrote can name an object, so that it is safe to look up.
fn is_name(text: &str) -> bool {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.len() <= 253 && text.starts_with(plain) && text.chars().all(|c| plain(c) || c == '-' || c == '.')
}
