//! UID blocks, SELinux labels and serving certificates.

mod allocation;
mod serving_cert;
mod settings;

pub use settings::{AllocatorSettings, ServingCertSettings};

use crate::frame::Entry;

pub const CONTROLLERS: &[Entry] =
    &[(allocation::NAME, allocation::declare), (serving_cert::NAME, serving_cert::declare)];
