//! On whose behalf an instance's objects are made, and whether that can be believed.

use std::fmt;

use davit_sdk::{Error, prelude::*, resource};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{json::Json, loose::TemplateInstance, server, settings::Settings};

/// The name of the admission policy that vouches for `spec.requester`, and of its binding.
const POLICY: &str = "templateinstances.template.openshift.io";
/// How many seconds a new policy may take to come into force.
const DELAY: i64 = 2;

#[derive(Deserialize)]
struct Policy {
    metadata: Meta,
}
resource!(
    Policy,
    "admissionregistration.k8s.io/v1",
    "ValidatingAdmissionPolicy",
    "validatingadmissionpolicies",
    Cluster
);

#[derive(Deserialize)]
struct Binding {
    metadata: Meta,
    spec: Value,
}
resource!(
    Binding,
    "admissionregistration.k8s.io/v1",
    "ValidatingAdmissionPolicyBinding",
    "validatingadmissionpolicybindings",
    Cluster
);

pub fn rights() -> [Right; 3] {
    [
        Right::to::<Policy>(&["get"]).named(&[POLICY]),
        Right::to::<Binding>(&["get"]).named(&[POLICY]),
        server::review_right(),
    ]
}

/// A SubjectAccessReview's `spec`.
pub struct Requester(Value);

impl Requester {
    pub fn of(instance: &TemplateInstance) -> Result<Self> {
        let stated = &instance.spec["requester"];
        let mut who = json!({"user": stated["username"].given().context("spec.requester.username is not set")?});
        ["uid", "groups", "extra"].into_iter().for_each(|field| who.put(field, stated[field].clone()));
        Ok(Self(who))
    }

    /// `attributes` are a review's `resourceAttributes`.
    pub fn may(&self, attributes: Value) -> Result<bool, Error> {
        server::allows(self.0.clone(), attributes)
    }
}

impl fmt::Display for Requester {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the requester {}", self.0["user"])
    }
}

/// Fails unless something checked `spec.requester` when the instance was created.
pub fn check_is_vouched_for(settings: &Settings, instance: &TemplateInstance) -> Result<()> {
    if settings.waive_requester_policy || server::TEMPLATES.is_native()? {
        return Ok(());
    }
    let denies = |binding: &Binding| {
        binding.spec["policyName"] == POLICY && binding.spec["validationActions"].items().contains(&json!("Deny"))
    };
    let (policy, binding) =
        Policy::api().get(POLICY)?.zip(Binding::api().get(POLICY)?.filter(denies)).with_context(|| {
            format!("spec.requester cannot be believed without the ValidatingAdmissionPolicy {POLICY} and its binding")
        })?;
    let since = policy.metadata.creation_timestamp.max(binding.metadata.creation_timestamp);
    let lead =
        instance.metadata.creation_timestamp.zip(since).map(|(created, since)| created.duration_since(since).as_secs());
    ensure!(lead >= Some(DELAY), "the instance is older than the policy that checks spec.requester; create it again");
    Ok(())
}
