//! Controllers that keep objects of fixed names present in every namespace, and never change one that exists.

use davit_sdk::prelude::*;
use serde::Serialize;

use crate::{
    frame::Part,
    kinds::{Namespace, is_namespace_terminating},
    settings::Settings,
};

/// A controller that creates `make(namespace, name)` for each of `names` that a namespace lacks.
pub fn keep_present<K: Resource + Serialize + 'static>(
    controller: &str,
    workers: u32,
    names: Vec<String>,
    make: fn(&str, &str) -> K,
) -> Part {
    // A watch for each name, so that it neither caches nor may read any other object of the kind.
    let watches: Vec<_> =
        names.iter().map(|name| Watch::of::<Partial<K>>().named(name).on_paths(&[]).to_namespace()).collect();
    let reconcile = move |_: &Settings, namespace: Partial<Namespace>| {
        if namespace.metadata.deletion_timestamp.is_some() {
            return Ok(Done);
        }
        let failures = names.iter().filter_map(|name| {
            create_if_missing(&make(&namespace.metadata.name, name)).err().map(|error| format!("{name}: {error}"))
        });
        let failures: Vec<_> = failures.collect();
        ensure!(failures.is_empty(), failures.join("; "));
        Ok(Done)
    };
    let controller = Controller::of_watch(controller, Watch::of::<Partial<Namespace>>().on_paths(&[]), reconcile);
    Part::new()
        .controller(watches.into_iter().fold(controller, Controller::watch).workers(workers))
        .right(Right::to::<K>(&["create"]))
}

fn create_if_missing<K: Resource + Serialize>(object: &K) -> Result<(), davit_sdk::Error> {
    match Partial::<K>::api().get(object.key()) {
        Ok(None) => {}
        // The admin has kept the plugin to other namespaces.
        Err(error) if error.cause() == Cause::Denied => return Ok(()),
        found => return found.map(drop),
    }
    match K::api().create(object) {
        Err(error) if error.cause() == Cause::AlreadyExists || is_namespace_terminating(&error) => Ok(()),
        created => created.map(drop),
    }
}
