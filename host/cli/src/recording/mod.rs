//! Recording reconciles, and repeating them offline.
//!
//! On the way out: `recorder` copies a reconcile's calls, `calls` puts them in the `format`, `redact` takes the
//! secrets out and `file` writes them. On the way back: `reader` reads them, and `player` answers a module from them.

mod calls;
mod compare;
mod file;
mod format;
mod player;
mod reader;
mod reads;
mod recorder;
mod redact;
mod stand_in;
#[cfg(test)]
mod tests;
mod writer;

pub use file::older;
pub use format::{Plugin, Reconcile};
pub use player::{Difference, replay};
pub use reader::Reader;
pub use recorder::{Options, Recorder};
