//! The annotation by which the plugin knows its own objects. It has the plugin's name in its key, so that several
//! bundles can share an object.

use davit_sdk::Meta;

pub const PREFIX: &str = "bootstrap.davit.dev/";
/// The value on an object that the plugin brought into being.
pub const CREATED: &str = "created";
/// The value on an object that was there before.
pub const ADOPTED: &str = "adopted";

pub struct Mark {
    pub key: String,
}

impl Mark {
    pub fn own() -> Self {
        Self { key: format!("{PREFIX}{}", davit_sdk::plugin_name()) }
    }

    pub fn is_on(&self, metadata: &Meta) -> bool {
        metadata.annotations.contains_key(&self.key)
    }

    pub fn says_created(&self, metadata: &Meta) -> bool {
        metadata.annotations.get(&self.key).is_some_and(|value| value == CREATED)
    }

    /// The name of another plugin that manages the object too.
    pub fn rival<'a>(&self, metadata: &'a Meta) -> Option<&'a str> {
        metadata.annotations.keys().filter(|key| **key != self.key).find_map(|key| key.strip_prefix(PREFIX))
    }
}
