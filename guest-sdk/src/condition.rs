//! Status conditions.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// An entry of `status.conditions`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    /// What it is about, such as `Ready`.
    #[serde(rename = "type")]
    pub type_: String,
    /// `True`, `False` or `Unknown`.
    pub status: String,
    /// One CamelCase word for programs.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// A sentence for people. `None` leaves the field out, which some schemas refuse.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// When the status last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_transition_time: Option<Timestamp>,
    /// The `metadata.generation` that it speaks of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
}

impl Condition {
    /// A condition that is `True`, `False`, or with `None`, `Unknown`.
    pub fn new(type_: &str, holds: impl Into<Option<bool>>, reason: &str, message: impl Into<String>) -> Self {
        let status = holds.into().map_or("Unknown", |holds| if holds { "True" } else { "False" }).into();
        Self { type_: type_.into(), status, reason: reason.into(), message: Some(message.into()), ..Self::default() }
    }

    /// `True` or `False` as a bool; `None` for any other status.
    pub fn holds(&self) -> Option<bool> {
        match self.status.as_str() {
            "True" => Some(true),
            "False" => Some(false),
            _ => None,
        }
    }
}

/// The condition of this type.
pub fn find<'a>(conditions: &'a [Condition], type_: &str) -> Option<&'a Condition> {
    conditions.iter().find(|condition| condition.type_ == type_)
}

/// Puts `new` in the place of its type, or at the end. Its time is `now`, in whole seconds as the server stores it,
/// unless the status is as it was.
pub fn set(conditions: &mut Vec<Condition>, mut new: Condition, now: Timestamp) {
    let old = conditions.iter_mut().find(|old| old.type_ == new.type_);
    let since = old.as_ref().filter(|old| old.status == new.status).and_then(|old| old.last_transition_time);
    new.last_transition_time = since.or(Timestamp::from_second(now.as_second()).ok());
    match old {
        Some(old) => *old = new,
        None => conditions.push(new),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_moves_only_when_the_status_does() {
        let at = |text: &str| text.parse::<Timestamp>().unwrap();
        let mut conditions = vec![];
        set(&mut conditions, Condition::new("Ready", false, "A", ""), at("2026-01-01T09:00:00.5Z"));
        set(&mut conditions, Condition::new("Other", None, "B", ""), at("2026-01-01T09:10:00Z"));
        set(&mut conditions, Condition::new("Ready", false, "C", ""), at("2026-01-01T09:20:00Z"));
        assert_eq!(
            (&*conditions[0].reason, conditions[0].last_transition_time),
            ("C", Some(at("2026-01-01T09:00:00Z")))
        );
        set(&mut conditions, Condition::new("Ready", true, "D", ""), at("2026-01-01T09:30:00Z"));
        assert_eq!((conditions.len(), conditions[0].last_transition_time), (2, Some(at("2026-01-01T09:30:00Z"))));
    }
}
