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
use wasmtime::{Engine, Result, UpdateDeadline, format_err};

/// A guest that has run this long yields at the next tick.
const SLICE: Duration = Duration::from_millis(2);
const TICK: Duration = Duration::from_millis(10);
/// Reading a thread's clock is a system call, which most calls are too short to need.
const UNMETERED: Duration = Duration::from_millis(1);

/// Advances wasmtime's epoch, from a thread of its own that sleeps while no guest runs.
pub(crate) struct Ticker {
    thread: Thread,
    activity: Arc<Activity>,
}

#[derive(Default)]
struct Activity {
    running: AtomicUsize,
    /// A guest has run since the last tick.
    recent: AtomicBool,
}

impl Ticker {
    pub fn start(engine: &Engine) -> std::io::Result<Self> {
        let (engine, activity) = (engine.weak(), Arc::new(Activity::default()));
        let guests = activity.clone();
        let tick = move || {
            while Arc::strong_count(&guests) > 1 {
                thread::sleep(TICK);
                engine.upgrade().iter().for_each(Engine::increment_epoch);
                if !guests.recent.swap(false, SeqCst) && guests.running.load(SeqCst) == 0 {
                    thread::park();
                }
            }
        };
        Ok(Self { thread: thread::Builder::new().name("epoch".into()).spawn(tick)?.thread().clone(), activity })
    }

    fn during<T>(&self, run: impl FnOnce() -> T) -> T {
        self.activity.running.fetch_add(1, SeqCst);
        if !self.activity.recent.swap(true, SeqCst) {
            self.thread.unpark();
        }
        let result = run();
        self.activity.running.fetch_sub(1, SeqCst);
        result
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.activity = Arc::default();
        self.thread.unpark();
    }
}

/// One instance's meter.
pub(crate) struct Meter {
    /// When the guest last got its thread.
    resumed: Mutex<Instant>,
}

impl Meter {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { resumed: Mutex::new(Instant::now()) })
    }

    /// For wasmtime to call when the epoch has moved on, as it also has after any wait for the API server.
    pub fn on_tick(&self) -> UpdateDeadline {
        if self.resumed.lock().elapsed() < SLICE { UpdateDeadline::Continue(1) } else { UpdateDeadline::Yield(1) }
    }

    /// Runs a call until it has used `limit` of processor time, in the guest and in the host on its behalf.
    pub async fn run<T>(
        &self,
        mut call: Pin<&mut impl Future<Output = Result<T>>>,
        limit: Duration,
        ticker: &Ticker,
    ) -> Result<T> {
        let (mut used, mut spent) = (Duration::ZERO, Duration::ZERO);
        poll_fn(|context| {
            let (resumed, before) = (Instant::now(), (spent > UNMETERED).then(thread_time));
            *self.resumed.lock() = resumed;
            let polled = ticker.during(|| call.as_mut().poll(context));
            if polled.is_pending() {
                spent += resumed.elapsed();
                used += before.map_or(Duration::ZERO, |before| thread_time() - before);
            }
            match used > limit {
                true => {
                    Poll::Ready(Err(format_err!("it used more than {} of processor time (`limits.cpu`)", Span(limit))))
                }
                false => polled,
            }
        })
        .await
    }
}

/// The processor time that this thread has used.
pub fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
