//! Why a call to the host failed.

use davit_contract::Cause;
use serde_json::Value;

/// A failed call. Match on [`Error::cause`]; `?` turns the rest into a retry.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(davit_contract::Error);

impl Error {
    /// The class of failure.
    pub fn cause(&self) -> Cause {
        self.0.cause
    }

    /// The API server's `Status`, if it sent one.
    pub fn status(&self) -> Option<Value> {
        serde_json::from_slice(self.0.status.as_deref()?).ok()
    }

    pub(crate) fn invalid(message: String) -> Self {
        Self(Cause::Invalid.error(message))
    }
}

impl From<davit_contract::Error> for Error {
    fn from(error: davit_contract::Error) -> Self {
        Self(error)
    }
}
