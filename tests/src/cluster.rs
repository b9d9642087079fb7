//! A real control plane, as a test sees it.

use std::{
    env, fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use davit_control_plane::{Admin, ControlPlane, Error, Options};
use davit_engine::manifests;
use futures::{StreamExt, stream};
use http::Method;
use serde_json::{Value, json};

use crate::{block_on, root};

/// A control plane with the CRDs of `deploy/crds`. Where `DAVIT_TEST_CRDS` names a folder, a CRD in it takes the place
/// of ours.
pub struct Cluster {
    pub plane: ControlPlane,
}

impl Cluster {
    /// The control plane that tests share. A test that uses it keeps to namespaces and plugin names of its own.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Cluster> = LazyLock::new(|| {
            // A static is never dropped, so each run clears away the folder of the last.
            let parent = root().join("target/shared-cluster");
            _ = fs::remove_dir_all(&parent);
            fs::create_dir_all(&parent).unwrap();
            Cluster::start(Options { audit: true, crds: crds(), parent: Some(parent), ..Options::default() })
        });
        &SHARED
    }

    /// A control plane for one test, which takes some seconds to start.
    pub fn fresh() -> Self {
        Self::start(Options { crds: crds(), ..Options::default() })
    }

    /// A control plane with other options.
    pub fn start(options: Options) -> Self {
        let options = Options { install: Some(root().join(".tools/control-plane")), ..options };
        Self { plane: block_on(ControlPlane::start(options)).unwrap_or_else(|error| panic!("{error}")) }
    }

    pub fn admin(&self) -> &Admin {
        self.plane.admin()
    }

    /// Applies an object and its status, and returns what was stored.
    #[track_caller]
    pub fn apply(&self, object: Value) -> Value {
        block_on(self.admin().apply(&object)).unwrap()
    }

    /// Applies the objects of a YAML text.
    #[track_caller]
    pub fn apply_yaml(&self, text: &str) {
        block_on(self.admin().apply_all(&manifests::parse(Path::new("test"), text).unwrap())).unwrap();
    }

    /// Applies many objects, several at a time.
    pub fn apply_many(&self, objects: impl IntoIterator<Item = Value>) {
        let apply = async |object| _ = self.admin().apply(&object).await.unwrap();
        block_on(stream::iter(objects).for_each_concurrent(8, apply));
    }

    /// Makes a namespace.
    #[track_caller]
    pub fn namespace(&self, name: &str) {
        self.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
    }

    /// What is at an API path, or null.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        match block_on(self.admin().get(path)) {
            Err(Error::Refused { code: 404, .. }) => Value::Null,
            other => other.unwrap(),
        }
    }

    /// The items of a collection.
    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Value> {
        serde_json::from_value(self.get(path)["items"].take()).unwrap()
    }

    /// Sends a JSON merge patch.
    #[track_caller]
    pub fn patch(&self, path: &str, patch: Value) -> Value {
        block_on(self.admin().send(Method::PATCH, path, "application/merge-patch+json", Some(&patch))).unwrap()
    }

    #[track_caller]
    pub fn delete(&self, path: &str) {
        block_on(self.admin().send(Method::DELETE, path, "application/json", None)).unwrap();
    }

    /// The entries of the shared cluster's audit log.
    pub fn audit(&self) -> Vec<Value> {
        let log = fs::read_to_string(self.plane.dir().join("audit.log")).unwrap();
        log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }
}

fn crds() -> Vec<Value> {
    let read = |folder: PathBuf| manifests::read(&folder).unwrap();
    let real = env::var_os("DAVIT_TEST_CRDS").map(|folder| read(root().join(folder))).unwrap_or_default();
    let choose = |ours: Value| {
        real.iter().find(|crd| crd["metadata"]["name"] == ours["metadata"]["name"]).cloned().unwrap_or(ours)
    };
    ["deploy/crds", "deploy/crds/openshift"]
        .into_iter()
        .flat_map(|folder| read(root().join(folder)))
        .map(choose)
        .collect()
}
