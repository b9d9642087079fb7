//! The `application` plugin with a mock of GitHub. Its decisions are in its scenarios; here is what needs real
//! processes, files, TLS and signatures.

mod credentials;
mod delivery;
mod rest;

use std::time::{Duration, SystemTime};

use davit_tests::{
    Cluster, Host, becomes,
    github::{GitHub, timestamp},
    until,
};
use serde_json::{Value, json};

const SHA: &str = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";
const TOKEN: &str = "first-personal-token";
const LEDGER: &str = "argocd-commenter.int128.github.io/ledger";

/// The plugin under a name, granted in the namespace of that name, with a GitHub of its own. There, pull request 41
/// brought in [`SHA`], and Deployment 7 is a week old.
struct Site<'a> {
    host: Host<'a>,
    github: GitHub,
    name: &'static str,
    deployment: String,
}

impl Site<'static> {
    fn start(name: &'static str) -> Self {
        let mut site = Self::new(Cluster::shared(), name);
        site.install(json!({}), json!({"token": {"file": "token"}}));
        site.host.start();
        site
    }
}

impl<'a> Site<'a> {
    fn new(cluster: &'a Cluster, name: &'static str) -> Self {
        cluster.namespace(name);
        let (host, github) = (Host::new(cluster), GitHub::https());
        github.state().tokens.insert(TOKEN.into());
        github.add_pull("acme/infra", 41, SHA, &["apps/shop/web.yaml"]);
        let deployment = github.add_deployment("acme/shop", 7, ago(7 * 24 * 3600));
        host.put("ca.pem", github.server.authority.as_ref().unwrap());
        host.put("token", format!("{TOKEN}\n"));
        Self { host, github, name, deployment }
    }

    fn install(&self, mut settings: Value, secrets: Value) {
        let origin = self.github.server.origin();
        settings["enterpriseUrl"] = origin.as_str().into();
        let file =
            json!({"settings": settings, "secrets": secrets, "grants": {"http": [{"origin": origin, "ca": "ca.pem"}]}});
        self.host.install(self.name, "application", &file.to_string(), &[self.name]);
    }

    /// An Application whose sync of [`SHA`] is running.
    fn application(&self, name: &str, has_deployment: bool) -> Value {
        let url = if has_deployment { &self.deployment } else { "" };
        let annotations = json!({"argocd-commenter.int128.github.io/deployment-url": url});
        let operation = json!({"phase": "Running", "startedAt": timestamp(ago(120)), "operation": {}, "syncResult": {"revision": SHA}});
        json!({
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Application",
            "metadata": {"namespace": self.name, "name": name, "annotations": annotations},
            "spec": {
                "project": "default",
                "destination": {},
                "source": {"repoURL": "git@127.0.0.1:acme/infra.git", "path": "apps/shop"},
            },
            "status": {"health": {"status": "Progressing"}, "operationState": operation},
        })
    }

    fn begin_sync(&self, name: &str, has_deployment: bool) {
        self.host.cluster.apply(self.application(name, has_deployment));
    }

    /// Ends the sync long enough ago for its health to count.
    fn end_sync(&self, name: &str, phase: &str, health: &str) {
        let operation = json!({"phase": phase, "finishedAt": timestamp(ago(60))});
        let status = json!({"health": {"status": health}, "operationState": operation});
        self.host.cluster.patch(&self.path(name), json!({"status": status}));
    }

    fn path(&self, name: &str) -> String {
        format!("/apis/argoproj.io/v1alpha1/namespaces/{}/applications/{name}", self.name)
    }

    fn records(&self) -> Vec<Value> {
        let path = format!("/apis/argocdcommenter.int128.github.io/v1/namespaces/{}/applicationhealths", self.name);
        self.host.cluster.list(&path)
    }

    fn events(&self) -> Vec<Value> {
        self.host.cluster.list(&format!("/api/v1/namespaces/{}/events", self.name))
    }

    /// How many notifications are stored and not yet known to be sent.
    fn waiting(&self) -> usize {
        let outbox = |record: &Value| {
            let ledger: Value =
                serde_json::from_str(record["metadata"]["annotations"][LEDGER].as_str().unwrap()).unwrap();
            ledger["outbox"].as_array().unwrap().len()
        };
        self.records().iter().map(outbox).sum()
    }

    /// How each of the plugin's comments on pull request 41 starts.
    fn headlines(&self) -> Vec<String> {
        let comments = self.github.comments("acme/infra", 41);
        comments.iter().filter_map(|comment| Some(comment.split_once(": ")?.0.into())).collect()
    }

    fn states(&self) -> Vec<Value> {
        self.github.statuses("acme/shop", 7).iter().map(|status| status["state"].clone()).collect()
    }

    /// Waits for exactly these comments and statuses, with no more to come.
    #[track_caller]
    fn expect(&self, headlines: &[&str], states: &[&str]) {
        becomes(|| self.headlines(), headlines);
        becomes(|| self.states(), states);
        until("the outboxes to be empty", || self.waiting() == 0);
        assert_eq!(json!([self.headlines(), self.states()]), json!([headlines, states]));
    }
}

fn ago(seconds: u64) -> SystemTime {
    SystemTime::now() - Duration::from_secs(seconds)
}
