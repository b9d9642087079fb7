//! The host's imports. Nothing else in the SDK touches the bindings' functions.

pub(crate) use davit_contract::bindings::davit::controller::{cluster, memo, outside, runtime};
