//! What to do about one policy in one namespace.

use davit_sdk::Meta;

use crate::{kinds::NetworkPolicy, policy::Policy, spec::Rule};

/// The annotation that says what a policy is for. It also marks the policy as one that may be deleted.
const DESCRIPTION: &str = "gardener.cloud/description";

#[derive(Debug, PartialEq)]
pub enum Wanted {
    Present(Vec<Rule>),
    Absent,
    /// It is due, but its rules cannot be known yet.
    Unknown,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    Nothing,
    Create(NetworkPolicy),
    /// Sets this whole `spec`, and adds these annotations.
    Replace(NetworkPolicy),
    Delete(NetworkPolicy),
}

pub fn step(namespace: &str, policy: Policy, wanted: Wanted, stored: Option<NetworkPolicy>) -> Step {
    match (wanted, stored) {
        (Wanted::Present(rules), None) => Step::Create(object(namespace, policy, rules)),
        (Wanted::Present(rules), Some(stored)) => {
            let wanted = object(namespace, policy, rules);
            let equal = stored.spec == wanted.spec && description(&stored) == description(&wanted);
            if equal { Step::Nothing } else { Step::Replace(wanted) }
        }
        (Wanted::Absent, Some(stored)) => {
            let is_going = stored.metadata.deletion_timestamp.is_some();
            if description(&stored).is_some() && !is_going { Step::Delete(stored) } else { Step::Nothing }
        }
        (Wanted::Absent, None) | (Wanted::Unknown, _) => Step::Nothing,
    }
}

fn object(namespace: &str, policy: Policy, rules: Vec<Rule>) -> NetworkPolicy {
    let annotations = [(DESCRIPTION.into(), policy.description())].into();
    NetworkPolicy { metadata: Meta { annotations, ..Meta::new(namespace, policy.name()) }, spec: policy.spec(rules) }
}

fn description(policy: &NetworkPolicy) -> Option<&String> {
    policy.metadata.annotations.get(DESCRIPTION)
}
