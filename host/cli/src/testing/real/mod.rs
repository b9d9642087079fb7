//! Runs scenarios one after another on a throw-away API server, which is rewound between them.

mod roles;
mod stage;
mod watches;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use davit_cluster::{ApiServer, Target};
use davit_control_plane::{Checkpoint, ControlPlane, Options};
use davit_sim::{
    scenario::{Outcome, Scenario},
    world::Plugin,
};
use serde_json::{Value, json};
use stage::RealStage;

use crate::environment;

/// How long the API server's own caches may take to follow its storage.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct RealCluster {
    parts: Arc<Parts>,
    empty: Checkpoint,
    /// The CRDs of the last scenario, if it left them as they were, and the state with only them.
    prepared: Option<(Vec<Arc<Value>>, Checkpoint)>,
}

struct Parts {
    plane: ControlPlane,
    server: ApiServer,
}

impl RealCluster {
    pub async fn start() -> Result<Self> {
        let options = Options { bare: true, install: environment::control_plane_folder(), ..Options::default() };
        let plane = ControlPlane::start(options).await?;
        let standard = ["default", "kube-node-lease", "kube-public", "kube-system", "default/services/kubernetes"];
        for path in standard {
            until(path, async || plane.admin().get(&format!("/api/v1/namespaces/{path}")).await.is_ok()).await?;
        }
        let server = ApiServer::connect(Target { kubeconfig: Some(plane.kubeconfig()), context: None }).await?;
        Ok(Self {
            empty: plane.storage().checkpoint().await?,
            parts: Arc::new(Parts { plane, server }),
            prepared: None,
        })
    }

    pub async fn run(&mut self, scenario: &Arc<Scenario>, plugin: &Plugin) -> Result<Outcome> {
        self.prepare(&scenario.crds).await?;
        let (scenario, plugin, clock) = (scenario.clone(), plugin.clone(), scenario.clock());
        let stage = Arc::new(RealStage::new(self.parts.clone(), clock.clone()));
        let (done, outcome) = tokio::sync::oneshot::channel();
        let played = stage.clone();
        std::thread::spawn(move || done.send(scenario.run_on(&plugin, played, clock)));
        let outcome = outcome.await?;
        self.prepared.take_if(|_| stage.wrote_crds());
        Ok(outcome)
    }

    async fn prepare(&mut self, crds: &[Arc<Value>]) -> Result<()> {
        let plane = &self.parts.plane;
        let (admin, storage) = (plane.admin(), plane.storage());
        plane.stop_controllers();
        if let Some((_, checkpoint)) = self.prepared.as_ref().filter(|(installed, _)| installed == crds) {
            return Ok(storage.rewind(checkpoint).await?);
        }
        let installed = admin.get("/apis/apiextensions.k8s.io/v1/customresourcedefinitions").await?;
        storage.rewind(&self.empty).await?;
        for spec in installed["items"].as_array().into_iter().flatten().map(|crd| &crd["spec"]) {
            let [group, version] =
                [&spec["group"], &spec["versions"][0]["name"]].map(|text| text.as_str().unwrap_or(""));
            let probe = json!({"apiVersion": format!("{group}/{version}"), "kind": spec["names"]["kind"]});
            until("a CRD to go", async || admin.collection(&probe).await.is_err()).await?;
        }
        futures::future::try_join_all(crds.iter().map(|crd| admin.apply(crd))).await?;
        self.prepared = Some((crds.into(), storage.checkpoint().await?));
        Ok(())
    }
}

async fn until(what: &str, holds: impl AsyncFn() -> bool) -> Result<()> {
    let start = Instant::now();
    while !holds().await {
        ensure!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    Ok(())
}
