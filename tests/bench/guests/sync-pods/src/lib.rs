//! Reads the labels and images of each Pod, through a narrow type.

mod read;

use davit_sdk::{prelude::*, resource};

davit_sdk::plugin!(describe);
resource!(read::Workload, "v1", "Pod", "pods", Namespaced);

fn describe(_: &NoSettings) -> Result<Plugin<NoSettings>> {
    Ok(Plugin::new().controller(Controller::of("sync-pods", read::read)))
}
