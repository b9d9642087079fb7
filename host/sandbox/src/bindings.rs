//! Generated from the contract.
#![allow(unsafe_code)]

wasmtime::component::bindgen!({
    path: "../../wit",
    world: "controller",
    imports: { default: async | trappable },
    exports: { default: async },
    additional_derives: [serde::Serialize, serde::Deserialize],
});

pub(crate) use davit::controller::{cluster, declarations, memo, outside, runtime, types};
