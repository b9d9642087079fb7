//! Between the contract's types as wasmtime generates them and as the engine has them.

use davit_contract as ours;
use serde::{Serialize, de::DeserializeOwned};

use crate::bindings::{cluster, declarations, outside, runtime, types};

/// Converts a type that crosses rarely. Both sides come from the same WIT, and so serialize alike.
pub(crate) fn rarely<T: DeserializeOwned>(value: impl Serialize) -> wasmtime::Result<T> {
    Ok(serde_json::from_value(serde_json::to_value(value)?)?)
}

macro_rules! records {
    ($($from:ty => $to:ty { $($field:ident)+ })+) => {$(
        impl From<$from> for $to {
            #[allow(clippy::useless_conversion)]
            fn from(from: $from) -> Self {
                Self { $($field: from.$field.into()),+ }
            }
        }
    )+};
}

macro_rules! variants {
    ($($from:ty => $to:ty { $($case:ident $(($payload:ident))?)+ })+) => {$(
        impl From<$from> for $to {
            fn from(from: $from) -> Self {
                type Source = $from;
                match from {
                    $(Source::$case $(($payload))? => Self::$case $(($payload))?),+
                }
            }
        }
    )+};
}

records! {
    types::Kind => ours::Kind { api_version name plural }
    cluster::Target => ours::Target { kind namespace name subresource }
    cluster::Read => ours::Read { source metadata_only }
    cluster::Query => ours::Query { kind namespace labels fields index after }
    cluster::Event => ours::Event { regarding uid warning reason message source }
    declarations::About => ours::About { version settings_schema }
    outside::Request => ours::HttpRequest { method url headers body timeout }
    ours::Error => types::Error { cause message status }
    ours::Page => cluster::Page { items next }
    ours::HttpResponse => outside::Response { status headers body }
}

variants! {
    cluster::Source => ours::Source { Auto Watched Live }
    cluster::Operation => ours::Operation { Apply(force) Create Update MergePatch JsonPatch StrategicPatch Delete }
    declarations::Outcome => ours::Outcome { Done Again(delay) Retry(error) Failed(error) }
    runtime::Level => ours::Level { Debug Info Warn Error }
    ours::Cause => types::Cause {
        NotFound NotServed AlreadyExists Conflict Denied Forbidden Invalid Expired OverLimit Unavailable
    }
}
