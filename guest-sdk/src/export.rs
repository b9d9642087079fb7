//! What [`plugin!`](crate::plugin) expands to: the contract's exports on top of a `describe` function.

use std::{any::Any, cell::OnceCell};

use anyhow::{Context, Result};
pub use davit_contract::{About, Description, Native, Outcome, bindings};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Action, Controller, Plugin, host::runtime, runtime::milliseconds, settings};

/// Makes this crate a plugin. The argument is a `fn(&Settings) -> Result<Plugin<Settings>>`, where `Settings` derives
/// `Deserialize` and `JsonSchema`. The function must depend on nothing but the settings; an error from it tells the
/// admin what is wrong with them.
///
/// Outside WebAssembly it defines the constant `PLUGIN`, which tests give to `davit_sim`.
#[macro_export]
macro_rules! plugin {
    ($describe:path) => {
        /// This plugin, for `davit_sim`.
        #[cfg(not(target_arch = "wasm32"))]
        pub const PLUGIN: $crate::export::Native = $crate::export::Native {
            name: env!("CARGO_PKG_NAME"),
            run: |task, host| $crate::export::Exports::new($describe).run(env!("CARGO_PKG_VERSION"), task, host),
        };

        #[cfg(target_arch = "wasm32")]
        const _: () = {
            use $crate::export::{About, Description, Exports, Outcome, bindings};

            struct Component;

            impl bindings::exports::davit::controller::plugin::Guest for Component {
                fn identify() -> About {
                    Exports::new($describe).identify(env!("CARGO_PKG_VERSION"))
                }

                fn describe(settings: Vec<u8>) -> ::std::result::Result<Description, String> {
                    Exports::new($describe).describe(&settings)
                }

                fn reconcile(controller: String, key: String) -> Outcome {
                    Exports::new($describe).reconcile(&controller, key)
                }

                fn map_keys(controller: String, watch: u32, object: Vec<u8>) -> $crate::export::Strings {
                    Exports::new($describe).map_keys(&controller, watch, &object)
                }

                fn index_values(controller: String, index: String, object: Vec<u8>) -> $crate::export::Strings {
                    Exports::new($describe).index_values(&controller, &index, &object)
                }
            }

    bindings::export!(Component with_types_in bindings);
        };
    };
}

/// Makes the module carry CRDs, which `davit inspect --crds` prints for an admin to apply. The arguments are YAML files,
/// relative to this one, as for `include_str!`. Use it beside [`plugin!`](crate::plugin).
#[macro_export]
macro_rules! crds {
    ($($file:expr),+ $(,)?) => {
        const _: () = {
            const TEXT: &str = concat!($(include_str!($file), "\n---\n"),+);
            #[allow(unsafe_code, dead_code)]
            #[cfg_attr(target_arch = "wasm32", unsafe(link_section = "davit.crds"))]
            static CRDS: [u8; TEXT.len()] = *TEXT.as_bytes().first_chunk().unwrap();
        };
    };
}

pub type Strings = Result<Vec<String>, String>;

thread_local! {
    /// The settings and the plugin, built once for each instance.
    static LOADED: OnceCell<Box<dyn Any>> = const { OnceCell::new() };
}

pub struct Exports<S>(fn(&S) -> Result<Plugin<S>>);

impl<S: DeserializeOwned + JsonSchema + 'static> Exports<S> {
    pub fn new(describe: fn(&S) -> Result<Plugin<S>>) -> Self {
        #[cfg(target_arch = "wasm32")]
        {
            static HOOK: std::sync::Once = std::sync::Once::new();
            HOOK.call_once(|| std::panic::set_hook(Box::new(|panic| runtime::last_words(&panic.to_string()))));
        }
        Self(describe)
    }

    /// Does a task on this thread, with `host` behind the imports.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn run(
        &self,
        version: &str,
        task: davit_contract::Task,
        host: davit_contract::Asker,
    ) -> davit_contract::Returned {
        use davit_contract::{Returned, Task};
        crate::host::connect(host);
        match task {
            Task::Identify => Returned::About(self.identify(version)),
            Task::Describe { settings } => Returned::Description(self.describe(settings)),
            Task::Reconcile { controller, key } => Returned::Outcome(self.reconcile(controller, key.into())),
            Task::MapKeys { controller, watch, object } => Returned::Strings(self.map_keys(controller, watch, object)),
            Task::IndexValues { controller, index, object } => {
                Returned::Strings(self.index_values(controller, index, object))
            }
        }
    }

    pub fn identify(&self, version: &str) -> About {
        About { version: version.into(), settings_schema: schemars::schema_for!(S).as_value().to_string().into() }
    }

    pub fn describe(&self, settings: &[u8]) -> Result<Description, String> {
        self.load(settings).map(|(_, plugin)| plugin.declared).map_err(explain)
    }

    pub fn reconcile(&self, controller: &str, key: String) -> Outcome {
        match self.with(controller, |settings, controller| (controller.reconcile)(settings, &key.into())) {
            Ok(Action::Done) => Outcome::Done,
            Ok(Action::Again(delay)) => Outcome::Again(milliseconds(delay)),
            Ok(Action::Failed(reason)) => Outcome::Failed(reason),
            Err(error) => Outcome::Retry(error),
        }
    }

    pub fn map_keys(&self, controller: &str, watch: u32, object: &[u8]) -> Strings {
        self.with(controller, |settings, controller| {
            let map = controller.maps.get(watch as usize).and_then(Option::as_ref);
            map.context("the watch has no map function")?(settings, object)
        })
    }

    pub fn index_values(&self, controller: &str, index: &str, object: &[u8]) -> Strings {
        self.with(controller, |settings, controller| {
            let (_, values) = controller.indexes.iter().find(|(name, _)| name == index).context("no such index")?;
            values(settings, object)
        })
    }

    fn load(&self, settings: &[u8]) -> Result<(S, Plugin<S>)> {
        let settings = settings::decode(settings)?;
        let plugin = self.0(&settings)?;
        Ok((settings, plugin))
    }

    fn with<T>(&self, name: &str, call: impl FnOnce(&S, &Controller<S>) -> Result<T>) -> Result<T, String> {
        let result = LOADED.with(|cell| {
            if cell.get().is_none() {
                _ = cell.set(Box::new(self.load(&runtime::settings())?));
            }
            let loaded = cell.get().and_then(|loaded| loaded.downcast_ref::<(S, Plugin<S>)>());
            let (settings, plugin) = loaded.context("a component can hold only one plugin")?;
            let controller = plugin.controllers.iter().find(|controller| controller.declared.name == name);
            call(settings, controller.context("no such controller")?)
        });
        result.map_err(explain)
    }
}

fn explain(error: anyhow::Error) -> String {
    format!("{error:#}")
}
