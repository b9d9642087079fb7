//! Installing.

use davit_sdk::{
    Dynamic,
    prelude::*,
    readiness::{self, Readiness},
};

use crate::{
    bundle::Bundle,
    item::{Item, Stored},
    mark::{ADOPTED, CREATED, Mark},
    progress::Progress,
};

/// No stored object has this version. As a precondition, it lets an apply create an object and never change one.
const NO_VERSION: &str = "1";

pub fn pass(bundle: &Bundle, force: bool) -> Result<Progress<'_>> {
    let mark = Mark::own();
    for item in &bundle.items {
        let api = bundle.manager.into_iter().fold(if force { item.api().force() } else { item.api() }, Api::manager);
        match apply(item, &api, &mark).with_context(|| format!("cannot apply {item}"))? {
            Readiness::Ready => {}
            Readiness::Waiting(why) => return Ok(Progress::Waiting(item, why)),
            Readiness::Failed(why) => return Ok(Progress::Waiting(item, format!("it has failed: {why}"))),
        }
    }
    Ok(Progress::Complete { spared: vec![], may_change: false })
}

fn apply(item: &Item, api: &Api<Dynamic>, mark: &Mark) -> Result<Readiness> {
    let not_served = || Readiness::Waiting(format!("the cluster does not serve its kind in {}", item.kind.api_version));
    // The precondition keeps the mark true if someone else creates or replaces the object after this read.
    let (origin, precondition, value) = match item.stored::<Partial<Dynamic>>()? {
        Stored::NotServed => return Ok(not_served()),
        Stored::Absent => (CREATED, "resourceVersion", NO_VERSION.into()),
        Stored::Present(found) if found.metadata.deletion_timestamp.is_some() => {
            return Ok(Readiness::Waiting("it is being deleted".into()));
        }
        Stored::Present(Partial { metadata, .. }) => {
            (if mark.says_created(&metadata) { CREATED } else { ADOPTED }, "uid", metadata.uid)
        }
    };
    let mut object = Dynamic(item.object.clone());
    object["metadata"]["annotations"][&mark.key] = origin.into();
    object["metadata"][precondition] = value.into();
    match api.apply(&object) {
        Err(error) if error.cause() == Cause::NotServed => Ok(not_served()),
        stored => readiness::of(&stored?.0),
    }
}
