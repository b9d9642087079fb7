//! When changes show in a watch of the harness's own.

use std::{collections::HashMap, sync::Arc, time::Instant};

use anyhow::{Context, Result};
use davit_tests::{block_on, eventually};
use parking_lot::Mutex;
use serde_json::Value;
use tokio_util::task::AbortOnDropHandle;

use crate::server::Server;

pub struct Arrivals {
    /// When each value was first seen.
    times: Arc<Mutex<HashMap<String, Instant>>>,
    _watch: AbortOnDropHandle<Result<()>>,
}

impl Arrivals {
    /// Watches a collection from now on, for values under this key of `data`.
    pub fn watch(server: &Server, collection: &str, key: &'static str) -> Result<Self> {
        let (admin, times) = (server.cluster.admin(), Arc::new(Mutex::new(HashMap::new())));
        let now = server.cluster.get(&format!("{collection}?limit=1"))["metadata"]["resourceVersion"].take();
        let url =
            format!("{}{collection}?watch=true&resourceVersion={}", admin.url(), now.as_str().context("no version")?);
        let (request, seen) = (admin.anonymous().get(url).bearer_auth(server.admin_token()?), times.clone());
        let mut reply = block_on(async { request.send().await })?.error_for_status()?;
        let follow = async move {
            let mut rest = vec![];
            while let Some(chunk) = reply.chunk().await? {
                let now = Instant::now();
                rest.extend_from_slice(&chunk);
                while let Some(end) = rest.iter().position(|byte| *byte == b'\n') {
                    if let Value::String(value) =
                        serde_json::from_slice::<Value>(&rest[..end])?["object"]["data"][key].take()
                    {
                        seen.lock().entry(value).or_insert(now);
                    }
                    rest.drain(..=end);
                }
            }
            Ok(())
        };
        Ok(block_on(async { Self { times, _watch: AbortOnDropHandle::new(tokio::spawn(follow)) } }))
    }

    /// Waits for a value.
    pub fn of(&self, value: &str) -> Instant {
        eventually(&format!("the value {value}"), || self.times.lock().get(value).copied())
    }
}

/// The 99th percentile of the times between pairs, in ms.
pub fn p99(pairs: impl Iterator<Item = (Instant, Instant)>) -> f64 {
    let mut times: Vec<_> = pairs.map(|(from, to)| to - from).collect();
    times.sort_unstable();
    times[(times.len() * 99).div_ceil(100) - 1].as_secs_f64() * 1000.0
}
