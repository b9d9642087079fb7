//! A controller that copies a value from a source to a target, and holds the engine to its promises as it goes.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use davit_contract::*;
use davit_engine::{Guest, Host, Request, Trap, Verb, config, exchange};
use davit_sim::MemoryCluster;
use fastrand::Rng;
use parking_lot::Mutex;
use serde_json::{Value, json};

pub const SOURCES: [&str; 2] = ["ConfigMap", "configmaps"];
pub const TARGETS: [&str; 2] = ["ServiceAccount", "serviceaccounts"];

fn kind([name, plural]: [&str; 2]) -> Kind {
    Kind::new("v1", name, plural)
}

/// Writes as someone else, and does not mind failing.
pub async fn write(cluster: &MemoryCluster, of: [&str; 2], name: &str, operation: Operation, mut body: Value) {
    if let Operation::Apply(_) = operation {
        (body["apiVersion"], body["kind"], body["metadata"]["name"]) = ("v1".into(), of[0].into(), name.into());
    }
    _ = exchange::<Value>(
        cluster,
        &Request { name, ..Request::new(Verb::write(operation, &body), &kind(of), "default") },
    )
    .await;
}

pub async fn read(cluster: &MemoryCluster, of: [&str; 2], name: &str) -> Value {
    exchange(cluster, &Request { name, ..Request::new(Verb::Get, &kind(of), "default") }).await.unwrap_or_default()
}

fn version(object: &Value) -> u64 {
    object["metadata"]["resourceVersion"].as_str().map_or(0, |version| version.parse().unwrap())
}

/// What all versions on all replicas share.
pub struct Judge {
    cluster: Arc<MemoryCluster>,
    running: Mutex<HashSet<String>>,
    /// The last acknowledged state of each target, and whether that was its deletion.
    acknowledged: Mutex<HashMap<String, (Value, bool)>>,
    pub faults: Mutex<Vec<String>>,
    /// No more traps.
    pub is_calm: Mutex<bool>,
}

impl Judge {
    pub fn new(cluster: Arc<MemoryCluster>) -> Self {
        let (running, acknowledged, faults, is_calm) = Default::default();
        Self { cluster, running, acknowledged, faults, is_calm }
    }

    /// A read may lag behind others' writes, but never behind the plugin's own.
    async fn check_read(&self, name: &str, how: &str, seen: &Value) {
        let Some((own, was_deleted)) = self.acknowledged.lock().get(name).cloned() else { return };
        let is_older = match seen {
            Value::Null => {
                !was_deleted && read(&self.cluster, TARGETS, name).await["metadata"]["uid"] == own["metadata"]["uid"]
            }
            _ => version(seen) < version(&own) || (was_deleted && seen["metadata"]["uid"] == own["metadata"]["uid"]),
        };
        self.faults.lock().extend(is_older.then(|| format!("{how} gave {seen} after {own}, deleted: {was_deleted}")));
    }
}

struct Running<'a>(&'a Judge, &'a str);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.running.lock().remove(self.1);
    }
}

#[derive(Clone)]
pub struct Mirror {
    pub digest: String,
    pub judge: Arc<Judge>,
    pub random: Arc<Mutex<Rng>>,
}

impl Mirror {
    async fn reconcile(&self, name: &str, host: &dyn Host) -> Result<(), Error> {
        let target =
            |of| Target { kind: kind(of), namespace: "default".into(), name: name.into(), subresource: String::new() };
        let parse = |answer: Answer| serde_json::from_slice::<Value>(&Vec::<u8>::try_from(answer).unwrap()).unwrap();
        let read = Read { source: Source::Auto, metadata_only: false };
        let get = async |of| {
            Error::optional(host.ask(Ask::Get(target(of), read)).await).map(|it| it.map(parse).unwrap_or_default())
        };
        let look = async || {
            for index in [None, Some(("name".to_owned(), name.to_owned()))] {
                let (how, none) = (if index.is_some() { "an index" } else { "a list" }, String::new);
                let query = Query {
                    kind: kind(TARGETS),
                    namespace: "default".into(),
                    labels: none(),
                    fields: none(),
                    index,
                    after: None,
                };
                let page = Page::try_from(host.ask(Ask::List(query, read)).await?).unwrap();
                let mut items = page.items.iter().map(|item| serde_json::from_slice::<Value>(item).unwrap());
                self.judge
                    .check_read(name, how, &items.find(|item| item["metadata"]["name"] == name).unwrap_or_default())
                    .await;
            }
            let seen = get(TARGETS).await?;
            self.judge.check_read(name, "a get", &seen).await;
            Ok::<_, Error>(seen)
        };
        let (source, copy) = (get(SOURCES).await?, look().await?);
        let pause = self.random.lock().u64(..200);
        tokio::time::sleep(Duration::from_millis(pause)).await;

        let labels = json!({"metadata": {"name": name, "labels": source["data"]}});
        let (operation, body) = match (&source, &copy) {
            (Value::Null, Value::Null) => return Ok(()),
            (Value::Null, _) => (Operation::Delete, json!({"preconditions": {"uid": copy["metadata"]["uid"]}})),
            _ if copy.is_null() || name < "3" => (Operation::Apply(true), labels),
            _ => (Operation::MergePatch, labels),
        };
        let write = Write { target: target(TARGETS), operation, body: body.to_string().into(), manager: None };
        let (reply, is_delete) = (parse(host.ask(Ask::Write(write)).await?), operation == Operation::Delete);
        self.judge.acknowledged.lock().insert(name.into(), (if is_delete { copy } else { reply }, is_delete));
        look().await.map(drop)
    }
}

#[async_trait]
impl Guest for Mirror {
    fn digest(&self) -> &str {
        &self.digest
    }

    fn fresh(&self) -> Arc<dyn Guest> {
        Arc::new(self.clone())
    }

    async fn run(&self, task: Task<'_>, host: Arc<dyn Host>, _: &config::Limits) -> Result<Returned, Trap> {
        let key = match task {
            Task::Reconcile { key, .. } => key,
            Task::Identify => return Ok(Returned::About(About { version: "1".into(), settings_schema: vec![] })),
            _ => return Ok(Returned::Description(Ok(describe()))),
        };
        if !self.judge.running.lock().insert(key.into()) {
            self.judge.faults.lock().push(format!("{key} ran twice at once"));
        }
        let _running = Running(&self.judge, key);
        let result = self.reconcile(key.trim_start_matches("default/"), &*host).await;
        if !*self.judge.is_calm.lock() && self.random.lock().u8(..20) == 0 {
            return Err(Trap("trapped".into()));
        }
        Ok(Returned::Outcome(result.map_or_else(|error| Outcome::Retry(error.message), |()| Outcome::Done)))
    }
}

fn describe() -> Description {
    let watch = |of, indexes| Watch {
        kind: kind(of),
        scope: Scope::Granted,
        labels: String::new(),
        fields: String::new(),
        metadata_only: false,
        optional: false,
        changes: Changes::Any,
        keys: Keys::Itself,
        indexes,
    };
    let by_name = Index { name: "name".into(), path: Some("/metadata/name".into()) };
    let controller = Controller {
        name: "mirror".into(),
        skipped: None,
        watches: vec![watch(SOURCES, vec![]), watch(TARGETS, vec![by_name])],
        workers: Some(4),
        startup_key: None,
        periodic_keys: vec![],
        resync: None,
    };
    let (rights, http, dns, finalizers, field_managers) = Default::default();
    let limits = Limits { memory: None, cpu: None, timeout: None };
    Description { controllers: vec![controller], rights, http, dns, finalizers, field_managers, limits }
}
