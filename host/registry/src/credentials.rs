//! Who to be at a registry.

use docker_credential::{CredentialRetrievalError as Failure, DockerCredential};
use oci_client::secrets::RegistryAuth;
use serde_json::{Value, json};

use crate::Error;

pub enum Credentials {
    /// Docker's `config.json`, with the helpers that it names.
    Docker,
    /// The `.dockerconfigjson` of a Secret.
    PullSecret(Vec<u8>),
}

impl Credentials {
    /// It may run a helper, and so blocks.
    pub(crate) fn at(&self, registry: &str) -> Result<RegistryAuth, Error> {
        let text = match self {
            Self::PullSecret(text) => text.clone(),
            Self::Docker => {
                let usual = || std::env::home_dir().map(|home| home.join(".docker"));
                let file =
                    std::env::var_os("DOCKER_CONFIG").map(Into::into).or_else(usual).map(|it| it.join("config.json"));
                let Some(file) = file.filter(|file| file.exists()) else { return Ok(RegistryAuth::Anonymous) };
                std::fs::read(&file).map_err(|error| Error::Credentials(format!("{}: {error}", file.display())))?
            }
        };
        let mut config: Value = serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text))
            .map_err(|error| Error::Credentials(format!("the Docker configuration is not JSON: {error}")))?;
        if let Self::PullSecret(_) = self {
            // Whoever can write a Secret must not choose a program for the host to run.
            config = json!({"auths": config["auths"]});
        }
        match docker_credential::get_credential_from_reader(config.to_string().as_bytes(), registry) {
            Ok(DockerCredential::UsernamePassword(user, password)) => Ok(RegistryAuth::Basic(user, password)),
            // Registries that issue identity tokens take them as the password of this user.
            Ok(DockerCredential::IdentityToken(token)) => {
                Ok(RegistryAuth::Basic("00000000-0000-0000-0000-000000000000".into(), token))
            }
            Err(Failure::NoCredentialConfigured) => Ok(RegistryAuth::Anonymous),
            Err(Failure::HelperFailure { stdout, .. }) if stdout.contains("credentials not found") => {
                Ok(RegistryAuth::Anonymous)
            }
            // What a helper printed may be a credential.
            Err(Failure::HelperFailure { helper, .. }) => {
                Err(Error::Credentials(format!("the helper {helper} failed")))
            }
            Err(other) => Err(Error::Credentials(other.to_string())),
        }
    }
}
