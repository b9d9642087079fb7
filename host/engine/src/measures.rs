//! What is counted of a controller for its metrics.

use std::time::Duration;

use davit_contract::Outcome;

/// The upper bounds of a [`Histogram`]'s buckets, in seconds.
pub const BOUNDS: [f64; 13] = [0.0001, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 120.0];

#[derive(Clone, Debug, Default)]
pub struct Measures {
    pub done: u64,
    pub again: u64,
    pub retried: u64,
    /// Failures that only a change can mend.
    pub failed: u64,
    /// Of `retried`, those that trapped.
    pub trapped: u64,
    /// How often a key has become ready.
    pub added: u64,
    pub workers: usize,
    pub waited: Histogram,
    pub ran: Histogram,
}

#[derive(Clone, Debug, Default)]
pub struct Histogram {
    /// How many fell in each bucket and none before it. The last has no bound.
    pub buckets: [u64; BOUNDS.len() + 1],
    pub sum: Duration,
}

impl Measures {
    pub(crate) fn add(&mut self, outcome: &Outcome, waited: Duration, ran: Duration) {
        *match outcome {
            Outcome::Done => &mut self.done,
            Outcome::Again(_) => &mut self.again,
            Outcome::Retry(_) => &mut self.retried,
            Outcome::Failed(_) => &mut self.failed,
        } += 1;
        for (histogram, time) in [(&mut self.waited, waited), (&mut self.ran, ran)] {
            histogram.buckets[BOUNDS.iter().take_while(|bound| **bound < time.as_secs_f64()).count()] += 1;
            histogram.sum += time;
        }
    }
}
