//! Takes the obsolete `openshift.io/origin` out of `spec.finalizers`, where it would block a namespace's deletion.

use std::collections::BTreeSet;

use davit_sdk::prelude::*;
use serde_json::json;

use crate::{frame::Part, kinds::Namespace, settings::Settings};

pub const NAME: &str = "openshift.io/origin-namespace";

const FINALIZER: &str = "openshift.io/origin";

pub fn declare(_: &Settings) -> Result<Part> {
    let namespaces = Watch::of::<Namespace>().on_paths(&["/spec/finalizers"]);
    Ok(Part::new()
        .controller(Controller::new(NAME, reconcile).watch(namespaces).workers(5))
        .right(Right::to::<Namespace>(&["update"]).subresource("finalize")))
}

fn reconcile(_: &Settings, key: &Key) -> Result<Action> {
    // Plain JSON, since `finalize` replaces the metadata too.
    let api = Api::dynamic(Namespace::kind());
    let Some(mut namespace) = api.get(key)? else { return Ok(Done) };
    let held = namespace["spec"]["finalizers"].as_array().into_iter().flatten();
    let mut finalizers: BTreeSet<_> = held.filter_map(|finalizer| finalizer.as_str()).collect();
    if !finalizers.remove(FINALIZER) {
        return Ok(Done);
    }
    namespace["spec"]["finalizers"] = json!(finalizers);
    match api.subresource("finalize").update(&namespace) {
        Err(error) if error.cause() != Cause::NotFound => Err(error.into()),
        _ => Ok(Done),
    }
}
