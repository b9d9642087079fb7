//! `davit new`, and the tutorial's commands as they are written.

use std::{
    env,
    fs::{self, File},
    os::unix::process::CommandExt,
    path::Path,
    process::{Command, Stdio},
};

use davit_tests::{Cluster, built, davit, root};
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use crate::commands::run;

#[test]
fn the_tutorial_goes_from_a_new_project_to_a_running_plugin() {
    let page = fs::read_to_string(root().join("docs/tutorial.md")).unwrap();
    let script: String = page.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    // The folders are the same on each run, so that cargo builds the dependencies once.
    let (kept, work) = (root().join("target/tutorial"), root().join("target/tutorial/work"));
    _ = fs::remove_dir_all(&work);
    fs::create_dir_all(&work).unwrap();
    // Starting the shared cluster installs the programs if need be.
    Cluster::shared();
    let assets = env::var_os("KUBEBUILDER_ASSETS").map_or(root().join(".tools/control-plane/bin"), Into::into);
    let inherited = env::var_os("PATH").unwrap();
    let path = [built("release"), assets.clone()].into_iter().chain(env::split_paths(&inherited));

    let log = File::create(kept.join("log")).unwrap();
    // The loop that waits for `davit dev` has no limit of its own.
    let script = format!("sleep() {{ kill -0 $! && command sleep \"$@\"; }}\n{script}");
    let mut shell = Command::new(root().join("hack/with-wasm"));
    shell.args(["bash", "-eux", "-c", &script]).current_dir(&work).process_group(0);
    shell.env("PATH", env::join_paths(path).unwrap()).env("KUBEBUILDER_ASSETS", assets).env_remove("KUBECONFIG");
    shell.env("CARGO_TARGET_DIR", kept.join("target")).env("DAVIT_CACHE", root().join("target/test-cache"));
    shell.env("KUBECACHEDIR", work.join("kubectl")).env_remove("RUSTC").env_remove("CARGO");
    let mut shell = shell.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
    let status = shell.wait().unwrap();
    // After a failure, `davit dev` may still be running.
    _ = kill_process_group(Pid::from_child(&shell), Signal::TERM);

    let log = fs::read_to_string(kept.join("log")).unwrap();
    assert!(status.success(), "{log}");
    for expected in ["2 passed; 0 failed", ", 0 different\n", "changed: apply ResourceQuota shop/size", "hard.services"]
    {
        assert!(log.contains(expected), "{expected:?} is not in:\n{log}");
    }
    assert!(!log.contains("warning:"), "{log}");
    let locked = |file: &Path| {
        let lock = fs::read_to_string(file.join("Cargo.lock")).unwrap();
        lock.lines().filter(|line| line.starts_with("checksum")).map(String::from).collect::<Vec<_>>()
    };
    let (ours, theirs) = (locked(root()), locked(&work.join("quota")));
    assert!(theirs.len() < ours.len() && theirs.iter().all(|package| ours.contains(package)));
}

#[test]
fn new_refuses_a_bad_name_and_a_folder_that_exists() {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("mine")).unwrap();
    for (line, expected) in [
        ("new mine", "mine already exists"),
        ("new My_Plugin", "lower-case letters"),
        ("new 9lives", "start with a letter"),
        ("new a.b", "cannot be a plugin's name"),
        ("new .", "cannot be a plugin's name"),
        (&format!("new {}", "a".repeat(58)), "up to 57"),
        ("new serde", "a crate that the plugin uses"),
        ("sdk mine", "a folder that `davit new` made"),
    ] {
        let (succeeded, text) = run(folder.path(), line);
        assert!(!succeeded && text.contains(expected) && text.lines().count() == 1, "{line}: {text}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn an_old_copy_of_the_sdk_is_pointed_out_and_replaced() {
    let folder = TempDir::new().unwrap();
    assert!(run(folder.path(), "new nested/a").0);
    let project = folder.path().join("nested/a");
    // With a compiler that does nothing, a build stops at the missing target.
    let build =
        || String::from_utf8(davit().arg("build").current_dir(&project).env("RUSTC", "true").output().unwrap().stderr);
    assert!(build().is_ok_and(|text| text.contains("rustup target add") && !text.contains("davit sdk")));

    for (file, text) in [(".davit/VERSION", "0.0.1"), (".davit/removed.rs", ""), ("src/lib.rs", "// Mine.")] {
        fs::write(project.join(file), text).unwrap();
    }
    assert!(build().unwrap().contains("`davit sdk` updates it"));
    assert!(run(&project, "sdk").0);
    assert!(!build().unwrap().contains("davit sdk") && !project.join(".davit/removed.rs").exists());
    assert_eq!(fs::read_to_string(project.join("src/lib.rs")).unwrap(), "// Mine.");
}
