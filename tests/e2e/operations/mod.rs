//! Running a host in production, and shipping modules to one.

mod chart;
mod dry_run;
mod election;
mod endpoint;
mod registry;
mod tools;

use std::{fs, process::Command};

use davit_tests::{Cluster, Host, davit};
use serde_json::{Value, json};

/// Whether a command succeeded, and all that it printed.
fn outcome(command: &mut Command) -> (bool, String) {
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Runs `davit` as the cluster's admin.
fn as_admin(cluster: &Cluster, arguments: &[&str]) -> (bool, String) {
    outcome(davit().args(arguments).arg("--kubeconfig").arg(cluster.plane.kubeconfig()))
}

/// A token of a ServiceAccount.
fn token(cluster: &Cluster, namespace: &str, account: &str) -> String {
    let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token");
    let body = json!({"spec": {}});
    let reply = davit_tests::block_on(cluster.admin().send(http::Method::POST, &path, "application/json", Some(&body)));
    reply.unwrap()["status"]["token"].as_str().unwrap().into()
}

/// Makes a host use a token of a ServiceAccount.
pub fn log_in(host: &Host, namespace: &str, account: &str) {
    let mut config: Value = serde_json::from_slice(&fs::read(host.beside("kubeconfig")).unwrap()).unwrap();
    config["users"][0]["user"]["token"] = token(host.cluster, namespace, account).into();
    fs::write(host.beside("kubeconfig"), config.to_string()).unwrap();
}
