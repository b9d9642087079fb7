//! Runs one recorded reconcile again: answers the guest from the recording, and notes what it does otherwise.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use davit_contract::{Answer, Ask, Cause, Error, Task};
use davit_engine::{Guest, Host, Trap, config::Limits, printable};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tracing::debug;

use super::{
    calls,
    compare::{Givens, subject},
    format::{Call, Outcome, Plugin, Reconcile},
    reads,
};

/// Past this many, a reconcile is followed no further.
const MOST_DIFFERENCES: usize = 100;

/// One thing that a build does otherwise than the recording shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub what: String,
    /// From the recorded value to the new one, a field a line.
    pub fields: Vec<String>,
}

/// How `guest` differs from the recording. `None` if the host stopped the recorded reconcile before its end.
pub async fn replay(guest: &dyn Guest, plugin: &Plugin, recorded: &Arc<Reconcile>) -> Option<Vec<Difference>> {
    if recorded.outcome == Outcome::Stopped {
        return None;
    }
    let [cpu, timeout] = [plugin.cpu_ms, plugin.timeout_ms].map(Duration::from_millis);
    let limits = Limits { memory: plugin.memory_bytes, cpu, timeout, ..Limits::default() };
    let play = Play {
        recorded: recorded.clone(),
        givens: Givens::of(plugin, recorded),
        made: vec![false; recorded.calls.len()],
        next: 0,
        last_write: 0,
        random: fastrand::Rng::with_seed(0),
        differences: vec![],
        is_astray: false,
    };
    let (name, settings) = (plugin.name.clone().into(), plugin.settings.to_string().into());
    let player = Arc::new(Player { name, settings, play: Mutex::new(play) });
    let task = Task::Reconcile { controller: &recorded.controller, key: &recorded.key };
    let result = tokio::time::timeout(timeout, guest.run(task, player.clone(), &limits)).await;
    let outcome = calls::outcome(&result.unwrap_or_else(|_| Err(Trap("ran out of time".into()))));
    Some(player.play.lock().finish(&outcome))
}

struct Player {
    name: Vec<u8>,
    settings: Vec<u8>,
    play: Mutex<Play>,
}

#[async_trait]
impl Host for Player {
    async fn ask(&self, ask: Ask) -> Result<Answer, Error> {
        match (calls::asked(&ask), ask) {
            (Some(call), ask) => self.play.lock().answer(&call, &ask),
            (None, Ask::Log(_, message, fields)) => {
                debug!(?fields, "{}", printable(&message));
                Ok(().into())
            }
            (None, Ask::Name) => Ok(self.name.clone().into()),
            (None, _) => Ok(self.settings.clone().into()),
        }
    }
}

struct Play {
    recorded: Arc<Reconcile>,
    givens: Givens,
    /// Which of the recorded calls the guest has made, and the first that it has not.
    made: Vec<bool>,
    next: usize,
    last_write: usize,
    random: fastrand::Rng,
    differences: Vec<Difference>,
    /// The guest got an answer that is not the cluster's, so what it does next says nothing.
    is_astray: bool,
}

impl Play {
    fn answer(&mut self, call: &Call, ask: &Ask) -> Result<Answer, Error> {
        let recorded = self.recorded.clone();
        let found = match self.next < self.made.len() && self.is_same(self.next, call) {
            true => Some(self.next),
            false if reads::is_read(call) => self.find_read(call),
            false => self.find_change(call),
        };
        let answer = match found {
            Some(at) => {
                self.mark(at);
                calls::answer_of(&recorded.calls[at])
            }
            None => self.improvise(call, ask),
        };
        answer.unwrap_or_else(|| {
            self.note(format!("{}: the recording has no answer, so the rest is not compared", subject(call)), vec![]);
            self.is_astray = true;
            Err(Cause::Unavailable.error("the recording has no answer"))
        })
    }

    fn is_same(&self, at: usize, call: &Call) -> bool {
        let recorded = &self.recorded.calls[at];
        recorded.call == call.call && self.givens.matches(at, &recorded.with, &call.with)
    }

    fn find_read(&self, read: &Call) -> Option<usize> {
        let window = reads::window(&self.recorded.calls, &self.made, read);
        let same: Vec<_> = window.filter(|&at| self.is_same(at, read)).collect();
        // Once the recorded answers are used up the last one repeats, but random bytes must not.
        same.iter().find(|&&at| !self.made[at]).or(same.last().filter(|_| read.call != "random")).copied()
    }

    /// The same change or, failing that, another to the same subject.
    fn find_change(&mut self, change: &Call) -> Option<usize> {
        let (calls, what) = (&self.recorded.calls, subject(change));
        let open = || (self.next..calls.len()).filter(|&at| !self.made[at]);
        if let Some(at) = open().find(|&at| self.is_same(at, change)) {
            return Some(at);
        }
        let Some(at) = open().find(|&at| subject(&calls[at]) == what) else {
            self.note(format!("now also: {what}"), diff::lines(&json!({}), &shown(&details(change))));
            return None;
        };
        let new = self.givens.excuse(at, &calls[at].with, &change.with);
        self.note(format!("changed: {what}"), diff::lines(&shown(&calls[at].with), &shown(&new)));
        Some(at)
    }

    fn mark(&mut self, at: usize) {
        self.made[at] = true;
        self.next += self.made[self.next..].iter().take_while(|made| **made).count();
        let calls = &self.recorded.calls;
        if matches!(&*calls[at].call, "write" | "http") && !reads::is_read(&calls[at]) {
            if at < self.last_write {
                self.note(format!("now after {}: {}", subject(&calls[self.last_write]), subject(&calls[at])), vec![]);
            }
            self.last_write = self.last_write.max(at);
        }
    }

    /// The answer to a call that was not recorded, where it is plain what the host would say.
    fn improvise(&mut self, call: &Call, ask: &Ask) -> Option<Result<Answer, Error>> {
        let infer = |read: &Call| {
            let calls = &self.recorded.calls;
            reads::infer(calls, reads::window(calls, &self.made, read), read)
        };
        Some(Ok(match ask {
            Ask::Get(..) | Ask::List(..) => return calls::answer_of(&infer(call)?),
            Ask::Write(write) => match call.text("operation") {
                "apply" | "create" | "update" if write.target.subresource != "token" => write.body.clone().into(),
                "delete" => json!({"kind": "Status", "status": "Success"}).to_string().into_bytes().into(),
                "merge-patch" => {
                    let mut get = Call { call: "get".into(), ..call.clone() };
                    get.with.as_object_mut()?.retain(|name, value| name != "subresource" || value != "status");
                    let mut object = infer(&get)?.answer.get_mut("json")?.take();
                    json_patch::merge(&mut object, &call.with["body"]["json"]);
                    object.to_string().into_bytes().into()
                }
                _ => return None,
            },
            Ask::Now => calls::nanoseconds(&self.recorded.time)?.into(),
            Ask::Random(length @ ..=0x10000) => (0..*length).map(|_| self.random.u8(..)).collect::<Vec<_>>().into(),
            // Any entry may be lost.
            Ask::MemoGet(_) => Answer::MaybeBytes(None),
            Ask::MemoSwap(_, expected, _) => expected.is_none().into(),
            Ask::Emit(_) | Ask::Enqueue(..) | Ask::SetStatus(_) | Ask::MemoSet(..) | Ask::WatchMetadata(..) => {
                ().into()
            }
            _ => return None,
        }))
    }

    fn note(&mut self, what: String, fields: Vec<String>) {
        if !self.is_astray {
            self.differences.push(Difference { what, fields });
            self.is_astray = self.differences.len() == MOST_DIFFERENCES;
        }
    }

    fn finish(&mut self, outcome: &Outcome) -> Vec<Difference> {
        let recorded = self.recorded.clone();
        for (at, call) in recorded.calls.iter().enumerate() {
            if !self.made[at] && !reads::is_read(call) {
                self.note(format!("no longer: {}", subject(call)), vec![]);
            }
        }
        // A panic's message has a line number, which any edit may move.
        let both_trap = matches!((&recorded.outcome, outcome), (Outcome::Trap { .. }, Outcome::Trap { .. }));
        let (old, new) = (json!(recorded.outcome), json!(outcome));
        if !both_trap && !self.givens.matches(recorded.calls.len(), &old, &new) {
            self.note("changed: the outcome".into(), diff::lines(&old, &new));
        }
        std::mem::take(&mut self.differences)
    }
}

/// The arguments that [`subject`] does not show.
fn details(call: &Call) -> Value {
    let named = ["apiVersion", "kind", "plural", "namespace", "name", "subresource", "operation", "method", "url"];
    let fields = call.with.as_object().into_iter().flatten().filter(|(name, _)| !named.contains(&name.as_str()));
    fields.map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// Arguments with a JSON body as it was sent.
fn shown(arguments: &Value) -> Value {
    let mut arguments = arguments.clone();
    if let Some(json) = arguments.pointer_mut("/body/json").map(Value::take) {
        arguments["body"] = json;
    }
    arguments
}
mod diff {
    pub fn lines(a: &serde_json::Value, b: &serde_json::Value) -> Vec<String> {
        vec![format!("- {a}"), format!("+ {b}")]
    }
} // TEMP
