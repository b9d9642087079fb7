//! A throw-away Kubernetes control plane on loopback: etcd, kube-apiserver and kube-controller-manager.
//!
//! There is no kubelet and no scheduler. Of the controller manager, only garbage collection, namespace deletion,
//! default ServiceAccounts and role aggregation run.

mod admin;
mod credentials;
mod plane;
mod process;
mod storage;

pub use admin::Admin;
pub use plane::{ControlPlane, Options};
pub use storage::{Checkpoint, Storage};

/// Why the control plane could not be started or used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{0} is not installed. Put etcd, kube-apiserver and kube-controller-manager in a folder named by \
         KUBEBUILDER_ASSETS or on PATH, or install micromamba, with which they are fetched from conda-forge"
    )]
    Missing(&'static str),
    #[error("{program} {what}; its log ends:\n{log}")]
    Start { program: &'static str, what: String, log: String },
    #[error("cannot set up the control plane: {0}")]
    Io(#[from] std::io::Error),
    #[error("cannot make the control plane's keys: {0}")]
    Keys(#[from] rcgen::Error),
    #[error("cannot reach the control plane: {0}")]
    Connect(#[from] reqwest::Error),
    #[error("{request}: {message}")]
    Refused { request: String, code: u16, message: String },
    #[error("{0}")]
    Object(String),
}
