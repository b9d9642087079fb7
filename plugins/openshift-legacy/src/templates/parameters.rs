//! The values of an instance's parameters.

use std::collections::BTreeMap;

use davit_sdk::{OwnerReference, name::is_object_name, prelude::*, random};
use serde_json::json;

use super::{generate, requester::Requester};
use crate::{json::Json, kinds::Secret, loose::TemplateInstance, names};

const SEED: &str = "seed";

pub struct Parameters {
    pub values: BTreeMap<String, String>,
    /// What generated values come from, if it is not stored yet.
    unsaved: Option<Secret>,
}

impl Parameters {
    pub fn of(instance: &TemplateInstance, requester: &Requester) -> Result<Self> {
        let (given, mut seed) = (given(instance, requester)?, None);
        let mut parameters = Self { values: BTreeMap::new(), unsaved: None };
        for parameter in instance.spec["template"]["parameters"].items() {
            let name = parameter["name"].text();
            let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            ensure!(is_name, "{name:?} cannot name a parameter");
            ensure!(
                parameter["value"].is_null() || parameter["value"].is_string(),
                "the value of {name} is not text; quote it"
            );
            let value = match (given.value(name), parameter["value"].text(), parameter["generate"].text()) {
                (Some(bytes), ..) => {
                    String::from_utf8(bytes).ok().with_context(|| format!("the Secret's {name} is not text"))?
                }
                (None, "", "expression") => {
                    let seed = match &mut seed {
                        Some(seed) => seed,
                        None => seed.insert(parameters.seed(instance)?),
                    };
                    generate::value(parameter["from"].text(), seed, name)
                        .with_context(|| format!("the parameter {name}"))?
                }
                (None, "", other) if !other.is_empty() => {
                    bail!("the parameter {name} has the unknown generator {other:?}")
                }
                (None, value, _) => value.into(),
            };
            ensure!(!value.is_empty() || parameter["required"] != true, "the parameter {name} is required");
            parameters.values.insert(name.into(), value);
        }
        Ok(parameters)
    }

    /// It is kept in a Secret, so that objects made before and after a crash get the same values.
    fn seed(&mut self, instance: &TemplateInstance) -> Result<Vec<u8>> {
        let Meta { namespace, name, uid, .. } = &instance.metadata;
        let key = Key::new(namespace, &names::derive(name, &format!("seed-{}", names::hash(uid))));
        if let Some(secret) = Secret::api().get(&key)? {
            let seed = secret.value(SEED).filter(|_| secret.metadata.is_owned_by(instance));
            return seed.with_context(|| format!("the Secret {key} is not this instance's"));
        }
        let metadata =
            Meta { owner_references: vec![OwnerReference::to(instance)], ..Meta::new(namespace, key.name()) };
        let seed = random(32);
        self.unsaved.insert(Secret { metadata, ..Secret::default() }).set_value(SEED, &seed);
        Ok(seed)
    }

    /// To be called before any value is used.
    pub fn save(&self) -> Result<()> {
        self.unsaved.iter().try_for_each(|secret| Ok(Secret::api().create(secret).map(drop)?))
    }
}

fn given(instance: &TemplateInstance, requester: &Requester) -> Result<Secret> {
    let Some(name) = instance.spec["secret"]["name"].given() else { return Ok(Secret::default()) };
    let namespace = &instance.metadata.namespace;
    let secret = json!({"verb": "get", "resource": "secrets", "namespace": namespace, "name": name});
    ensure!(requester.may(secret)?, "{requester} may not get the Secret {name}");
    let secret = is_object_name(name).then(|| Secret::api().get(Key::new(namespace, name))).transpose()?.flatten();
    secret.with_context(|| format!("the Secret {name:?} does not exist"))
}
