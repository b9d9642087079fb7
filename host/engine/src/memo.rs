//! A plugin's small store, which forgets its oldest entries when it is full.

use std::collections::{BTreeMap, HashMap};

use davit_contract::{Cause, Error};

const MAX_ENTRY: usize = 1 << 20;
const MAX_TOTAL: usize = 4 << 20;
/// What an entry costs beyond its bytes.
const OVERHEAD: usize = 128;

#[derive(Default)]
pub(crate) struct Memo {
    entries: HashMap<String, (u64, Vec<u8>)>,
    by_age: BTreeMap<u64, String>,
    writes: u64,
    size: usize,
}

impl Memo {
    pub fn get(&self, key: &str) -> Option<&Vec<u8>> {
        self.entries.get(key).map(|(_, value)| value)
    }

    pub fn set(&mut self, key: String, value: Option<Vec<u8>>) -> Result<(), Error> {
        if value.as_ref().is_some_and(|value| cost(&key, value) > MAX_ENTRY) {
            return Err(Cause::OverLimit.error("a memo entry may hold at most 1 MiB"));
        }
        self.remove(&key);
        let Some(value) = value else { return Ok(()) };
        self.size += cost(&key, &value);
        while self.size > MAX_TOTAL
            && let Some((_, oldest)) = self.by_age.pop_first()
        {
            self.remove(&oldest);
        }
        self.writes += 1;
        self.by_age.insert(self.writes, key.clone());
        self.entries.insert(key, (self.writes, value));
        Ok(())
    }

    fn remove(&mut self, key: &str) {
        if let Some((age, value)) = self.entries.remove(key) {
            self.by_age.remove(&age);
            self.size -= cost(key, &value);
        }
    }
}

fn cost(key: &str, value: &[u8]) -> usize {
    2 * key.len() + value.len() + OVERHEAD
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_entries_make_room() {
        let mut memo = Memo::default();
        for key in ["a", "b", "c", "d", "a", "e"] {
            memo.set(key.into(), Some(vec![0; 1_000_000])).unwrap();
        }
        assert_eq!(["a", "b", "c", "e"].map(|key| memo.get(key).is_some()), [true, false, true, true]);
        assert_eq!(memo.set("a".into(), Some(vec![0; MAX_ENTRY])).unwrap_err().cause, Cause::OverLimit);
        assert!(memo.get("a").is_some());
    }
}
