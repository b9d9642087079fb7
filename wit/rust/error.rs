//! Making errors.

use crate::{Cause, Error};

impl Cause {
    /// An error that did not come from the API server.
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { cause: self, message: message.into(), status: None }
    }
}

impl Error {
    /// Turns "not found" into `None`.
    pub fn optional<T>(result: Result<T, Self>) -> Result<Option<T>, Self> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.cause == Cause::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }
}
