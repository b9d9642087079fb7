//! One call of a guest, and the host's side of each import that it uses.

mod event;
mod get;
mod list;
mod outside;
mod send;
mod write;

use std::sync::Arc;

use async_trait::async_trait;
use davit_contract::{Answer, Ask, Cause, Changes, Error, Keys, Kind, Level, Returned, Scope, Task, Watch};
pub(crate) use event::RecentEvents;
pub(crate) use outside::RecentSecrets;
use parking_lot::Mutex;
use tracing::{debug, error, info, warn};

use crate::{
    Host, Key,
    cache::Entry,
    controller::Controller,
    description::{check_key, check_kind},
    grant::{Access, watch_right},
    guest,
    plugin::{Account, count},
    printable,
    queue::{Priority, Queue},
    redact::{Secrets, redact},
};

pub(crate) const MAX_KEY: usize = 1024;
/// With this many keys waiting, a plugin may add no more by itself.
const MAX_QUEUED: usize = 500_000;
const MAX_ADDED_WATCHES: usize = 2048;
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
}

/// The Secrets and tokens that a call has handled. They are decoded only if it has something to print.
#[derive(Default)]
struct Seen {
    cached: Vec<Arc<Entry>>,
    texts: Vec<Vec<u8>>,
    secrets: Secrets,
}

impl Call {
    pub fn new(controller: &Arc<Controller>, key: Key, purpose: Purpose) -> Arc<Self> {
        Arc::new(Self { controller: controller.clone(), key, purpose, seen: Mutex::default() })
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

    pub fn enqueue(&self, queue: &Queue, keys: Vec<String>, priority: Priority) -> Result<(), Error> {
        keys.iter().try_for_each(|key| check_key(key)).map_err(|why| Cause::OverLimit.error(why))?;
        let depth = queue.depth();
        if depth.queued + depth.delayed + keys.len() > MAX_QUEUED {
            return Err(Cause::OverLimit.error(format!("a controller may have {MAX_QUEUED} keys waiting")));
        }
        keys.into_iter().for_each(|key| queue.push(key.into(), priority));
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
                self.enqueue(queue, keys, Priority::Change)?.into()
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

    async fn watch_metadata(&self, kind: Kind, key: String) -> Result<(), Error> {
        check_kind(&kind).and(check_key(&key)).map_err(|why| Cause::Invalid.error(why))?;
        let (account, none) = (self.account(), String::new);
        let (scope, changes, keys) = (Scope::Granted, Changes::Any, Keys::Constant(key));
        let watch = Watch {
            kind,
            scope,
            labels: none(),
            fields: none(),
            metadata_only: true,
            optional: true,
            changes,
            keys,
            indexes: vec![],
        };
        let (config, kind) = (account.config(), &watch.kind);
        if config.grants.reach_of(&watch_right(&watch)).is_nowhere() {
            for verb in ["get", "list", "watch"] {
                account.check(
                    &Access { verb, group: kind.group(), plural: &kind.plural, subresource: "", name: "" },
                    "",
                )?;
            }
        }
        self.served(kind, "").await?;
        if self.controller.watches.read().len() >= MAX_ADDED_WATCHES {
            return Err(Cause::OverLimit.error(format!("a controller may have {MAX_ADDED_WATCHES} watches")));
        }
        self.controller.add_watch(watch, &account.config().grants);
        Ok(())
    }
}

#[async_trait]
impl Host for Call {
    async fn ask(&self, ask: Ask) -> Result<Answer, Error> {
        let answer = self.answer(ask).await;
        if answer.as_ref().is_err_and(|error| error.cause == Cause::Denied) {
            count(&self.account().counts.denials);
        }
        answer
    }
}

impl Seen {
    fn decode(&mut self) {
        self.cached.drain(..).for_each(|entry| self.secrets.add_object(&entry.json(false)));
        self.texts.drain(..).for_each(|json| self.secrets.add_object(&json));
    }

    /// Decoding drops repeats, so a call that reads one Secret without end takes no more memory.
    fn decode_if_grown(&mut self) {
        if self.cached.len() > 100_000 || self.texts.len() > 16 {
            self.decode();
        }
    }
}
