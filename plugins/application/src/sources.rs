//! The commits that a sync deployed.

use std::collections::BTreeSet;

use crate::{
    kinds::{Application, Operation, Source, Synced},
    roots,
    site::Site,
    subject::Commit,
};

/// A commit, and the files in it that concern the Application.
pub struct Deployed {
    pub commit: Commit,
    pub roots: BTreeSet<String>,
}

/// The sources of one sync, each with its revision.
pub struct Pairs<'a> {
    application: &'a Application,
    pairs: Vec<((&'a str, &'a str), &'a String)>,
}

impl<'a> Pairs<'a> {
    /// What was requested counts only until there is a result: it may be a branch, or nothing.
    pub fn of_operation(application: &'a Application, operation: &'a Operation) -> Self {
        let (result, request) = (&operation.sync_result, &operation.operation.sync);
        let revisions = match many_or_one(&result.revisions, &result.revision) {
            [] => many_or_one(&request.revisions, &request.revision),
            revisions => revisions,
        };
        Self::new(application, result, revisions)
    }

    pub fn of_history(application: &'a Application, entry: &'a Synced) -> Self {
        Self::new(application, entry, many_or_one(&entry.revisions, &entry.revision))
    }

    fn new(application: &'a Application, synced: &'a Synced, revisions: &'a [String]) -> Self {
        Self { application, pairs: sources(application, Some(synced)).into_iter().zip(revisions).collect() }
    }

    /// It may be a chart's version.
    pub fn first_revision(&self) -> Option<&'a str> {
        self.pairs.first().map(|(_, revision)| revision.as_str())
    }

    /// Each commit on this site, once.
    pub fn deployed(&self, site: &Site) -> Vec<Deployed> {
        let mut all: Vec<Deployed> = vec![];
        for ((url, path), revision) in &self.pairs {
            let Some(commit) = site.repository(url).and_then(|found| Commit::new(found, revision)) else { continue };
            let roots = roots::of(path, self.application.generate_paths());
            match all.iter_mut().find(|known| known.commit == commit) {
                Some(known) => known.roots.extend(roots),
                None => all.push(Deployed { commit, roots: roots.collect() }),
            }
        }
        all
    }
}

/// Whether the Application takes anything from this site, or did in its latest sync.
pub fn is_on(site: &Site, application: &Application) -> bool {
    let latest = application.operation().map(|operation| &operation.sync_result);
    let mut all = [None, latest].into_iter().flat_map(|synced| sources(application, synced));
    all.any(|(url, _)| site.repository(url).is_some())
}

/// The URL and path of each source. The spec may have changed since the sync, so it comes last.
fn sources<'a>(application: &'a Application, synced: Option<&'a Synced>) -> Vec<(&'a str, &'a str)> {
    let listed = |many: &'a [Source], one: &'a Source| {
        let sources = if many.is_empty() && !one.repo_url.is_empty() { std::slice::from_ref(one) } else { many };
        sources.iter().map(|source| (&*source.repo_url, &*source.path)).collect::<Vec<_>>()
    };
    let spec = &application.spec;
    let recorded = synced.map(|synced| listed(&synced.sources, &synced.source)).unwrap_or_default();
    match &spec.source_hydrator {
        _ if !recorded.is_empty() => recorded,
        Some(hydrator) => {
            let (dry, hydrated) = (&hydrator.dry_source, &hydrator.sync_source);
            vec![(if hydrated.repo_url.is_empty() { &dry.repo_url } else { &hydrated.repo_url }, &hydrated.path)]
        }
        None => listed(&spec.sources, &spec.source),
    }
}

fn many_or_one<'a>(many: &'a [String], one: &'a String) -> &'a [String] {
    if many.is_empty() && !one.is_empty() { std::slice::from_ref(one) } else { many }
}
