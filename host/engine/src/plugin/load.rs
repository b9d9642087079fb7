//! Keeps one plugin's work from holding up the others.
//!
//! All of a version's work is one future. It shares the runtime's thread, where no wake-up crosses threads, for as long
//! as it is light. When it is heavy it moves to a thread of its own, of lower priority, and the kernel shares the
//! processors out.

use std::{
    future::poll_fn,
    sync::Arc,
    task::Poll,
    thread,
    time::{Duration, Instant},
};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio::{runtime::Handle, sync::oneshot};

/// A plugin may use one part in so many of the shared thread's time: in all, and in stretches that others would notice.
const SHARES: [u32; 2] = [4, 100];
const NOTICEABLE: Duration = Duration::from_millis(2);
/// The processor time that it may use beyond either share.
const BURST: Duration = Duration::from_millis(20);
/// After a stretch this long, the runtime looks at its sockets first.
const LONG_STRETCH: Duration = Duration::from_micros(500);
/// How long a plugin must have been light to come back.
const PROBATION: Duration = Duration::from_secs(1);

/// What the engine needs of the operating system to move work between threads.
#[derive(Clone, Copy)]
pub struct Threads {
    /// The processor time that the calling thread has used.
    pub cpu_time: fn() -> Duration,
    /// Makes the calling thread give way to others.
    pub lower_priority: fn(),
}

pub(crate) struct Load {
    threads: Option<Threads>,
    usage: Mutex<Usage>,
}

struct Usage {
    total: Duration,
    /// When the time that it has used will have been each of its shares.
    paid: [Instant; 2],
    heavy_until: Instant,
}

/// Work that has ended, or the rest of it.
type Handback<T> = Result<T, BoxFuture<'static, T>>;

impl Load {
    /// With no `threads`, all work stays where it is, and is not measured.
    pub fn new(threads: Option<Threads>) -> Self {
        let now = Instant::now();
        Self { threads, usage: Mutex::new(Usage { total: Duration::ZERO, paid: [now; 2], heavy_until: now }) }
    }

    /// The processor time used so far, in the guest and on its behalf.
    pub fn total(&self) -> Duration {
        self.usage.lock().total
    }

    pub async fn run<T: Send + 'static>(self: Arc<Self>, mut work: BoxFuture<'static, T>) -> T {
        let Some(threads) = self.threads else { return work.await };
        loop {
            if !self.probation().is_zero() {
                match self.clone().aside(threads, work).await {
                    Ok(done) => return done,
                    Err(rest) => work = rest,
                }
            }
            if let Some(done) = self.stretch(threads, &mut work).await {
                return done;
            }
            tokio::task::yield_now().await;
        }
    }

    /// Drives the work until it ends, has had a long stretch, or has become heavy.
    async fn stretch<T>(&self, threads: Threads, work: &mut BoxFuture<'static, T>) -> Option<T> {
        poll_fn(|context| {
            let before = (threads.cpu_time)();
            let polled = work.as_mut().poll(context);
            let used = (threads.cpu_time)().saturating_sub(before);
            let is_heavy = self.charge(used);
            if polled.is_pending() && (is_heavy || used > LONG_STRETCH) { Poll::Ready(None) } else { polled.map(Some) }
        })
        .await
    }

    /// Runs the work on a thread of its own until it ends or is light again. Dropping the future drops the work.
    async fn aside<T: Send + 'static>(self: Arc<Self>, threads: Threads, work: BoxFuture<'static, T>) -> Handback<T> {
        let ((give, given), (mut hand_back, handed_back)) = (oneshot::channel(), oneshot::channel());
        let runtime = Handle::current();
        let host = move || {
            (threads.lower_priority)();
            let Ok(mut work) = given.blocking_recv() else { return };
            let done = runtime.block_on(async {
                tokio::select! {
                    biased;
                    () = hand_back.closed() => None,
                    () = self.lightened() => None,
                    done = async { loop {
                        if let Some(done) = self.stretch(threads, &mut work).await {
                            break done;
                        }
                        pause().await;
                    } } => Some(done),
                }
            });
            _ = hand_back.send(done.ok_or(work));
        };
        // If there is no thread to be had, the work comes straight back.
        _ = thread::Builder::new().name("plugin".into()).spawn(host);
        give.send(work)?;
        handed_back.await.expect("a plugin's thread does not panic")
    }

    async fn lightened(&self) {
        while let Some(rest) = Some(self.probation()).filter(|rest| !rest.is_zero()) {
            tokio::time::sleep(rest).await;
        }
    }

    fn probation(&self) -> Duration {
        self.usage.lock().heavy_until.saturating_duration_since(Instant::now())
    }

    /// Returns whether that is too much for the shared thread.
    fn charge(&self, used: Duration) -> bool {
        let (now, mut usage) = (Instant::now(), self.usage.lock());
        usage.total += used;
        let mut is_heavy = false;
        for (paid, share) in usage.paid.iter_mut().zip(SHARES).take(if used > NOTICEABLE { 2 } else { 1 }) {
            let limit = now + BURST * share;
            *paid = ((*paid).max(now) + used * share).min(limit);
            is_heavy |= *paid == limit;
        }
        if is_heavy {
            usage.heavy_until = now + PROBATION;
        }
        is_heavy
    }
}

/// Lets other work have the thread. Unlike with tokio's `yield_now`, a `FuturesUnordered` notices, and gives it up too.
pub(crate) async fn pause() {
    let mut paused = false;
    poll_fn(|context| {
        if std::mem::replace(&mut paused, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    thread_local!(static CLOCK: Cell<Duration> = const { Cell::new(Duration::ZERO) });

    #[tokio::test]
    async fn heavy_work_moves_to_its_own_thread_and_comes_back_when_it_is_light() {
        let load = Arc::new(Load::new(Some(Threads { cpu_time: || CLOCK.get(), lower_priority: || {} })));
        let home = thread::current().id();
        let work = async move {
            pause().await;
            let before = thread::current().id();
            CLOCK.set(2 * BURST);
            pause().await;
            let during = thread::current().id();
            while thread::current().id() != home {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            [before == home, during == home]
        };
        assert_eq!((load.clone().run(Box::pin(work)).await, load.total()), ([true, false], 2 * BURST));
    }
}
