//! One call of a guest, and the host's side of each import that it uses.

mod event;
mod fight;
mod get;
mod list;
mod outside;
mod rehearse;
mod send;
mod trace;
mod watch;
mod write;

use std::sync::Arc;

use async_trait::async_trait;
use davit_contract::{Answer, Ask, Cause, Error, Kind, Level, Returned, Task};
pub(crate) use event::RecentEvents;
pub(crate) use fight::Fights;
pub(crate) use outside::RecentSecrets;
use parking_lot::Mutex;
pub(crate) use rehearse::Printed;
use tracing::{debug, error, info, warn};

use crate::{
    Host, Key,
    cache::Entry,
    controller::Controller,
    description::check_key,
    guest,
    plugin::{Account, count},
    printable,
    queue::{KEY_OVERHEAD, Queue, Why},
    redact::{REDACTED, Secrets, redact},
};

pub(crate) const MAX_KEY: usize = 1024;
/// Bytes for the waiting keys that a plugin has queued itself: 500,000 of the usual length.
const MAX_INVENTED: usize = 128 << 20;
/// Bytes of the secrets that one call has handled. Past that they are let go, and none of its text is shown.
const MAX_SEEN: usize = 32 << 20;
const MAX_RANDOM: u32 = 64 << 10;
/// How much of a text is searched for secrets. Far less of it is shown.
const MAX_SEARCHED: usize = 64 << 10;

/// Which export is running, and so what it may do.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Reconcile,
    /// It may read.
    Map,
    /// It may only log.
    Index,
}

pub(crate) struct Call {
    controller: Arc<Controller>,
    key: Key,
    purpose: Purpose,
    seen: Mutex<Seen>,
    trace: Mutex<trace::Trace>,
}

/// The Secrets and tokens that a call has handled. They are decoded only if it has something to print.
#[derive(Default)]
struct Seen {
    cached: Vec<Arc<Entry>>,
    texts: Vec<Vec<u8>>,
    secrets: Secrets,
    overflowed: bool,
}

impl Call {
    pub fn new(controller: &Arc<Controller>, key: Key, purpose: Purpose) -> Arc<Self> {
        Arc::new(Self { controller: controller.clone(), key, purpose, seen: Mutex::default(), trace: Mutex::default() })
    }

    pub async fn run(self: &Arc<Self>, task: Task<'_>) -> Result<Returned, String> {
        let code = &self.controller.code;
        guest::run(&*code.guest, task, self.clone(), &code.limits).await.map_err(|trap| {
            count(&code.account.counts.traps);
            format!("the plugin {trap}")
        })
    }

    /// Text that came from the guest, as it may be printed.
    pub fn shown(&self, text: &str) -> String {
        printable(&self.redacted(text))
    }

    fn redacted(&self, text: &str) -> String {
        let mut seen = self.seen.lock();
        seen.decode();
        if seen.overflowed {
            return format!("{REDACTED}, as the call has handled more than 32 MiB of secrets");
        }
        redact(&text[..text.floor_char_boundary(MAX_SEARCHED)], &[&seen.secrets, &self.account().secrets.read()])
    }

    pub fn saw_cached(&self, kind: &Kind, entry: &Arc<Entry>) {
        if kind.plural == "secrets" {
            let mut seen = self.seen.lock();
            seen.cached.push(entry.clone());
            seen.decode_if_grown();
        }
    }

    fn saw(&self, kind: &Kind, subresource: &str, json: &[u8]) {
        if matches!(&*kind.plural, "secrets" | "tokenreviews") || subresource == "token" {
            let mut seen = self.seen.lock();
            seen.texts.push(json.into());
            seen.decode_if_grown();
        }
    }

    pub fn enqueue(&self, queue: &Queue, keys: Vec<String>, why: &Why) -> Result<(), Error> {
        keys.iter().try_for_each(|key| check_key(key)).map_err(|why| Cause::OverLimit.error(why))?;
        let waiting = self.controller.code.queues.values().map(|queue| queue.depth().invented);
        if waiting.chain(keys.iter().map(|key| key.len() + KEY_OVERHEAD)).sum::<usize>() > MAX_INVENTED {
            return Err(Cause::OverLimit.error("the keys that a plugin has queued may take 128 MiB while they wait"));
        }
        keys.into_iter().for_each(|key| queue.push_invented(key.into(), why.clone()));
        Ok(())
    }

    fn account(&self) -> &Account {
        &self.controller.code.account
    }

    fn permit(&self, ask: &Ask) -> Result<(), Error> {
        match (self.purpose, ask) {
            (Purpose::Reconcile, _) | (_, Ask::Name | Ask::Settings | Ask::Log(..) | Ask::Now) => Ok(()),
            (Purpose::Map, Ask::Get(..) | Ask::List(..) | Ask::Discover(_) | Ask::MemoGet(_)) => Ok(()),
            (Purpose::Map, _) => Err(Cause::Denied.error("`map-keys` may only read")),
            (Purpose::Index, _) => Err(Cause::Denied.error("`index-values` may use nothing but its arguments")),
        }
    }

    /// What waits is boxed, so that the common calls, which do not, stay cheap.
    async fn answer(&self, ask: Ask) -> Result<Answer, Error> {
        self.permit(&ask)?;
        let (code, account) = (&self.controller.code, self.account());
        Ok(match ask {
            Ask::Get(target, read) => self.get(&target, read).await?.into(),
            Ask::List(query, read) => Box::pin(self.list(&query, read)).await?.into(),
            Ask::Write(write) => Box::pin(self.write(write)).await?.into(),
            Ask::Emit(event) => Box::pin(self.emit(event)).await?.into(),
            Ask::Discover(group) => {
                account.pace().await;
                Box::pin(account.shared.discovery.group(&group)).await?.into()
            }
            Ask::WatchMetadata(kind, key) => Box::pin(self.watch_metadata(kind, key)).await?.into(),
            Ask::Name => account.name.as_bytes().to_vec().into(),
            Ask::Settings => code.settings.clone().into(),
            Ask::Enqueue(controller, keys) => {
                let queue = code.queues.get(&controller);
                let queue =
                    queue.ok_or_else(|| Cause::NotFound.error(format!("no controller {controller:?} is running")))?;
                let by = &self.key[..self.key.floor_char_boundary(100)];
                self.enqueue(
                    queue,
                    keys,
                    &Why::event(&[&self.controller.declared.name, "queued it while running", by]),
                )?
                .into()
            }
            Ask::Log(level, message, fields) => {
                self.log(level, message, &fields);
                ().into()
            }
            Ask::SetStatus(line) => {
                self.controller.report.lock().status_line = (!line.is_empty()).then(|| self.shown(&line));
                ().into()
            }
            Ask::Now => (account.shared.outside.now().as_nanos() as u64).into(),
            Ask::Random(length) if length > MAX_RANDOM => {
                return Err(Cause::OverLimit.error("`random` gives up to 64 KiB"));
            }
            Ask::Random(length) => {
                let mut bytes = vec![0; length as usize];
                account.shared.outside.random(&mut bytes).map(|()| bytes)?.into()
            }
            Ask::MemoGet(key) => account.memo.lock().get(&key).cloned().into(),
            Ask::MemoSet(key, value) => account.memo.lock().set(key, value)?.into(),
            Ask::MemoSwap(key, expected, value) => {
                let mut memo = account.memo.lock();
                (memo.get(&key) == expected.as_ref() && memo.set(key, value).map(|()| true)?).into()
            }
            Ask::Secret(name) => Box::pin(self.secret(&name)).await?.into(),
            Ask::Http(request) => Box::pin(self.http(request)).await?.into(),
            Ask::Resolve(host) => Box::pin(self.resolve(&host)).await?.into(),
        })
    }

    fn log(&self, level: Level, mut line: String, fields: &[(String, String)]) {
        if (level == Level::Debug && !tracing::enabled!(tracing::Level::DEBUG)) || !self.account().may_log() {
            return;
        }
        fields.iter().take(64).for_each(|(name, value)| line.extend([" ", name, "=", value]));
        let (plugin, controller) = (&self.account().name, &self.controller.declared.name);
        let (key, line) = (self.shown(&self.key), self.shown(&line));
        match level {
            Level::Debug => debug!(plugin, controller, key, "{line}"),
            Level::Info => info!(plugin, controller, key, "{line}"),
            Level::Warn => warn!(plugin, controller, key, "{line}"),
            Level::Error => error!(plugin, controller, key, "{line}"),
        }
    }
}

#[async_trait]
impl Host for Call {
    async fn ask(&self, ask: Ask) -> Result<Answer, Error> {
        self.trace_ask(&ask);
        let answer = self.answer(ask).await;
        self.trace_answer(&answer);
        if answer.as_ref().is_err_and(|error| error.cause == Cause::Denied) {
            count(&self.account().counts.denials);
        }
        answer
    }
}

impl Seen {
    fn decode(&mut self) {
        let (cached, texts) = (std::mem::take(&mut self.cached), std::mem::take(&mut self.texts));
        for json in cached.iter().map(|entry| entry.json(false)).chain(texts) {
            self.keep(|secrets| secrets.add_object(&json));
        }
    }

    fn keep(&mut self, add: impl FnOnce(&mut Secrets)) {
        if !self.overflowed {
            add(&mut self.secrets);
        }
        if self.secrets.size() > MAX_SEEN {
            (self.secrets, self.overflowed) = (Secrets::default(), true);
        }
    }

    /// Decoding drops repeats, so a call that reads one Secret without end takes no more memory.
    fn decode_if_grown(&mut self) {
        if self.cached.len() > 100_000 || self.texts.len() > 16 {
            self.decode();
        }
    }
}
