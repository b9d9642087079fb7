//! One controller's keys: each runs once at a time, new changes go first, and none is dropped.
//!
//! The queue outlives a plugin's versions, which is what keeps a key from overlapping itself across a reload.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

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
    lanes: [VecDeque<(u64, Key)>; 2],
    timers: BTreeSet<(Instant, Key)>,
    debts: HashMap<Key, Debt>,
    tidy_debts_at: usize,
    tickets: u64,
    turns: u64,
    running: usize,
    delayed: usize,
}

struct Slot {
    state: State,
    failures: u32,
}

#[derive(Clone, Copy)]
enum State {
    Ready {
        ticket: u64,
        priority: Priority,
    },
    /// `again` is set by a change during the run.
    Running {
        again: Option<Priority>,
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
}

/// A key that is running. If it is dropped unfinished, the key is queued again.
pub(crate) struct Turn<'a> {
    queue: &'a Queue,
    pub key: Key,
    next: Next,
}

impl Queue {
    /// A queue that lets a key run as often as it likes.
    pub fn unpaced() -> Self {
        Self { unpaced: true, ..Self::default() }
    }

    pub fn push(&self, key: Key, priority: Priority) {
        let mut inner = self.inner.lock();
        match inner.slots.get_mut(&key).map(|slot| &mut slot.state) {
            Some(State::Running { again }) => *again = Some(priority).max(*again),
            Some(State::Ready { priority: queued, .. }) if *queued >= priority => {}
            Some(State::Slowed) => {}
            Some(&mut State::Delayed { until }) => {
                inner.timers.remove(&(until, key.clone()));
                inner.delayed -= 1;
                self.admit(&mut inner, key, priority);
            }
            Some(State::Ready { .. }) | None => self.admit(&mut inner, key, priority),
        }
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
            None => inner.next_in_line()?,
        };
        inner.slots.get_mut(&key)?.state = State::Running { again: None };
        inner.running += 1;
        let now = Instant::now();
        if inner.debts.len() >= inner.tidy_debts_at {
            inner.debts.retain(|_, debt| !debt.is_paid(now));
            inner.tidy_debts_at = SMALL.max(2 * inner.debts.len());
        }
        KEY_RATE.book(inner.debts.entry(key.clone()).or_default(), now);
        if inner.running < workers && inner.lanes.iter().any(|lane| !lane.is_empty()) {
            self.ready.notify_one();
        }
        Some(Turn { queue: self, key, next: Next::After(Duration::ZERO) })
    }

    /// Readies the keys whose time has come, and returns the time of the next.
    pub fn fire_timers(&self) -> Option<Instant> {
        let inner = &mut *self.inner.lock();
        let now = Instant::now();
        while inner.timers.first()?.0 <= now {
            let (_, key) = inner.timers.pop_first()?;
            inner.delayed -= usize::from(matches!(inner.slots[&key].state, State::Delayed { .. }));
            self.admit(inner, key, Priority::Change);
        }
        inner.timers.first().map(|(at, _)| *at)
    }

    pub fn depth(&self) -> Depth {
        let inner = self.inner.lock();
        Depth {
            queued: inner.slots.len() - inner.running - inner.delayed,
            running: inner.running,
            delayed: inner.delayed,
        }
    }

    fn admit(&self, inner: &mut Inner, key: Key, priority: Priority) {
        let now = Instant::now();
        let wait = KEY_RATE.wait(inner.debts.get(&key).copied().unwrap_or_default(), now);
        if !wait.is_zero() && !self.unpaced {
            return self.schedule(inner, key, State::Slowed, now + wait);
        }
        inner.tickets += 1;
        inner.lanes[priority as usize].push_back((inner.tickets, key.clone()));
        inner.set(key, State::Ready { ticket: inner.tickets, priority });
        self.ready.notify_one();
    }

    fn schedule(&self, inner: &mut Inner, key: Key, state: State, at: Instant) {
        if inner.timers.first().is_none_or(|(first, _)| at < *first) {
            self.rescheduled.notify_waiters();
        }
        inner.timers.insert((at, key.clone()));
        inner.set(key, state);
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
            (State::Running { again: Some(priority) }, _) => self.admit(inner, key.clone(), priority),
            (_, Some(Duration::ZERO)) => self.admit(inner, key.clone(), Priority::Change),
            (_, Some(delay)) => {
                let until = Instant::now() + delay;
                inner.delayed += 1;
                self.schedule(inner, key.clone(), State::Delayed { until }, until);
            }
            (_, None) => _ = inner.slots.remove(key),
        }
        if inner.slots.capacity() > SMALL.max(8 * inner.slots.len()) {
            inner.slots.shrink_to_fit();
            inner.lanes.iter_mut().for_each(VecDeque::shrink_to_fit);
        }
    }
}

impl Inner {
    fn set(&mut self, key: Key, state: State) {
        self.slots.entry(key).or_insert(Slot { state, failures: 0 }).state = state;
    }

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
mod tests {
    use std::collections::HashSet;

    use tokio::time::advance;

    use super::{Priority::*, *};

    fn drain(queue: &Queue) -> Vec<String> {
        let run = |turn: Turn| (turn.key.to_string(), turn.finish(Next::Nothing)).0;
        std::iter::from_fn(|| queue.pop(1, None).map(run)).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn changes_go_first_but_background_work_gets_turns() {
        let queue = Queue::default();
        ["x", "y", "e"].into_iter().for_each(|key| queue.push(key.into(), Background));
        ["a", "b", "c", "d", "e", "a"].into_iter().for_each(|key| queue.push(key.into(), Change));
        assert_eq!(drain(&queue), ["a", "b", "c", "x", "d", "e", "y"]);
    }

    #[tokio::test(start_paused = true)]
    async fn retries_back_off_until_a_change_or_a_success() {
        let queue = Queue::default();
        queue.push("a".into(), Change);
        for expected in [5, 10, 20] {
            queue.pop(1, None).unwrap().finish(Next::Retry);
            assert_eq!(queue.fire_timers(), Some(Instant::now() + Duration::from_millis(expected)));
            queue.push("a".into(), Change);
        }
        queue.pop(1, None).unwrap().finish(Next::After(Duration::ZERO));
        queue.pop(1, None).unwrap().finish(Next::Retry);
        assert_eq!(queue.fire_timers(), Some(Instant::now() + FIRST_RETRY));
    }

    #[tokio::test(start_paused = true)]
    async fn a_hot_key_is_slowed_and_not_dropped() {
        let queue = Queue::default();
        queue.push("a".into(), Change);
        let burst = std::iter::from_fn(|| queue.pop(1, None).map(drop)).count();
        assert_eq!((burst, queue.depth().queued), (KEY_RATE.burst as usize + 1, 1));
        advance(KEY_RATE.interval).await;
        queue.fire_timers();
        assert_eq!(drain(&queue), ["a"]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_gate_lets_only_its_key_run() {
        let (queue, gate) = (Queue::default(), Key::from("gate"));
        queue.push("a".into(), Change);
        assert!(queue.pop(4, Some(&gate)).is_none());
        queue.push(gate.clone(), Change);
        queue.pop(4, Some(&gate)).unwrap().finish(Next::Nothing);
        assert_eq!(drain(&queue), ["a"]);
    }

    #[tokio::test(start_paused = true)]
    async fn no_key_overlaps_itself_and_every_push_is_followed_by_a_run() {
        let mut random = fastrand::Rng::with_seed(3);
        let queue = Queue::default();
        let (mut owed, mut running) = (HashSet::<Key>::new(), Vec::<Turn>::new());
        for _ in 0..50_000 {
            match random.u8(..10) {
                0..3 => {
                    let key = Key::from(random.u8(..8).to_string());
                    owed.insert(key.clone());
                    queue.push(key, if random.bool() { Change } else { Background });
                }
                3..6 => running.extend(queue.pop(4, None).inspect(|turn| {
                    assert!(running.len() < 4 && running.iter().all(|other| other.key != turn.key));
                    owed.remove(&turn.key);
                })),
                6..9 if !running.is_empty() => {
                    let turn = running.swap_remove(random.usize(..running.len()));
                    let next = random.choice([Next::Nothing, Next::Retry, Next::After(KEY_RATE.interval)]).unwrap();
                    owed.extend((!matches!(next, Next::Nothing)).then(|| turn.key.clone()));
                    turn.finish(next);
                }
                _ => _ = (advance(Duration::from_millis(10)).await, queue.fire_timers()),
            }
        }
        running.clear();
        advance(LONGEST_RETRY).await;
        queue.fire_timers();
        drain(&queue).iter().for_each(|key| _ = owed.remove(&**key));
        let depth = queue.depth();
        assert_eq!((owed.len(), depth.queued, depth.running, depth.delayed), (0, 0, 0, 0));
    }
}
