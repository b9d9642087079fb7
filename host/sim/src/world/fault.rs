//! What can go wrong with one write.

use std::{fmt, future::pending};

use davit_contract::{Cause, Error};
use davit_engine::error_from_reply;
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::Notify;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    /// Someone else changed the object first.
    Conflict,
    Error,
    LostReply,
    CrashBefore,
    CrashAfter,
}

impl Fault {
    pub const ALL: [Self; 5] = [Self::Conflict, Self::Error, Self::LostReply, Self::CrashBefore, Self::CrashAfter];
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Conflict => "a conflict at",
            Self::Error => "an error at",
            Self::LostReply => "a lost reply to",
            Self::CrashBefore => "a crash before",
            Self::CrashAfter => "a crash after",
        })
    }
}

/// A write that the plugin tried, to the cluster or over HTTP.
#[derive(Clone)]
pub(crate) struct Attempt {
    pub line: String,
    pub to_cluster: bool,
}

/// Counts writes, and spoils at most one.
#[derive(Default)]
pub(crate) struct Injector {
    pub attempts: Mutex<Vec<Attempt>>,
    /// The position of the write, and its fault. It is taken when it strikes.
    pub plan: Mutex<Option<(usize, Fault)>>,
    pub crashed: Notify,
}

impl Injector {
    /// Does `write`, unless the plan says otherwise. `interfere` changes the object as another writer would.
    pub async fn pass<T>(
        &self,
        attempt: Attempt,
        write: impl Future<Output = Result<T, Error>>,
        interfere: impl Future<Output = ()>,
    ) -> Result<T, Error> {
        let fault = {
            let mut attempts = self.attempts.lock();
            attempts.push(attempt);
            self.plan.lock().take_if(|(position, _)| *position + 1 == attempts.len())
        };
        let refuse = |code: u16, reason: &str, message: &str| {
            let status = json!({"kind": "Status", "code": code, "reason": reason, "message": message});
            Err(error_from_reply(code, status.to_string().as_bytes()))
        };
        match fault.map(|(_, fault)| fault) {
            None => return write.await,
            Some(Fault::Conflict) => {
                interfere.await;
                return refuse(409, "Conflict", "injected: the object has been modified");
            }
            Some(Fault::Error) => return refuse(500, "InternalError", "injected: the server failed"),
            Some(Fault::LostReply) => {
                _ = write.await;
                return Err(Cause::Unavailable.error("injected: the connection broke"));
            }
            Some(Fault::CrashBefore) => {}
            Some(Fault::CrashAfter) => _ = write.await,
        }
        self.crashed.notify_one();
        pending().await
    }
}
