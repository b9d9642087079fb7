//! When a stream with scheduled tags has its turn.
//!
//! Each stream has its own moment in the interval, so turns stay spread out even after a restart.

use std::time::Duration;

use davit_sdk::{memo, now, prelude::*};

use crate::{loose::ImageStream, names, settings::Settings};

/// The time, in milliseconds, at which the shared bucket of turns is full again.
const BUCKET: &str = "import/bucket";

/// Times are seconds since 1970.
pub struct Schedule {
    entry: String,
    interval: i64,
    moment: i64,
    per_minute: i64,
}

impl Schedule {
    pub fn of(settings: &Settings, stream: &ImageStream) -> Option<Self> {
        (!settings.disable_scheduled_import && stream.tags().any(|tag| stream.is_scheduled(tag))).then(|| Self {
            entry: format!("import/turn/{}", stream.metadata.uid),
            interval: settings
                .scheduled_image_import_minimum_interval_seconds
                .map_or(900, |seconds| seconds.get().into()),
            moment: i64::from_str_radix(&names::hash(stream.key().as_str()), 16).unwrap_or_default(),
            per_minute: settings.max_scheduled_image_imports_per_minute.unwrap_or(60).into(),
        })
    }

    fn due(&self) -> Option<i64> {
        memo::get(&self.entry)
    }

    /// Whether its turn has come, and the rate allows it.
    pub fn take_turn(&self) -> Result<bool> {
        if self.due().is_none_or(|due| due > now().as_second()) || self.per_minute <= 0 {
            return Ok(self.per_minute < 0 && self.due().is_some_and(|due| due <= now().as_second()));
        }
        let (time, mut has_token) = (now().as_millisecond(), false);
        memo::update(BUCKET, |full_at: Option<i64>| {
            let (before, cost) = (full_at.unwrap_or(0).max(time), 60_000 / self.per_minute);
            // It holds two minutes' worth.
            has_token = before + cost - time <= 120_000;
            if has_token { before + cost } else { before }
        })?;
        Ok(has_token)
    }

    /// Notes a pass that succeeded, and returns the time until the next turn.
    pub fn advance(&self, had_turn: bool, has_imported: bool) -> Result<Duration> {
        let time = now().as_second();
        let to_moment = self.interval - (time - self.moment).rem_euclid(self.interval);
        let due = match self.due() {
            Some(due) if due > time && !has_imported => due,
            // Without a token, it comes back sooner than the streams that had one.
            Some(due) if due <= time && !had_turn && !has_imported => time + 1 + self.moment % self.interval.min(600),
            _ if has_imported && to_moment < self.interval / 2 => time + self.interval,
            _ => time + to_moment,
        };
        memo::set(&self.entry, &due)?;
        Ok(Duration::from_secs((due - time).unsigned_abs()))
    }
}
