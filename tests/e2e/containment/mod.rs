//! Plugins that misbehave, beside one that does not.

mod floods;
mod modules;
mod reach;
mod traps;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use davit_tests::{Cluster, until};
use serde_json::{Value, json};

use crate::probe::{MAPS, Probe};

/// The most that a host may take in any of these tests, in KiB.
const BOUND: u64 = 400 << 10;

/// The probe, beside `mirror`, in a host that cannot have more than 1 GiB.
struct Street(Probe<'static>);

impl Street {
    fn start(name: &'static str, file: Value) -> Self {
        let mut probe = Probe::installed(Cluster::shared(), name, file);
        probe.host.install(&format!("{name}-neighbour"), "mirror", "", &[name]);
        probe.host.prelude = "ulimit -d 1048576";
        let street = Self(probe.started(&[]));
        street.is_well();
        street
    }

    /// The neighbour converges, and the host has neither panicked nor grown large.
    #[track_caller]
    fn is_well(&self) {
        static COPIES: AtomicU32 = AtomicU32::new(0);
        let (Self(probe), name) = (self, format!("copy-{}", COPIES.fetch_add(1, Relaxed)));
        probe.put(MAPS, &name, json!({"metadata": {"labels": {"mirror": "true"}}}));
        until("the neighbour's write", || !probe.host.cluster.get(&probe.path("secrets", &name)).is_null());
        assert!(!probe.host.log().contains("thread '"), "the host panicked");
        assert!(probe.host.usage("VmHWM") < BOUND, "the host took {} KiB", probe.host.usage("VmHWM"));
    }

    /// Runs a step that must fail, and returns its cause and message.
    #[track_caller]
    fn refusal(&self, step: Value) -> String {
        let result = self.0.run(json!([step]))[0].take();
        format!("{}: {}", result["cause"].as_str().unwrap_or("none"), result["message"].as_str().unwrap_or_default())
    }
}
