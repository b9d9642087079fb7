//! The `davit:controller` contract as Rust types, and the few rules that the host and the SDK share.

#[doc(hidden)]
pub mod bindings;
mod call;
mod error;
mod kind;
pub mod selector;

pub use bindings::davit::controller::{
    cluster::{Event, Operation, Page, Query, Read, Served, Source, Target},
    declarations::{About, Changes, Controller, Description, Index, Keys, Limits, Outcome, Right, Scope, Watch},
    outside::{Request as HttpRequest, Response as HttpResponse},
    runtime::Level,
    types::{Cause, Error, Kind},
};
pub use call::{Answer, Ask, Asker, Native, Returned, Task, Write};
pub use selector::Selector;

/// The WIT package, with the version that this crate was generated from.
pub const PACKAGE: &str = "davit:controller@0.1.0";
