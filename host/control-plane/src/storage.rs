//! The API server's data, reached through etcd's JSON gateway.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::Client;
use serde_json::{Value, json};

use crate::Error;

/// etcd's limit on the operations of one transaction.
const BATCH: usize = 128;
/// The API server's record of itself, which it renews.
const IDENTITY: &[u8] = b"/registry/leases/kube-system/apiserver-";

/// What lies under a [bare](crate::Options::bare) control plane.
pub struct Storage {
    pub(crate) client: Client,
    pub(crate) url: String,
}

/// Everything that was stored at one time. Keys and values are in base64, as the gateway has them.
pub struct Checkpoint(BTreeMap<String, String>);

impl Storage {
    /// A number that every change raises.
    pub async fn revision(&self) -> Result<u64, Error> {
        let reply = self.call("range", json!({"key": BASE64_STANDARD.encode("/"), "count_only": true})).await?;
        Ok(revision(&reply))
    }

    pub async fn checkpoint(&self) -> Result<Checkpoint, Error> {
        let mut entries = self.entries(json!({})).await?;
        entries.retain(|key, _| !BASE64_STANDARD.decode(key).is_ok_and(|key| key.starts_with(IDENTITY)));
        Ok(Checkpoint(entries))
    }

    /// Undoes all changes since a checkpoint. No finalizer or validation stands in the way.
    pub async fn rewind(&self, to: &Checkpoint) -> Result<(), Error> {
        let (Checkpoint(then), Checkpoint(now)) = (to, self.checkpoint().await?);
        let added = now.keys().filter(|key| !then.contains_key(*key));
        let changed = then.iter().filter(|(key, value)| now.get(*key) != Some(value));
        let deletes = added.map(|key| json!({"request_delete_range": {"key": key}}));
        let puts = changed.map(|(key, value)| json!({"request_put": {"key": key, "value": value}}));
        for operations in deletes.chain(puts).collect::<Vec<_>>().chunks(BATCH) {
            self.call("txn", json!({"success": operations})).await?;
        }
        Ok(())
    }

    /// Sets metadata that no client may, on the object that has this resourceVersion. Returns its new resourceVersion,
    /// or `None` if it has changed since.
    pub async fn stamp(&self, version: &str, metadata: &Value) -> Result<Option<u64>, Error> {
        let mut entries = self.entries(json!({"min_mod_revision": version, "max_mod_revision": version})).await?;
        let Some((key, stored)) = entries.pop_first() else { return Ok(None) };
        let object = BASE64_STANDARD.decode(stored).ok().and_then(|json| serde_json::from_slice::<Value>(&json).ok());
        let mut object = object.ok_or_else(|| Error::Object("an object is not stored as JSON".into()))?;
        for (name, value) in metadata.as_object().into_iter().flatten() {
            object["metadata"][name] = value.clone();
        }
        let unchanged = json!({"key": key, "target": "MOD", "result": "EQUAL", "mod_revision": version});
        let put = json!({"request_put": {"key": key, "value": BASE64_STANDARD.encode(object.to_string())}});
        let reply = self.call("txn", json!({"compare": [unchanged], "success": [put]})).await?;
        Ok((reply["succeeded"] == true).then(|| revision(&reply)))
    }

    async fn entries(&self, mut filter: Value) -> Result<BTreeMap<String, String>, Error> {
        filter["key"] = BASE64_STANDARD.encode("/registry/").into();
        filter["range_end"] = BASE64_STANDARD.encode("/registry0").into();
        let reply = self.call("range", filter).await?;
        let pair = |entry: &Value| Some((entry["key"].as_str()?.into(), entry["value"].as_str()?.into()));
        Ok(reply["kvs"].as_array().into_iter().flatten().filter_map(pair).collect())
    }

    async fn call(&self, method: &str, body: Value) -> Result<Value, Error> {
        let request = self.client.post(format!("{}/v3/kv/{method}", self.url)).body(body.to_string());
        let reply = request.send().await?.error_for_status()?.bytes().await?;
        serde_json::from_slice(&reply).map_err(|error| Error::Object(format!("cannot read etcd's reply: {error}")))
    }
}

fn revision(reply: &Value) -> u64 {
    reply["header"]["revision"].as_str().and_then(|number| number.parse().ok()).unwrap_or_default()
}
