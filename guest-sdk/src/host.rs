//! The host's imports. Nothing else in the SDK touches the bindings' functions.

#[cfg(not(target_arch = "wasm32"))]
mod native;

#[cfg(target_arch = "wasm32")]
pub(crate) use davit_contract::bindings::davit::controller::{cluster, memo, outside, runtime};
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use native::{cluster, connect, memo, outside, runtime};
