//! What every namespace and ServiceAccount is given.

mod missing;
mod origin_namespace;
mod pull_secrets;
mod role_bindings;
mod service_accounts;

pub use pull_secrets::{PullSecretSettings, ServiceAccount};
pub use service_accounts::ServiceAccountSettings;

use crate::frame::Entry;

pub const CONTROLLERS: &[Entry] = &[
    (service_accounts::NAME, service_accounts::declare),
    (pull_secrets::NAME, pull_secrets::declare),
    (role_bindings::NAME, role_bindings::declare),
    (origin_namespace::NAME, origin_namespace::declare),
];
