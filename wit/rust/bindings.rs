//! Generated from the `.wit` files. The functions work only inside a component; the types work anywhere.
#![allow(unsafe_code, missing_docs, clippy::too_many_arguments)]

wit_bindgen::generate!({
    path: ".",
    world: "controller",
    pub_export_macro: true,
    default_bindings_module: "davit_contract::bindings",
    additional_derives: [PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize],
});
