//! The Secret that holds a certificate and its key.

use davit_sdk::{Meta, OwnerReference};

use super::{
    annotations::{EXPIRY, ORIGIN_NAME, ORIGIN_UID},
    leaf::{Issued, LIFETIME_DAYS},
    plan::Request,
};
use crate::kinds::{Secret, annotation};

pub const TYPE: &str = "kubernetes.io/tls";
pub const CERTIFICATE: &str = "tls.crt";
pub const KEY: &str = "tls.key";

pub fn new(request: &Request, issued: &Issued) -> Secret {
    let metadata = Meta::new(&request.service.metadata.namespace, request.secret);
    let mut secret = Secret { metadata, type_: TYPE.into(), ..Secret::default() };
    fill(&mut secret, request, Some(issued));
    secret
}

/// Puts in a new certificate, if there is one, and corrects the rest. Other metadata stays.
pub fn fill(secret: &mut Secret, request: &Request, issued: Option<&Issued>) {
    let service = request.service;
    if let Some(issued) = issued {
        secret.set_value(CERTIFICATE, &issued.chain);
        secret.set_value(KEY, &issued.key);
        EXPIRY.set_both(&mut secret.metadata, &issued.not_after.to_string());
        ORIGIN_NAME.set(&mut secret.metadata, request.prefix, &service.metadata.name);
        ORIGIN_UID.set(&mut secret.metadata, request.prefix, &service.metadata.uid);
    }
    secret.data.retain(|key, _| key == CERTIFICATE || key == KEY);
    if !secret.metadata.is_owned_by(service) {
        secret.metadata.owner_references.push(OwnerReference::to(service));
    }
    let description = format!(
        "A key and certificate with which Service {} can serve TLS as {}. Each certificate lasts {LIFETIME_DAYS} days.",
        service.metadata.name,
        request.host()
    );
    for (key, value) in [("openshift.io/owning-component", "service-ca"), ("openshift.io/description", &description)] {
        if annotation(&secret.metadata, key).is_none() {
            secret.metadata.annotations.insert(key.into(), value.into());
        }
    }
}
