//! What the controllers issue is accepted by those that it is for.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use davit_tests::{Cluster, block_on, eventually, root, until};
use rustls::{
    ClientConfig, RootCertStore, ServerConfig,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use serde_json::{Value, json};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use super::{assert_a_restart_writes_nothing, install, object};

fn decoded(text: &Value) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text.as_str()?).ok()
}

#[test]
fn an_issued_certificate_completes_a_handshake_for_its_names_alone() {
    let cluster = Cluster::shared();
    cluster.namespace("certs");
    let authority = root().join("plugins/openshift-legacy/scenarios/security/_first-ca.pem");
    let settings = json!({"serviceServingCert": {"signer": {"certFile": "ca", "keyFile": "ca"}}});
    let config = json!({"settings": settings, "secrets": {"ca": {"file": authority}}});
    let mut host = install(cluster, "certs", &["service-serving-cert"], config, &["certs"]);
    host.start();
    for (name, address) in [("api", Value::Null), ("db", json!("None"))] {
        let mut service = object("v1", "Service", "certs", name);
        service["metadata"]["annotations"] = json!({"service.beta.openshift.io/serving-cert-secret-name": name});
        service["spec"] = json!({"clusterIP": address, "ports": [{"port": 443}]});
        cluster.apply(service);
    }

    let handshake = |secret: &str, name: &'static str| {
        let data = eventually("the Secret", || {
            cluster.get(&format!("/api/v1/namespaces/certs/secrets/{secret}")).get("data").cloned()
        });
        let chain =
            CertificateDer::pem_slice_iter(&decoded(&data["tls.crt"]).unwrap()).collect::<Result<_, _>>().unwrap();
        let key = PrivateKeyDer::from_pem_slice(&decoded(&data["tls.key"]).unwrap()).unwrap();
        let provider = CryptoProvider::get_default().unwrap();
        let server = ServerConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .unwrap();
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_file(&authority).unwrap()).unwrap();
        let client = ClientConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
        let (near, far) = tokio::io::duplex(1 << 16);
        let (client, server) = (TlsConnector::from(Arc::new(client)), TlsAcceptor::from(Arc::new(server)));
        block_on(async { tokio::try_join!(client.connect(name.try_into().unwrap(), near), server.accept(far)).is_ok() })
    };
    for (secret, name, expected) in [
        ("api", "api.certs.svc", true),
        ("api", "api.certs.svc.cluster.local", true),
        ("api", "0.api.certs.svc", false),
        ("api", "db.certs.svc", false),
        ("db", "db.certs.svc", true),
        ("db", "db-0.db.certs.svc", true),
        ("db", "db-0.db.certs.svc.cluster.local", true),
    ] {
        assert_eq!(handshake(secret, name), expected, "{name}");
    }
    assert!(!host.log().contains("PRIVATE KEY"));
    assert_a_restart_writes_nothing(&mut host, "certs");
}

#[test]
fn a_pull_secrets_token_passes_a_review_until_its_secret_is_deleted() {
    let cluster = Cluster::shared();
    cluster.namespace("pulls");
    let settings = json!({"settings": {"dockerPullSecret": {"registryURLs": ["registry.test"]}}});
    let mut host = install(cluster, "pulls", &["serviceaccount-pull-secrets"], settings, &["pulls"]);
    host.start();
    let current = || {
        let secret = cluster.list("/api/v1/namespaces/pulls/secrets").pop()?;
        let config: Value = serde_json::from_slice(&decoded(&secret["data"][".dockercfg"])?).ok()?;
        let token =
            String::from_utf8(decoded(&config["registry.test"]["auth"])?).ok()?.strip_prefix("<token>:")?.to_owned();
        Some((secret["metadata"]["name"].as_str()?.to_owned(), token))
    };
    let user = |token: &str| {
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview", "spec": {"token": token}});
        cluster.apply(review)["status"]["user"]["username"].take()
    };
    let (name, first) = eventually("a token", current);
    assert_eq!(user(&first), "system:serviceaccount:pulls:default");

    cluster.delete(&format!("/api/v1/namespaces/pulls/secrets/{name}"));
    let (_, second) = eventually("another token", || current().filter(|(_, token)| *token != first));
    assert_eq!(user(&second), "system:serviceaccount:pulls:default");
    until("the first token to be refused", || user(&first).is_null());
    assert!(!host.log().contains(&first));
    assert_a_restart_writes_nothing(&mut host, "pulls");
}
