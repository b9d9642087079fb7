//! The `hard` and `used` maps of a quota's status.

use std::collections::BTreeMap;

use davit_sdk::Quantity;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub type Amounts = BTreeMap<String, Amount>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub hard: Amounts,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub used: Amounts,
}

/// A quantity as it was written, so that copying one changes nothing and cannot fail. It compares by value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Amount(Value);

impl Amount {
    pub fn quantity(&self) -> Option<Quantity> {
        Quantity::deserialize(&self.0).ok()
    }
}

impl From<Quantity> for Amount {
    fn from(quantity: Quantity) -> Self {
        Self(quantity.to_string().into())
    }
}

impl PartialEq for Amount {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.quantity().is_some_and(|quantity| other.quantity() == Some(quantity))
    }
}
