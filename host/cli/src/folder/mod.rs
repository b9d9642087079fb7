//! The plugin folder: what is in it, and keeping the engine in step with it.

mod follower;
mod last_good;
mod loader;
mod scan;

pub use follower::Follower;
pub use last_good::LastGood;
pub use loader::Loader;
pub use scan::{Found, config_for, read_limited, scan};
