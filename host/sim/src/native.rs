//! The engine's [`Guest`] for a plugin that is compiled into the test.

use std::{
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use async_trait::async_trait;
use davit_contract::{Ask, Cause, Native, Returned, Task};
use davit_engine::{Guest, Host, Trap, config::Limits};

/// How long a call may compute before it is taken for an endless loop. A debug build is no measure of `limits.cpu`.
const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct NativeGuest(pub Native);

#[async_trait]
impl Guest for NativeGuest {
    fn digest(&self) -> &str {
        "native"
    }

    fn fresh(&self) -> Arc<dyn Guest> {
        Arc::new(Self(self.0))
    }

    /// The plugin's calls block, so it gets a thread. This one waits for it, and the paused clock stands still.
    async fn run(&self, task: Task<'_>, host: Arc<dyn Host>, _: &Limits) -> Result<Returned, Trap> {
        let ((ask, asked), (answer, answers)) = (mpsc::channel::<Ask>(), mpsc::channel());
        let asker = move |question| {
            _ = ask.send(question);
            answers.recv().unwrap_or_else(|_| Err(Cause::Unavailable.error("the host has stopped")))
        };
        let (run, task) = (self.0.run, Owned::from(task));
        let call = thread::spawn(move || run(task.borrowed(), Box::new(asker)));
        loop {
            match asked.recv_timeout(PATIENCE) {
                Ok(question) => _ = answer.send(host.ask(question).await),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => return Err(Trap("was given up after computing for a minute".into())),
            }
        }
        call.join().map_err(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Trap(format!("panicked: {}", message.unwrap_or("no message")))
        })
    }
}

/// A [`Task`] that can move to another thread.
enum Owned {
    Identify,
    Describe(Vec<u8>),
    Reconcile(String, String),
    MapKeys(String, u32, Vec<u8>),
    IndexValues(String, String, Vec<u8>),
}

impl From<Task<'_>> for Owned {
    fn from(task: Task) -> Self {
        match task {
            Task::Identify => Self::Identify,
            Task::Describe { settings } => Self::Describe(settings.into()),
            Task::Reconcile { controller, key } => Self::Reconcile(controller.into(), key.into()),
            Task::MapKeys { controller, watch, object } => Self::MapKeys(controller.into(), watch, object.into()),
            Task::IndexValues { controller, index, object } => {
                Self::IndexValues(controller.into(), index.into(), object.into())
            }
        }
    }
}

impl Owned {
    fn borrowed(&self) -> Task<'_> {
        match self {
            Self::Identify => Task::Identify,
            Self::Describe(settings) => Task::Describe { settings },
            Self::Reconcile(controller, key) => Task::Reconcile { controller, key },
            Self::MapKeys(controller, watch, object) => Task::MapKeys { controller, watch: *watch, object },
            Self::IndexValues(controller, index, object) => Task::IndexValues { controller, index, object },
        }
    }
}
