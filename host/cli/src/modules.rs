//! A plugin's module, from a file or a registry, and only if the keys in force have signed it.

use std::{
    env, fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use davit_cluster::ApiServer;
use davit_contract::Kind;
use davit_engine::{
    Guest, Request, Verb,
    config::{Config, oci_reference},
    exchange, printable,
};
use davit_registry::{Credentials, Keys, Registry, Settings, Signature, digest, module_of};
use davit_sandbox::{MAX_MODULE, Sandbox, private_folder};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{commands::replace_file, environment, folder::read_limited};

const MAX_TEXT: u64 = 1 << 20;

pub struct Modules {
    pub sandbox: Sandbox,
    /// Keys that must have signed every module.
    pub public_key: Option<PathBuf>,
    /// Where pull secrets are. With `None`, Docker's credentials stand in for them.
    pub secrets: Option<(Arc<ApiServer>, String)>,
}

pub struct Module {
    pub bytes: Vec<u8>,
    /// The fingerprints of the keys in force that have signed it.
    pub signers: Vec<String>,
    /// Its reference with the digest, if that was looked up.
    pub pinned: Option<String>,
}

/// What is kept of a pull beside the module, so that it can be checked again while the registry is down.
#[derive(Default, Serialize, Deserialize)]
struct Pulled {
    manifest: String,
    signatures: Vec<Signature>,
}

/// The key files in force. Each must have a key that has signed.
struct Trust(Vec<(PathBuf, Keys)>);

impl Modules {
    /// For commands that need no cluster.
    pub fn offline() -> Result<Self> {
        Ok(Self { sandbox: environment::sandbox()?, public_key: None, secrets: None })
    }

    pub async fn fetch(&self, module: &Path, config: &Config) -> Result<Module> {
        let trust = self.trust(config)?;
        let Some(reference) = oci_reference(module) else {
            let (bytes, file) = (read(module).await?, signature_file(module));
            let signatures = if trust.0.is_empty() || !file.exists() {
                vec![]
            } else {
                Signature::read(&read_limited(&file, MAX_TEXT)?)
            };
            let signers = trust.verify(&signatures, &bytes, None);
            let signers = signers.map_err(|why| {
                anyhow!("{} {why}; `cosign sign-blob --bundle {}` signs it", module.display(), file.display())
            })?;
            return Ok(Module { bytes, signers, pinned: None });
        };
        if let Some(module) = self.cached(reference, &trust).await {
            return Ok(module);
        }
        self.pull(reference, config, &trust)
            .await
            .map_err(|error| anyhow!(printable(&format!("oci://{reference} {error:#}"))))
    }

    /// Compiles what was fetched from `module`.
    pub async fn compile(&self, module: &Path, bytes: Vec<u8>) -> Result<Arc<dyn Guest>> {
        compile(&self.sandbox, module, bytes).await
    }

    /// Whether a module that these keys signed may go on running under `config`. Keys that cannot be read for now do
    /// not stop one that was signed.
    pub fn still_trusts(&self, config: &Config, signers: &[String]) -> bool {
        let has_signed = |(_, keys): &(PathBuf, Keys)| keys.fingerprints().any(|key| signers.contains(&key));
        self.trust(config).map_or(!signers.is_empty(), |trust| trust.0.iter().all(has_signed))
    }

    fn trust(&self, config: &Config) -> Result<Trust> {
        let own = config.public_key.as_ref().map(|file| config.path(file));
        let files = self.public_key.iter().cloned().chain(own);
        files.map(|file| read_keys(&file).map(|keys| (file, keys))).collect::<Result<_>>().map(Trust)
    }

    async fn cached(&self, reference: &str, trust: &Trust) -> Option<Module> {
        let (_, wanted) = reference.split_once('@')?;
        let pulled: Pulled = serde_json::from_slice(&fs::read(record_file(wanted)?).ok()?).ok()?;
        let manifest = Some(pulled.manifest.as_bytes()).filter(|manifest| digest(manifest) == wanted)?;
        let bytes = self.sandbox.source(&module_of(manifest).ok()?).await?;
        let signers = trust.verify(&pulled.signatures, &bytes, Some(wanted)).ok()?;
        keep(&pulled);
        Some(Module { bytes, signers, pinned: None })
    }

    async fn pull(&self, reference: &str, config: &Config, trust: &Trust) -> Result<Module> {
        let registry = Registry::new(reference, self.credentials(config).await?, &registry_settings()?).await?;
        let manifest = registry.manifest().await?;
        let (layer, id) = (module_of(&manifest)?, digest(&manifest));
        let signatures = if trust.0.is_empty() { vec![] } else { registry.signatures(&id).await? };
        let bytes = match self.sandbox.source(&layer).await {
            Some(bytes) => bytes,
            None => registry.blob(&layer, MAX_MODULE).await?,
        };
        let signers = trust.verify(&signatures, &bytes, Some(&id)).map_err(|why| anyhow!(why))?;
        let pinned = Some(registry.pinned(&manifest));
        keep(&Pulled { manifest: String::from_utf8(manifest)?, signatures });
        Ok(Module { bytes, signers, pinned })
    }

    async fn credentials(&self, config: &Config) -> Result<Credentials> {
        let (Some(name), Some((cluster, namespace))) = (&config.pull_secret, &self.secrets) else {
            return Ok(Credentials::Docker);
        };
        let kind = Kind::new("v1", "Secret", "secrets");
        let secret =
            exchange::<Value>(&**cluster, &Request { name, ..Request::new(Verb::Get, &kind, namespace) }).await;
        let secret = secret.map_err(|error| anyhow!("needs the pull secret {namespace}/{name}: {}", error.message))?;
        let text = secret["data"][".dockerconfigjson"].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
        text.map(Credentials::PullSecret)
            .with_context(|| format!("has a pull secret, {name}, with no .dockerconfigjson"))
    }
}

impl Trust {
    fn verify(&self, signatures: &[Signature], module: &[u8], manifest: Option<&str>) -> Result<Vec<String>, String> {
        let mut all = vec![];
        for (file, keys) in &self.0 {
            match (keys.signers(signatures, module, manifest), signatures) {
                (_, []) => return Err(format!("is not signed, and {} must have signed it", file.display())),
                (signers, _) if signers.is_empty() => {
                    return Err(format!("has no signature that verifies with {}", file.display()));
                }
                (signers, _) => all.extend(signers),
            }
        }
        Ok(all)
    }
}

pub fn read_keys(file: &Path) -> Result<Keys> {
    let keys = Keys::parse(&read_limited(file, MAX_TEXT).context("the public key is unusable")?);
    keys.with_context(|| format!("{} is not a PEM PUBLIC KEY, as `cosign generate-key-pair` writes", file.display()))
}

pub fn signature_file(module: &Path) -> PathBuf {
    module.with_added_extension("sig")
}

pub fn registry_settings() -> Result<Settings> {
    let file = env::var_os("DAVIT_REGISTRY_CA").filter(|file| !file.is_empty());
    let authorities = file.map(|file| read_limited(file.as_ref(), MAX_TEXT)).transpose()?;
    let is_pem = |text: &Vec<u8>| String::from_utf8_lossy(text).contains("BEGIN CERTIFICATE");
    ensure!(authorities.as_ref().is_none_or(is_pem), "DAVIT_REGISTRY_CA names a file with no certificate in PEM");
    let plain = env::var("DAVIT_PLAIN_HTTP").unwrap_or_default();
    Ok(Settings { authorities, plain_http: plain.split(',').map(|host| host.trim().into()).collect() })
}

/// Loads a module's file, signed or not.
pub async fn load(sandbox: &Sandbox, file: &Path) -> Result<Arc<dyn Guest>> {
    compile(sandbox, file, read(file).await?).await
}

pub async fn read(file: &Path) -> Result<Vec<u8>> {
    let file = file.to_owned();
    tokio::task::spawn_blocking(move || read_limited(&file, MAX_MODULE as u64)).await?
}

async fn compile(sandbox: &Sandbox, module: &Path, bytes: Vec<u8>) -> Result<Arc<dyn Guest>> {
    sandbox.load(bytes).await.map_err(|error| anyhow!("{} {error}", module.display()))
}

/// Among the modules, so that it is pruned with them.
fn record_file(manifest: &str) -> Option<PathBuf> {
    let folder = environment::cache_folder().join("modules");
    private_folder(&folder).ok().map(|()| folder.join(format!("{}.json", manifest.replace([':', '/'], "-"))))
}

/// If that fails, the module is pulled again next time.
fn keep(pulled: &Pulled) {
    if let Some((file, text)) = record_file(&digest(pulled.manifest.as_bytes())).zip(serde_json::to_vec(pulled).ok()) {
        _ = replace_file(&file, &text);
    }
}
