//! Why a key is queued.

use std::{fmt, sync::Arc};

use super::Priority;

#[derive(Clone, Default)]
pub(crate) enum Why {
    #[default]
    Start,
    Listed,
    Everything,
    Period,
    Again,
    Retry,
    /// A change or another key, in words.
    Event(Arc<String>),
}

impl Why {
    pub fn event(words: &[&str]) -> Self {
        Self::Event(Arc::new(words.join(" ")))
    }

    pub fn priority(&self) -> Priority {
        if matches!(self, Self::Listed | Self::Everything) { Priority::Background } else { Priority::Change }
    }

    /// The bytes that it keeps beyond itself.
    pub fn size(&self) -> usize {
        if let Self::Event(words) = self { 64 + words.len() } else { 0 }
    }
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Start => "the controller started",
            Self::Listed => "the controller started, and its object was there",
            Self::Everything => "all keys were queued",
            Self::Period => "its period came round",
            Self::Again => "it asked to run again",
            Self::Retry => "its last run did not succeed",
            Self::Event(words) => words,
        })
    }
}
