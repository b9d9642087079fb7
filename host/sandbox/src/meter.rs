//! Charges a call for the processor time that it uses, and makes a busy one share its thread.

use std::{
    future::poll_fn,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    task::Poll,
    thread::{self, Thread},
    time::{Duration, Instant},
};

use davit_engine::config::Span;
use parking_lot::Mutex;
use rustix::time::{ClockId, clock_gettime};
use tokio::sync::Semaphore;
use wasmtime::{Engine, Result, UpdateDeadline, format_err};

/// A guest that has run this long yields at the next tick.
const SLICE: Duration = Duration::from_millis(2);
const TICK: Duration = Duration::from_millis(5);

/// Advances wasmtime's epoch, from a thread of its own that sleeps while no guest runs.
pub(crate) struct Ticker {
    thread: Thread,
    running: Arc<AtomicUsize>,
}

impl Ticker {
    pub fn start(engine: &Engine) -> std::io::Result<Self> {
        let (engine, running) = (engine.weak(), Arc::new(AtomicUsize::new(0)));
        let guests = running.clone();
        let tick = move || {
            while Arc::strong_count(&guests) > 1 {
                thread::sleep(TICK);
                engine.upgrade().iter().for_each(Engine::increment_epoch);
                if guests.load(SeqCst) == 0 {
                    thread::park();
                }
            }
        };
        Ok(Self { thread: thread::Builder::new().name("epoch".into()).spawn(tick)?.thread().clone(), running })
    }

    fn during<T>(&self, run: impl FnOnce() -> T) -> T {
        self.running.fetch_add(1, SeqCst);
        self.thread.unpark();
        let result = run();
        self.running.fetch_sub(1, SeqCst);
        result
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.running = Arc::default();
        self.thread.unpark();
    }
}

/// One instance's meter.
pub(crate) struct Meter {
    /// When the guest last got its thread.
    resumed: Mutex<Instant>,
    preempted: AtomicBool,
}

impl Meter {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { resumed: Mutex::new(Instant::now()), preempted: false.into() })
    }

    /// For wasmtime to call when the epoch has moved on, as it also has after any wait for the API server.
    pub fn on_tick(&self) -> UpdateDeadline {
        if self.resumed.lock().elapsed() < SLICE {
            return UpdateDeadline::Continue(1);
        }
        self.preempted.store(true, SeqCst);
        UpdateDeadline::Yield(1)
    }

    /// Runs a call until it has used `limit` of processor time, in the guest and in the host on its behalf.
    ///
    /// A call that has had to be preempted goes on only while it holds `turn`. So however many of a plugin's calls
    /// spin, together they take one thread.
    pub async fn run<T>(
        &self,
        mut call: Pin<&mut impl Future<Output = Result<T>>>,
        limit: Duration,
        ticker: &Ticker,
        turn: &Semaphore,
    ) -> Result<T> {
        let (mut used, mut held) = (Duration::ZERO, None);
        loop {
            let stretch = poll_fn(|context| {
                *self.resumed.lock() = Instant::now();
                let before = thread_time();
                let polled = ticker.during(|| call.as_mut().poll(context));
                held = None;
                if let Poll::Ready(result) = polled {
                    return Poll::Ready(Some(result));
                }
                used += thread_time() - before;
                if used > limit {
                    let error = format_err!("it used more than {} of processor time (`limits.cpu`)", Span(limit));
                    return Poll::Ready(Some(Err(error)));
                }
                if self.preempted.swap(false, SeqCst) { Poll::Ready(None) } else { Poll::Pending }
            });
            if let Some(result) = stretch.await {
                return result;
            }
            tokio::task::yield_now().await;
            held = turn.acquire().await.ok();
        }
    }
}

fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
