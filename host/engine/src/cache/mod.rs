//! Shared watches and the bytes that they keep.

mod codec;
mod entry;
mod list;
mod registry;
mod scanned;
mod store;
mod view;
mod watcher;

pub(crate) use entry::{Entry, Receipt, hash};
pub(crate) use list::{ListReader, unreadable};
pub(crate) use registry::{Caches, Subscription};
pub(crate) use scanned::Scanned;
pub(crate) use store::{Health, Spec, Store, Subscriber};
pub(crate) use view::Unsure;
