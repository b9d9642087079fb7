//! Mirrors each Ingress as Routes, one for each host and path, and reports the routers that admit them.

mod kinds;
mod reconcile;
mod route;
mod wanted;

use davit_sdk::prelude::*;

use self::{
    kinds::{Ingress, IngressClass, Secret, Service},
    route::Route,
};
use crate::frame::Part;

pub const NAME: &str = "openshift.io/ingress-to-route";
/// Routes by the names of their owners.
const BY_OWNER: &str = "owner";

/// Where an Ingress names other objects. Each pointer is also the name of its index.
const SERVICES: &[&str] = &["/spec/rules/*/http/paths/*/backend/service/name"];
const SECRETS: &[&str] =
    &["/spec/tls/*/secretName", "/metadata/annotations/route.openshift.io~1destination-ca-certificate-secret"];
const CLASSES: &[&str] = &["/spec/ingressClassName", "/metadata/annotations/kubernetes.io~1ingress.class"];

pub fn declare(_: &crate::settings::Settings) -> Result<Part> {
    let pointers = [SERVICES, SECRETS, CLASSES].concat();
    let ingresses = pointers.iter().fold(Watch::of::<Ingress>(), |watch, pointer| watch.index(pointer, pointer));
    let controller = Controller::of_watch(NAME, ingresses, |_, ingress| reconcile::reconcile(&ingress))
        .watch(Watch::of::<Route>().to_owner::<Ingress>().index(BY_OWNER, "/metadata/ownerReferences/*/name"))
        .watch(Watch::of::<Service>().on_paths(&["/spec/ports"]).map(|_, service| naming(&service, SERVICES)))
        .watch(Watch::of::<IngressClass>().map(|_, class| naming(&class, CLASSES)))
        // Of other Secrets the host keeps only the metadata. The few that hold a destination CA are read live.
        .watch(Watch::of::<Partial<Secret>>().map(|_, secret| naming(&secret, SECRETS)))
        .watch(Watch::of::<Secret>().fields(&format!("type={}", kinds::TLS)).cache_only())
        .workers(5);
    Ok(Part::new()
        .controller(controller)
        .right(Right::to::<Ingress>(&["patch"]).subresource("status"))
        .right(Right::to::<Route>(&["create", "patch", "delete"]))
        // OpenShift's own API server asks for this before it lets a Route have a host or a certificate.
        .right(Right::to::<Route>(&["create", "update"]).subresource("custom-host").optional())
        .right(Right::events()))
}

/// The Ingresses that name an object at any of these places.
fn naming(object: &impl Object, places: &[&str]) -> Result<Vec<Key>> {
    let (namespace, name) = (object.metadata().namespace(), object.metadata().name());
    let at = |place: &&str| Partial::<Ingress>::api().within(namespace).indexed(place, name).items();
    places.iter().flat_map(at).map(|ingress| Ok(ingress?.key())).collect()
}
