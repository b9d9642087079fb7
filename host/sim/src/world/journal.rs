//! What the plugin has done.

use std::sync::Arc;

use async_trait::async_trait;
use davit_contract::{Answer, Ask, Error, Returned, Task};
use davit_engine::{Guest, Host, Trap, config::Limits};
use serde_json::{Map, Value, json};

use super::Tap;

#[derive(Clone, Default)]
pub struct Journal {
    pub writes: Vec<Written>,
    /// Repeats are listed once.
    pub events: indexmap::IndexSet<Value>,
    pub http: Vec<Value>,
    pub logs: Vec<Value>,
    pub traps: Vec<String>,
    /// HTTP requests that had no canned reply.
    pub unanswered: Vec<String>,
}

/// A write that the server took.
#[derive(Clone)]
pub struct Written {
    /// Such as `update Pod/status shop/a`.
    pub line: String,
    pub before: Value,
    pub after: Value,
}

/// A guest, or its host, whose logs and traps go in the journal.
pub(super) struct Overheard<T: ?Sized>(pub Arc<T>, pub Arc<Tap>);

#[async_trait]
impl Guest for Overheard<dyn Guest> {
    fn digest(&self) -> &str {
        self.0.digest()
    }

    fn fresh(&self) -> Arc<dyn Guest> {
        Arc::new(Self(self.0.fresh(), self.1.clone()))
    }

    async fn run(&self, task: Task<'_>, host: Arc<dyn Host>, limits: &Limits) -> Result<Returned, Trap> {
        let returned = self.0.run(task, Arc::new(Overheard(host, self.1.clone())), limits).await;
        returned.inspect_err(|trap| self.1.journal.lock().traps.push(format!("the plugin {trap}")))
    }
}

#[async_trait]
impl Host for Overheard<dyn Host> {
    async fn ask(&self, ask: Ask) -> Result<Answer, Error> {
        if let Ask::Log(level, message, fields) = &ask {
            let fields: Map<_, _> = fields.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
            let level = json!(level).as_str().map(str::to_lowercase);
            self.1.journal.lock().logs.push(json!({"level": level, "message": message, "fields": fields}));
        }
        self.0.ask(ask).await
    }
}
