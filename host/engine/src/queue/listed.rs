//! The keys that a controller's first lists yield. There may be very many, so each waits here as a bare key until its turn
//! is near.

use tokio::time::Instant;

use crate::Key;

#[derive(Default)]
pub(super) struct Listed {
    /// If `is_tidy`, in falling order and with no repeats.
    keys: Vec<Key>,
    is_tidy: bool,
    pub since: Option<Instant>,
}

impl Listed {
    pub fn push(&mut self, key: Key) {
        if self.keys.is_empty() {
            self.since = Some(Instant::now());
        }
        // Or a controller that is parked would gain them all again with each reload.
        if self.keys.len() == self.keys.capacity() {
            self.tidy();
            self.keys.reserve(self.keys.len() / 2);
        }
        self.keys.push(key);
        self.is_tidy = false;
    }

    pub fn pop(&mut self) -> Option<Key> {
        self.tidy();
        if self.keys.len() < self.keys.capacity() / 4 {
            self.keys.shrink_to_fit();
        }
        self.keys.pop()
    }

    pub fn contains(&mut self, key: &str) -> bool {
        self.tidy();
        self.keys.binary_search_by(|other| key.cmp(other)).is_ok()
    }

    pub fn len(&mut self) -> usize {
        self.tidy();
        self.keys.len()
    }

    /// Lists come in order, which a stable sort takes advantage of.
    fn tidy(&mut self) {
        if !std::mem::replace(&mut self.is_tidy, true) {
            self.keys.sort_by(|a, b| b.cmp(a));
            self.keys.dedup();
        }
    }
}
