//! How fast a plugin may send requests.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::rate::{Debt, Rate};

const ALONE: Rate = Rate::per_second(2000, 2000);
/// While a plugin with little to send is at work, one that has spent this burst gets no more than this.
const IN_COMPANY: Rate = Rate::per_second(100, 5000);
/// A plugin has little to send while it has spent less than this.
const LIGHT: Rate = Rate { burst: IN_COMPANY.burst / 2, ..IN_COMPANY };
const AT_WORK: Duration = Duration::from_secs(1);

/// When a plugin with little to send last sent something.
#[derive(Default)]
pub(crate) struct Company(Mutex<Option<Instant>>);

#[derive(Default)]
pub(crate) struct Budget {
    alone: Debt,
    in_company: Debt,
}

impl Budget {
    /// Books a request, and returns how long it must wait.
    pub fn book(&mut self, company: &Company, now: Instant) -> Duration {
        let (wait, mut last) = (ALONE.book(&mut self.alone, now), company.0.lock());
        if LIGHT.wait(self.in_company, now).is_zero() {
            *last = Some(now);
        }
        // Requests that hinder nobody run up no debt past the burst.
        match last.is_some_and(|last| now < last + AT_WORK) || IN_COMPANY.wait(self.in_company, now).is_zero() {
            true => wait.max(IN_COMPANY.book(&mut self.in_company, now)),
            false => wait,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many requests each of two floods gets through in its last second, and the longest wait of a neighbour.
    fn flood(neighbour_period: u64) -> ([u32; 2], Duration) {
        let (start, company, mut neighbour) = (Instant::now(), Company::default(), Budget::default());
        let (mut floods, mut longest) = ([(); 2].map(|()| (Budget::default(), start, 0)), Duration::ZERO);
        for tick in 0..200_000 {
            let now = start + Duration::from_micros(100 * tick);
            for (budget, next, sent) in floods.iter_mut().filter(|(_, next, _)| *next <= now) {
                *next = now + budget.book(&company, now);
                *sent += u32::from(tick >= 190_000);
            }
            if tick % neighbour_period == 0 {
                longest = longest.max(neighbour.book(&company, now));
            }
        }
        (floods.map(|(.., sent)| sent), longest)
    }

    #[test]
    fn a_flood_gives_way_only_while_a_neighbour_works() {
        assert_eq!(flood(500), ([100; 2], Duration::ZERO));
        assert_eq!(flood(u64::MAX), ([2000; 2], Duration::ZERO));
    }
}
