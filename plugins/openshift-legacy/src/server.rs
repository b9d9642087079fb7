//! Questions for the API server: whether it is OpenShift's own, and what it allows others.

use davit_sdk::{Dynamic, Kind, Timestamp, discover, memo, now, prelude::*};
use serde_json::{Value, json};

/// How many seconds an answer from discovery is used.
const REDISCOVERY: i64 = 30;

/// An API group of OpenShift, and what only its own server has in it.
pub struct Group(&'static str, &'static str);

pub const BUILDS: Group = Group("build.openshift.io", "buildconfigs/instantiate");
pub const APPS: Group = Group("apps.openshift.io", "deploymentconfigs/instantiate");
pub const IMAGES: Group = Group("image.openshift.io", "imagestreamimports");
pub const TEMPLATES: Group = Group("template.openshift.io", "processedtemplates");

impl Group {
    /// Whether OpenShift's server serves the group. If not, its kinds are CRDs, and the server's part falls to us.
    pub fn is_native(&self) -> Result<bool> {
        let entry = format!("native/{}", self.0);
        let is_fresh = |(at, _): &(Timestamp, bool)| now().duration_since(*at).as_secs() < REDISCOVERY;
        if let Some((_, native)) = memo::get(&entry).filter(is_fresh) {
            return Ok(native);
        }
        let (plural, subresource) = self.1.split_once('/').unwrap_or((self.1, ""));
        let native = discover(self.0)?.iter().any(|served| {
            served.kind.plural == plural
                && (subresource.is_empty() || served.subresources.iter().any(|s| s == subresource))
        });
        memo::set(&entry, &(now(), native))?;
        Ok(native)
    }
}

pub fn review_right() -> Right {
    Right::on("authorization.k8s.io", "subjectaccessreviews", false, &["create"])
}

/// Whether the server allows `who`, a SubjectAccessReview's `spec`, what these `resourceAttributes` say.
pub fn allows(mut who: Value, attributes: Value) -> Result<bool, davit_sdk::Error> {
    who["resourceAttributes"] = attributes;
    let kind = Kind::new("authorization.k8s.io/v1", "SubjectAccessReview", "subjectaccessreviews");
    Ok(Api::dynamic(kind).create(&Dynamic(json!({"spec": who})))?["status"]["allowed"] == true)
}

/// Whether a failed call may succeed if it is simply made again.
pub fn is_passing(error: &davit_sdk::Error) -> bool {
    matches!(error.cause(), Cause::Unavailable | Cause::OverLimit | Cause::Conflict | Cause::Expired)
}
