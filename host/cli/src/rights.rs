//! What a module's wishes come to, for a person who must decide on them.

use davit_contract::Description;
use davit_engine::{
    config::Config,
    grant::{Missing, Reach, Rule, Wants},
    printable,
};

use crate::host::DEFAULT_NAMESPACE;

/// Stands for the admin's choice, so that a right which no longer leaves one shows as new.
const CHOSEN: &str = "the namespaces you grant";

/// What `new` wants or declares, and `old` did not.
pub fn added(old: &Description, new: &Description) -> Vec<String> {
    let (mut config, chosen) = (Config::default(), Reach::Only([CHOSEN.into()].into()));
    Wants::of(old).missing(&Config::default(), &chosen).add_to(&mut config);
    let before = std::mem::take(&mut config.limits);
    let mut missing = Wants::of(new).missing(&config, &chosen);
    let limits = &mut missing.limits;
    limits.memory.take_if(|size| Some(size.0) <= before.memory.map(|size| size.0));
    limits.cpu.take_if(|span| Some(span.0) <= before.cpu.map(|span| span.0));
    limits.timeout.take_if(|span| Some(span.0) <= before.timeout.map(|span| span.0));

    let mut phrases = phrases(&missing);
    for (what, old, new) in
        [("finalizer", &old.finalizers, &new.finalizers), ("field manager", &old.field_managers, &new.field_managers)]
    {
        phrases.extend(new.iter().filter(|name| !old.contains(name)).map(|name| format!("the {what} {name}")));
    }
    phrases
}

/// Those of a module's rights that amount to cluster-admin.
pub fn perils(description: &Description) -> Vec<String> {
    let wanted = Wants::of(description).missing(&Config::default(), &Reach::Only([CHOSEN.into()].into()));
    wanted.rules.iter().filter_map(|rule| Some(printable(&format!("{rule}: {}", peril(rule)?)))).collect()
}

/// As [`Missing::phrases`], with a warning after each right that amounts to cluster-admin.
pub fn phrases(missing: &Missing) -> Vec<String> {
    let mut phrases = missing.phrases();
    for (phrase, peril) in
        phrases.iter_mut().zip(&missing.rules).filter_map(|(phrase, rule)| Some((phrase, peril(rule)?)))
    {
        *phrase += &format!(" (amounts to cluster-admin: {peril})");
    }
    phrases
}

fn peril(rule: &Rule) -> Option<String> {
    if rule.namespaces.as_ref().is_none_or(|namespaces| *namespaces != [CHOSEN]) {
        return rule.peril(DEFAULT_NAMESPACE).map(|what| format!("it could {what}"));
    }
    let what = Rule { namespaces: None, ..rule.clone() }.peril(DEFAULT_NAMESPACE)?;
    Some(format!("granted in all, in kube-system or in the host's, it could {what}"))
}
