//! One controller's keys: each runs once at a time, new changes go first, and none is dropped.
//!
//! The queue outlives a plugin's versions, which is what keeps a key from overlapping itself across a reload.

mod listed;
mod why;

use std::{
    collections::{BTreeSet, VecDeque, hash_map::Entry},
    time::Duration,
};

use foldhash::HashMap;
use listed::Listed;
use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};
pub(crate) use why::Why;

use crate::{
    Key,
    rate::{Debt, Rate, backoff},
};

/// How often one key may run. It slows a hot loop.
const KEY_RATE: Rate = Rate::per_second(20, 50);
const FIRST_RETRY: Duration = Duration::from_millis(5);
const LONGEST_RETRY: Duration = Duration::from_secs(300);
const LONGEST_DELAY: Duration = Duration::from_secs(366 * 24 * 3600);
/// Every so many turns go to background work, so that it cannot starve.
const BACKGROUND_TURN: u64 = 4;
/// Collections smaller than this are not worth tidying.
const SMALL: usize = 1024;
/// What a waiting key costs beyond its bytes.
pub(crate) const KEY_OVERHEAD: usize = 160;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Priority {
    /// Start-up and resync work.
    Background,
    Change,
}

/// What a key needs after it has run.
#[derive(Clone, Copy)]
pub(crate) enum Next {
    Nothing,
    After(Duration),
    Retry,
}

#[derive(Default)]
pub(crate) struct Queue {
    inner: Mutex<Inner>,
    /// A key may be ready.
    pub ready: Notify,
    /// The first timer has changed.
    pub rescheduled: Notify,
    unpaced: bool,
}

#[derive(Default)]
struct Inner {
    slots: HashMap<Key, Slot>,
    /// By priority. An entry counts only while its key's state holds the same ticket.
    lanes: [VecDeque<(u32, Key)>; 2],
    listed: Listed,
    timers: BTreeSet<(Instant, Key)>,
    debts: HashMap<Key, Debt>,
    tidy_debts_at: usize,
    tickets: u64,
    turns: u64,
    running: usize,
    delayed: usize,
    invented: usize,
}

struct Slot {
    state: State,
    why: Why,
    failures: u32,
    /// The plugin itself queued it.
    invented: bool,
}

#[derive(Clone, Copy)]
enum State {
    Ready {
        ticket: u32,
        since: Instant,
    },
    /// `again` is set by a change during the run.
    Running {
        again: bool,
    },
    /// Has work to do, but ran too often.
    Slowed,
    /// Asked to run later, or backing off. A change cuts this short.
    Delayed {
        until: Instant,
    },
}

/// How many keys are in each state.
pub(crate) struct Depth {
    pub queued: usize,
    pub running: usize,
    pub delayed: usize,
    /// About how many bytes the keys take that the plugin itself queued.
    pub invented: usize,
    /// How often a key has become ready.
    pub added: u64,
}

/// A key that is running. If it is dropped unfinished, the key is queued again.
pub(crate) struct Turn<'a> {
    queue: &'a Queue,
    pub key: Key,
    pub why: Why,
    pub started: Instant,
    pub waited: Duration,
    next: Next,
}

impl Queue {
    /// A queue that lets a key run as often as it likes.
    pub fn unpaced() -> Self {
        Self { unpaced: true, ..Self::default() }
    }

    pub fn push(&self, key: Key, why: Why) {
        let inner = &mut *self.inner.lock();
        // A stepped engine keeps the order in which keys came, which scenarios may rely on.
        if matches!(why, Why::Listed) && !self.unpaced && !inner.slots.contains_key(&key) {
            inner.listed.push(key);
            return self.ready.notify_one();
        }
        self.add(inner, key, why, false);
    }

    /// Pushes a key that the plugin came up with, and that so counts towards [`Depth::invented`].
    pub fn push_invented(&self, key: Key, why: Why) {
        let inner = &mut *self.inner.lock();
        if !matches!(why, Why::Listed) || !inner.listed.contains(&key) {
            self.add(inner, key, why, true);
        }
    }

    fn add(&self, inner: &mut Inner, key: Key, why: Why, invented: bool) {
        let slot = match inner.slots.entry(key.clone()) {
            Entry::Occupied(slot) => slot.into_mut(),
            Entry::Vacant(place) => {
                inner.invented += if invented { key.len() + KEY_OVERHEAD } else { 0 };
                place.insert(Slot { state: State::Slowed, why, failures: 0, invented });
                return self.admit(inner, key);
            }
        };
        let is_more_urgent = why.priority() > slot.why.priority();
        match &mut slot.state {
            State::Running { again } if !*again || is_more_urgent => (*again, slot.why) = (true, why),
            State::Ready { .. } if is_more_urgent => {
                slot.why = why;
                self.admit(inner, key);
            }
            &mut State::Delayed { until } => {
                slot.why = why;
                inner.timers.remove(&(until, key.clone()));
                inner.delayed -= 1;
                self.admit(inner, key);
            }
            State::Running { .. } | State::Ready { .. } | State::Slowed => {}
        }
    }

    /// Keeps a key that is running from running again for a while.
    pub fn slow(&self, key: &Key, delay: Duration) {
        KEY_RATE.hold(self.inner.lock().debts.entry(key.clone()).or_default(), delay);
    }

    /// What is to become of a key, in words.
    pub fn standing(&self, key: &str) -> Option<String> {
        let inner = &mut *self.inner.lock();
        let Some(Slot { state, why, .. }) = inner.slots.get(key) else {
            return inner.listed.contains(key).then(|| format!("has it queued: {}", Why::Listed));
        };
        Some(match state {
            State::Running { .. } => "is running it".into(),
            State::Ready { .. } => format!("has it queued: {why}"),
            State::Slowed => format!("holds it back for running too often: {why}"),
            State::Delayed { until } => format!("runs it in {} s: {why}", (*until - Instant::now()).as_secs()),
        })
    }

    /// Starts a key, if one is ready and fewer than `workers` are running. With `only`, it starts that key or none,
    /// and only alone.
    pub fn pop(&self, workers: usize, only: Option<&Key>) -> Option<Turn<'_>> {
        let inner = &mut *self.inner.lock();
        if inner.running >= if only.is_some() { 1 } else { workers } {
            return None;
        }
        let key = match only {
            Some(key) => matches!(inner.slots.get(key)?.state, State::Ready { .. }).then(|| key.clone())?,
            None => loop {
                self.fill_background(inner);
                match inner.next_in_line() {
                    Some(key) => break key,
                    None if inner.listed.len() == 0 => return None,
                    None => {}
                }
            },
        };
        let (slot, now) = (inner.slots.get_mut(&key)?, Instant::now());
        let State::Ready { since, .. } = std::mem::replace(&mut slot.state, State::Running { again: false }) else {
            unreachable!("only a ready key is chosen")
        };
        let why = std::mem::replace(&mut slot.why, Why::Again);
        inner.running += 1;
        if inner.debts.len() >= inner.tidy_debts_at {
            inner.debts.retain(|_, debt| !debt.is_paid(now));
            inner.tidy_debts_at = SMALL.max(2 * inner.debts.len());
        }
        KEY_RATE.book(inner.debts.entry(key.clone()).or_default(), now);
        if inner.running < workers && (inner.lanes.iter().any(|lane| !lane.is_empty()) || inner.listed.len() > 0) {
            self.ready.notify_one();
        }
        Some(Turn { queue: self, key, why, started: now, waited: now - since, next: Next::After(Duration::ZERO) })
    }

    /// Gives the next listed key a slot. One for each turn keeps the lane supplied, and lets none starve.
    fn fill_background(&self, inner: &mut Inner) {
        if let Some(key) = inner.listed.pop() {
            self.add(inner, key.clone(), Why::Listed, false);
            if let Some(Slot { state: State::Ready { since, .. }, .. }) = inner.slots.get_mut(&key) {
                *since = inner.listed.since.unwrap_or(*since);
            }
        }
    }

    /// Readies the keys whose time has come, and returns the time of the next.
    pub fn fire_timers(&self) -> Option<Instant> {
        let inner = &mut *self.inner.lock();
        let now = Instant::now();
        while inner.timers.first()?.0 <= now {
            let (_, key) = inner.timers.pop_first()?;
            inner.delayed -= usize::from(matches!(inner.slots[&key].state, State::Delayed { .. }));
            self.admit(inner, key);
        }
        inner.timers.first().map(|(at, _)| *at)
    }

    pub fn depth(&self) -> Depth {
        let mut inner = self.inner.lock();
        Depth {
            queued: inner.listed.len() + inner.slots.len() - inner.running - inner.delayed,
            running: inner.running,
            delayed: inner.delayed,
            invented: inner.invented,
            added: inner.tickets,
        }
    }

    /// Readies a key that has a slot.
    fn admit(&self, inner: &mut Inner, key: Key) {
        let now = Instant::now();
        let wait = KEY_RATE.wait(inner.debts.get(&key).copied().unwrap_or_default(), now);
        if !wait.is_zero() && !self.unpaced {
            return self.schedule(inner, key, State::Slowed, now + wait);
        }
        let Some(slot) = inner.slots.get_mut(&key) else { return };
        inner.tickets += 1;
        slot.state = State::Ready { ticket: inner.tickets as u32, since: now };
        inner.lanes[slot.why.priority() as usize].push_back((inner.tickets as u32, key));
        self.ready.notify_one();
    }

    fn schedule(&self, inner: &mut Inner, key: Key, state: State, at: Instant) {
        if inner.timers.first().is_none_or(|(first, _)| at < *first) {
            self.rescheduled.notify_waiters();
        }
        inner.timers.insert((at, key.clone()));
        inner.slots.entry(key).and_modify(|slot| slot.state = state);
    }

    fn finish(&self, key: &Key, next: Next) {
        let inner = &mut *self.inner.lock();
        inner.running -= 1;
        let Some(slot) = inner.slots.get_mut(key) else { return };
        slot.failures = if matches!(next, Next::Retry) { slot.failures.saturating_add(1) } else { 0 };
        let delay = match next {
            Next::Nothing => None,
            Next::After(delay) => Some(delay.min(LONGEST_DELAY)),
            Next::Retry => Some(backoff(FIRST_RETRY, LONGEST_RETRY, slot.failures)),
        };
        match (slot.state, delay) {
            (State::Running { again: true }, _) | (_, Some(Duration::ZERO)) => self.admit(inner, key.clone()),
            (_, Some(delay)) => {
                slot.why = if slot.failures > 0 { Why::Retry } else { Why::Again };
                let until = Instant::now() + delay;
                inner.delayed += 1;
                self.schedule(inner, key.clone(), State::Delayed { until }, until);
            }
            (_, None) => {
                inner.invented -= if slot.invented { key.len() + KEY_OVERHEAD } else { 0 };
                inner.slots.remove(key);
            }
        }
        if inner.slots.capacity() > SMALL.max(8 * inner.slots.len()) {
            inner.slots.shrink_to_fit();
            inner.lanes.iter_mut().for_each(VecDeque::shrink_to_fit);
        }
    }
}

impl Inner {
    fn next_in_line(&mut self) -> Option<Key> {
        self.turns += 1;
        let order = if self.turns.is_multiple_of(BACKGROUND_TURN) { [0, 1] } else { [1, 0] };
        for lane in order {
            while let Some((held, key)) = self.lanes[lane].pop_front() {
                if matches!(self.slots.get(&key), Some(Slot { state: State::Ready { ticket, .. }, .. }) if *ticket == held)
                {
                    return Some(key);
                }
            }
        }
        self.turns -= 1;
        None
    }
}

impl Turn<'_> {
    pub fn finish(mut self, next: Next) {
        self.next = next;
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.queue.finish(&self.key, self.next);
    }
}

#[cfg(test)]
mod tests;
