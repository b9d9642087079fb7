//! UID blocks, SELinux labels and serving certificates.

mod allocation;
// Its X.509 and RSA crates are dependencies of the component alone.
#[cfg(target_arch = "wasm32")]
mod serving_cert;
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
mod settings;

pub use settings::{AllocatorSettings, ServingCertSettings};

use crate::frame::Entry;

pub const CONTROLLERS: &[Entry] = &[
    (allocation::NAME, allocation::declare),
    #[cfg(target_arch = "wasm32")]
    (serving_cert::NAME, serving_cert::declare),
];
