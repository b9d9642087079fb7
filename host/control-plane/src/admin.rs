//! A small client that does for a throw-away control plane what `kubectl apply` would.

use std::time::{Duration, Instant};

use reqwest::{Certificate, Client, Method, header::CONTENT_TYPE};
use serde_json::Value;

use crate::Error;

/// How long a new CRD may take to be served.
const SERVE_LIMIT: Duration = Duration::from_secs(30);

/// A client with every right on a [`ControlPlane`](crate::ControlPlane).
#[derive(Clone)]
pub struct Admin {
    client: Client,
    url: String,
    token: String,
}

impl Admin {
    pub(crate) fn new(url: &str, authority: &str, token: &str) -> Result<Self, Error> {
        #[allow(deprecated, reason = "ring is the provider that kube builds in")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = Client::builder().no_proxy().tls_certs_only([Certificate::from_pem(authority.as_bytes())?]);
        Ok(Self { client: client.build()?, url: url.into(), token: token.into() })
    }

    /// The API server's address.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// An HTTP client that trusts the API server, and carries no credentials.
    pub fn anonymous(&self) -> &Client {
        &self.client
    }

    /// GETs a path.
    pub async fn get(&self, path: &str) -> Result<Value, Error> {
        self.send(Method::GET, path, "application/json", None).await
    }

    /// Sends a request. A reply that is not JSON comes back as a string.
    pub async fn send(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: Option<&Value>,
    ) -> Result<Value, Error> {
        let mut request = self.client.request(method.clone(), format!("{}{path}", self.url)).bearer_auth(&self.token);
        if let Some(body) = body {
            request = request.header(CONTENT_TYPE, content_type).body(body.to_string());
        }
        let response = request.timeout(Duration::from_secs(90)).send().await?;
        let status = response.status();
        let text = response.text().await?;
        let reply = serde_json::from_str(&text).unwrap_or(Value::String(text));
        if status.is_success() {
            return Ok(reply);
        }
        let message = reply["message"].as_str().map_or_else(|| reply.to_string(), String::from);
        Err(Error::Refused { request: format!("{method} {path}"), code: status.as_u16(), message })
    }

    /// The path of an object's collection and whether it has a `status` subresource, from discovery.
    /// A namespaced object without a namespace goes in `default`.
    pub async fn collection(&self, object: &Value) -> Result<(String, bool), Error> {
        let (Some(version), Some(kind)) = (object["apiVersion"].as_str(), object["kind"].as_str()) else {
            return Err(Error::Object("an object lacks `apiVersion` or `kind`".into()));
        };
        let root = format!("/{}/{version}", if version.contains('/') { "apis" } else { "api" });
        let served = match self.get(&root).await {
            Err(Error::Refused { code: 404, .. }) => Value::Null,
            other => other?,
        };
        let resources = || served["resources"].as_array().into_iter().flatten();
        let found = resources().find_map(|resource| {
            let plural = resource["name"].as_str().filter(|name| resource["kind"] == kind && !name.contains('/'))?;
            Some((plural, resource["namespaced"] == true))
        });
        let (plural, namespaced) =
            found.ok_or_else(|| Error::Object(format!("{kind} of {version} is not served; apply its CRD too")))?;
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or("default");
        let path =
            if namespaced { format!("{root}/namespaces/{namespace}/{plural}") } else { format!("{root}/{plural}") };
        Ok((path, resources().any(|resource| resource["name"] == format!("{plural}/status"))))
    }

    /// Applies an object, and its `status` too, since nothing else here would write one. Waits for a CRD to be served.
    pub async fn apply(&self, object: &Value) -> Result<Value, Error> {
        let (collection, has_status) = self.collection(object).await?;
        let Some(name) = object["metadata"]["name"].as_str() else {
            return self.send(Method::POST, &collection, "application/json", Some(object)).await;
        };
        // What `kubectl get` adds would be taken for preconditions.
        let mut object = object.clone();
        if let Some(metadata) = object["metadata"].as_object_mut() {
            metadata.retain(|key, _| !["uid", "resourceVersion", "managedFields"].contains(&key.as_str()));
        }
        let apply = async |subresource: &str| {
            let path = format!("{collection}/{name}{subresource}?fieldManager=admin&force=true");
            self.send(Method::PATCH, &path, "application/apply-patch+yaml", Some(&object)).await
        };
        let mut stored = apply("").await?;
        if is_crd(&object) {
            self.wait_until_served(&stored["spec"]).await?;
        } else if has_status && object["status"].as_object().is_some_and(|status| !status.is_empty()) {
            stored = apply("/status").await?;
        }
        Ok(stored)
    }

    /// Applies CRDs, then Namespaces, then the rest in order.
    pub async fn apply_all(&self, objects: &[Value]) -> Result<(), Error> {
        let mut objects: Vec<_> = objects.iter().collect();
        objects.sort_by_key(|object| (!is_crd(object), object["kind"] != "Namespace"));
        for object in objects {
            self.apply(object).await?;
        }
        Ok(())
    }

    /// Waits until discovery lists each served version of the CRD with this `spec`.
    pub async fn wait_until_served(&self, spec: &Value) -> Result<(), Error> {
        let deadline = Instant::now() + SERVE_LIMIT;
        for version in spec["versions"].as_array().into_iter().flatten().filter(|version| version["served"] == true) {
            let [group, version] = [&spec["group"], &version["name"]].map(|text| text.as_str().unwrap_or_default());
            let probe = serde_json::json!({"apiVersion": format!("{group}/{version}"), "kind": spec["names"]["kind"]});
            while let Err(error) = self.collection(&probe).await {
                if Instant::now() > deadline {
                    return Err(error);
                }
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        }
        Ok(())
    }
}

fn is_crd(object: &Value) -> bool {
    object["kind"] == "CustomResourceDefinition"
}
