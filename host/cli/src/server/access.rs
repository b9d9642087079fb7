//! Asks the API server whose a token is, and whether they may get a path.

use std::{collections::HashMap, sync::Arc, time::Duration};

use davit_cluster::ApiServer;
use davit_contract::Error;
use http::{StatusCode, header, request::Parts};
use parking_lot::Mutex;
use serde_json::json;
use tokio::time::{Instant, sleep};
use tracing::warn;

use super::routes::Refusal;
use crate::review;

const ALLOWED_FOR: Duration = Duration::from_secs(300);
/// Short, so that a role which has just been bound soon works.
const REFUSED_FOR: Duration = Duration::from_secs(5);
const REMEMBERED: usize = 1024;
/// Anyone can send tokens, and must not be able to flood the API server through the host.
const SPACING: Duration = Duration::from_millis(20);
const UNKNOWN: Refusal = (StatusCode::UNAUTHORIZED, "a valid bearer token is needed");

type Verdict = Result<(), Refusal>;

pub(super) struct Gate {
    cluster: Arc<ApiServer>,
    /// By a digest of the path and the token, with the time until which each holds.
    verdicts: Mutex<HashMap<String, (Instant, Verdict)>>,
    turn: tokio::sync::Mutex<()>,
}

impl Gate {
    pub fn new(cluster: Arc<ApiServer>) -> Self {
        Self { cluster, verdicts: Mutex::default(), turn: Default::default() }
    }

    pub async fn admit(&self, request: &Parts) -> Verdict {
        let credentials =
            request.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let (_, token) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or(UNKNOWN)?;
        let (path, token) = (request.uri.path(), token.trim());
        let id = davit_registry::digest(format!("{path} {token}").as_bytes());
        if let Some((_, verdict)) = self.verdicts.lock().get(&id).filter(|(until, _)| Instant::now() < *until) {
            return *verdict;
        }
        {
            let _turn = self.turn.lock().await;
            sleep(SPACING).await;
        }
        let verdict = self.ask(token, path).await.map_err(|error| {
            warn!("cannot check a token: {}", error.message);
            (StatusCode::SERVICE_UNAVAILABLE, "the API server could not check the token")
        })?;
        let (mut verdicts, now) = (self.verdicts.lock(), Instant::now());
        verdicts.retain(|_, (until, _)| now < *until);
        if verdicts.len() < REMEMBERED {
            verdicts.insert(id, (now + if verdict.is_ok() { ALLOWED_FOR } else { REFUSED_FOR }, verdict));
        }
        verdict
    }

    async fn ask(&self, token: &str, path: &str) -> Result<Verdict, Error> {
        let Some(user) = review::user_of(&self.cluster, token).await? else { return Ok(Err(UNKNOWN)) };
        let question = json!({
            "user": user["username"], "uid": user["uid"], "groups": user["groups"], "extra": user["extra"],
            "nonResourceAttributes": {"verb": "get", "path": path},
        });
        let forbidden =
            (StatusCode::FORBIDDEN, "this user may not get this path; it needs a role with nonResourceURLs");
        Ok(review::is_allowed(&self.cluster, question).await?.then_some(()).ok_or(forbidden))
    }
}
