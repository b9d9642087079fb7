//! The warm instances of one plugin version.

use std::{
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use async_trait::async_trait;
use davit_contract::{Returned, Task};
use davit_engine::{Guest, Host, Trap, config::Limits};
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use crate::instance::{Instance, Module};

/// An instance that goes unused for this long, or up to twice that, is dropped.
const IDLE: Duration = Duration::from_secs(5);

pub(crate) struct Pool {
    module: Arc<Module>,
    /// Whether instances are used again.
    warm: bool,
    idle: Arc<Mutex<Idle>>,
    memory: Arc<AtomicU64>,
}

#[derive(Default)]
struct Idle {
    /// The last one used is on top, so that a trickle of calls keeps only one warm.
    #[allow(clippy::vec_box, reason = "an instance moves in and out on every call")]
    instances: Vec<Box<Instance>>,
    /// How many at the bottom have not been used since the last sweep.
    unused: usize,
    sweeper: Option<AbortOnDropHandle<()>>,
}

impl Pool {
    pub fn guest(module: Arc<Module>, warm: bool) -> Arc<dyn Guest> {
        Arc::new(Self { module, warm, idle: Arc::default(), memory: Arc::default() })
    }

    fn take(&self) -> Option<Box<Instance>> {
        let mut idle = self.idle.lock();
        let instance = idle.instances.pop();
        idle.unused = idle.unused.min(idle.instances.len());
        instance
    }

    fn put_back(&self, instance: Box<Instance>) {
        let mut idle = self.idle.lock();
        idle.instances.push(instance);
        idle.sweeper.get_or_insert_with(|| {
            AbortOnDropHandle::new(tokio::spawn(sweep(Arc::downgrade(&self.idle), self.module.clone())))
        });
    }
}

async fn sweep(idle: Weak<Mutex<Idle>>, module: Arc<Module>) {
    loop {
        tokio::time::sleep(IDLE).await;
        let Some(idle) = idle.upgrade() else { return };
        let idle = &mut *idle.lock();
        idle.instances.drain(..idle.unused);
        idle.unused = idle.instances.len();
        if idle.unused == 0 {
            module.rest();
            return idle.sweeper = None;
        }
    }
}

#[async_trait]
impl Guest for Pool {
    fn digest(&self) -> &str {
        &self.module.digest
    }

    fn fresh(&self) -> Arc<dyn Guest> {
        Self::guest(self.module.clone(), self.warm)
    }

    fn memory(&self) -> u64 {
        self.memory.load(Relaxed)
    }

    async fn run(&self, task: Task<'_>, host: Arc<dyn Host>, limits: &Limits) -> Result<Returned, Trap> {
        let mut instance = self.take().unwrap_or_else(|| Instance::new(&self.module, self.memory.clone()));
        let returned = instance.run(&self.module, task, host, limits).await?;
        if self.warm && !instance.is_bloated() {
            self.put_back(instance);
        }
        Ok(returned)
    }
}
