//! Calls that the SDK would not let a plugin make.

use davit_sdk::Kind;
use serde_json::Value;

/// A get, or with a body an apply or (with no name) a create. Returns the cause of its failure, or null.
#[cfg(target_arch = "wasm32")]
pub fn call(kind: Kind, [namespace, name, subresource]: [String; 3], body: Option<&[u8]>) -> Value {
    use davit_sdk::export::bindings::davit::controller::cluster::{self, Operation, Read, Source, Target};
    let operation = if name.is_empty() { Operation::Create } else { Operation::Apply(true) };
    let target = Target { kind, namespace, name, subresource };
    let result = match body {
        Some(body) => cluster::write(&target, operation, body, None),
        None => cluster::get(&target, Read { source: Source::Auto, metadata_only: false }),
    };
    result.err().map_or(Value::Null, |error| serde_json::json!({"cause": error.cause, "message": error.message}))
}

#[cfg(not(target_arch = "wasm32"))]
pub fn call(_: Kind, _: [String; 3], _: Option<&[u8]>) -> Value {
    panic!("raw calls need WebAssembly")
}
