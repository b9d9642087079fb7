//! Keeps a Secret with the data of each ConfigMap labelled `mirror=true`.

use std::sync::Arc;

use k8s_openapi::{
    ByteString,
    api::core::v1::{ConfigMap, Secret},
};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{ObjectMeta, Patch, PatchParams},
    runtime::{
        Controller,
        reflector::{ObjectRef, Store},
        watcher,
    },
};

use crate::{Error, cache, drive};

struct Context {
    client: Client,
    secrets: Store<Secret>,
}

pub async fn run(client: Client) {
    let (sources, source_changes) =
        cache::<ConfigMap>(Api::all(client.clone()), watcher::Config::default().labels("mirror=true"));
    let (secrets, secret_changes) = cache(Api::all(client.clone()), watcher::Config::default());
    let controller = Controller::for_stream(source_changes, sources).owns_stream(secret_changes);
    drive(controller, Context { client, secrets }, mirror).await;
}

async fn mirror(source: Arc<ConfigMap>, context: Arc<Context>) -> Result<(), Error> {
    let (namespace, name) = (source.namespace().unwrap_or_default(), source.name_any());
    let mut data = source.binary_data.clone().unwrap_or_default();
    data.extend(source.data.iter().flatten().map(|(key, value)| (key.clone(), ByteString(value.clone().into()))));
    let data = Some(data).filter(|data| !data.is_empty());

    // A controller waits only for the cache of its own kind.
    context.secrets.wait_until_ready().await?;
    if let Some(existing) = context.secrets.get(&ObjectRef::new(&name).within(&namespace)) {
        if !existing.owner_references().iter().any(|owner| Some(&owner.uid) == source.metadata.uid.as_ref()) {
            return Err(Error::NotOurs);
        }
        if existing.data == data {
            return Ok(());
        }
    }

    let owner_references = source.controller_owner_ref(&()).map(|owner| vec![owner]);
    let metadata = ObjectMeta { name: Some(name.clone()), owner_references, ..ObjectMeta::default() };
    let secret = Secret { metadata, data, ..Secret::default() };
    let api = Api::<Secret>::namespaced(context.client.clone(), &namespace);
    api.patch(&name, &PatchParams::apply("mirror").force(), &Patch::Apply(&secret)).await?;
    Ok(())
}
