//! From a module's bytes to a [`Guest`].

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock, Weak},
};

use davit_engine::{Guest, printable};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::{sync::Semaphore, task::spawn_blocking};
use tracing::{debug, warn};
use wasmtime::{
    Engine,
    component::{Component, HasSelf, Linker},
};

use crate::{
    Error,
    bindings::{Controller, ControllerPre},
    cache::Cache,
    compiler,
    instance::Module,
    meter::Ticker,
    pool::Pool,
    state::State,
};

/// The largest module that is loaded.
pub const MAX_MODULE: usize = 128 << 20;
/// Two, so that one slow module does not hold up the rest.
const COMPILERS: usize = 2;

/// A module that is in use, behind a lock that its loader holds.
type Slot = Arc<tokio::sync::Mutex<Weak<Module>>>;

pub struct Sandbox {
    engine: Engine,
    ticker: Arc<Ticker>,
    cache: Cache,
    compiler: PathBuf,
    compilers: Semaphore,
    /// Without and with WASI, which takes memory that Rust plugins have no use for.
    linkers: [OnceLock<Linker<State>>; 2],
    modules: Mutex<HashMap<String, Slot>>,
    warm: bool,
}

impl Sandbox {
    /// Keeps compiled modules under `cache`. `compiler` is a program that calls [`compiler::main`].
    pub fn new(cache: &Path, compiler: PathBuf) -> Result<Self, Error> {
        let engine = compiler::engine()?;
        let (ticker, cache) = (Arc::new(Ticker::start(&engine)?), Cache::new(cache.join("modules"), engine.clone()));
        let (linkers, modules) = Default::default();
        Ok(Self { engine, ticker, cache, compiler, compilers: Semaphore::new(COMPILERS), linkers, modules, warm: true })
    }

    /// Gives each call a new instance, which shows up a plugin that relies on its memory.
    pub fn forgetful(self) -> Self {
        Self { warm: false, ..self }
    }

    /// Loads a module. Those with the same bytes share their code.
    pub async fn load(&self, bytes: Vec<u8>) -> Result<Arc<dyn Guest>, Error> {
        match bytes[..] {
            _ if bytes.len() > MAX_MODULE => return Err(Error::TooLarge),
            [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => return Err(Error::CoreModule),
            [0, b'a', b's', b'm', ..] => {}
            _ => return Err(Error::NotWasm),
        }
        let (digest, bytes) = blocking(move || (digest(&bytes), bytes)).await?;
        let slot = {
            let mut modules = self.modules.lock();
            modules.retain(|_, slot| {
                Arc::strong_count(slot) > 1 || slot.try_lock().is_ok_and(|module| module.strong_count() > 0)
            });
            modules.entry(digest.clone()).or_default().clone()
        };
        let mut slot = slot.lock().await;
        let module = match slot.upgrade() {
            Some(module) => module,
            None => {
                let (component, is_mapped) = self.component(&digest, bytes).await?;
                Arc::new(Module { digest, linked: self.link(&component)?, is_mapped, ticker: self.ticker.clone() })
            }
        };
        *slot = Arc::downgrade(&module);
        Ok(Pool::guest(module, self.warm))
    }

    /// The bytes of a module that was loaded before, if the cache still has them whole.
    pub async fn source(&self, digest: &str) -> Option<Vec<u8>> {
        let (file, wanted) = (self.cache.source_path(digest), digest.to_owned());
        blocking(move || std::fs::read(file).ok().filter(|bytes| self::digest(bytes) == wanted)).await.ok()?
    }

    /// Loads a module that was loaded before, from the cache alone.
    pub async fn reload(&self, digest: &str) -> Option<Arc<dyn Guest>> {
        self.load(self.source(digest).await?).await.ok()
    }

    /// The compiled module, and whether it is mapped from the cache.
    async fn component(&self, digest: &str, bytes: Vec<u8>) -> Result<(Component, bool), Error> {
        let (cache, engine, name) = (self.cache.clone(), self.engine.clone(), digest.to_owned());
        let (cache, name) = match blocking(move || (cache.open(&name), cache, name)).await? {
            (Ok(component), ..) => return Ok((component, true)),
            (Err(error), cache, name) => {
                debug!(digest, "compiling, as the cache has no usable copy: {error}");
                (cache, name)
            }
        };
        let compiled = {
            let _turn = self.compilers.acquire().await;
            compiler::compile(&self.compiler, &bytes).await?
        };
        let publish = move || {
            cache.store(&name, &bytes, &compiled).map_err(Into::into).and_then(|()| cache.open(&name)).map(|component| (component, true)).or_else(|error| {
                warn!("cannot cache a compiled module, so it will be compiled again; set DAVIT_CACHE to a folder of your own: {error}");
                #[allow(unsafe_code)]
                // SAFETY: these bytes come straight from our own compiler.
                unsafe {
                    Component::deserialize(&engine, &compiled).map(|component| (component, false))
                }
            })
        };
        blocking(publish).await?.map_err(|error| Error::Runtime(format!("{error:#}")))
    }

    fn link(&self, component: &Component) -> Result<ControllerPre<State>, Error> {
        let shape = component.component_type();
        let version = shape.exports(&self.engine).find_map(|(name, _)| name.strip_prefix("davit:controller/plugin@"));
        let version = version.ok_or(Error::NotAPlugin)?;
        let series = |version: &str| version.rsplit_once('.').map(|(series, _)| series.to_owned());
        if series(version) != davit_contract::PACKAGE.split_once('@').and_then(|(_, ours)| series(ours)) {
            return Err(Error::WrongVersion(printable(version)));
        }
        let needs_wasi = shape.imports(&self.engine).any(|(name, _)| name.starts_with("wasi:"));
        let linker = self.linkers[usize::from(needs_wasi)].get_or_init(|| {
            let mut linker = Linker::new(&self.engine);
            let linked = Controller::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state);
            let wasi = if needs_wasi { wasmtime_wasi::p2::add_to_linker_async(&mut linker) } else { Ok(()) };
            linked.and(wasi).expect("no import is defined twice");
            linker
        });
        linker
            .instantiate_pre(component)
            .and_then(ControllerPre::new)
            .map_err(|error| Error::Mismatch(printable(&format!("{error:#}"))))
    }
}

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{:x}", Sha256::digest(bytes))
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Error> {
    spawn_blocking(work).await.map_err(|error| Error::Runtime(error.to_string()))
}
