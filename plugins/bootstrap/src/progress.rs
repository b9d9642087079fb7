//! How far a pass got: the status line, the log, and when to look again.

use std::time::Duration;

use davit_sdk::{
    Timestamp,
    log::{self, Level},
    memo,
    prelude::*,
    set_status,
};
use serde::{Deserialize, Serialize};

use crate::{item::Item, settings::Goal};

/// For what no watch reports, such as a kind that begins to be served.
const POLL: Duration = Duration::from_secs(5);
const STALLED_AFTER: Duration = Duration::from_secs(120);
/// How often a CRD or Namespace that still holds something is looked at.
const RECHECK: Duration = Duration::from_secs(60);
const SPARED_SHOWN: usize = 3;
const LAST: &str = "last";

pub enum Progress<'a> {
    Waiting(&'a Item, String),
    Complete {
        /// What destroy has left, and why.
        spared: Vec<(&'a Item, String)>,
        /// Some of that may go once objects are gone that the plugin does not watch.
        may_change: bool,
    },
}

/// The last report. If it is lost, a line is logged again and a stall is noticed later.
#[derive(Serialize, Deserialize)]
struct Last {
    subject: String,
    since: Timestamp,
    line: String,
}

pub fn report(goal: Goal, progress: Result<Progress>) -> Result<Action> {
    let progress = progress.inspect_err(|error| set_status(&format!("{goal} has stopped: {error}")))?;
    let (now, last) = (davit_sdk::now(), memo::get::<Last>(LAST));
    let subject = match &progress {
        Progress::Waiting(item, _) => format!("{goal} {} {}", item.kind, item.key),
        Progress::Complete { .. } => String::new(),
    };
    let since = last.as_ref().filter(|last| last.subject == subject).map_or(now, |last| last.since);
    let is_new = |line: &str| last.as_ref().is_none_or(|last| last.line != line);

    let (line, action) = match &progress {
        Progress::Waiting(item, why) => {
            let (level, state) = match since + STALLED_AFTER < now {
                true => (Level::Warn, "has stalled on"),
                false => (Level::Info, "is waiting for"),
            };
            let line = format!("{goal} {state} {item}: {why}");
            if is_new(&line) {
                log::with(level, &line, &[("apiVersion", &item.kind.api_version)]);
            }
            (line, Again(POLL))
        }
        Progress::Complete { spared, may_change } => {
            let mut line = format!("{goal} is complete");
            let left = |(item, why): &(&Item, String)| format!("left {item}: {why}");
            // CRDs and Namespaces, which matter most, were the last to be reached.
            line.extend(spared.iter().rev().take(SPARED_SHOWN).map(|one| format!("; {}", left(one))));
            if spared.len() > SPARED_SHOWN {
                line += &format!("; and {} more", spared.len() - SPARED_SHOWN);
            }
            if is_new(&line) {
                spared.iter().map(left).for_each(log::info);
                log::info(format!("{goal} is complete"));
            }
            (line, if *may_change { Again(RECHECK) } else { Done })
        }
    };
    set_status(&line);
    memo::set(LAST, &Last { subject, since, line })?;
    Ok(action)
}
