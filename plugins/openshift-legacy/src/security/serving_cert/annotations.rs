//! Annotations that exist under both an alpha and a beta prefix.

use davit_sdk::Meta;

use crate::kinds::annotation;

pub const ALPHA: &str = "service.alpha.openshift.io/";
pub const BETA: &str = "service.beta.openshift.io/";

pub const SECRET_NAME: Suffix = Suffix("serving-cert-secret-name");
pub const SIGNED_BY: Suffix = Suffix("serving-cert-signed-by");
pub const ERROR: Suffix = Suffix("serving-cert-generation-error");
pub const ERROR_COUNT: Suffix = Suffix("serving-cert-generation-error-num");
pub const ORIGIN_NAME: Suffix = Suffix("originating-service-name");
pub const ORIGIN_UID: Suffix = Suffix("originating-service-uid");
pub const EXPIRY: Suffix = Suffix("expiry");

/// At this [`ERROR_COUNT`], a Service is given up on.
pub const MOST_ERRORS: u64 = 10;

#[derive(Clone, Copy)]
pub struct Suffix(pub &'static str);

impl Suffix {
    /// Each prefix that it is found under, with the value. Beta comes first.
    pub fn all(self, metadata: &Meta) -> impl Iterator<Item = (&'static str, &str)> {
        [BETA, ALPHA].into_iter().filter_map(move |prefix| Some((prefix, annotation(metadata, &self.under(prefix))?)))
    }

    pub fn read(self, metadata: &Meta) -> Option<&str> {
        self.all(metadata).next().map(|(_, value)| value)
    }

    pub fn set(self, metadata: &mut Meta, prefix: &str, value: &str) {
        metadata.annotations.insert(self.under(prefix), value.into());
    }

    pub fn set_both(self, metadata: &mut Meta, value: &str) {
        [BETA, ALPHA].into_iter().for_each(|prefix| self.set(metadata, prefix, value));
    }

    pub fn remove(self, metadata: &mut Meta) {
        [BETA, ALPHA].into_iter().for_each(|prefix| _ = metadata.annotations.remove(&self.under(prefix)));
    }

    fn under(self, prefix: &str) -> String {
        [prefix, self.0].concat()
    }
}
