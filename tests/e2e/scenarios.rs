//! Every plugin's scenarios, on its compiled module: offline, with faults, and on a real API server.

use std::env;

use davit_tests::{Cluster, davit, module, root};

fn passes(plugin: &str, folder: &str, mode: &str) {
    if mode == "--cluster" {
        // Starting the shared cluster installs the programs if need be.
        Cluster::shared();
    }
    let mut command = davit();
    command.current_dir(root()).arg("test").arg(module(plugin)).arg(format!("plugins/{folder}/scenarios")).arg(mode);
    command.args(env::var_os("DAVIT_TEST_CRDS").into_iter().flat_map(|folder| ["--crds".into(), folder]));
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(
        output.status.success(),
        "{}",
        text.lines().filter(|line| !line.starts_with("ok")).collect::<Vec<_>>().join("\n")
    );
    println!("{plugin} {mode}: {}", text.lines().last().unwrap());
}

macro_rules! scenarios {
    ($($name:ident: $plugin:literal $folder:literal,)+) => {$(
        mod $name {
            #[test]
            fn with_faults() {
                super::passes($plugin, $folder, "--faults");
            }

            #[test]
            fn on_a_real_server() {
                super::passes($plugin, $folder, "--cluster");
            }
        }
    )+};
}

scenarios! {
    application: "application" "application",
    bootstrap: "bootstrap" "bootstrap",
    mirror: "mirror" "examples/mirror",
    mirror_python: "mirror-python" "examples/mirror",
    networkpolicy: "networkpolicy" "networkpolicy",
    openshift_legacy: "openshift-legacy" "openshift-legacy",
    status: "status" "status",
}
