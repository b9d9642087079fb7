//! Rate limits that allow a burst.

use std::time::Duration;

use tokio::time::Instant;

/// One use each `interval`, after a burst.
#[derive(Clone, Copy)]
pub(crate) struct Rate {
    pub interval: Duration,
    pub burst: u32,
}

/// The time by which all uses so far are paid for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Debt(Option<Instant>);

impl Rate {
    pub const fn per_second(uses: u32, burst: u32) -> Self {
        Self { interval: Duration::from_nanos(1_000_000_000 / uses as u64), burst }
    }

    /// How long the next use must wait.
    pub fn wait(self, debt: Debt, now: Instant) -> Duration {
        debt.0.map_or(Duration::ZERO, |paid| paid.saturating_duration_since(now + self.interval * self.burst))
    }

    /// Books a use, and returns how long it must wait.
    pub fn book(self, debt: &mut Debt, now: Instant) -> Duration {
        let wait = self.wait(*debt, now);
        debt.0 = Some(debt.0.map_or(now, |paid| paid.max(now)) + self.interval);
        wait
    }

    /// Makes the next use wait at least this long.
    pub fn hold(self, debt: &mut Debt, wait: Duration) {
        debt.0 = debt.0.max(Some(Instant::now() + self.interval * self.burst + wait));
    }

    /// Books a use only if it need not wait.
    pub fn allow(self, debt: &mut Debt) -> bool {
        let now = Instant::now();
        self.wait(*debt, now).is_zero() && self.book(debt, now).is_zero()
    }
}

impl Debt {
    pub fn is_paid(self, now: Instant) -> bool {
        self.0.is_none_or(|paid| paid <= now)
    }
}

/// `first`, doubled for each failure after the first, up to `most`.
pub fn backoff(first: Duration, most: Duration, failures: u32) -> Duration {
    first.saturating_mul(1 << failures.saturating_sub(1).min(30)).min(most)
}
