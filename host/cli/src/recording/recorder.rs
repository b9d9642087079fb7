//! Copies what passes between a guest and the engine. Nothing here waits: when the writer falls behind, reconciles go
//! unrecorded and are counted.

use std::{
    hash::{Hash, Hasher},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use async_trait::async_trait;
use davit_contract::{Answer, Ask, Error, Returned, Task};
use davit_engine::{
    Guest, Host, Trap,
    config::{Limits, Size},
};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore, oneshot};
use tracing::warn;

use super::{
    calls,
    file::Rotating,
    format::{Outcome, Plugin},
    writer::Writer,
};

/// The most bytes of calls that wait to be written, and the most of one reconcile.
const BACKLOG: usize = 64 << 20;
const LARGEST: usize = 16 << 20;
/// What a call or a reconcile is taken to need besides its text.
const OVERHEAD: usize = 512;
/// How long the end of the process waits for the disk.
const LAST_WRITE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
#[group(id = "recording")]
pub struct Options {
    /// Add each reconcile to this file, with secrets redacted, for `davit replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// The most disk that FILE and FILE.1, which holds older reconciles, take together
    #[arg(long, value_name = "SIZE", default_value = "128Mi", requires = "record")]
    record_limit: Size,
}

impl Options {
    pub fn start(&self) -> Result<Option<Recorder>> {
        let Some(path) = &self.record else { return Ok(None) };
        let file = Rotating::open(path, self.record_limit.0 / 2);
        let file = file.with_context(|| format!("cannot record to {}", path.display()))?;
        let (recorder, messages) = Recorder::new();
        let writer = Writer::new(file, recorder.lost.clone());
        thread::Builder::new().name("recorder".into()).spawn(move || writer.run(messages))?;
        Ok(Some(recorder))
    }
}

#[derive(Clone)]
pub struct Recorder {
    writer: mpsc::Sender<Message>,
    room: Arc<Semaphore>,
    pub(super) lost: Arc<AtomicU64>,
}

pub(super) enum Message {
    Reconcile(Take),
    End(oneshot::Sender<()>),
}

/// One reconcile as it happened, secrets and all.
pub(super) struct Take {
    pub plugin: Arc<Plugin>,
    pub controller: String,
    pub key: String,
    pub time: SystemTime,
    pub calls: Vec<(Ask, Result<Answer, Error>)>,
    pub outcome: Outcome,
    room: OwnedSemaphorePermit,
}

impl Recorder {
    pub(super) fn new() -> (Self, mpsc::Receiver<Message>) {
        let (writer, messages) = mpsc::channel();
        (Self { writer, room: Arc::new(Semaphore::new(BACKLOG)), lost: Arc::default() }, messages)
    }

    /// The same guest, with its reconciles recorded.
    pub fn wrap(&self, name: &str, module: &Path, guest: Arc<dyn Guest>) -> Arc<dyn Guest> {
        let module = std::path::absolute(module).unwrap_or(module.into()).to_string_lossy().into();
        Arc::new(Recorded { guest, name: name.into(), module, recorder: self.clone(), plugin: OnceCell::new() })
    }

    /// Writes what is waiting.
    pub async fn finish(self) {
        let (done, written) = oneshot::channel();
        _ = self.writer.send(Message::End(done));
        if tokio::time::timeout(LAST_WRITE, written).await.is_err() {
            warn!("the recording lacks the last reconciles: they could not be written in time");
        }
    }

    fn reserve(&self, bytes: usize) -> Option<OwnedSemaphorePermit> {
        self.room.clone().try_acquire_many_owned(bytes.try_into().ok()?).ok()
    }
}

struct Recorded {
    guest: Arc<dyn Guest>,
    name: String,
    module: String,
    recorder: Recorder,
    /// The engine takes a fresh guest for each version, so its settings and limits never change.
    plugin: OnceCell<Arc<Plugin>>,
}

impl Recorded {
    async fn describe(&self, host: &dyn Host, limits: &Limits) -> Arc<Plugin> {
        let settings = host.ask(Ask::Settings).await.ok().and_then(|answer| Vec::<u8>::try_from(answer).ok());
        Arc::new(Plugin {
            name: self.name.clone(),
            digest: self.digest().into(),
            module: self.module.clone(),
            settings: serde_json::from_slice(&settings.unwrap_or_default()).unwrap_or_default(),
            memory_bytes: limits.memory,
            cpu_ms: limits.cpu.as_millis() as u64,
            timeout_ms: limits.timeout.as_millis() as u64,
        })
    }
}

#[async_trait]
impl Guest for Recorded {
    fn digest(&self) -> &str {
        self.guest.digest()
    }

    fn fresh(&self) -> Arc<dyn Guest> {
        self.recorder.wrap(&self.name, self.module.as_ref(), self.guest.fresh())
    }

    fn memory(&self) -> u64 {
        self.guest.memory()
    }

    async fn run(&self, task: Task<'_>, host: Arc<dyn Host>, limits: &Limits) -> Result<Returned, Trap> {
        let Task::Reconcile { controller, key } = task else { return self.guest.run(task, host, limits).await };
        let plugin = self.plugin.get_or_init(|| self.describe(&*host, limits)).await.clone();
        let take = self.recorder.reserve(OVERHEAD + key.len()).map(|room| Take {
            plugin,
            controller: controller.into(),
            key: key.into(),
            time: SystemTime::now(),
            calls: vec![],
            outcome: Outcome::Stopped,
            room,
        });
        let tap = Arc::new(Tap { host, recorder: self.recorder.clone(), take: Mutex::new(take) });
        let result = self.guest.run(task, tap.clone(), limits).await;
        let outcome = calls::outcome(&result);
        tap.add(weigh(&outcome), |take| take.outcome = outcome);
        result
    }
}

/// The host of one reconcile. It hands over what it saw when it is dropped, so one that is stopped is recorded too.
struct Tap {
    host: Arc<dyn Host>,
    recorder: Recorder,
    /// `None` once there was no room.
    take: Mutex<Option<Take>>,
}

impl Tap {
    fn add(&self, size: usize, add: impl FnOnce(&mut Take)) {
        let mut slot = self.take.lock();
        *slot = slot.take().filter(|take| take.room.num_permits() + size <= LARGEST).and_then(|mut take| {
            take.room.merge(self.recorder.reserve(size)?);
            add(&mut take);
            Some(take)
        });
    }
}

#[async_trait]
impl Host for Tap {
    async fn ask(&self, ask: Ask) -> Result<Answer, Error> {
        if matches!(ask, Ask::Name | Ask::Settings | Ask::Log(..)) || self.take.lock().is_none() {
            return self.host.ask(ask).await;
        }
        let answer = self.host.ask(ask.clone()).await;
        self.add(OVERHEAD + weigh(&(&ask, &answer)), |take| take.calls.push((ask, answer.clone())));
        answer
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        let sent = self.take.get_mut().take().map(|take| self.recorder.writer.send(Message::Reconcile(take)).is_ok());
        if sent != Some(true) {
            self.recorder.lost.fetch_add(1, Relaxed);
        }
    }
}

/// About how many bytes a value holds. None of them is read.
fn weigh(value: &impl Hash) -> usize {
    let mut scales = Scales(0);
    value.hash(&mut scales);
    scales.0
}

struct Scales(usize);

impl Hasher for Scales {
    fn write(&mut self, bytes: &[u8]) {
        self.0 += bytes.len() + size_of::<usize>();
    }

    fn finish(&self) -> u64 {
        self.0 as u64
    }
}
