//! Reading one object.

use std::sync::Arc;

use davit_contract::{Cause, Error, Kind, Read, Source, Target};

use super::Call;
use crate::{
    cache::{Entry, Health, Scanned, Store, Unsure},
    cluster::{Request, Verb, too_large},
    scan::find,
    split_key,
};

impl Call {
    pub(super) async fn get(&self, target: &Target, read: Read) -> Result<Vec<u8>, Error> {
        let key = self.admit("get", target)?;
        let cached = match read.source {
            Source::Auto | Source::Watched if target.subresource.is_empty() => self.cached(&target.kind, &key, read),
            _ => Err(Unsure),
        };
        let entry = match cached {
            Ok(Some(entry)) => Some(entry),
            // A key of the wrong form finds nothing in a cache; it must not pass for an absent object.
            Ok(None) => Box::pin(self.locate(target)).await.map(|_| None)?,
            Err(Unsure) => {
                self.note(format_args!("live"));
                return Box::pin(self.get_live(target, &key, read)).await;
            }
        };
        let entry = entry.ok_or_else(|| not_found(target))?;
        self.note(format_args!("version {}", entry.version));
        if !read.metadata_only {
            self.saw_cached(&target.kind, &entry);
        }
        Ok(entry.json(read.metadata_only))
    }

    /// Calls `visit` with each of the controller's stores that could hold this key.
    fn each_store(&self, kind: &Kind, key: &str, mut visit: impl FnMut(&Store)) {
        let watches = self.controller.watches.read();
        let of_kind = watches.iter().filter(|watched| is_same(&watched.declared.kind, kind));
        let feeds = of_kind.filter_map(|watched| watched.feed(split_key(key).0));
        feeds.filter(|feed| feed.store.spec.fields.admits(key)).for_each(|feed| visit(&feed.store));
    }

    /// What the controller's watches say of an object. If they disagree, one of them lags, and it may be the one that
    /// will not queue this key again.
    pub(super) fn cached(&self, kind: &Kind, key: &str, read: Read) -> Result<Option<Arc<Entry>>, Unsure> {
        let (mut usable, mut versions, mut unsure) = (None, None, false);
        let mut absent = false;
        let mut outside_selectors = false;
        self.each_store(kind, key, |store| match store.get(key) {
            Err(Unsure) => unsure = true,
            Ok(None) if store.spec.is_selective() => outside_selectors = true,
            Ok(None) => absent = true,
            Ok(Some(entry)) => {
                unsure |= versions.replace(entry.version).is_some_and(|other| other != entry.version);
                if read.metadata_only || !store.spec.metadata_only {
                    usable = Some(entry);
                }
            }
        });
        match (usable, versions) {
            _ if unsure => Err(Unsure),
            (Some(entry), _) if !absent => Ok(Some(entry)),
            (None, None) if absent || (outside_selectors && read.source == Source::Watched) => Ok(None),
            _ => Err(Unsure),
        }
    }

    /// The cached object, if it is fit to prove that a write would change nothing.
    pub(super) fn current(&self, kind: &Kind, key: &str) -> Option<Arc<Entry>> {
        let mut connected = true;
        self.each_store(kind, key, |store| connected &= store.health() == Health::Live);
        self.cached(kind, key, Read { source: Source::Auto, metadata_only: false }).ok().flatten().filter(|_| connected)
    }

    pub(super) async fn get_live(&self, target: &Target, key: &str, read: Read) -> Result<Vec<u8>, Error> {
        let served = self.locate(target).await?;
        let is_object = matches!(&*target.subresource, "" | "status");
        if is_object && read.source == Source::Watched && !self.is_selected(target, key).await? {
            return Err(not_found(target));
        }
        // Taken before the request: an object cached during it may be newer than the answer.
        let stores = if is_object { self.account().shared.caches.holding(&target.kind, key) } else { vec![] };
        let held: Vec<_> = stores.iter().map(|store| store.best(key)).collect();

        let reply = self.send(&self.request(Verb::Get, target)).await.inspect_err(|error| {
            for (store, entry) in stores.iter().zip(&held).filter(|_| error.cause == Cause::NotFound) {
                entry.iter().for_each(|entry| store.bury(key, entry.uid));
            }
        });
        let reply = reply?.ok_or_else(too_large)?;
        self.saw(&target.kind, &target.subresource, &reply);
        let Some(object) = Scanned::parse(&reply).ok().filter(|_| is_object) else { return Ok(reply) };
        // Or a write that follows from this read could be skipped on the word of an older cache.
        stores.iter().for_each(|store| store.observe(&object, &served.kind, false, None));
        Ok(object.for_guest(&served.kind, read.source == Source::Live))
    }

    /// The selectors of the controller's watches that could hold this key.
    fn selectors(&self, kind: &Kind, key: &str) -> Vec<(String, String)> {
        let mut selectors = vec![];
        self.each_store(kind, key, |store| {
            selectors.push((store.spec.labels.to_string(), store.spec.fields.to_string()))
        });
        selectors
    }

    /// With its cache in doubt, a `watched` read must still leave out what the watches would. The server judges that.
    async fn is_selected(&self, target: &Target, key: &str) -> Result<bool, Error> {
        let selectors = self.selectors(&target.kind, key);
        if selectors.is_empty() || selectors.iter().any(|(labels, fields)| labels.is_empty() && fields.is_empty()) {
            return Ok(true);
        }
        let name = target.name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        for (labels, fields) in &selectors {
            let fields = &format!("metadata.name={name},{fields}");
            let request = Request {
                name: "",
                labels,
                fields,
                metadata_only: true,
                ..self.request(Verb::List { limit: 0, after: "" }, target)
            };
            let reply = self.send(&request).await?.unwrap_or_default();
            if find(&reply, &["items"]).is_some_and(|items| items.contains(&b'{')) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn not_found(target: &Target) -> Error {
    Cause::NotFound.error(format!("{} {:?} not found", target.kind, target.name))
}

pub(super) fn is_same(a: &Kind, b: &Kind) -> bool {
    a.plural == b.plural && a.api_version == b.api_version
}
