//! ImageStreams: importing their tags, fetching signatures, and updating what follows a tag.

mod import;
mod reference;
mod registry;
pub mod resolve;
mod signatures;
mod trigger;

pub use self::{reference::Reference, registry::Logins, resolve::Source, trigger::Target};
use crate::frame::Entry;

pub const CONTROLLERS: &[Entry] =
    &[(trigger::NAME, trigger::declare), (import::NAME, import::declare), (signatures::NAME, signatures::declare)];
