//! What the admin sets.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct AllocatorSettings {
    /// The UIDs to share out, as `first-last/size`. The default is `1000000000-1999999999/10000`.
    pub uid_allocator_range: String,
    /// The SELinux labels, as `prefix/categories`. The default is `s0:/2`.
    pub mcs_allocator_range: String,
    /// The stride between the labels of namespaces. The default is 5.
    pub mcs_labels_per_project: u32,
}

impl Default for AllocatorSettings {
    fn default() -> Self {
        Self {
            uid_allocator_range: "1000000000-1999999999/10000".into(),
            mcs_allocator_range: "s0:/2".into(),
            mcs_labels_per_project: 5,
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ServingCertSettings {
    /// The CA. Without it, no certificates are issued.
    pub signer: Option<Signer>,
}

/// Each value is the name of an entry under the plugin's `secrets`, which holds PEM.
#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Signer {
    /// The CA's certificate, and any that it chains to.
    pub cert_file: String,
    /// Its RSA key.
    pub key_file: String,
    /// A certificate to put at the end of each chain.
    pub intermediate_cert_file: Option<String>,
}
