//! One instance of a module, and a call into it.

use std::{
    pin::pin,
    sync::{Arc, atomic::AtomicU64},
};

use davit_contract::{Ask, Level, Returned, Task};
use davit_engine::{Host, Trap, config::Limits};
use wasmtime::{Result, Store};

use crate::{
    bindings::{Controller, ControllerPre},
    convert::rarely,
    meter::{Meter, Ticker},
    state::State,
};

/// The most that a guest may pass to the host at once.
const MAX_TRANSFER: usize = 32 << 20;
/// Less, since it is converted by way of a JSON tree.
const MAX_DESCRIPTION: usize = 4 << 20;

/// Compiled code, ready to be instantiated.
pub(crate) struct Module {
    pub digest: String,
    pub linked: ControllerPre<State>,
    /// Its code is a file's, and not a copy.
    pub is_mapped: bool,
    pub ticker: Arc<Ticker>,
}

impl Module {
    /// Leaves its code to the page cache, as the first thing to give up. The next call maps it again.
    pub fn rest(&self) {
        #[cfg(target_os = "linux")]
        if self.is_mapped {
            use rustix::mm::{Advice, madvise};
            let code = self.linked.instance_pre().component().text();
            for advice in [Advice::LinuxCold, Advice::LinuxDontNeed] {
                #[allow(unsafe_code)]
                // SAFETY: wasmtime maps a compiled file's code as it is and never writes to it, so these pages read the
                // same afterwards, even to a call that is running.
                let _ = unsafe { madvise(code.as_ptr().cast_mut().cast(), code.len(), advice) };
            }
        }
    }
}

pub(crate) struct Instance {
    store: Store<State>,
    meter: Arc<Meter>,
    /// `None` until the first call, which pays for start-up code within its own limits.
    exports: Option<Controller>,
}

impl Instance {
    /// Its memory counts towards `total`.
    pub fn new(module: &Module, total: Arc<AtomicU64>) -> Box<Self> {
        let (mut store, meter) = (Store::new(module.linked.engine(), State::new(total)), Meter::new());
        let ticks = meter.clone();
        store.limiter(|state| state);
        store.epoch_deadline_callback(move |_| Ok(ticks.on_tick()));
        Box::new(Self { store, meter, exports: None })
    }

    /// After a trap the instance must not be used again.
    pub async fn run(
        &mut self,
        module: &Module,
        task: Task<'_>,
        host: Arc<dyn Host>,
        limits: &Limits,
    ) -> Result<Returned, Trap> {
        let state = self.store.data_mut();
        (state.host, state.memory_limit) = (Some(host), limits.memory);
        self.store.set_hostcall_fuel(if let Task::Describe { .. } = task { MAX_DESCRIPTION } else { MAX_TRANSFER });
        self.store.set_epoch_deadline(1);
        let result = {
            let call = pin!(call(&mut self.store, &mut self.exports, module, task));
            self.meter.run(call, limits.cpu, &module.ticker).await
        };

        let state = self.store.data_mut();
        let (host, output, last_words) = (state.host.take(), state.take_output(), state.last_words.take());
        if let Some(host) = host {
            for line in String::from_utf8_lossy(&output).lines().filter(|line| !line.is_empty()) {
                _ = host.ask(Ask::Log(Level::Info, line.into(), vec![])).await;
            }
        }
        result.map_err(|error| {
            let cause = error.root_cause().to_string();
            Trap(match (last_words, cause.strip_prefix("wasm trap: ")) {
                (Some(words), Some(_)) => words.replacen(":\n", ": ", 1),
                (None, Some(trap)) => format!("trapped: {trap}"),
                _ if cause.contains("fuel allocated for hostcalls") => {
                    "was stopped: it passed the host more than 32 MiB at once, or a description of more than 4 MiB"
                        .into()
                }
                (_, None) => format!("was stopped: {cause}"),
            })
        })
    }

    /// Whether it is so near its memory limit that a leak, not the next call, would be what breaks it.
    pub fn is_bloated(&self) -> bool {
        self.store.data().memory > self.store.data().memory_limit / 4 * 3
    }
}

async fn call(
    store: &mut Store<State>,
    exports: &mut Option<Controller>,
    module: &Module,
    task: Task<'_>,
) -> Result<Returned> {
    let exports = match exports {
        Some(exports) => exports,
        None => exports.insert(Box::pin(module.linked.instantiate_async(&mut *store)).await?),
    };
    let plugin = exports.davit_controller_plugin();
    Ok(match task {
        Task::Identify => Returned::About(plugin.call_identify(store).await?.into()),
        Task::Describe { settings } => {
            Returned::Description(rarely(plugin.call_describe(store, &settings.to_vec()).await?)?)
        }
        Task::Reconcile { controller, key } => {
            Returned::Outcome(plugin.call_reconcile(store, controller, key).await?.into())
        }
        Task::MapKeys { controller, watch, object } => {
            Returned::Strings(plugin.call_map_keys(store, controller, watch, &object.to_vec()).await?)
        }
        Task::IndexValues { controller, index, object } => {
            Returned::Strings(plugin.call_index_values(store, controller, index, &object.to_vec()).await?)
        }
    })
}
