//! The commands, as someone types them.

use std::{
    fs,
    io::{BufRead, BufReader},
    net::TcpListener,
    path::Path,
    process::Stdio,
};

use davit_tests::{davit, eventually, module, root};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Whether it succeeded, and all that it printed.
pub fn run(folder: &Path, line: &str) -> (bool, String) {
    let output = davit().current_dir(folder).env("HOME", folder).args(line.split(' ')).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

pub fn folder_with(plugin: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::copy(module(plugin), folder.path().join(format!("{plugin}.wasm"))).unwrap();
    folder
}

#[test]
fn inspect_shows_what_a_module_is_and_wants() {
    let folder = folder_with("mirror");
    let report: Value = serde_json::from_str(&run(folder.path(), "inspect mirror.wasm --json").1).unwrap();
    assert_eq!(report["controllers"][0]["watches"][0]["labels"], "mirror=true");
    assert_eq!(report["rights"][1]["verbs"], json!(["get", "list", "watch", "create", "patch"]));
    assert!(run(folder.path(), "inspect mirror.wasm").1.contains(report["digest"].as_str().unwrap()));

    let folder = folder_with("networkpolicy");
    let (succeeded, text) = run(folder.path(), "inspect networkpolicy.wasm");
    assert!(succeeded && text.contains("blockCIDRs") && text.contains("depend on its settings"), "{text}");
}

#[test]
fn grant_adds_only_what_is_new_and_keeps_a_plugin_to_its_namespaces() {
    let folder = folder_with("probe");
    let (dir, file) = (folder.path(), folder.path().join("probe.yaml"));
    fs::write(&file, "# Ours.\nsettings: {}\n").unwrap();
    assert!(run(dir, "grant probe.wasm --namespace a").1.contains("+ get, list, watch configmaps in a\n"));
    assert!(run(dir, "grant probe.wasm").1.contains("already grants"));

    let wider =
        fs::read_to_string(&file).unwrap().replace("{}", "{rights: [['', pods, delete]], dns: [a.test]} # More.");
    fs::write(&file, &wider).unwrap();
    assert!(run(dir, "grant probe.wasm").1.contains("  + delete pods in a\n  + DNS for a.test\n"));
    assert!(fs::read_to_string(&file).unwrap().starts_with(&wider));
    assert!(run(dir, "grant probe.wasm -n b").1.contains("+ delete pods in b\n"));

    let objects = davit_engine::manifests::parse(dir, &run(dir, "rbac .").1).unwrap();
    let wide = objects.iter().filter(|object| object["kind"] == "ClusterRole");
    let resources = wide.flat_map(|role| role["rules"].as_array().unwrap()).map(|rule| rule["resources"][0].clone());
    assert_eq!(resources.collect::<Value>(), json!(["tokenreviews", "subjectaccessreviews", "plugins"]));
}

#[test]
fn each_mistake_gets_one_message_with_the_way_out() {
    let folder = folder_with("probe");
    let dir = folder.path();
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let kubeconfig = |user: Value| {
        let contexts = json!([{"name": "c", "context": {"cluster": "c", "user": "u"}}]);
        let clusters = json!([{"name": "c", "cluster": {"server": format!("http://{closed}")}}]);
        json!({"current-context": "c", "contexts": contexts, "clusters": clusters, "users": [{"name": "u", "user": user}]}).to_string()
    };
    fs::write(dir.join("down"), kubeconfig(json!({}))).unwrap();
    fs::write(dir.join("as"), kubeconfig(json!({"as": "someone"}))).unwrap();
    fs::write(dir.join("notes.wasm"), "text").unwrap();
    fs::write(dir.join("probe.yaml"), "settings: {editon: 1}").unwrap();
    for (line, expected) in [
        ("run . --listen 127.0.0.1:0", "pass --kubeconfig"),
        ("run . --listen 127.0.0.1:0 --kubeconfig down", "cannot reach the cluster at"),
        ("run . --listen 127.0.0.1:0 --kubeconfig as", "use a user without `as`"),
        ("run . --listen 127.0.0.1:0 --kubeconfig absent", "cannot use the kubeconfig"),
        ("run nowhere", "cannot read the plugin folder nowhere"),
        ("dev . -f notes.wasm", "notes.wasm: document 1 is not a Kubernetes object"),
        ("inspect notes.wasm", "notes.wasm is not a WebAssembly component"),
        ("grant probe.wasm", "wrong `settings` in probe.yaml: unknown key `editon`"),
        (&format!("status --address {closed}"), "pass its --address"),
    ] {
        let (succeeded, text) = run(dir, line);
        assert!(!succeeded && text.contains(expected) && text.lines().count() == 1, "{line}: {text}");
    }
}

#[test]
fn dev_grants_runs_and_cleans_up() {
    let folder = folder_with("mirror");
    // Starting the shared cluster installs the programs if need be.
    davit_tests::Cluster::shared();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let mut command = davit();
    command
        .arg("dev")
        .arg(folder.path())
        .args(["--listen", &address, "-f"])
        .arg(root().join("deploy/samples/objects/mirror.yaml"));
    let mut dev = Reaped(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let line = BufReader::new(dev.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let kubeconfig = Path::new(line.strip_prefix("export KUBECONFIG=").unwrap());
    let config: Value = serde_json::from_slice(&fs::read(kubeconfig).unwrap()).unwrap();

    eventually("a write", || {
        let status: Value =
            serde_json::from_str(&run(folder.path(), &format!("status --json --address {address}")).1).ok()?;
        (status["plugins"][0]["skippedWrites"].as_u64()? > 0).then_some(())
    });
    assert!(run(folder.path(), &format!("status --address {address}")).1.contains("mirror   Running"));

    kill_process(Pid::from_child(&dev.0), Signal::INT).unwrap();
    assert!(dev.0.wait().unwrap().success());
    let server = config["clusters"][0]["cluster"]["server"].as_str().unwrap().trim_start_matches("https://");
    assert!(!kubeconfig.parent().unwrap().exists() && std::net::TcpStream::connect(server).is_err());
    assert!(!folder.path().join("mirror.yaml").exists());
}

struct Reaped(std::process::Child);

impl Drop for Reaped {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
