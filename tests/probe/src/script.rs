//! Runs the steps in a ConfigMap's `steps`, and logs what each returned.

use std::{hint::black_box, time::Duration};

use davit_sdk::{Dynamic, Error, Kind, event, log, outside, prelude::*};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{ConfigMap, Settings, kind, raw};

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Step {
    op: String,
    kind: [String; 3],
    key: String,
    body: Value,
    text: String,
    namespace: String,
    labels: String,
    team: Option<String>,
    subresource: String,
    manager: Option<String>,
    live: bool,
    /// A JSON pointer to what is logged of an object; its name by default.
    show: Option<String>,
    /// It is repeated so often, or until it fails, with its number in place of `#` in `key`, `text` and `body`.
    times: Option<u32>,
    /// `text` is repeated so often.
    long: Option<usize>,
}

pub fn run(_: &Settings, script: ConfigMap) -> Result<Action> {
    let steps: Vec<Step> = serde_json::from_str(&script.data["steps"])?;
    let failure = |error: Error| json!({"cause": error.cause(), "message": error.to_string()});
    let results: Value = steps.iter().map(|step| step.repeat(&script).unwrap_or_else(failure)).collect();
    if steps.iter().any(|step| step.op == "again") {
        return Ok(Again(Duration::ZERO));
    }
    log::info(format!("{} gave {results} .", script.metadata.name));
    Ok(Done)
}

pub fn spin() -> ! {
    loop {
        black_box(());
    }
}

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(recurse(depth + 1)) + 1 }
}

impl Step {
    fn repeat(&self, script: &ConfigMap) -> Result<Value, Error> {
        let whole = Self { text: self.text.repeat(self.long.unwrap_or(1)), ..self.clone() };
        let Some(times) = self.times else { return whole.run(script) };
        (0..times).try_fold(Value::Null, |_, number| {
            let fill = |text: &str| text.replacen('#', &number.to_string(), 1);
            let body = serde_json::from_str(&fill(&self.body.to_string())).unwrap_or_default();
            Self { key: fill(&self.key), text: fill(&whole.text), body, ..self.clone() }.run(script)
        })
    }

    fn run(&self, script: &ConfigMap) -> Result<Value, Error> {
        let mut api =
            Api::dynamic(kind(&self.kind)).within(&self.namespace).labels(&self.labels).subresource(&self.subresource);
        api = self.manager.iter().fold(api, |api, manager| api.manager(manager));
        api = self.team.iter().fold(api, |api, team| api.indexed(&self.kind[2], team));
        api = if self.live { api.live() } else { api };
        let show = |object: Dynamic| {
            object.pointer(self.show.as_deref().unwrap_or("/metadata/name")).cloned().unwrap_or_default()
        };
        let (key, body) = (self.key.as_str(), Dynamic(self.body.clone()));
        Ok(match self.op.as_str() {
            "get" => api.get(key)?.map(show).into(),
            "list" => api.list()?.into_iter().map(show).collect(),
            "count" => api.items().try_fold(0, |count, item| item.map(|_| count + 1))?.into(),
            "apply" => show(api.apply(&body)?),
            "create" => show(api.create(&body)?),
            "rewrite" => api.get(key)?.map(|object| api.update(&object)).transpose()?.map(show).into(),
            "patch" => show(api.merge_patch(key, &body)?),
            "json-patch" => show(api.json_patch(key, &body)?),
            "delete" => api.delete_with(key, &body.as_object().cloned().unwrap_or_default())?.into(),
            "token" => {
                let accounts = Api::dynamic(Kind::new("v1", "ServiceAccount", "serviceaccounts")).subresource("token");
                accounts.post::<Value>(key, &json!({"spec": {}}))?["status"]["token"].is_string().into()
            }
            "discover" => davit_sdk::discover(&self.text)?.into_iter().map(|served| served.kind.plural).collect(),
            "watch" => {
                davit_sdk::watch_metadata(&kind(&self.kind), &if key.is_empty() { script.key() } else { key.into() })?
                    .into()
            }
            "raw" => {
                let place = [&self.namespace, &self.key, &self.subresource].map(String::clone);
                raw::call(kind(&self.kind), place, (!self.text.is_empty()).then_some(self.text.as_bytes()))
            }
            "enqueue" => {
                let keys = (0..1000).map(|number| format!("{}{number}", self.text).into());
                davit_sdk::enqueue(&self.labels, keys)?.into()
            }
            "memo" => davit_sdk::memo::set(key, &self.text).is_ok().into(),
            "post" => outside::Request::new("POST", &self.text).send()?.status.into(),
            "recurse" => recurse(0).into(),
            "again" => Value::Null,
            "event" => {
                event::warning(script, "Probed", &self.text);
                Value::Null
            }
            "secret" => outside::secret(&self.text)?
                .map(|value| format!("{} bytes: {}", value.len(), String::from_utf8_lossy(&value)))
                .into(),
            "http" => outside::Request::new("GET", &self.text).send()?.status.into(),
            "fetch" => {
                let mut request = outside::Request::new("GET", &self.text);
                for (name, value) in self.body["headers"].as_object().into_iter().flatten() {
                    request = request.header(name, value.as_str().unwrap_or_default());
                }
                if let Some(timeout) = self.body["timeout"].as_u64() {
                    request = request.timeout(Duration::from_millis(timeout));
                }
                let body = request.send()?.body;
                if body.len() > 100 { body.len().into() } else { String::from_utf8_lossy(&body).into() }
            }
            "resolve" => outside::resolve(&self.text)?.iter().any(|address| address.is_loopback()).into(),
            "log" => {
                log::info(&self.text);
                Value::Null
            }
            "spin" => spin(),
            "leak" => loop {
                black_box(vec![1_u8; 1 << 20]).leak();
            },
            "grow" => black_box(vec![1_u8; 100 << 20]).len().into(),
            _ => panic!("{}", self.text),
        })
    }
}
