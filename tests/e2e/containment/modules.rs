//! Modules that go wrong before any reconcile.

use std::fs;

use davit_tests::{becomes, module, until};
use serde_json::json;
use wasmparser::{Parser, Payload};

use super::Street;

/// The probe, with a component inside it that is instantiated with it, and has `count` instances of this core module.
fn with_core(core: &str, count: usize) -> Vec<u8> {
    let (mut bytes, mut depth, mut components) = (fs::read(module("probe")).unwrap(), 0, 0);
    for payload in Parser::new(0).parse_all(&bytes) {
        match payload.unwrap() {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::ComponentSection { .. } if depth == 1 => components += 1,
            _ => {}
        }
    }
    let instances = "(core instance (instantiate 0))".repeat(count);
    let inner = wat::parse_str(format!("(component (core module {core}) {instances})")).unwrap();
    let length = (0..5).map(|part| (inner.len() >> (7 * part)) as u8 & 0x7f | if part < 4 { 0x80 } else { 0 });
    bytes.extend([4].into_iter().chain(length).chain(inner.iter().copied()).chain([5, 4, 1, 0, components, 0]));
    bytes
}

#[test]
fn start_up_code_that_loops_recurses_or_grows_is_refused_with_the_limit_it_broke() {
    let street = Street::start("unstartable", json!({"limits": {"cpu": "300ms"}}));
    let (host, memory) = (&street.0.host, "more than 64Mi of memory (`limits.memory`)");
    for (core, count, why) in [
        ("(func (loop (br 0))) (start 0)", 1, "more than 300ms of processor time (`limits.cpu`)"),
        (
            "(table 0 funcref) (func (loop (drop (table.grow (ref.null func) (i32.const 100000))) (br 0))) (start 0)",
            1,
            memory,
        ),
        ("(func (call 0)) (start 0)", 1, "call stack exhausted"),
        ("(memory 65536)", 1, memory),
        ("(memory 1)", 50, "memory count too high"),
    ] {
        host.put("unstartable.wasm", with_core(core, count));
        let refused = || host.plugin("unstartable")["refused"].as_str().unwrap_or_default().to_owned();
        becomes(|| Some(refused()).filter(|refused| !refused.contains(why)), None::<String>);
        street.is_well();
    }
    assert_eq!(street.0.run(json!([])), json!([]));
}

#[test]
fn a_describe_that_loops_or_asks_for_too_much_is_refused() {
    let street = Street::start("indescribable", json!({"limits": {"cpu": "300ms"}}));
    let host = &street.0.host;
    let file = fs::read_to_string(host.file("indescribable.yaml")).unwrap();
    for (fault, why) in [
        ("spin", "`limits.cpu`"),
        ("huge", "a description of more than 4 MiB"),
        ("rights", "combinations of verb, name and namespace in its rights; the limit is 32768"),
        ("selectors", "different selectors on configmaps; the limit is 32"),
    ] {
        host.put("indescribable.yaml", format!("settings: {{fault: {fault}}}\n{file}"));
        until(why, || host.plugin("indescribable")["refused"].as_str().is_some_and(|refused| refused.contains(why)));
        street.is_well();
    }
}

#[test]
fn a_module_that_is_slow_to_compile_holds_up_no_other_and_its_compiler_ends_with_it() {
    let street = Street::start("uncompilable", json!({}));
    let (host, step) =
        (&street.0.host, "(loop (br_if 0 (local.tee 0 (i32.load (i32.rem_u (i32.const 7) (local.get 0))))))");
    host.put(
        "slow.wasm",
        with_core(&format!("(memory 1) {}", format!("(func (param i32) {})", step.repeat(500)).repeat(600)), 1),
    );
    let compilers =
        || fs::read_to_string(host.proc("task").join(host.usage("Pid").to_string()).join("children")).unwrap();
    until("the compiler", || !compilers().is_empty());
    host.install("compiled-meanwhile", "probe", "", &["uncompilable"]);
    host.wait_for("compiled-meanwhile", "Running");
    street.is_well();
    assert_eq!(host.plugin("slow")["state"], "Waiting");
    fs::remove_file(host.file("slow.wasm")).unwrap();
    becomes(compilers, "");
}

#[test]
fn wasi_offers_no_files_sockets_or_environment_and_its_output_stays_text() {
    let street = Street::start("wasi", json!({}));
    street.0.host.install("wasi-user", "wasi-probe", "", &[]);
    street.0.logs("offered: []");
    street.0.logs(r"printed \u{1b}[2J here");
}
