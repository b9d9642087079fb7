//! Controllers that give out addresses, subnets and network IDs, make Routes, and wake idle workloads.

mod ingress_ip;
mod ingress_to_route;
mod pool;
mod sdn;
mod unidling;

pub use self::{ingress_ip::IngressSettings, sdn::NetworkSettings};
use crate::frame::Entry;

pub const CONTROLLERS: &[Entry] = &[
    (ingress_ip::NAME, ingress_ip::declare),
    (ingress_to_route::NAME, ingress_to_route::declare),
    (unidling::NAME, unidling::declare),
    (sdn::NAME, sdn::declare),
];
