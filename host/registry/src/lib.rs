//! Davit modules in OCI registries, in the CNCF's Wasm artifact layout, and their cosign signatures.

mod artifact;
mod client;
mod credentials;
mod signature;

pub use artifact::module_of;
pub use client::{Registry, Settings};
pub use credentials::Credentials;
pub use signature::{Keys, Signature};

/// Why a registry could not be used. Each reads on from the reference.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("is not a reference, such as registry.example.com/team/name:1.0 ({0})")]
    Reference(String),
    #[error("needs credentials that cannot be had: {0}")]
    Credentials(String),
    #[error("was refused by its registry; use `docker login`, or give the plugin a `pullSecret` ({0})")]
    Refused(String),
    #[error("is not in its registry")]
    Absent,
    #[error("could not be transferred: {0}")]
    Transfer(String),
    #[error("does not match its digest; the registry's copy is damaged or has been tampered with")]
    Tampered,
    #[error("is not a WebAssembly artifact; push it with `davit push`")]
    NotWasm,
    #[error("is larger than the limit of {} MiB", .0 >> 20)]
    TooLarge(usize),
}

/// The digest of some bytes, as registries write it.
pub fn digest(bytes: &[u8]) -> String {
    use sha2::Digest;
    format!("sha256:{:x}", sha2::Sha256::digest(bytes))
}
