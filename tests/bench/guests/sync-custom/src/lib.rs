//! Reads the labels and images of each Replica, through a narrow type.

#[path = "../../sync-pods/src/read.rs"]
mod read;

use davit_sdk::{prelude::*, resource};

davit_sdk::plugin!(describe);
resource!(read::Workload, "bench.davit.dev/v1", "Replica", "replicas", Namespaced);

fn describe(_: &NoSettings) -> Result<Plugin<NoSettings>> {
    Ok(Plugin::new().controller(Controller::of("sync-custom", read::read)))
}
