//! What a description asks for, and how much of it a file lacks.

use std::{collections::BTreeSet, time::Duration};

use davit_contract::{Description, Right, Scope, Watch};

use super::{Access, Grant, HttpGrant, Origin, Reach, Rule};
use crate::{
    config::{Config, ConfiguredLimits, Limits, Size, Span},
    fields::Fields,
};

/// All that a plugin asks for: its rights, and those that its watches imply.
pub struct Wants {
    pub rights: Vec<Right>,
    description: Description,
}

/// What must be added to a file.
#[derive(Debug, Default)]
pub struct Missing {
    pub rules: Vec<Rule>,
    pub http: Vec<Origin>,
    pub dns: Vec<String>,
    pub limits: ConfiguredLimits,
}

pub(crate) fn watch_right(watch: &Watch) -> Right {
    let name = Fields::parse(&watch.fields).ok().and_then(|fields| fields.name().map(String::from));
    Right {
        group: watch.kind.group().into(),
        resource: watch.kind.plural.clone(),
        verbs: ["get", "list", "watch"].map(String::from).into(),
        names: name.into_iter().collect(),
        scope: watch.scope.clone(),
        optional: false,
    }
}

impl Grant {
    /// Where all of a right's verbs are granted, on all its names.
    pub fn reach_of(&self, right: &Right) -> Reach {
        right.verbs.iter().fold(Reach::Everywhere, |reach, verb| reach.and(self.reach_of_verb(right, verb)))
    }

    fn reach_of_verb(&self, right: &Right, verb: &str) -> Reach {
        let (plural, subresource) = right.resource.split_once('/').unwrap_or((&right.resource, ""));
        let names = right.names.iter().map(String::as_str).chain(right.names.is_empty().then_some(""));
        let access = |name| Access { verb, group: &right.group, plural, subresource, name };
        names.fold(Reach::Everywhere, |reach, name| reach.and(self.reach(&access(name))))
    }
}

impl Wants {
    pub fn of(description: &Description) -> Self {
        let running = description.controllers.iter().filter(|controller| controller.skipped.is_none());
        let mut rights: Vec<Right> = vec![];
        for right in
            running.flat_map(|controller| &controller.watches).map(watch_right).chain(description.rights.clone())
        {
            let twin = rights.iter_mut().find(|known| **known == Right { verbs: known.verbs.clone(), ..right.clone() });
            match twin {
                Some(known) => known
                    .verbs
                    .extend(right.verbs.into_iter().filter(|verb| !known.verbs.contains(verb)).collect::<Vec<_>>()),
                None => rights.push(right),
            }
        }
        Self { rights, description: description.clone() }
    }

    /// What keeps the plugin from running. A right that is wanted wherever the admin grants is met by one namespace.
    pub fn unmet(&self, config: &Config) -> Missing {
        let met = |right: &Right| {
            right.optional || (right.scope == Scope::Granted && !config.grants.reach_of(right).is_nowhere())
        };
        self.missing_of(self.rights.iter().filter(|right| !met(right)), config, &self.granted_so_far(&config.grants))
    }

    /// Why the plugin may not run with this file, if it may not.
    pub fn complaint(&self, config: &Config) -> Option<String> {
        let unmet = Some(self.unmet(config).phrases()).filter(|unmet| !unmet.is_empty())?;
        let more = if unmet.len() > 3 { format!("; and {} more", unmet.len() - 3) } else { String::new() };
        let wanted = unmet[..unmet.len().min(3)].join("; ");
        Some(format!("it wants: {wanted}{more}. To see all and allow it: {}", config.grant_command()))
    }

    /// What the file needs for every right, optional ones too, with `reach` for those whose place the admin chooses.
    pub fn missing(&self, config: &Config, reach: &Reach) -> Missing {
        self.missing_of(self.rights.iter(), config, reach)
    }

    /// The namespaces that the admin has kept this plugin to, so that an update does not take it out of them.
    pub fn granted_so_far(&self, grant: &Grant) -> Reach {
        let chosen = self.rights.iter().filter(|right| right.scope == Scope::Granted);
        let reaches = chosen.flat_map(|right| right.verbs.iter().map(|verb| grant.reach_of_verb(right, verb)));
        let reaches: Vec<_> = reaches.filter(|reach| !reach.is_nowhere()).collect();
        // With none of today's wants granted, any rule that names namespaces shows what the admin meant.
        let named: BTreeSet<_> = match reaches.is_empty() {
            true => grant.rules.iter().filter_map(|rule| rule.namespaces.clone()).flatten().collect(),
            false => reaches
                .into_iter()
                .filter(|reach| *reach != Reach::Everywhere)
                .flat_map(Reach::into_namespaces)
                .collect(),
        };
        if named.is_empty() { Reach::Everywhere } else { Reach::Only(named) }
    }

    /// Whether a right that could be kept to some namespaces is granted in all.
    pub fn is_granted_everywhere(&self, grant: &Grant) -> bool {
        self.rights.iter().any(|right| right.scope == Scope::Granted && grant.reach_of(right) == Reach::Everywhere)
    }

    fn missing_of<'a>(&self, rights: impl Iterator<Item = &'a Right>, config: &Config, chosen: &Reach) -> Missing {
        // Each new rule counts for the rights that follow it.
        let mut grant = config.grants.clone();
        for right in rights {
            let wanted = match &right.scope {
                Scope::Cluster => Reach::Everywhere,
                Scope::Granted => chosen.clone(),
                Scope::Namespaces(namespaces) => Reach::Only(namespaces.iter().cloned().collect()),
            };
            let (mut verbs, mut places) = (vec![], BTreeSet::new());
            for verb in &right.verbs {
                let Reach::Only(have) = grant.reach_of_verb(right, verb) else { continue };
                let lacking: Vec<_> =
                    wanted.clone().into_namespaces().into_iter().filter(|place| !have.contains(place)).collect();
                verbs.extend((!lacking.is_empty()).then(|| verb.clone()));
                places.extend(lacking);
            }
            let namespaces = (wanted != Reach::Everywhere).then(|| places.into_iter().collect());
            let (api_groups, resources, resource_names) =
                (vec![right.group.clone()], vec![right.resource.clone()], right.names.clone());
            grant.rules.extend((!verbs.is_empty()).then_some(Rule {
                api_groups,
                resources,
                verbs,
                resource_names,
                namespaces,
                line: 0,
            }));
        }
        let origins = self.description.http.iter().filter_map(|origin| origin.parse().ok());
        Missing {
            rules: grant.rules.split_off(config.grants.rules.len()),
            http: origins.filter(|origin| grant.http_to(origin).is_none()).collect(),
            dns: self.description.dns.iter().filter(|host| !grant.allows_dns(host)).cloned().collect(),
            limits: self.missing_limits(config),
        }
    }

    /// A limit that the file sets stands, even if it is lower than wanted.
    fn missing_limits(&self, config: &Config) -> ConfiguredLimits {
        let (wanted, set, default) = (&self.description.limits, &config.limits, Limits::default());
        let span = |wanted: Option<u64>, set: Option<Span>, default: Duration| {
            wanted.map(Duration::from_millis).filter(|wanted| set.is_none() && *wanted > default).map(Span)
        };
        ConfiguredLimits {
            memory: wanted.memory.filter(|wanted| set.memory.is_none() && *wanted > default.memory).map(Size),
            cpu: span(wanted.cpu, set.cpu, default.cpu),
            timeout: span(wanted.timeout, set.timeout, default.timeout),
            concurrency: None,
        }
    }
}

impl Missing {
    pub fn add_to(&self, config: &mut Config) {
        let (grants, limits) = (&mut config.grants, &mut config.limits);
        grants.rules.extend(self.rules.iter().cloned());
        grants.http.extend(self.http.iter().map(|origin| HttpGrant { origin: origin.clone(), ca: None }));
        grants.dns.extend(self.dns.iter().cloned());
        limits.memory = limits.memory.or(self.limits.memory);
        limits.cpu = limits.cpu.or(self.limits.cpu);
        limits.timeout = limits.timeout.or(self.limits.timeout);
    }

    /// The keys of `limits` to set, and their values.
    pub fn limits(&self) -> impl Iterator<Item = (&'static str, String)> {
        let ConfiguredLimits { memory, cpu, timeout, .. } = self.limits;
        let spans =
            [("cpu", cpu), ("timeout", timeout)].into_iter().filter_map(|(key, span)| Some((key, span?.to_string())));
        memory.map(|size| ("memory", size.to_string())).into_iter().chain(spans)
    }

    /// One phrase for each thing.
    pub fn phrases(&self) -> Vec<String> {
        let rules = self.rules.iter().map(Rule::to_string);
        let http = self.http.iter().map(|origin| format!("HTTP to {origin}"));
        let dns = self.dns.iter().map(|host| format!("DNS for {host}"));
        let limits = self.limits().map(|(key, value)| format!("a {key} limit of {value}"));
        rules.chain(http).chain(dns).chain(limits).map(|phrase| crate::printable(&phrase)).collect()
    }
}
