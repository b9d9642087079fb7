//! The benchmark's workloads on kube-rs. Usage: `KUBECONFIG=FILE kube-rs-peer WORKLOAD [ARGUMENTS]`

mod custom;
#[path = "../../digest.rs"]
mod digest;
mod mirror;
mod narrow;
mod progress;
mod ring;
mod sync_pods;

use std::{env, fmt::Debug, sync::Arc, time::Duration};

use anyhow::{Result, bail};
use futures::{Stream, StreamExt};
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api, Client, Resource,
    runtime::{
        Controller, WatchStreamExt,
        controller::{self, Action},
        reflector::{self, Store},
        watcher,
    },
};
use serde::de::DeserializeOwned;

/// What a watch and a controller ask of a type.
trait Object: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static {}

impl<K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static> Object for K {}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Cluster(#[from] kube::Error),
    #[error(transparent)]
    Cache(#[from] reflector::store::WriterDropped),
    #[error("the Secret belongs to something else")]
    NotOurs,
}

#[tokio::main]
async fn main() -> Result<()> {
    let client = Client::try_default().await?;
    progress::serve()?;
    let arguments: Vec<_> = env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["sync-pods"] => sync_pods::run::<Pod>(client).await,
        ["sync-pods-narrow"] => sync_pods::run::<narrow::Pod>(client).await,
        ["sync-custom"] => sync_pods::run::<custom::Replica>(client).await,
        ["mirror"] => mirror::run(client).await,
        ["ring", own, next] => ring::run(client, own, next).await,
        _ => bail!("there is no workload {arguments:?}"),
    }
    Ok(())
}

/// A cache without managedFields, and the objects that change in it.
fn cache<K: Object>(
    api: Api<K>,
    config: watcher::Config,
) -> (Store<K>, impl Stream<Item = watcher::Result<K>> + Send + use<K>) {
    let (store, writer) = reflector::store();
    let events = watcher(api, config).default_backoff();
    (store, events.modify(|object| object.meta_mut().managed_fields = None).reflect(writer).touched_objects())
}

/// Runs a controller with 16 workers.
async fn drive<K: Object, C, F>(controller: Controller<K>, context: C, reconcile: fn(Arc<K>, Arc<C>) -> F)
where
    F: Future<Output = Result<(), Error>> + Send + 'static,
{
    let counted = move |object, context| {
        let work = progress::count(reconcile(object, context));
        async { work.await.map(|()| Action::await_change()) }
    };
    controller
        .with_config(controller::Config::default().concurrency(16))
        .run(counted, |_, _, _| Action::requeue(Duration::from_secs(1)), Arc::new(context))
        .for_each(async |outcome| {
            if let Err(error) = outcome {
                eprintln!("{error:?}");
            }
        })
        .await;
}
