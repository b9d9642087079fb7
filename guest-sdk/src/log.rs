//! The host's log. Each line gains the plugin, controller and key.

use std::fmt::Display;

pub use davit_contract::Level;

use crate::host::runtime;

/// Logs a message with named values.
pub fn with(level: Level, message: impl Display, fields: &[(&str, &dyn Display)]) {
    let fields: Vec<_> = fields.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    runtime::log(level, &message.to_string(), &fields);
}

/// Logs detail that is hidden by default.
pub fn debug(message: impl Display) {
    with(Level::Debug, message, &[]);
}

/// Logs normal progress.
pub fn info(message: impl Display) {
    with(Level::Info, message, &[]);
}

/// Logs something that may need attention.
pub fn warn(message: impl Display) {
    with(Level::Warn, message, &[]);
}

/// Logs a failure that is not returned as an error.
pub fn error(message: impl Display) {
    with(Level::Error, message, &[]);
}
