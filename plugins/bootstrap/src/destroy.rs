//! Removing what the plugin manages, and nothing else.

use davit_sdk::{
    Dynamic, Kind,
    order::Stage,
    prelude::*,
    readiness::{self, Readiness},
};
use serde_json::json;

use crate::{
    bundle::Bundle,
    item::{Item, Stored},
    kinds::Definition,
    mark::Mark,
    progress::Progress,
};

/// What became of an object.
enum Fate {
    Gone,
    Going(String),
    /// It is not the plugin's to delete.
    Left(String),
    /// Deleting it would take something else along.
    Occupied(String),
}

pub fn pass(bundle: &Bundle) -> Result<Progress<'_>> {
    let (mark, mut spared, mut may_change) = (Mark::own(), vec![], false);
    for item in bundle.items.iter().rev() {
        match remove(bundle, item, &mark, &spared).with_context(|| format!("cannot delete {item}"))? {
            Fate::Gone => {}
            Fate::Going(why) => return Ok(Progress::Waiting(item, why)),
            Fate::Left(why) => spared.push((item, why)),
            Fate::Occupied(by) => {
                spared.push((item, format!("{by} would go with it")));
                may_change = true;
            }
        }
    }
    Ok(Progress::Complete { spared, may_change })
}

fn remove(bundle: &Bundle, item: &Item, mark: &Mark, spared: &[(&Item, String)]) -> Result<Fate> {
    let Some(metadata) = find(item)? else { return Ok(Fate::Gone) };
    if !mark.is_on(&metadata) {
        return Ok(Fate::Left("this plugin does not manage it".into()));
    }
    if metadata.deletion_timestamp.is_some() {
        return Ok(going(&metadata));
    }
    let holds_others = matches!(item.stage(), Stage::Definitions | Stage::Namespaces);
    let objection = match mark.rival(&metadata) {
        Some(rival) => Some(format!("the plugin {rival} manages it too")),
        None => (holds_others && !mark.says_created(&metadata)).then(|| "this plugin did not create it".into()),
    };
    if let Some(why) = objection {
        // Without the mark, the last plugin that uses the object can delete it.
        let patch = json!({"resourceVersion": metadata.resource_version, "annotations": {&mark.key: null}});
        item.api().merge_patch(&item.key, &json!({"metadata": patch}))?;
        return Ok(Fate::Left(why));
    }
    if holds_others && let Some(occupant) = occupant(bundle, item, spared)? {
        return Ok(Fate::Occupied(occupant));
    }
    // The marks were read from this version. Left to itself, the server would orphan the pods of a Job.
    let preconditions = json!({"uid": metadata.uid, "resourceVersion": metadata.resource_version});
    item.api().delete_with(&item.key, &json!({"propagationPolicy": "Background", "preconditions": preconditions}))?;
    Ok(find(item)?.filter(|now| now.uid == metadata.uid).map_or(Fate::Gone, |now| going(&now)))
}

fn find(item: &Item) -> Result<Option<Meta>> {
    Ok(match item.stored::<Partial<Dynamic>>()? {
        Stored::Present(found) => Some(found.metadata),
        Stored::Absent | Stored::NotServed => None,
    })
}

fn going(metadata: &Meta) -> Fate {
    Fate::Going(match &metadata.finalizers[..] {
        [] => "it is being deleted".into(),
        finalizers => format!("it is being deleted, and held by {}", finalizers.join(", ")),
    })
}

/// Something that deleting a CRD or a Namespace would take along. All that the plugin manages there is gone by now.
/// In a Namespace it can see only the bundle's names, and the kinds that the bundle defines.
fn occupant(bundle: &Bundle, holder: &Item, spared: &[(&Item, String)]) -> Result<Option<String>> {
    if holder.defines.is_some() {
        return any_object_of(holder, "");
    }
    let namespace = holder.key.name();
    if let Some((item, _)) = spared.iter().find(|(item, _)| item.key.namespace() == namespace) {
        return Ok(Some(item.to_string()));
    }
    let crds = bundle.items.iter().filter(|item| item.defines.as_ref().is_some_and(|defined| defined.namespaced));
    crds.map(|crd| any_object_of(crd, namespace)).find_map(Result::transpose).transpose()
}

/// An object of the kind that a CRD defines. An empty namespace is all.
fn any_object_of(crd: &Item, namespace: &str) -> Result<Option<String>> {
    let Stored::Present(stored) = crd.stored::<Dynamic>()? else { return Ok(None) };
    // One whose names were refused has never had objects.
    if readiness::condition(&stored, "Established") != Readiness::Ready {
        return Ok(None);
    }
    let Definition { group, kind, plural, served, .. } = Definition::of(&stored).context("the CRD is malformed")?;
    let Some(version) = served.first() else { return Ok(Some(format!("any {kind}, of which none can be listed,"))) };
    let api = Api::<Partial<Dynamic>>::of(Kind::new(format!("{group}/{version}"), &kind, plural));
    Ok(api.within(namespace).live().items().next().transpose()?.map(|object| format!("{kind} {}", object.key())))
}
