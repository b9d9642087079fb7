//! A real OCI registry on loopback, over TLS, with a token service beside it.

use std::{
    fs::{self, File},
    net::{TcpListener, TcpStream},
    path::PathBuf,
    process::Child,
};

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};
use http::{Method, Response};
use rcgen::{CertifiedKey, KeyPair};
use ring::{
    rand::SystemRandom,
    signature::{ECDSA_P384_SHA384_FIXED_SIGNING, EcdsaKeyPair},
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::{block_on, server::Server, tool, until};

/// The user `ci`, with the password `open-sesame`.
const PASSWORDS: &str = "ci:$2b$04$eoqXmyhxoymJCv7HImDo6e8e.SqVAua0XoVmBtlodQ75kMNRXbY6.\n";
const BASIC: &str = "Basic Y2k6b3Blbi1zZXNhbWU=";

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// To anyone, over plain HTTP.
    Open,
    Basic,
    Token,
}

pub struct Registry {
    /// With its port.
    pub host: String,
    /// It gives a token for any repository to `ci`, and to no one else.
    pub tokens: Server,
    access: Access,
    signer: (Vec<u8>, Vec<u8>),
    client: reqwest::Client,
    dir: TempDir,
    child: Option<Child>,
}

impl Registry {
    pub fn start(access: Access) -> Self {
        let CertifiedKey::<KeyPair> { cert, signing_key } =
            rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
        let signer = (cert.der().to_vec(), signing_key.serialize_der());
        let for_tokens = signer.clone();
        let tokens = Server::https(move |request| {
            let scope =
                request.uri().query()?.split("scope=repository%3A").nth(1)?.split("%3A").next()?.replace("%2F", "/");
            let is_known = request.headers().get("authorization").is_some_and(|value| value == BASIC);
            let body = json!({"token": token(&for_tokens, &scope)}).to_string();
            Response::builder()
                .status(if is_known { 200 } else { 401 })
                .body(if is_known { body } else { String::new() }.into())
                .ok()
        });
        let (dir, host) =
            (TempDir::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string());
        let mut config =
            json!({"version": "0.1", "storage": {"filesystem": {"rootdirectory": "data"}}, "http": {"addr": host}});
        if access != Access::Open {
            config["http"]["tls"] = json!({"certificate": "cert.pem", "key": "key.pem"});
            config["auth"] = match access {
                Access::Basic => json!({"htpasswd": {"realm": "test", "path": "passwords"}}),
                _ => {
                    json!({"token": {"realm": tokens.origin(), "service": "test", "issuer": "test", "rootcertbundle": "cert.pem"}})
                }
            };
        }
        let files = [
            ("config.yaml", config.to_string()),
            ("passwords", PASSWORDS.into()),
            ("cert.pem", cert.pem()),
            ("key.pem", signing_key.serialize_pem()),
            ("authorities.pem", cert.pem() + tokens.authority.as_ref().unwrap()),
        ];
        files.iter().for_each(|(name, text)| fs::write(dir.path().join(name), text).unwrap());
        let authority = reqwest::Certificate::from_der(cert.der()).unwrap();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([authority]).build().unwrap();
        let mut registry = Self { host, tokens, access, signer, client, dir, child: None };
        registry.resume();
        registry
    }

    /// Starts it again, with what it held.
    pub fn resume(&mut self) {
        let (log, mut command) = (File::create(self.dir.path().join("log")).unwrap(), tool("docker-registry"));
        command.args(["serve", "config.yaml"]).current_dir(&self.dir).stdout(log.try_clone().unwrap()).stderr(log);
        let child = self.child.insert(command.spawn().unwrap());
        until("the registry to listen", || {
            assert!(
                child.try_wait().unwrap().is_none(),
                "{}",
                fs::read_to_string(self.dir.path().join("log")).unwrap()
            );
            TcpStream::connect(&self.host).is_ok()
        });
    }

    pub fn stop(&mut self) {
        if let Some(mut child) = self.child.take() {
            _ = child.kill();
            _ = child.wait();
        }
    }

    pub fn origin(&self) -> String {
        format!("{}://{}", if self.access == Access::Open { "http" } else { "https" }, self.host)
    }

    /// A PEM file that vouches for it and for its token service.
    pub fn authorities(&self) -> PathBuf {
        self.dir.path().join("authorities.pem")
    }

    /// The file in which it keeps a blob.
    pub fn stored(&self, digest: &str) -> PathBuf {
        let hex = digest.trim_start_matches("sha256:");
        self.dir.path().join(format!("data/docker/registry/v2/blobs/sha256/{}/{hex}/data", &hex[..2]))
    }

    /// Pushes an image that `content` sets apart from others, and returns its descriptor.
    pub fn push(&self, path: &str, tag: &str, architecture: &str, content: &str) -> Value {
        let config = json!({"architecture": architecture, "os": "linux", "config": {"Labels": {"content": content}}})
            .to_string();
        let blob = |media_type: &str, bytes: &str| {
            let (descriptor, uploads) =
                (describe(media_type, bytes), format!("{}/v2/{path}/blobs/uploads/", self.origin()));
            let place =
                self.send(Method::POST, path, &uploads, "", "").headers()["location"].to_str().unwrap().to_owned();
            self.send(
                Method::PUT,
                path,
                &format!("{place}&digest={}", descriptor["digest"].as_str().unwrap()),
                "",
                bytes,
            );
            descriptor
        };
        let (config, layer) = (
            blob("application/vnd.oci.image.config.v1+json", &config),
            blob("application/vnd.oci.image.layer.v1.tar", content),
        );
        let manifest =
            json!({"mediaType": "application/vnd.oci.image.manifest.v1+json", "config": config, "layers": [layer]});
        let mut descriptor = self.put(path, tag, manifest);
        descriptor["platform"] = json!({"os": "linux", "architecture": architecture});
        descriptor
    }

    pub fn push_index(&self, path: &str, tag: &str, children: &[&Value]) -> Value {
        self.put(path, tag, json!({"mediaType": "application/vnd.oci.image.index.v1+json", "manifests": children}))
    }

    fn put(&self, path: &str, tag: &str, mut manifest: Value) -> Value {
        manifest["schemaVersion"] = 2.into();
        let (media_type, text) = (manifest["mediaType"].as_str().unwrap(), manifest.to_string());
        self.send(Method::PUT, path, &format!("{}/v2/{path}/manifests/{tag}", self.origin()), media_type, &text);
        describe(media_type, &text)
    }

    fn send(&self, method: Method, path: &str, url: &str, media_type: &str, body: &str) -> reqwest::Response {
        let authorization =
            if self.access == Access::Token { format!("Bearer {}", token(&self.signer, path)) } else { BASIC.into() };
        let request =
            self.client.request(method, url).header("authorization", authorization).header("content-type", media_type);
        block_on(async { request.body(body.to_owned()).send().await }).unwrap().error_for_status().unwrap()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.stop();
    }
}

fn describe(media_type: &str, bytes: &str) -> Value {
    json!({"mediaType": media_type, "digest": format!("sha256:{:x}", Sha256::digest(bytes)), "size": bytes.len()})
}

fn token((certificate, key): &(Vec<u8>, Vec<u8>), path: &str) -> String {
    let header = json!({"typ": "JWT", "alg": "ES384", "x5c": [BASE64_STANDARD.encode(certificate)]});
    let access = json!([{"type": "repository", "name": path, "actions": ["pull", "push"]}]);
    let claims =
        json!({"iss": "test", "aud": "test", "sub": "ci", "nbf": 0, "exp": 4_000_000_000_u64, "access": access});
    let signed = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let key = EcdsaKeyPair::from_pkcs8(&ECDSA_P384_SHA384_FIXED_SIGNING, key, &SystemRandom::new()).unwrap();
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(key.sign(&SystemRandom::new(), signed.as_bytes()).unwrap()))
}
