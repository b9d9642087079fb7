//! What a quota limits, and which objects its scopes let count.

use serde::Deserialize;

use super::amounts::Amounts;

/// The `spec` of a ResourceQuota, and the `spec.quota` of a ClusterResourceQuota.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub hard: Amounts,
    scopes: Vec<String>,
    scope_selector: ScopeSelector,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ScopeSelector {
    match_expressions: Vec<Scope>,
}

#[derive(Clone, Deserialize)]
pub struct Scope {
    #[serde(rename = "scopeName")]
    pub name: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Clone, Copy, Deserialize)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Spec {
    /// An object counts only if it meets all of these.
    pub fn scopes(&self) -> Vec<Scope> {
        let named = |name: &String| Scope { name: name.clone(), operator: Operator::Exists, values: vec![] };
        self.scopes.iter().map(named).chain(self.scope_selector.match_expressions.iter().cloned()).collect()
    }
}

impl Scope {
    /// For the scopes that select by class: whether an object of these classes meets it. An empty name is no class.
    pub fn admits(&self, classes: &[&str]) -> bool {
        let mut classes = classes.iter().filter(|class| !class.is_empty()).peekable();
        let (classless, listed) = (classes.peek().is_none(), |class: &str| self.values.iter().any(|v| v == class));
        match self.operator {
            Operator::In => classes.any(|class| listed(class)),
            Operator::NotIn => classless || classes.any(|class| !listed(class)),
            Operator::Exists => !classless,
            Operator::DoesNotExist => classless,
        }
    }
}
