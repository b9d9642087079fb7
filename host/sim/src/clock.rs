//! Time that moves only when it is told to.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;

/// A wall clock for tests, as the time since 1970. Clones show the same time.
#[derive(Clone, Debug)]
pub struct Clock(Arc<Mutex<Duration>>);

impl Clock {
    pub fn new(since_1970: Duration) -> Self {
        Self(Arc::new(Mutex::new(since_1970)))
    }

    pub fn now(&self) -> Duration {
        *self.0.lock()
    }

    pub fn set(&self, since_1970: Duration) {
        *self.0.lock() = since_1970;
    }
}
