//! The Routes that an Ingress calls for. Every object that it names is looked up in its own namespace.

use std::collections::HashSet;

use davit_sdk::prelude::*;

use super::{
    kinds::{Ingress, Path, Secret, Service, TLS},
    route::{Port, Spec, Target, Tls},
};
use davit_sdk::name::is_object_name;

const TERMINATION: &str = "route.openshift.io/termination";
pub const DESTINATION_CA: &str = "route.openshift.io/destination-ca-certificate-secret";

#[derive(Default)]
pub struct Wanted {
    pub routes: Vec<Spec>,
    /// Why some rules and paths have no Route.
    pub gaps: Vec<String>,
}

/// A value, or why the Ingress does not yield one. A failed read is the outer error: it must not delete a Route.
type OrGap<T> = Result<Result<T, String>>;

pub fn wanted(ingress: &Ingress) -> Result<Wanted> {
    let (mut wanted, mut places) = (Wanted::default(), HashSet::new());
    for (r, rule) in ingress.spec.rules.iter().enumerate() {
        let parts = match &rule.http {
            _ if rule.host.is_empty() => Err("it has no host".into()),
            None => Err("it has no http paths".into()),
            Some(http) => tls(ingress, &rule.host)?.map(|tls| (&http.paths, tls)),
        };
        let Ok((paths, tls)) = parts.map_err(|why| wanted.gaps.push(format!("rule {r}: {why}"))) else { continue };
        let (host, policy) = match rule.host.strip_prefix("*.") {
            Some(domain) => (format!("wildcard.{domain}"), "Subdomain"),
            None => (rule.host.clone(), "None"),
        };
        let shared = Spec { host, wildcard_policy: policy.into(), tls, ..Spec::default() };
        for (p, path) in paths.iter().enumerate() {
            match route(ingress, path, &shared)? {
                Ok(route) if places.insert(route.place()) => wanted.routes.push(route),
                Ok(_) => wanted.gaps.push(format!("rule {r}, path {p}: an earlier path has this host and path")),
                Err(why) => wanted.gaps.push(format!("rule {r}, path {p}: {why}")),
            }
        }
    }
    Ok(wanted)
}

fn route(ingress: &Ingress, path: &Path, shared: &Spec) -> OrGap<Spec> {
    let (name, asked) = (&path.backend.service.name, &path.backend.service.port);
    if name.is_empty() {
        return Ok(Err("its backend is not a Service".into()));
    }
    if path.path_type == "Exact" {
        return Ok(Err("a Route cannot match a path of type Exact".into()));
    }
    let Some(service) = beside::<Service>(ingress, name)? else {
        return Ok(Err(format!("Service {name:?} does not exist")));
    };
    let by_name = !asked.name.is_empty();
    let mut ports = service.spec.ports.into_iter();
    let Some(port) = ports.find(|port| if by_name { port.name == asked.name } else { port.port == asked.number })
    else {
        let asked = if by_name { asked.name.clone() } else { asked.number.to_string() };
        return Ok(Err(format!("Service {name:?} has no port {asked}")));
    };
    Ok(Ok(Spec {
        path: path.path.clone(),
        to: Target { kind: "Service".into(), name: name.clone() },
        port: (!port.name.is_empty()).then(|| Port { target_port: port.name.into() }),
        ..shared.clone()
    }))
}

fn tls(ingress: &Ingress, host: &str) -> OrGap<Option<Tls>> {
    let entries = &ingress.spec.tls;
    let entry = entries.iter().find(|entry| entry.hosts.iter().any(|listed| listed == host));
    let asked = ingress.annotation(TERMINATION).filter(|asked| matches!(*asked, "edge" | "reencrypt" | "passthrough"));
    let for_all = entries.iter().any(|entry| entry.hosts.is_empty() && entry.secret_name.is_empty());
    if entry.is_none() && asked.is_none() && !for_all {
        return Ok(Ok(None));
    }

    let termination = asked.unwrap_or("edge");
    let mut tls =
        Tls { termination: termination.into(), insecure_edge_termination_policy: "Redirect".into(), ..Tls::default() };
    if let Some(name) = entry.map(|entry| &entry.secret_name) {
        match key_pair(beside(ingress, name)?) {
            Err(why) => return Ok(Err(format!("Secret {name:?} {why}"))),
            Ok(_) if termination == "passthrough" => {}
            Ok(pair) => (tls.certificate, tls.key) = pair,
        }
    }
    if let Some(name) = ingress.annotation(DESTINATION_CA).filter(|_| termination == "reencrypt") {
        let secret = beside::<Secret>(ingress, name)?.filter(|secret| matches!(&*secret.r#type, TLS | "Opaque"));
        tls.destination_ca_certificate = secret.and_then(|secret| secret.text("tls.crt")).unwrap_or_default();
    }
    Ok(Ok(Some(tls)))
}

fn key_pair(secret: Option<Secret>) -> Result<(String, String), &'static str> {
    let secret = secret.ok_or("does not exist")?;
    if secret.r#type != TLS {
        return Err("is not of type kubernetes.io/tls");
    }
    secret.text("tls.crt").zip(secret.text("tls.key")).ok_or("lacks the text of tls.crt or tls.key")
}

fn beside<K: Resource>(ingress: &Ingress, name: &str) -> Result<Option<K>> {
    Ok(if is_object_name(name) { K::api().get(Key::new(&ingress.metadata.namespace, name))? } else { None })
}
