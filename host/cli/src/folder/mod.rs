//! The plugin folder: what is in it, and keeping the engine in step with it.

mod follower;
mod last_good;
mod loader;
mod scan;

pub use follower::Follower;
pub use loader::{Loader, load_module};
pub use scan::{Found, config_for, scan};
