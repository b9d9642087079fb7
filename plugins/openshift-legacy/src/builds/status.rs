//! Writing a Build's phase, with its times, conditions and events.

use std::fmt;

use davit_sdk::{event, now, prelude::*};
use serde_json::{Value, json};

use super::{follow, model::Phase};
use crate::{
    json::{Json, stamp},
    loose::{Build, Pod, save},
    server,
};

const SNIPPET_LINES: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub phase: Phase,
    pub reason: &'static str,
    pub message: String,
}

impl Verdict {
    pub fn new(phase: Phase, reason: &'static str, message: impl Into<String>) -> Self {
        Self { phase, reason, message: message.into() }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.reason, self.message)
    }
}

/// Writes `new`, which was made from `old`, with this verdict.
pub fn record(old: &Build, mut new: Build, verdict: Verdict, pod: Option<&Pod>) -> Result<()> {
    let Verdict { phase, reason, message } = verdict;
    let status = &mut new.status;
    status.put("phase", phase.name());
    status.put("reason", reason);
    status.put("message", message);
    if phase.is_terminal() {
        finish_times(status, pod);
    } else if phase == Phase::Running {
        start_time(status, pod);
    }
    if matches!(phase, Phase::Failed | Phase::Error) {
        status.fill("logSnippet", pod.map(|pod| snippet(&pod.status)));
    }
    if !server::BUILDS.is_native()? {
        set_conditions(status);
    }
    let new = save(Build::api(), old, new)?;
    let (reason, what) = match phase {
        _ if phase == old.phase() => return Ok(()),
        Phase::New | Phase::Pending => return Ok(()),
        Phase::Running => ("BuildStarted", "is running"),
        Phase::Complete => ("BuildCompleted", "has completed"),
        Phase::Cancelled => ("BuildCancelled", "was cancelled"),
        Phase::Failed | Phase::Error => ("BuildFailed", "has failed"),
    };
    event::normal(&new, reason, format!("Build {} {what}", new.key()));
    Ok(())
}

/// Fills in what a Build lacks whose builder reported its end.
pub fn complete(build: &Build, pod: Option<&Pod>) -> Result<()> {
    let (mut new, phase) = (build.clone(), build.phase());
    let status = &mut new.status;
    if phase == Phase::Failed {
        status.fill("logSnippet", pod.map(|pod| snippet(&pod.status)));
        if let Some(verdict) = pod.and_then(|pod| follow::out_of_memory(&pod.status)) {
            status.put("reason", verdict.reason);
            status.put("message", verdict.message);
        }
    }
    finish_times(status, pod);
    if *status != build.status && !server::BUILDS.is_native()? {
        set_conditions(status);
    }
    Ok(save(Build::api(), build, new).map(drop)?)
}

fn start_time(status: &mut Value, pod: Option<&Pod>) {
    status.fill("startTimestamp", stamp(pod.and_then(|pod| pod.status["startTime"].time()).unwrap_or_else(now)));
}

fn finish_times(status: &mut Value, pod: Option<&Pod>) {
    start_time(status, pod);
    status.fill("completionTimestamp", stamp(now()));
    if let (Some(start), Some(end)) = (status["startTimestamp"].time(), status["completionTimestamp"].time()) {
        let seconds = end.duration_since(start).as_secs();
        status.fill("duration", (seconds > 0).then(|| seconds.saturating_mul(1_000_000_000)));
    }
}

/// The condition of the phase is true, and those of earlier phases are false.
pub fn set_conditions(status: &mut Value) {
    let (phase, reason, message, time) =
        (status["phase"].clone(), status["reason"].clone(), status["message"].clone(), stamp(now()));
    let conditions = status.at("conditions").list();
    for type_ in [json!("New"), phase.clone()] {
        if conditions.iter().all(|condition| condition["type"] != type_) {
            conditions.push(json!({"type": type_}));
        }
    }
    for condition in conditions {
        let (before, holds) = (condition.clone(), condition["type"] == phase);
        condition.put("status", if holds { "True" } else { "False" });
        condition.put("reason", holds.then(|| reason.clone()));
        condition.put("message", holds.then(|| message.clone()));
        if *condition != before {
            condition.put("lastUpdateTime", &*time);
        }
        if condition["status"] != before["status"] {
            condition.put("lastTransitionTime", &*time);
        }
    }
}

/// The end of what the container that failed had to say.
fn snippet(pod: &Value) -> String {
    let ended = |container: &Value| container["state"]["terminated"].clone();
    let mut inits = pod["initContainerStatuses"].items().iter().map(ended);
    let main = Some(ended(&pod["containerStatuses"][0])).filter(Value::is_object);
    let state = main.or_else(|| inits.find(|state| state["exitCode"].count() != 0)).unwrap_or_default();
    let lines: Vec<_> = state["message"].text().trim_end_matches('\n').split('\n').collect();
    let shorten = |line: &&str| match line.len() {
        ..=120 => (*line).to_owned(),
        length => {
            format!("{}...{}", &line[..line.floor_char_boundary(58)], &line[line.ceil_char_boundary(length - 59)..])
        }
    };
    lines[lines.len().saturating_sub(SNIPPET_LINES)..].iter().map(shorten).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snippet_has_five_short_lines_of_the_container_that_failed() {
        let ended = |code: i32, message: &str| json!({"state": {"terminated": {"exitCode": code, "message": message}}});
        let log = format!("1\n2\n3\n4\n5\n{}\n", "é".repeat(100));
        let pod = json!({"initContainerStatuses": [ended(0, "fine"), ended(1, &log)], "containerStatuses": [{}]});
        assert_eq!(snippet(&pod), format!("2\n3\n4\n5\n{}...{}", "é".repeat(29), "é".repeat(29)));
    }
}
