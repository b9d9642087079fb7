//! Reading YAML and Kubernetes manifests. It builds for guests too, so that a plugin reads them as the host does.

pub mod manifests;
pub mod yaml;
