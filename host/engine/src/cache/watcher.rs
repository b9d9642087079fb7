//! Keeps a store in step with the API server: list, watch, and recover.

use std::{sync::Arc, time::Duration};

use davit_contract::{Cause, Error, Kind};
use futures::TryStreamExt;
use tokio::{
    sync::Notify,
    time::{Instant, sleep, sleep_until, timeout},
};
use tracing::{info, warn};

use super::{
    Health, ListReader, Scanned, Store,
    list::{ListMeta, unreadable},
    scanned::{number, unquote},
    view::Objects,
};
use crate::{
    cluster::{Body, Cluster, MAX_REPLY, REQUEST_LIMIT, Request, Status, Verb, error_from_reply, within},
    discovery::Discovery,
    rate::backoff,
    scan::Cursor,
};

const PAGE: u32 = 1000;
/// The server ends each watch within this range of seconds. One that outlasts it by [`SLACK`] is dead.
const WATCH_SECONDS: std::ops::Range<u64> = 30..50;
const SLACK: Duration = Duration::from_secs(10);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(5);
/// The least time between two lists that settle unknown outcomes.
const RELIST_SPACING: Duration = Duration::from_secs(30);

pub(super) struct Watcher {
    store: Arc<Store>,
    cluster: Arc<dyn Cluster>,
    discovery: Arc<Discovery>,
    labels: String,
    fields: String,
    /// The kind as the server names it.
    kind: Kind,
    /// The resourceVersion to resume from; `None` if a list is needed.
    position: Option<String>,
    next_relist: Instant,
    failures: u32,
}

impl Watcher {
    pub fn new(store: Arc<Store>, cluster: Arc<dyn Cluster>, discovery: Arc<Discovery>) -> Self {
        let (labels, fields, kind) =
            (store.spec.labels.to_string(), store.spec.fields.to_string(), store.spec.kind.clone());
        Self {
            store,
            cluster,
            discovery,
            labels,
            fields,
            kind,
            position: None,
            next_relist: Instant::now(),
            failures: 0,
        }
    }

    pub async fn run(mut self, retry: Arc<Notify>) {
        loop {
            let started = Instant::now();
            let result = self.follow().await;
            // A watch that ends at once counts as a failure too, or a broken server would be asked in a tight loop.
            self.failures = if started.elapsed() > LONGEST_RETRY { 0 } else { self.failures + 1 };
            if result.is_ok() && self.store.wants_list() {
                self.failures = 0;
            }
            let mut wait = Duration::ZERO;
            if let Err(error) = result {
                wait = Duration::from_secs(Status::of(&error).details.retry_after_seconds.min(60));
                self.report(error);
            }
            if self.failures > 0 {
                wait =
                    wait.max(backoff(FIRST_RETRY, LONGEST_RETRY, self.failures).mul_f64(0.5 + fastrand::f64() / 2.0));
            }
            if !wait.is_zero() {
                _ = timeout(wait, retry.notified()).await;
            }
        }
    }

    fn report(&mut self, error: Error) {
        let (kind, namespace) = (&self.store.spec.kind, &self.store.spec.namespace);
        let health = match error.cause {
            Cause::Expired => return self.position = None,
            Cause::NotServed => {
                self.position = None;
                self.discovery.forget(kind);
                return self.store.replace(Objects::new(), 0, Instant::now(), Health::NotServed);
            }
            _ if self.store.health().has_list() => Health::Stale(error.message.clone()),
            _ => Health::Failing(error.message.clone()),
        };
        if self.store.set_health(health) {
            warn!(%kind, namespace, "cannot watch: {}", error.message);
        }
    }

    async fn follow(&mut self) -> Result<(), Error> {
        let was_stale = matches!(self.store.health(), Health::Stale(_));
        if was_stale && self.position.is_some() && self.is_from_the_future().await? {
            self.position = None;
        }
        if self.position.is_none() || self.store.wants_list() {
            self.list().await?;
        }
        let timeout = Duration::from_secs(fastrand::u64(WATCH_SECONDS));
        let body = self.open(Verb::Watch { since: self.position.as_deref().unwrap_or_default(), timeout }).await?;
        self.store.set_health(Health::Live);
        if was_stale {
            info!(kind = %self.kind, namespace = self.store.spec.namespace, "watching again");
        }
        let (store, earliest) = (self.store.clone(), self.next_relist);
        tokio::select! {
            biased;
            () = store.list_wanted() => Ok(()),
            () = relist_due(&store, earliest) => {
                (self.position, self.next_relist) = (None, Instant::now() + RELIST_SPACING);
                Ok(())
            }
            ended = within(timeout + SLACK, self.read_events(body)) => ended,
        }
    }

    /// A server restored from a backup accepts a watch from a version that it has not reached, and stays silent.
    async fn is_from_the_future(&self) -> Result<bool, Error> {
        let now = self.page(1, "", &mut |_| {}).await?.resource_version;
        Ok(number::<u64>(now.as_bytes()) < self.position.as_ref().and_then(|position| number(position.as_bytes())))
    }

    async fn list(&mut self) -> Result<(), Error> {
        let served = self.discovery.find(&self.store.spec.kind, "").await?;
        if !served.namespaced && !self.store.spec.namespace.is_empty() {
            return Err(Cause::Invalid.error(format!("{} have no namespaces", served.kind)));
        }
        self.kind = served.kind.clone();
        let (started, mut entries, mut page) = (Instant::now(), Vec::new(), ListMeta::default());
        loop {
            let mut keep = |object: &Scanned| entries.push(self.store.entry_for(object, &self.kind));
            page = self.page(PAGE, &page.next, &mut keep).await?;
            if page.next.is_empty() {
                break;
            }
        }
        let objects = entries.into_iter().map(|entry| (entry.key.clone(), entry)).collect();
        self.store.replace(
            objects,
            number(page.resource_version.as_bytes()).unwrap_or_default(),
            started,
            Health::Live,
        );
        self.position = Some(page.resource_version);
        Ok(())
    }

    async fn page(&self, limit: u32, after: &str, item: &mut impl FnMut(&Scanned)) -> Result<ListMeta, Error> {
        let (mut body, mut reader) = (self.open(Verb::List { limit, after }).await?, ListReader::default());
        let read = async {
            while let Some(chunk) = body.try_next().await? {
                reader.push(&chunk, item)?;
            }
            reader.finish(item)
        };
        within(REQUEST_LIMIT, read).await
    }

    async fn open(&self, verb: Verb<'_>) -> Result<Body, Error> {
        let spec = &self.store.spec;
        let request = Request::new(verb, &spec.kind, &spec.namespace);
        let request =
            Request { labels: &self.labels, fields: &self.fields, metadata_only: spec.metadata_only, ..request };
        within(REQUEST_LIMIT, self.cluster.open(&request)).await
    }

    async fn read_events(&mut self, mut body: Body) -> Result<(), Error> {
        let mut partial = Vec::new();
        while let Some(chunk) = body.try_next().await? {
            let mut start = 0;
            for end in memchr::memchr_iter(b'\n', &chunk) {
                let line = &chunk[start..end];
                if partial.is_empty() {
                    self.event(line)?;
                } else {
                    partial.extend_from_slice(line);
                    self.event(&std::mem::take(&mut partial))?;
                }
                start = end + 1;
            }
            partial.extend_from_slice(&chunk[start..]);
            if partial.len() > MAX_REPLY {
                return Err(unreadable("an event is larger than 16 MiB"));
            }
        }
        Ok(())
    }

    fn event(&mut self, line: &[u8]) -> Result<(), Error> {
        let (mut kind, mut object) = (&b""[..], Scanned::default());
        let read = Cursor::new(line).members(|key, cursor| {
            match key {
                b"object" => object = Scanned::read(cursor)?,
                b"type" => kind = unquote(cursor.value()?),
                _ => _ = cursor.value()?,
            }
            Ok(())
        });
        if let Err(fault) = read {
            // Resuming would meet the same event again.
            self.position = None;
            return Err(unreadable(fault));
        }
        match kind {
            b"ADDED" | b"MODIFIED" => {
                self.store.apply(&object.key, object.version(), Some(self.store.entry_for(&object, &self.kind)));
            }
            b"DELETED" => self.store.apply(&object.key, object.version(), None),
            b"BOOKMARK" => self.store.bookmark(object.version()),
            _ => {
                let code = Status::parse(object.text).code;
                self.position.take_if(|_| code != 429);
                return Err(error_from_reply(code, object.text));
            }
        }
        self.position = Some(String::from_utf8_lossy(object.resource_version).into());
        Ok(())
    }
}

/// Returns when the store has an uncertainty that only a list can end, and not before `earliest`.
async fn relist_due(store: &Store, earliest: Instant) {
    loop {
        match store.relist_due().map(|due| due.max(earliest)) {
            Some(due) if due <= Instant::now() => return,
            Some(due) => sleep_until(due.min(Instant::now() + Duration::from_secs(1))).await,
            None => {
                store.doubted.notified().await;
                // Looking costs time in proportion to what is pending, and nothing comes due this soon.
                sleep(Duration::from_secs(1)).await;
            }
        }
    }
}
