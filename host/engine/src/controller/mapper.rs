//! Works off a controller's backlog: calls `map-keys`, and queues all keys.

use std::sync::{Arc, atomic::Ordering::SeqCst};

use davit_contract::{Keys, Returned, Task};
use tracing::warn;

use super::{Controller, worker::Breather};
use crate::{
    cache::Entry,
    call::{Call, Purpose},
    queue::Why,
};

enum Job {
    Map(u32, Arc<Entry>, Why),
    All { why: Why, remap: bool },
}

pub(super) async fn run(controller: Arc<Controller>) {
    let (inbox, mut breather) = (&controller.inbox, Breather::default());
    let mut ready = inbox.ready.subscribe();
    loop {
        // `map-keys` may read the caches.
        _ = ready.wait_for(|ready| *ready).await;
        let job = {
            let mut backlog = inbox.backlog.lock();
            let job = match backlog.all_keys.take() {
                Some(why) => Some(Job::All { why, remap: std::mem::take(&mut backlog.overflowed) }),
                None => backlog.to_map.pop_front().map(|(watch, entry, why)| Job::Map(watch, entry, why)),
            };
            if backlog.to_map.is_empty() && backlog.to_map.capacity() > 1024 {
                backlog.to_map.shrink_to_fit();
            }
            inbox.in_hand.store(job.iter().count(), SeqCst);
            job
        };
        match job {
            Some(Job::Map(watch, entry, why)) => Box::pin(map(&controller, watch, &entry, why)).await,
            Some(Job::All { why, remap }) => queue_all(&controller, &why, remap),
            None => inbox.backlog_grew.notified().await,
        }
        breather.breathe().await;
    }
}

fn queue_all(controller: &Controller, why: &Why, remap: bool) {
    controller.push_constants(why);
    let watches = controller.watches.read().clone();
    let by_object = watches.iter().filter(|watched| match watched.declared.keys {
        Keys::Itself | Keys::Owner(_) | Keys::Namespace => true,
        Keys::Custom => remap,
        Keys::Nothing | Keys::Constant(_) | Keys::All => false,
    });
    for feed in by_object.flat_map(|watched| &watched.feeds) {
        for entry in feed.store.all() {
            feed.route.push_keys(&entry, why);
            feed.route.push_for_mapping(&entry, &Why::Listed);
        }
    }
}

async fn map(controller: &Arc<Controller>, watch: u32, entry: &Arc<Entry>, why: Why) {
    let call = Call::new(controller, entry.key.clone(), Purpose::Map);
    let kind = controller.watches.read()[watch as usize].declared.kind.clone();
    call.saw_cached(&kind, entry);
    let task = Task::MapKeys { controller: &controller.declared.name, watch, object: &entry.json(false) };
    let queued = call.run(task).await.and_then(|returned| match returned {
        Returned::Strings(keys) => call.enqueue(&controller.inbox.queue, keys?, &why).map_err(|error| error.message),
        _ => Err("it returned no keys".into()),
    });
    if let Err(error) = queued {
        let account = &controller.code.account;
        if account.may_log() {
            let (plugin, controller) = (&account.name, &controller.declared.name);
            let key = call.shown(&entry.key);
            warn!(plugin, controller, key, "cannot map {kind} {key}, so all keys are queued: {}", call.shown(&error));
        }
        controller.inbox.queue_all(Why::Everything);
    }
}
