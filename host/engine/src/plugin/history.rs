//! A plugin's latest reconciles, for `davit explain`.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use davit_contract::Outcome;
use tokio::time::Instant;

use crate::{Key, queue::Why};

/// Bytes for the runs that only read, and for those that wrote or failed, which the first must not crowd out.
const ROOM: [usize; 2] = [128 << 10, 512 << 10];
const SHOWN: usize = 10;

#[derive(Default)]
pub(crate) struct History([(VecDeque<Past>, usize); 2]);

#[derive(Clone)]
pub(crate) struct Past {
    pub controller: Arc<str>,
    pub key: Key,
    pub why: Why,
    pub started: Instant,
    pub took: Duration,
    /// One line for each thing that it asked of the host.
    pub steps: Box<str>,
    pub outcome: Outcome,
}

impl Past {
    fn error(&self) -> Option<&str> {
        match &self.outcome {
            Outcome::Retry(error) | Outcome::Failed(error) => Some(error),
            Outcome::Done | Outcome::Again(_) => None,
        }
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.key.len() + self.why.size() + self.steps.len() + self.error().map_or(0, str::len)
    }
}

impl History {
    pub fn add(&mut self, run: Past, wrote: bool) {
        let lane = usize::from(wrote || run.error().is_some());
        let (runs, size) = &mut self.0[lane];
        *size += run.size();
        while *size > ROOM[lane]
            && let Some(oldest) = runs.pop_front()
        {
            *size -= oldest.size();
        }
        runs.push_back(run);
    }

    /// The last few runs of a key, oldest first.
    pub fn of(&self, key: &str) -> Vec<Past> {
        let lanes = self.0.iter().map(|(runs, _)| runs.iter().rev().filter(|run| *run.key == *key).take(SHOWN / 2));
        let mut found: Vec<_> = lanes.flatten().cloned().collect();
        found.sort_by_key(|run| run.started);
        found
    }
}
