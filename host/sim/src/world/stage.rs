//! The cluster that a test runs on.

use std::time::Duration;

use davit_contract::Error;
use davit_engine::{Cluster, config::Config};

use crate::MemoryCluster;

/// A [`Cluster`] whose calls never wait on the test's runtime, whose clock is paused.
pub trait Stage: Cluster {
    /// Tells the watches of all that has changed.
    fn catch_up(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Gives a plugin the roles that its grant calls for.
    fn authorize(&self, _plugin: &str, _config: &Config) -> Result<(), Error> {
        Ok(())
    }

    /// What was asked of it that it does not model.
    fn unmodelled(&self) -> Vec<String> {
        vec![]
    }

    /// For a real cluster, how long its own controllers may take to do what the simulator does at once.
    fn lag(&self) -> Option<Duration> {
        None
    }
}

impl Stage for MemoryCluster {
    fn unmodelled(&self) -> Vec<String> {
        MemoryCluster::unmodelled(self)
    }
}
