//! What a Service asks for, and what its Secret needs.

use std::collections::BTreeSet;

use davit_sdk::{Timestamp, jiff::SignedDuration};

use super::{
    annotations::{ERROR_COUNT, EXPIRY, MOST_ERRORS, ORIGIN_UID, SECRET_NAME},
    authority::Authority,
    leaf::Leaf,
    secret::{CERTIFICATE, KEY},
};
use crate::kinds::{Secret, Service};

/// A certificate is renewed when it has less than this left.
const MARGIN: SignedDuration = SignedDuration::from_hours(1);

pub struct Request<'a> {
    pub service: &'a Service,
    /// The name of the Secret.
    pub secret: &'a str,
    /// The prefix of the annotation that asks.
    pub prefix: &'static str,
    /// Failures so far.
    pub errors: u64,
}

impl<'a> Request<'a> {
    pub fn of(service: &'a Service) -> Option<Self> {
        let (prefix, secret) = SECRET_NAME.all(&service.metadata).next()?;
        let errors = ERROR_COUNT.read(&service.metadata).and_then(|count| count.parse().ok()).unwrap_or(0);
        Some(Self { service, secret, prefix, errors })
    }

    pub fn has_given_up(&self) -> bool {
        self.errors >= MOST_ERRORS
    }

    pub fn host(&self) -> String {
        format!("{}.{}.svc", self.service.metadata.name, self.service.metadata.namespace)
    }

    /// They come from the Service's own name and namespace alone, so nobody can ask for another's.
    pub fn dns_names(&self) -> BTreeSet<String> {
        let names = [self.host(), format!("{}.cluster.local", self.host())];
        let wildcards = names.iter().filter(|_| self.service.spec.cluster_ip == "None").map(|name| format!("*.{name}"));
        wildcards.chain(names.clone()).collect()
    }

    pub fn is_origin_of(&self, secret: &Secret) -> bool {
        ORIGIN_UID.all(&secret.metadata).any(|(_, uid)| uid == self.service.metadata.uid)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Leave,
    /// The Secret is someone else's, and of no use to this Service.
    Refuse,
    Create,
    Reissue,
    /// The certificate stays, and what surrounds it is put right.
    Tidy,
}

pub fn step(request: &Request, stored: Option<&Secret>, authority: &Authority, now: Timestamp) -> Step {
    let Some(secret) = stored else { return if request.has_given_up() { Step::Leave } else { Step::Create } };
    let leaf = secret.value(CERTIFICATE).and_then(|text| Leaf::first_in(&text));
    let serves = leaf.as_ref().is_some_and(|leaf| leaf.is_from(authority) && leaf.dns_names() == request.dns_names());
    match (request.is_origin_of(secret), serves) {
        (false, true) => Step::Leave,
        (false, false) => Step::Refuse,
        // Renewal goes on even for a Service that was given up on.
        (true, _) if leaf.is_none_or(|leaf| is_due(request, secret, &leaf, now)) => Step::Reissue,
        (true, _) if request.has_given_up() => Step::Leave,
        (true, false) => Step::Reissue,
        (true, true) => Step::Tidy,
    }
}

fn is_due(request: &Request, secret: &Secret, leaf: &Leaf, now: Timestamp) -> bool {
    let noted = EXPIRY.read(&secret.metadata).and_then(|expiry| expiry.parse::<Timestamp>().ok());
    noted.is_none_or(|noted| noted.min(leaf.not_after()).duration_since(now) < MARGIN)
        || !secret.metadata.is_owned_by(request.service)
        || secret.value(KEY).is_none_or(|key| key.is_empty())
}
