//! Asks a module what it is and what it wants, and checks the answer before anything relies on it.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use async_trait::async_trait;
use davit_contract::{
    About, Answer, Ask, Cause, Changes, Controller, Description, Error, Keys, Kind, Returned, Right, Scope, Selector,
    Task, Watch,
};

use crate::{
    Guest, Host,
    call::MAX_KEY,
    config::{Config, Limits, Size, Span},
    discovery::{is_api_version, is_segment},
    fields::Fields,
    grant::{Origin, Rule},
    guest, printable,
};

const MAX_CONTROLLERS: usize = 128;
const MAX_WATCHES: usize = 512;
/// The most entries in any other list of a description.
const MAX_ENTRIES: usize = 1024;
/// Each different selector may cost a cache of the whole kind.
const MAX_SELECTORS: usize = 32;
/// Of all rights, their verbs times their names times their namespaces. Checking a grant takes time in its square.
const MAX_COMBINATIONS: usize = 32_768;
const SHORTEST_PERIOD_MS: u64 = 100;

/// The host of a call that may use nothing. What it logs is dropped: its error says what matters.
struct Isolated;

#[async_trait]
impl Host for Isolated {
    async fn ask(&self, ask: Ask) -> Result<Answer, Error> {
        match ask {
            Ask::Log(..) => Ok(().into()),
            // The start-up code of some languages asks for these.
            Ask::Now => Ok(0.into()),
            _ => Err(Cause::Denied.error("`describe` and `identify` may use nothing but their arguments")),
        }
    }
}

async fn run(guest: &dyn Guest, task: Task<'_>, limits: &Limits) -> Result<Returned, String> {
    guest::run(&*guest.fresh(), task, Arc::new(Isolated), limits)
        .await
        .map_err(|trap| printable(&format!("the module {trap}")))
}

/// A module's version and settings schema.
pub async fn identify(guest: &dyn Guest, limits: &Limits) -> Result<About, String> {
    match run(guest, Task::Identify, limits).await? {
        Returned::About(about) => Ok(About { version: printable(&about.version), ..about }),
        _ => Err("the module did not identify itself".into()),
    }
}

/// What a module wants with the settings of `config`, or why it cannot say.
pub async fn describe(guest: &dyn Guest, config: &Config) -> Result<Description, String> {
    let described = run(guest, Task::Describe { settings: &config.settings_json() }, &config.limits()).await?;
    let Returned::Description(described) = described else { return Err("the module did not describe itself".into()) };
    let description =
        described.map_err(|why| format!("wrong `settings` in {}: {}", config.file.display(), printable(&why)))?;
    check(&description).map_err(|why| {
        format!("the module's description is faulty, which its author must mend: {}", printable(&why))
    })?;
    Ok(description)
}

fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

fn at_most(most: usize, what: &str, count: usize) -> Result<(), String> {
    ensure(count <= most, || format!("it has {count} {what}; the limit is {most}"))
}

fn check(description: &Description) -> Result<(), String> {
    let Description { controllers, rights, http, dns, finalizers, field_managers, limits } = description;
    at_most(MAX_CONTROLLERS, "controllers", controllers.len())?;
    let watches = controllers.iter().flat_map(|controller| &controller.watches);
    let places = |scope: &Scope| if let Scope::Namespaces(some) = scope { some.len().max(1) } else { 1 };
    at_most(MAX_WATCHES, "watches", watches.clone().map(|watch| places(&watch.scope)).sum())?;
    let mut selectors = HashMap::<_, HashSet<_>>::new();
    // A watch of one name caches little.
    for watch in watches.filter(|watch| !Fields::parse(&watch.fields).is_ok_and(|fields| fields.name().is_some())) {
        let of_kind = selectors.entry((watch.kind.group(), &watch.kind.plural)).or_default();
        of_kind.insert((&watch.kind.name, &watch.labels, &watch.fields));
        at_most(MAX_SELECTORS, &format!("different selectors on {}", watch.kind), of_kind.len())?;
    }
    let combinations = |right: &Right| right.verbs.len() * right.names.len().max(1) * places(&right.scope);
    at_most(
        MAX_COMBINATIONS,
        "combinations of verb, name and namespace in its rights",
        rights.iter().map(combinations).sum(),
    )?;
    for (what, count) in [
        ("rights", rights.len()),
        ("origins", http.len()),
        ("host names", dns.len()),
        ("finalizers", finalizers.len()),
        ("field managers", field_managers.len()),
    ] {
        at_most(MAX_ENTRIES, what, count)?;
    }
    let mut names = HashSet::new();
    for controller in controllers {
        let name = &controller.name;
        ensure(is_plain(name) && names.insert(name), || {
            format!("the controller name {name:?} is malformed or repeated")
        })?;
        check_controller(controller).map_err(|why| format!("controller {name}: {why}"))?;
    }
    rights.iter().try_for_each(check_right)?;
    http.iter().try_for_each(|origin| origin.parse::<Origin>().map(drop))?;
    dns.iter().chain(finalizers).try_for_each(|name| ensure(is_plain(name), || format!("{name:?} is not a name")))?;
    for manager in field_managers {
        // Default managers start so, and one plugin must not pass for another.
        let usable = is_plain(manager) && manager.len() <= 128 && !manager.starts_with("davit-");
        ensure(usable, || format!("{manager:?} cannot be a field manager"))?;
    }
    limits.memory.iter().try_for_each(|bytes| bytes.to_string().parse::<Size>().map(drop))?;
    limits.cpu.iter().chain(&limits.timeout).try_for_each(|span| format!("{span}ms").parse::<Span>().map(drop))
}

fn check_controller(controller: &Controller) -> Result<(), String> {
    ensure(controller.workers != Some(0), || "it has no workers".into())?;
    at_most(MAX_ENTRIES, "periodic keys", controller.periodic_keys.len())?;
    let mut periods = controller.periodic_keys.iter().map(|(_, period)| period).chain(&controller.resync);
    ensure(periods.all(|period| *period >= SHORTEST_PERIOD_MS), || {
        format!("a period is under {SHORTEST_PERIOD_MS} ms")
    })?;
    controller
        .periodic_keys
        .iter()
        .map(|(key, _)| key)
        .chain(&controller.startup_key)
        .try_for_each(|key| check_key(key))?;
    let mut indexes = HashSet::new();
    for watch in &controller.watches {
        check_watch(watch).map_err(|why| format!("watch on {}: {why}", watch.kind))?;
        for index in &watch.indexes {
            ensure(indexes.insert(&index.name), || format!("the index name {:?} is repeated", index.name))?;
            index.path.iter().try_for_each(|path| check_pointer(path))?;
        }
    }
    at_most(MAX_CONTROLLERS, "indexes", indexes.len())
}

pub(crate) fn check_kind(kind: &Kind) -> Result<(), String> {
    ensure(is_api_version(&kind.api_version), || format!("{:?} is not an apiVersion", kind.api_version))?;
    ensure(is_segment(&kind.plural), || format!("{:?} is not a plural", kind.plural))?;
    ensure(is_plain(&kind.name), || format!("{:?} is not a kind", kind.name))
}

fn check_watch(watch: &Watch) -> Result<(), String> {
    check_kind(&watch.kind)?;
    watch.labels.parse::<Selector>().map_err(|error| error.to_string())?;
    Fields::parse(&watch.fields)?;
    check_right(&crate::grant::watch_right(watch))?;
    if let Changes::Paths(paths) = &watch.changes {
        at_most(64, "paths", paths.len())?;
        paths.iter().try_for_each(|path| check_pointer(path))?;
    }
    if let Keys::Constant(key) = &watch.keys { check_key(key) } else { Ok(()) }
}

fn check_right(right: &Right) -> Result<(), String> {
    let namespaces = if let Scope::Namespaces(namespaces) = &right.scope { Some(namespaces.clone()) } else { None };
    at_most(
        MAX_ENTRIES,
        "names or namespaces in a right",
        right.names.len().max(namespaces.as_ref().map_or(0, Vec::len)),
    )?;
    at_most(32, "verbs in a right", right.verbs.len())?;
    let words = right
        .verbs
        .iter()
        .chain(&right.names)
        .chain([&right.resource])
        .chain(Some(&right.group).filter(|group| !group.is_empty()));
    words.into_iter().try_for_each(|word| ensure(is_plain(word), || format!("{word:?} cannot be part of a right")))?;
    let (api_groups, resources) = (vec![right.group.clone()], vec![right.resource.clone()]);
    Rule { api_groups, resources, verbs: right.verbs.clone(), resource_names: right.names.clone(), namespaces, line: 0 }
        .validate()
}

pub(crate) fn check_key(key: &str) -> Result<(), String> {
    ensure(key.len() <= MAX_KEY, || format!("a key is longer than {MAX_KEY} bytes"))
}

fn check_pointer(path: &str) -> Result<(), String> {
    let sound = path.starts_with('/') && path.len() <= MAX_KEY;
    ensure(sound, || format!("{path:?} is not a JSON pointer, such as /spec/replicas"))
}

/// Whether text can be shown as it is.
fn is_plain(text: &str) -> bool {
    (1..=253).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic())
}
