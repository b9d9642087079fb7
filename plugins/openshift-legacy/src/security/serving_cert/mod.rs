//! Issues and renews a TLS server certificate for each Service that asks for one.

mod annotations;
mod authority;
mod leaf;
mod plan;
mod secret;

use std::time::Duration;

use davit_sdk::{event, name, now, prelude::*};

use self::{
    annotations::{ERROR, ERROR_COUNT, MOST_ERRORS, ORIGIN_NAME, SIGNED_BY},
    authority::Authority,
    plan::{Request, Step},
};
use super::settings::Signer;
use crate::{
    frame::{Part, skipped},
    kinds::{Secret, Service, is_namespace_terminating},
    settings::Settings,
};

pub const NAME: &str = "openshift.io/service-serving-cert";

/// The key that checks the CA. Those of Services have a slash.
const SIGNER: &str = "signer";
/// How often a certificate is looked at: well within the margin for renewal.
const RECHECK: Duration = Duration::from_secs(20 * 60);

pub fn declare(settings: &Settings) -> Result<Part> {
    let Some(signer) = settings.service_serving_cert.signer.clone().filter(|signer| *signer != Signer::default())
    else {
        return Ok(skipped(NAME, "serviceServingCert.signer is not set"));
    };
    for (key, value) in [("certFile", &signer.cert_file), ("keyFile", &signer.key_file)] {
        ensure!(!value.is_empty(), "serviceServingCert.signer.{key}: must name an entry of the plugin's `secrets`");
    }
    let reconcile = move |_: &Settings, key: &Key| match key.as_str() {
        SIGNER => Ok(check(&signer).map_or_else(|error| Failed(format!("{error:#}")), |()| Done)),
        _ => Service::api().get(key)?.map_or(Ok(Done), |service| reconcile(&signer, &service)),
    };
    let secrets = Watch::of::<Secret>().fields(&format!("type={}", secret::TYPE)).map(|_, Secret { metadata, .. }| {
        let service = ORIGIN_NAME.read(&metadata).filter(|service| name::is_label(service));
        Ok(service.map(|service| Key::new(&metadata.namespace, service)).into_iter().collect())
    });
    let controller = Controller::new(NAME, reconcile)
        .watch(Watch::of::<Service>().on_paths(&["/metadata/annotations", "/spec/clusterIP"]))
        .watch(secrets)
        .startup_key(SIGNER)
        .every(Duration::from_secs(60), SIGNER)
        // Making keys is all processor time, and must leave room for the other controllers.
        .workers(4);
    Ok(Part::new()
        .controller(controller)
        .right(Right::to::<Service>(&["patch"]))
        .right(Right::to::<Secret>(&["create", "patch"]))
        // Never used, but some clusters demand it of whoever puts a lost owner reference back.
        .right(Right::to::<Secret>(&["delete"]).optional())
        .right(Right::events())
        // The search for primes takes a random time, with a long tail.
        .cpu(Duration::from_secs(30)))
}

fn check(signer: &Signer) -> Result<()> {
    Authority::load(signer)?.key(signer).map(drop)
}

fn reconcile(signer: &Signer, service: &Service) -> Result<Action> {
    let Some(request) = Request::of(service) else { return Ok(Done) };
    if !name::is_object_name(request.secret) {
        return fail(&request, format!("{:?} cannot name a Secret", request.secret));
    }
    let authority = Authority::load(signer)?;
    let key = Key::new(&service.metadata.namespace, request.secret);
    let stored = Secret::api().get(&key)?;
    let issue = || leaf::issue(&authority, authority.key(signer)?, &request, now());
    let written = match plan::step(&request, stored.as_ref(), &authority, now()) {
        Step::Leave if request.has_given_up() => return Ok(given_up(service)),
        Step::Leave => return Ok(Again(RECHECK)),
        Step::Refuse => return fail(&request, format!("Secret {key} exists and was not made for this Service")),
        Step::Create => Secret::api().create(&secret::new(&request, &issue()?)).map(drop),
        step @ (Step::Reissue | Step::Tidy) => {
            let issued = (step == Step::Reissue).then(issue).transpose()?;
            let mut replaced = false;
            let edited = Secret::api().edit(&key, |secret| {
                // Making a key takes long enough for someone else's Secret to take this one's place.
                replaced = !request.is_origin_of(secret);
                if !replaced {
                    secret::fill(secret, &request, issued.as_ref());
                }
            });
            ensure!(!replaced, "Secret {key} was replaced while its certificate was being made");
            edited.map(drop)
        }
    };
    match written {
        Ok(()) => succeed(service, &authority),
        Err(error) if is_namespace_terminating(&error) => Ok(Done),
        // Only a refusal counts: an outage or a lost race must not use up a Service's tries.
        Err(error) if matches!(error.cause(), Cause::Forbidden | Cause::Invalid) && !request.has_given_up() => {
            fail(&request, error.to_string())
        }
        Err(error) => Err(error.into()),
    }
}

fn succeed(service: &Service, authority: &Authority) -> Result<Action> {
    Service::api().edit(service.key(), |Service { metadata, .. }| {
        SIGNED_BY.set_both(metadata, &authority.common_name());
        ERROR.remove(metadata);
        ERROR_COUNT.remove(metadata);
    })?;
    Ok(Again(RECHECK))
}

/// Counts a failure on the Service. That write brings the next try.
fn fail(request: &Request, reason: String) -> Result<Action> {
    if request.has_given_up() {
        return Ok(given_up(request.service));
    }
    Service::api().edit(request.service.key(), |Service { metadata, .. }| {
        ERROR.set_both(metadata, &reason);
        ERROR_COUNT.set_both(metadata, &(request.errors + 1).to_string());
    })?;
    if request.errors + 1 == MOST_ERRORS {
        event::warning(request.service, "ServingCertFailed", reason);
    }
    Ok(Done)
}

fn given_up(service: &Service) -> Action {
    let reason = ERROR.read(&service.metadata).unwrap_or("it failed too often");
    Failed(format!("{reason}; to try again, remove the Service's two `{}` annotations", ERROR_COUNT.0))
}
