//! Reading many objects, a page at a time.

use davit_contract::{Cause, Error, Page, Query, Read, Selector, Source, Target};
use serde::{Deserialize, Serialize};

use super::{Call, get::is_same, send::check_place};
use crate::{
    cache::{Entry, ListReader, Scanned},
    cluster::{Request, Verb, too_large},
    controller::Feed,
    fields::Fields,
    grant::Access,
};

/// A page ends at whichever comes first.
const PAGE_ITEMS: usize = 500;
const PAGE_BYTES: usize = 1 << 20;
/// The most objects that one use of an index asks the server about. With more in doubt, it fails until a relist.
const MAX_LOOKUPS: usize = 64;

/// Where a list goes on. A list over several granted namespaces takes them one at a time.
#[derive(Serialize, Deserialize)]
struct Position {
    namespace: String,
    place: Place,
}

#[derive(Serialize, Deserialize)]
enum Place {
    Start,
    AfterKey(String),
    /// The server's `continue` token.
    Continue(String),
}

/// Some items, and where their namespace goes on.
type Part = (Vec<Vec<u8>>, Option<Place>);

/// A query with its selectors parsed.
struct Listing<'a> {
    query: &'a Query,
    read: Read,
    labels: Selector,
    fields: Fields,
}

impl Call {
    pub(super) async fn list(&self, query: &Query, read: Read) -> Result<Page, Error> {
        let invalid = |why: String| Cause::Invalid.error(why);
        check_place(&query.kind, &query.namespace)?;
        let labels = query.labels.parse().map_err(|error| invalid(format!("{error}")))?;
        let listing = Listing { query, read, labels, fields: Fields::parse(&query.fields).map_err(invalid)? };

        let (kind, name) = (&query.kind, listing.fields.name().unwrap_or_default());
        let access = Access { verb: "list", group: kind.group(), plural: &kind.plural, subresource: "", name };
        let mut namespaces = match &*query.namespace {
            "" => self.account().config().grants.reach(&access).into_namespaces(),
            _ => vec![query.namespace.clone()],
        };
        let position = match &query.after {
            Some(token) => serde_json::from_str(token).map_err(|_| invalid("`after` is not a page's `next`".into()))?,
            None => Position { namespace: namespaces.first().cloned().unwrap_or_default(), place: Place::Start },
        };
        check_place(kind, &position.namespace)?;
        self.account().check(&access, &position.namespace)?;

        let watches: Vec<_> =
            self.controller.watches.read().iter().filter(|w| is_same(&w.declared.kind, kind)).cloned().collect();
        let feed = watches
            .iter()
            .filter_map(|watched| watched.feed(&position.namespace))
            .find(|feed| listing.is_served_by(feed));
        let (items, place) = match self.page_from_cache(&listing, feed, &position).await? {
            Some(page) => page,
            None => {
                self.note(format_args!("live"));
                Box::pin(self.page_from_server(&listing, feed, &position)).await?
            }
        };
        namespaces.retain(|namespace| *namespace > position.namespace);
        let next = match place {
            Some(place) => Some(Position { place, ..position }),
            None => namespaces.into_iter().next().map(|namespace| Position { namespace, place: Place::Start }),
        };
        Ok(Page { items, next: next.and_then(|next| serde_json::to_string(&next).ok()) })
    }

    /// `None` if the server must answer.
    async fn page_from_cache(
        &self,
        listing: &Listing<'_>,
        feed: Option<&Feed>,
        at: &Position,
    ) -> Result<Option<Part>, Error> {
        let Listing { query, read, labels, fields } = listing;
        let prefix = crate::key(&at.namespace, "");
        let (feed, after) = match (feed, &at.place) {
            (Some(feed), Place::AfterKey(key)) => (feed, Some(key.as_str())),
            (Some(feed), Place::Start) if feed.store.check(&prefix).is_ok() => (feed, None),
            (_, Place::AfterKey(_)) => return Err(Cause::Expired.error("the list cannot go on; start it again")),
            (Some(feed), _) if query.index.is_some() => {
                Box::pin(self.inform(listing, feed, &prefix)).await?;
                (feed, None)
            }
            (None, _) if query.index.is_some() => {
                return Err(
                    Cause::Invalid.error(format!("no watch of {} with that index covers the query", query.kind))
                );
            }
            _ => return Ok(None),
        };

        let wanted = |entry: &Entry| fields.admits(&entry.key) && entry.matches(labels);
        let entries = match query.index.as_ref().and_then(|(name, value)| Some((feed.index(name)?, value))) {
            Some((index, value)) => {
                index.select((&self.controller, &feed.store), value, (&prefix, after), PAGE_ITEMS, wanted).await?
            }
            None => feed.store.select(&prefix, after, PAGE_ITEMS, wanted),
        };
        let (mut items, mut bytes) = (Vec::with_capacity(entries.len()), 0);
        for entry in &entries {
            self.saw_cached(&query.kind, entry);
            items.push(entry.json(read.metadata_only));
            bytes += items[items.len() - 1].len();
            if items.len() == PAGE_ITEMS || bytes >= PAGE_BYTES {
                return Ok(Some((items, Some(Place::AfterKey(entry.key.to_string())))));
            }
        }
        Ok(Some((items, None)))
    }

    /// The server has no indexes. So it is asked about what the cache is unsure of, and the replies correct the cache.
    async fn inform(&self, listing: &Listing<'_>, feed: &Feed, prefix: &str) -> Result<(), Error> {
        let kind = &listing.query.kind;
        self.served(kind, "").await?;
        let behind = || Cause::Unavailable.error(format!("the cache of {kind} is catching up"));
        let read = Read { source: Source::Auto, metadata_only: false };
        for key in feed.store.uncertain(prefix).filter(|keys| keys.len() <= MAX_LOOKUPS).ok_or_else(behind)? {
            let (namespace, name) = crate::split_key(&key);
            let target = Target {
                kind: kind.clone(),
                namespace: namespace.into(),
                name: name.into(),
                subresource: String::new(),
            };
            if !name.is_empty() {
                self.admit("get", &target)?;
                Error::optional(self.get_live(&target, &key, read).await)?;
                continue;
            }
            // A create that left the name to the server.
            let all = Listing { query: listing.query, read, labels: Selector::default(), fields: Fields::default() };
            let mut next = Some(Place::Start);
            while let Some(place) = next {
                next =
                    self.page_from_server(&all, Some(feed), &Position { namespace: namespace.into(), place }).await?.1;
            }
        }
        if feed.store.is_informed(prefix) { Ok(()) } else { Err(behind()) }
    }

    async fn page_from_server(&self, listing: &Listing<'_>, feed: Option<&Feed>, at: &Position) -> Result<Part, Error> {
        let (kind, read) = (&listing.query.kind, listing.read);
        let served = self.served(kind, "").await?;
        if !served.namespaced && !at.namespace.is_empty() {
            return Err(Cause::Invalid.error(format!("{kind} have no namespace")));
        }
        let (mut labels, mut fields) = (listing.labels.clone(), listing.fields.to_string());
        // The cache is in doubt, and the list must still leave out what the watch would.
        if let Some(spec) = feed.map(|feed| &feed.store.spec) {
            labels = labels.and(&spec.labels);
            fields = format!("{fields},{}", spec.fields);
        }
        let (labels, after) = (&labels.to_string(), if let Place::Continue(token) = &at.place { token } else { "" });
        let mut reply = None;
        for limit in [PAGE_ITEMS as u32, 50, 4] {
            let request = Request::new(Verb::List { limit, after }, kind, &at.namespace);
            reply = self
                .send(&Request {
                    user: &self.account().user,
                    labels,
                    fields: &fields,
                    metadata_only: read.metadata_only,
                    ..request
                })
                .await?;
            if reply.is_some() {
                break;
            }
        }

        let (mut items, mut reader) = (vec![], ListReader::default());
        let mut keep = |object: &Scanned| {
            let stores = self.account().shared.caches.holding(kind, &object.key);
            stores.iter().for_each(|store| store.observe(object, &served.kind, read.metadata_only, None));
            self.saw(kind, "", object.text);
            items.push(object.for_guest(&served.kind, read.source == Source::Live));
        };
        reader.push(&reply.ok_or_else(too_large)?, &mut keep)?;
        let next = reader.finish(&mut keep)?.next;
        Ok((items, (!next.is_empty()).then_some(Place::Continue(next))))
    }
}

impl Listing<'_> {
    fn is_served_by(&self, feed: &Feed) -> bool {
        let spec = &feed.store.spec;
        // An index is over what its watch selects, and no more.
        let complete = match (&self.query.index, self.read.source) {
            (_, Source::Live) => false,
            (Some((name, _)), _) => feed.index(name).is_some(),
            (None, Source::Watched) => true,
            (None, Source::Auto) => spec.labels.includes(&self.labels) && spec.fields.includes(&self.fields),
        };
        complete && spec.fields.can_filter(&self.fields) && (self.read.metadata_only || !spec.metadata_only)
    }
}
