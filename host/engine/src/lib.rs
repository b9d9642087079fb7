pub mod manifests;
pub mod yaml;
