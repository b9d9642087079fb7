//! `davit test` and `davit reconcile`, as a developer uses them.

use std::{
    fs::{self, File},
    path::Path,
};

use davit_tests::davit;
use serde_json::json;

use crate::commands::{folder_with, run};

const SOURCE: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: a, labels: {mirror: 'true'}}, data: {k: hunter22}}";

fn probe(controller: &str) -> String {
    format!(
        "settings: {{controllers: [{controller}], rights: [['', serviceaccounts, create], ['', configmaps, patch]]}}\n\
         given: [{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a, labels: {{probe: {controller}}}}}}}]\n\
         steps: [expect: {{lists: {{ServiceAccount default: {{$length: 1}}}}}}]\n"
    )
}

#[track_caller]
fn fails_with(folder: &Path, line: &str, expected: &[&str]) {
    let (succeeded, text) = run(folder, line);
    assert!(!succeeded && expected.iter().all(|part| text.contains(part)), "{line}: {text}");
}

#[test]
fn only_faults_catch_a_child_that_is_created_twice_after_a_lost_reply() {
    let folder = folder_with("probe");
    fs::write(folder.path().join("s.yaml"), probe("careless")).unwrap();
    assert!(run(folder.path(), "test probe.wasm s.yaml").0);
    let expected = ["after a lost reply to write 1 (create ServiceAccount default/child-)", "child-*: 2 in place of 1"];
    fails_with(folder.path(), "test probe.wasm s.yaml --faults", &expected);
}

#[test]
fn a_plugin_that_never_settles_is_shown_with_the_field_that_keeps_changing() {
    let folder = folder_with("probe");
    fs::write(folder.path().join("s.yaml"), probe("restless")).unwrap();
    fails_with(
        folder.path(),
        "test probe.wasm s.yaml",
        &["never settles", "update ConfigMap default/a", "~ data.count"],
    );
}

#[test]
fn a_failure_shows_its_fields_and_an_update_changes_only_them() {
    let folder = folder_with("mirror");
    let (dir, file) = (folder.path(), folder.path().join("s.yml"));
    let text = |value: &str, last: &str| {
        let text = format!(
            "\u{feff}# Héllo.\n---\n---\nname: a <b> & \"c\"\ngiven: [{SOURCE}]\nsteps:\n  - expect:\n      objects:  # Kept.\n        \
             Secret shop/a:\n          data: {{k: {{$base64: {value}}}}} # And this.\n  - delete: Secret shop/a\n  - expect:{last}\n"
        );
        text.replace('\n', "\r\n")
    };
    fs::write(&file, text("wrong", "\n      writes: []")).unwrap();
    let difference = r#"objects["Secret shop/a"].data.k($base64): expected "wrong", found "hunter22""#;
    fails_with(dir, "test mirror.wasm . --junit out.xml", &["s.yml:7", difference, "0 passed, 1 failed"]);
    let report = fs::read_to_string(dir.join("out.xml")).unwrap();
    assert!(
        report.contains(r#"name="a &lt;b&gt; &amp; &quot;c&quot;""#) && report.contains("<failure message="),
        "{report}"
    );

    let (succeeded, said) = run(dir, "test mirror.wasm s.yml --update");
    assert!(succeeded, "{said}");
    assert_eq!(fs::read_to_string(&file).unwrap(), text("hunter22", "\n      writes: [create Secret shop/a]"));

    fs::write(&file, text("hunter22", "")).unwrap();
    assert!(run(dir, "test mirror.wasm s.yml --update").0);
    let filled = fs::read_to_string(&file).unwrap();
    assert!(filled.contains("writes: [create Secret shop/a]") && filled.contains("ownerReferences"), "{filled}");
}

#[test]
fn an_update_that_would_reach_through_an_anchor_is_refused() {
    let folder = folder_with("mirror");
    let text = format!("given: [{SOURCE}]\nsteps:\n  - expect: {{writes: &none []}}\n  - expect: {{writes: *none}}\n");
    fs::write(folder.path().join("s.yaml"), &text).unwrap();
    fails_with(folder.path(), "test mirror.wasm s.yaml --update", &["is unchanged"]);
    assert_eq!(fs::read_to_string(folder.path().join("s.yaml")).unwrap(), text);
}

#[test]
fn a_malformed_scenario_names_its_file_and_line() {
    let folder = folder_with("mirror");
    for (text, expected) in [
        ("steps:\n  - expect: {}\ngivn: []", ["s.yaml:3", "givn"]),
        ("steps:\n  - restart\n  - expect: {write: []}", ["s.yaml:3", "write"]),
        ("steps:\n  - advance: soon\n  - expect: {}", ["s.yaml:2", "not a duration"]),
        ("steps:\n  - expect:\n      writes: {$contain: a}", ["s.yaml:3", "unknown pattern"]),
        ("steps:\n  - expect: {}\n  - delete: Secret shop/none", ["s.yaml:3", "not found"]),
        ("\ngiven: [{kind: Pod}]\nsteps: [expect: {}]", ["s.yaml:2", "apiVersion"]),
        (
            "given:\n  - {apiVersion: a.test/v1, kind: A, metadata: {name: a}}\nsteps: [expect: {}]",
            ["s.yaml:2", "add its CRD"],
        ),
        ("\ninclude: [none.yaml]", ["s.yaml:2", "cannot read"]),
        ("steps:\n  - restart", ["s.yaml:2", "no `expect`"]),
        ("# Nothing.", ["s.yaml", "no scenarios"]),
    ] {
        fs::write(folder.path().join("s.yaml"), text).unwrap();
        fails_with(folder.path(), "test mirror.wasm s.yaml", &expected);
    }
}

#[test]
fn reconcile_reads_what_people_have_and_prints_no_secret() {
    let folder = folder_with("mirror");
    let dir = folder.path();
    let source: serde_json::Value = serde_saphyr::from_str(SOURCE).unwrap();
    let foreign = json!({"apiVersion": "a.test/v1", "kind": "Policy", "metadata": {"name": "p"}});
    fs::create_dir(dir.join("dump")).unwrap();
    fs::write(dir.join("dump/a.yml"), format!("\u{feff}---\r\n# A.\r\n{SOURCE}\r\n---\r\n---\r\n{foreign}\r\n"))
        .unwrap();
    fs::write(
        dir.join("list.json"),
        json!({"apiVersion": "v1", "kind": "List", "items": [source, foreign]}).to_string(),
    )
    .unwrap();

    let (succeeded, text) = run(dir, "reconcile mirror.wasm -f dump");
    assert!(succeeded && text.starts_with("create Secret shop/a\n  + data.k: \"[redacted]\"\n"), "{text}");
    let piped = davit()
        .current_dir(dir)
        .args(["reconcile", "mirror.wasm", "-f", "-"])
        .stdin(File::open(dir.join("list.json")).unwrap())
        .output();
    assert_eq!(String::from_utf8(piped.unwrap().stdout).unwrap(), text);

    let theirs = "{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: a}}";
    fs::write(dir.join("theirs.yaml"), theirs).unwrap();
    fails_with(dir, "reconcile mirror.wasm -f list.json -f theirs.yaml", &["no writes", "belongs to something else"]);
}
