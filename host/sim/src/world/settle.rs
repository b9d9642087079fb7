//! Runs the plugin until it has nothing left to do, and keeps its timers by the test's clock.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use davit_contract::{Description, Outcome};
use davit_engine::{Run, diff};
use humantime::format_duration;

use super::{World, remove_metadata};

/// How often a failing key is tried after each step.
const TRIES: u32 = 3;
/// How often a key may run before the plugin has settled, besides twice for each object in the caches.
const RUNS_OF_A_KEY: usize = 100;
/// The same for all keys together, besides 100 times for each object.
const RUNS: usize = 10_000;
/// After a write with an unknown outcome, the engine skips no write to that object until it has listed again. A key
/// that has run this often is given the time for that, on the engine's own clock.
const RUNS_IN_DOUBT: usize = 20;
const DOUBT: Duration = Duration::from_secs(10);
/// How often the clock may stop on its way.
const STOPS: usize = 100_000;
/// A watch whose kind has come or gone needs this many attempts to find that out.
const WATCH_ATTEMPTS: u32 = 2;

/// A controller and a key.
type Id = (String, String);

#[derive(Default)]
pub(super) struct Schedule {
    /// Times are since 1970.
    requeues: BTreeMap<Id, Duration>,
    periods: Vec<Period>,
    failing: BTreeMap<Id, Failure>,
}

struct Period {
    controller: String,
    /// `None` is a resync.
    key: Option<String>,
    length: Duration,
    due: Duration,
}

struct Failure {
    error: String,
    /// `None` if only a change can mend it.
    tries: Option<u32>,
}

impl Schedule {
    pub fn set_periods(&mut self, description: &Description, now: Duration) {
        self.periods.clear();
        for controller in description.controllers.iter().filter(|controller| controller.skipped.is_none()) {
            let keys = controller.periodic_keys.iter().map(|(key, length)| (Some(key.clone()), *length));
            for (key, length) in keys.chain(controller.resync.map(|length| (None, length))) {
                let length = Duration::from_millis(length);
                self.periods.push(Period { controller: controller.name.clone(), key, length, due: now + length });
            }
        }
        let runs = |(name, _): &Id| description.controllers.iter().any(|c| c.name == *name && c.skipped.is_none());
        self.failing.retain(|id, _| runs(id));
        self.requeues.retain(|id, _| runs(id));
    }

    pub fn errors(&self) -> BTreeMap<String, String> {
        by_key(&self.failing, |failure| failure.error.clone())
    }

    pub fn requeues(&self, now: Duration) -> BTreeMap<String, String> {
        by_key(&self.requeues, |due| format_duration(due.saturating_sub(now)).to_string())
    }

    pub fn next(&self) -> Option<Duration> {
        self.requeues.values().chain(self.periods.iter().map(|period| &period.due)).min().copied()
    }

    /// Takes in how a run ended, and returns whether its key runs again at once. A run that an injected fault spoilt
    /// uses up no try, and its wish to wait is a back-off.
    fn note(&mut self, id: &Id, outcome: Outcome, now: Duration, spoilt: bool) -> bool {
        self.requeues.remove(id);
        let tries = self.failing.remove(id).and_then(|failure| failure.tries).unwrap_or(0) + u32::from(!spoilt);
        match outcome {
            Outcome::Done => {}
            Outcome::Again(delay) if delay == 0 || spoilt => return true,
            Outcome::Again(delay) => _ = self.requeues.insert(id.clone(), now + Duration::from_millis(delay)),
            Outcome::Failed(error) => _ = self.failing.insert(id.clone(), Failure { error, tries: None }),
            Outcome::Retry(error) => {
                self.failing.insert(id.clone(), Failure { error, tries: Some(tries) });
                return tries < TRIES;
            }
        }
        false
    }
}

/// A key is prefixed with its controller only if two have it.
fn by_key<T>(map: &BTreeMap<Id, T>, show: impl Fn(&T) -> String) -> BTreeMap<String, String> {
    let mut counts = HashMap::<_, usize>::new();
    map.keys().for_each(|(_, key)| *counts.entry(key).or_default() += 1);
    let label = |(controller, key): &Id| if counts[key] > 1 { format!("{controller} {key}") } else { key.clone() };
    map.iter().map(|(id, value)| (label(id), show(value))).collect()
}

impl World {
    /// Tries the failing keys anew, and runs the plugin until it has nothing left to do.
    pub async fn settle(&mut self) -> Result<(), String> {
        self.catch_up().await?;
        for ((controller, key), failure) in self.schedule.failing.iter_mut().filter(|(_, f)| f.tries.is_some()) {
            failure.tries = Some(0);
            self.host.iter().for_each(|host| host.enqueue(controller, Some(key)));
        }
        self.drain().await
    }

    /// Moves the clock, and stops at each timer on the way.
    pub async fn advance(&mut self, by: Duration) -> Result<(), String> {
        let end = self.tap.clock.now() + by;
        for _ in 0..STOPS {
            let Some(now) = self.schedule.next().filter(|due| *due <= end) else {
                self.tap.clock.set(end);
                return Ok(());
            };
            self.tap.clock.set(now);
            let requeues = self.schedule.requeues.extract_if(.., |_, due| *due <= now);
            let mut due: Vec<_> = requeues.map(|((controller, key), _)| (controller, Some(key))).collect();
            for period in self.schedule.periods.iter_mut().filter(|period| period.due <= now) {
                period.due += period.length;
                due.push((period.controller.clone(), period.key.clone()));
            }
            for (controller, key) in due {
                self.host.iter().for_each(|host| host.enqueue(&controller, key.as_deref()));
            }
            self.drain().await?;
        }
        Err(format!("the plugin's timers go off more than {STOPS} times in {}; advance less", format_duration(by)))
    }

    pub(crate) fn next_requeue(&self) -> Option<Duration> {
        self.schedule.requeues.values().min().copied()
    }

    /// Returns when the caches are current and their changes have become keys.
    async fn catch_up(&self) -> Result<(), String> {
        self.client.stage.catch_up().map_err(|error| error.message)?;
        tokio::time::sleep(Duration::from_millis(1)).await;
        Ok(())
    }

    pub(crate) async fn drain(&mut self) -> Result<(), String> {
        let (mut runs, mut total, mut idle, mut objects) = (HashMap::<Id, usize>::new(), 0, 0, None);
        while idle <= WATCH_ATTEMPTS {
            self.catch_up().await?;
            let (Some(host), injector) = (&mut self.host, &self.tap.injector) else { break };
            let watches = || host.engine.status().watches;
            let objects: usize = *objects.get_or_insert_with(|| watches().iter().map(|watch| watch.objects).sum());
            let planned = injector.plan.lock().is_some();
            let step = tokio::select! {
                biased;
                () = injector.crashed.notified() => None,
                run = host.step() => Some(run),
            };
            let Run { controller, key, outcome } = match step {
                Some(Some(run)) => run,
                Some(None) if host.engine.status().watches.iter().all(|watch| watch.problem.is_none()) && idle > 0 => {
                    break;
                }
                Some(None) => {
                    host.retry_watches();
                    idle += 1;
                    continue;
                }
                None => {
                    self.stop().await;
                    self.start().await?;
                    continue;
                }
            };
            let (id, spoilt) = ((controller, key), planned && injector.plan.lock().is_none());
            if self.schedule.note(&id, outcome, self.tap.clock.now(), spoilt) {
                host.enqueue(&id.0, Some(&id.1));
            }
            let count = runs.entry(id.clone()).or_default();
            (*count, total, idle) = (*count + 1, total + 1, 0);
            if *count % RUNS_IN_DOUBT == 0 {
                tokio::time::sleep(DOUBT).await;
            }
            if *count > RUNS_OF_A_KEY + 2 * objects || total > RUNS + 100 * objects {
                return Err(self.restless(&id, *count, total));
            }
        }
        Ok(())
    }

    fn restless(&self, (controller, key): &Id, count: usize, total: usize) -> String {
        let mut lines = vec![format!(
            "the plugin never settles: after {total} reconciles, {count} of them of {key:?}, {controller} is still busy"
        )];
        let mut writes = self.journal().writes.iter().rev().take(2).rev().cloned().collect::<Vec<_>>();
        for written in &mut writes {
            for object in [&mut written.before, &mut written.after] {
                remove_metadata(
                    object,
                    &["resourceVersion", "managedFields", "generation", "uid", "creationTimestamp"],
                );
            }
            lines.push(format!("it keeps writing: {}", written.line));
            lines.extend(diff::lines(&written.before, &written.after).iter().take(20).map(|line| format!("  {line}")));
        }
        lines.dedup();
        lines.join("\n")
    }
}
