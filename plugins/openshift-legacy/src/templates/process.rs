//! Puts the parameters' values into a template's objects. It works on JSON values, so a value can never become structure.

use std::collections::BTreeMap;

use davit_sdk::{Dynamic, Kind, prelude::*};
use serde_json::{Value, json};

use super::requester::Requester;
use crate::{json::Json, loose::TemplateInstance, server};

type Values = BTreeMap<String, String>;

/// The most text that substitution may add to one template.
const MAX_GROWTH: usize = 8 << 20;

pub fn objects(instance: &TemplateInstance, values: &Values, requester: &Requester) -> Result<Vec<Value>> {
    let template = &instance.spec["template"];
    if server::TEMPLATES.is_native()? {
        return on_server(template, &instance.metadata.namespace, values, requester);
    }
    let mut substitution = Substitution { values, room: MAX_GROWTH };
    let mut process = |object: &Value| {
        let mut object = object.clone();
        let namespace = object["metadata"]["namespace"].text();
        if !namespace.split_once("${").is_some_and(|(_, rest)| rest.contains('}')) {
            object.at("metadata").put("namespace", Value::Null);
        }
        let mut object = substitution.value(&object)?;
        for (key, value) in template["labels"].entries() {
            *object.at("metadata/labels").field(&substitution.text(key)?) = substitution.text(value.text())?.into();
        }
        if let Some(group) = group_of(object["kind"].text()).filter(|_| object["apiVersion"] == "v1") {
            object.put("apiVersion", format!("{group}.openshift.io/v1"));
        }
        Ok(object)
    };
    template["objects"].items().iter().map(&mut process).collect()
}

fn on_server(template: &Value, namespace: &str, values: &Values, requester: &Requester) -> Result<Vec<Value>> {
    let right = json!({
        "verb": "create", "group": "template.openshift.io", "resource": "templateconfigs",
        "namespace": namespace, "name": template["metadata"]["name"].text(),
    });
    ensure!(requester.may(right)?, "{requester} may not process templates in {namespace}");
    let mut template = template.clone();
    template.at("metadata").put("namespace", namespace);
    template
        .put("parameters", values.iter().map(|(name, value)| json!({"name": name, "value": value})).collect::<Value>());
    let kind = Kind::new("template.openshift.io/v1", "Template", "processedtemplates");
    match Api::dynamic(kind).create(&Dynamic(template)) {
        Ok(processed) => Ok(processed["objects"].items().to_vec()),
        Err(error) if server::is_passing(&error) => Err(error.into()),
        Err(error) => bail!("the server cannot process the template: {}", super::create::refusal(&error)),
    }
}

/// The group of a kind that OpenShift once served in `v1`.
fn group_of(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "DeploymentConfig" => "apps",
        "Build" | "BuildConfig" => "build",
        "Route" => "route",
        "Template" => "template",
        "Role" | "RoleBinding" | "ClusterRole" | "ClusterRoleBinding" => "authorization",
        _ if kind == "Image" || kind.starts_with("ImageStream") => "image",
        _ => return None,
    })
}

struct Substitution<'a> {
    values: &'a Values,
    room: usize,
}

impl<'a> Substitution<'a> {
    fn value(&mut self, value: &Value) -> Result<Value> {
        Ok(match value {
            Value::String(text) => {
                match self.lookup(text.strip_prefix("${{").and_then(|rest| rest.strip_suffix("}}")))? {
                    Some(found) => serde_json::from_str(found).unwrap_or_else(|_| found.into()),
                    None => self.text(text)?.into(),
                }
            }
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect::<Result<_>>()?,
            Value::Object(fields) => {
                fields.iter().map(|(key, field)| Ok((self.text(key)?, self.value(field)?))).collect::<Result<_>>()?
            }
            other => other.clone(),
        })
    }

    /// In one pass: what is put in is not read again.
    fn text(&mut self, text: &str) -> Result<String> {
        let mut parts = text.split("${");
        let mut result = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (name, rest) = part.split_once('}').unzip();
            result.extend(self.lookup(name)?.zip(rest).map_or(["${", part], Into::into));
        }
        Ok(result)
    }

    fn lookup(&mut self, name: Option<&str>) -> Result<Option<&'a str>> {
        let found = name.and_then(|name| self.values.get(name)).map(String::as_str);
        self.room = self.room.checked_sub(found.map_or(0, str::len)).context("the parameters add more than 8 MiB")?;
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_value_comes_out_as_the_text_that_it_is() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = ["\"", "\n", "\\", "${A}", "${{B}}", "${", "}", "$", "é", "\", \"x\": \""];
        for _ in 0..2000 {
            let text: String = (0..random.usize(..6)).map(|_| random.choice(pieces).unwrap()).collect();
            let values = Values::from([("A".into(), text.clone()), ("B".into(), "3".into())]);
            let template = json!({"${A}k": ["<${A}>${C}${", "${{B}}", "${B}", "-${{B}}"]});
            let expected = json!({format!("{text}k"): [format!("<{text}>${{C}}${{"), 3, "3", "-${{B}}"]});
            assert_eq!(Substitution { values: &values, room: MAX_GROWTH }.value(&template).unwrap(), expected);
        }
    }
}
