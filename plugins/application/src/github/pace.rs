//! Keeps all Applications together within GitHub's rate limits. If the memo is lost, GitHub says so again.

use std::time::Duration;

use davit_sdk::{Key, Timestamp, log, memo, now};
use serde::{Deserialize, Serialize};

use super::{Credentials, Failure, reply::RateLimit};

const SPACING: Duration = Duration::from_secs(1);
/// When a turn is taken from a reconcile that never gave it back.
const LONGEST_TURN: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(900);
const LINE: &str = "line";

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Pause {
    until: Timestamp,
    length: Duration,
}

pub fn check_pause(credentials: &Credentials) -> Result<(), Failure> {
    match memo::get::<Pause>(&credentials.memo_key("pause")) {
        Some(Pause { until, .. }) if until > now() => Err(Failure::Wait(until)),
        _ => Ok(()),
    }
}

/// Holds back all calls with these credentials.
pub fn pause(credentials: &Credentials, limit: RateLimit) -> Failure {
    let now = now();
    let pause = memo::update(&credentials.memo_key("pause"), |last: Option<Pause>| {
        let length = match (&limit, last) {
            (RateLimit::For(length), _) => *length,
            // A request that was already on its way says nothing new.
            (RateLimit::Open, Some(last)) if now < last.until => return last,
            (RateLimit::Open, Some(last)) if now < last.until + FIRST_PAUSE => {
                (last.length * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE)
            }
            (RateLimit::Open, _) => FIRST_PAUSE,
        };
        last.filter(|last| last.until > now + length).unwrap_or(Pause { until: now + length, length })
    });
    pause.map_or_else(Failure::passing, |Pause { until, .. }| {
        log::warn(format!("GitHub's rate limit is reached; no call is made before {until:.0}"));
        Failure::Wait(until)
    })
}

/// The Applications that want to POST.
#[derive(Default, Serialize, Deserialize)]
struct Line {
    holder: Option<String>,
    free_at: Timestamp,
    /// The latest time that one of them was told to come back at.
    end: Timestamp,
}

/// The right to send one POST. Dropping it lets the next one go.
pub struct Turn {
    spent: bool,
}

impl Turn {
    /// Those that must wait are each told a time of their own, so that they do not all come back every second.
    pub fn take(key: &Key) -> Result<Self, Failure> {
        let (now, place) = (now(), format!("place:{key}"));
        let promised = memo::get::<Timestamp>(&place).filter(|time| *time > now);
        let mut wait = None;
        let update = |line: Option<Line>| {
            let mut line = line.unwrap_or_default();
            // A key never runs twice at once, so a turn that it still holds is from a run that was cut short.
            let is_free = line.free_at <= now || line.holder.as_deref() == Some(key.as_str());
            wait = if is_free {
                (line.holder, line.free_at) = (Some(key.to_string()), now + LONGEST_TURN);
                None
            } else if promised.is_some() {
                promised
            } else {
                line.end = (line.end + SPACING).max(if line.holder.is_some() { now + SPACING } else { line.free_at });
                Some(line.end)
            };
            line
        };
        memo::update(LINE, update).map_err(Failure::passing)?;
        match wait {
            Some(time) => Err(memo::set(&place, &time).map_or_else(Failure::passing, |()| Failure::Wait(time))),
            None => Ok(Self { spent: false }),
        }
    }

    pub fn spend(&mut self) {
        self.spent = true;
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let free_at = if self.spent { now() + SPACING } else { now() };
        _ = memo::update(LINE, |line: Option<Line>| Line { holder: None, free_at, ..line.unwrap_or_default() });
    }
}
