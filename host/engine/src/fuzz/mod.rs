//! The engine's scanners and parsers on damaged text: none panics, and each agrees with serde_json or with itself.

mod mutate;

use std::path::Path;

use davit_contract::{Kind, Selector};
use mutate::fuzz;
use serde_json::Value;

use crate::{
    Secrets,
    cache::{ListReader, Scanned},
    config::Config,
    diff,
    fields::Fields,
    grant::Origin,
    manifests, printable,
    redact::redact,
    scan::Cursor,
};

const OBJECT: &str = r#"{"kind":"Secret","metadata":{"name":"a","namespace":"b","uid":"u","resourceVersion":"7","labels":{"x":"y"},"finalizers":["f"],"managedFields":[{"manager":"m","operation":"Apply","fieldsV1":{"f:data":{}}}]},"data":{"k":"aHVudGVyMg=="},"spec":[1,{"s":"}\\\""}]}"#;

#[test]
fn the_scanner_keeps_all_that_serde_json_sees() {
    let kind = Kind::new("v1", "K", "ks");
    fuzz(&[OBJECT], |text| {
        let for_guest = Scanned::parse(text.as_bytes()).map(|object| object.for_guest(&kind, true));
        let Ok(Value::Object(mut expected)) = serde_json::from_str(text) else { return false };
        assert_eq!(Cursor::new(text.as_bytes()).value(), Ok(text.trim().as_bytes()));
        let Ok(for_guest) = for_guest else { return false };
        let Value::Object(mut actual) = serde_json::from_slice(&for_guest).unwrap() else { panic!("no object") };
        for fields in [&mut expected, &mut actual] {
            fields.retain(|key, _| !["apiVersion", "kind", "metadata"].contains(&&**key));
        }
        assert_eq!(actual, expected);
        true
    });
}

#[test]
fn a_list_reads_the_same_whole_or_in_pieces() {
    fuzz(&[&format!(r#"{{"items":[{OBJECT},{OBJECT}],"metadata":{{"continue":"c"}}}}"#)], |text| {
        let [whole, pieces] = [usize::MAX, 7].map(|size| {
            let (mut reader, mut keys) = (ListReader::default(), vec![]);
            let mut keep = |object: &Scanned| keys.push(object.key.clone());
            text.as_bytes().chunks(size).try_for_each(|chunk| reader.push(chunk, &mut keep)).ok()?;
            reader.finish(&mut keep).ok().map(|metadata| (keys, metadata.next))
        });
        assert_eq!(whole, pieces);
        whole.is_some()
    });
}

/// What is printed is what the server is sent, so it must mean what was checked.
#[test]
fn selectors_and_origins_mean_the_same_when_printed() {
    fuzz(&["a=b,c!=d,e in (f,g),h notin (i),!j,k.io/l"], |text| {
        text.parse::<Selector>()
            .inspect(|it| assert_eq!(it.to_string().parse::<Selector>().ok().as_ref(), Some(it)))
            .is_ok()
    });
    fuzz(&[r"metadata.name=a,spec.b!=c\,d,e==f", "a===b", "a!==b", "a!!=b"], |text| {
        Fields::parse(text).inspect(|it| assert_eq!(Fields::parse(&it.to_string()).as_ref(), Ok(it))).is_ok()
    });
    fuzz(&["https://*.example.com:8443", "http://[::1]:80", "https://a.test"], |text| {
        let Ok(origin) = text.parse::<Origin>() else { return false };
        assert_eq!(origin.to_string().parse().as_ref(), Ok(&origin));
        assert!(origin.is_wildcard() || !origin.covers(&"https://elsewhere.invalid".parse().unwrap()));
        true
    });
}

#[test]
fn a_plugins_file_that_is_accepted_can_be_kept_and_read_again() {
    let file = "module: a.wasm\nsettings: {a: [1, no]}\nsecrets:\n  t: {env: T}\ngrants:\n  rules:\n    - {apiGroups: [''], \
                resources: [pods], verbs: [get], namespaces: [a]}\n  http: ['https://a.test']\nlimits: {memory: 0.5Gi, cpu: 500ms}\n";
    fuzz(&[file], |text| {
        _ = manifests::parse(Path::new(""), text);
        let Ok(config) = Config::parse(Path::new(""), text) else { return false };
        assert_eq!(serde_json::from_str::<Config>(&serde_json::to_string(&config).unwrap()).unwrap(), config);
        true
    });
}

#[test]
fn no_text_escapes_its_line_and_no_secret_its_redaction() {
    fuzz(&[OBJECT], |text| {
        let mut secrets = Secrets::default();
        secrets.add_object(text.as_bytes());
        assert!(!printable(&redact(text, &[&secrets])).contains(char::is_control));
        let Ok(object) = serde_json::from_str::<Value>(text) else { return false };
        let hidden = object["data"]["k"].as_str().filter(|value| object["kind"] == "Secret" && value.len() > 10);
        let lines = diff::of_object(serde_json::from_str(OBJECT).unwrap(), object.clone());
        assert!(
            hidden.is_none_or(|value| lines.iter().all(|line| !line[2..].starts_with("data") || !line.contains(value)))
        );
        true
    });
}
