//! From files and folders to scenarios, with their includes and CRDs.

use std::{
    collections::{BTreeMap, HashMap},
    fmt, fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use davit_engine::{
    config::ConfiguredLimits,
    manifests,
    yaml::{self, Error},
};
use serde_json::Value;
use serde_saphyr::Spanned;

use super::file::{Document, Step};
use crate::world::{Name, text};

/// 2026-01-01T00:00:00Z.
pub(crate) const START: Duration = Duration::from_secs(1_767_225_600);
const MAX_NESTING: usize = 16;

#[derive(Default)]
pub struct Scenario {
    pub name: String,
    pub file: PathBuf,
    /// Why it cannot run on a real API server.
    pub offline: Option<String>,
    pub crds: Vec<Arc<Value>>,
    pub(super) now: Option<Duration>,
    pub(super) limits: ConfiguredLimits,
    pub(super) namespaces: Vec<String>,
    /// The settings, secrets and replies that it starts with.
    pub(super) setup: Vec<(Place, Step)>,
    pub(super) given: Vec<(Place, Value)>,
    pub(super) steps: Vec<(Place, Step)>,
    pub(super) varies: BTreeMap<String, Vec<String>>,
}

/// Where something was written. Lines count from 1, and 0 is the whole file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: PathBuf,
    pub line: u64,
    pub column: u64,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.line == 0 { self.file.display().fmt(f) } else { write!(f, "{}:{}", self.file.display(), self.line) }
    }
}

impl Place {
    pub(super) fn file(file: &Path) -> Self {
        Self { file: file.into(), line: 0, column: 0 }
    }

    fn of<T>(file: &Path, spanned: &Spanned<T>) -> Self {
        Self { file: file.into(), line: spanned.referenced.line(), column: spanned.referenced.column() }
    }

    fn error(&self, message: impl fmt::Display) -> Error {
        Error { file: self.file.clone(), line: (self.line > 0).then_some(self.line), message: message.to_string() }
    }

    /// A path that was written here.
    pub(super) fn resolve(&self, path: &Path) -> PathBuf {
        self.file.parent().unwrap_or(Path::new("")).join(path)
    }
}

/// Reads each file of CRDs once.
#[derive(Default)]
pub struct Loader {
    crds: HashMap<PathBuf, Vec<Arc<Value>>>,
    /// CRDs that take the place of those of the same name.
    substitutes: Vec<Arc<Value>>,
}

impl Loader {
    pub fn with_crds(substitutes: Vec<Value>) -> Self {
        Self { substitutes: substitutes.into_iter().map(Arc::new).collect(), ..Self::default() }
    }

    /// The scenarios of a file, or of a folder and those in it. There is at least one.
    pub fn load(&mut self, path: &Path) -> Result<Vec<Scenario>, Error> {
        let (mut scenarios, mut files) = (vec![], vec![]);
        find(path, 0, &mut files).map_err(|error| Place::file(path).error(error))?;
        for file in files {
            let documents = yaml::documents::<Document>(&file, &read(&file, &Place::file(&file))?)?;
            let several = documents.len() > 1;
            for (number, mut document) in (1..).zip(documents) {
                let stem = file.file_stem().unwrap_or_default().to_string_lossy();
                let name =
                    document.name.take().unwrap_or(if several { format!("{stem} {number}") } else { stem.into() });
                let mut scenario = Scenario { name, file: file.clone(), ..Scenario::default() };
                self.add(&mut scenario, &file, document, 0)?;
                if !scenario.steps.iter().any(|(_, step)| matches!(step, Step::Expect(_))) {
                    let place = scenario.steps.last().map_or(Place::file(&file), |(place, _)| place.clone());
                    return Err(place.error(format!("the scenario {:?} has no `expect` step", scenario.name)));
                }
                scenario.given = merged(scenario.given);
                scenarios.push(scenario);
            }
        }
        if scenarios.is_empty() { Err(Place::file(path).error("has no scenarios")) } else { Ok(scenarios) }
    }

    fn add(&mut self, scenario: &mut Scenario, file: &Path, document: Document, depth: usize) -> Result<(), Error> {
        for include in &document.include {
            let place = Place::of(file, include);
            if depth == MAX_NESTING {
                return Err(
                    place.error(format!("includes nest more than {MAX_NESTING} deep; does one include itself?"))
                );
            }
            let path = place.resolve(&include.value);
            let included = yaml::document(&path, &read(&path, &place)?)?.unwrap_or_default();
            self.add(scenario, &path, included, depth + 1)?;
        }
        for path in &document.crds {
            let place = Place::of(file, path);
            for crd in self.crds(place.resolve(&path.value)).map_err(|error| place.error(error))? {
                scenario.crds.retain(|known| known["metadata"]["name"] != crd["metadata"]["name"]);
                scenario.crds.push(crd);
            }
        }
        let (new, old) = (document.limits, &scenario.limits);
        let (memory, cpu, timeout) = (new.memory.or(old.memory), new.cpu.or(old.cpu), new.timeout.or(old.timeout));
        scenario.limits = ConfiguredLimits { memory, cpu, timeout, concurrency: new.concurrency.or(old.concurrency) };
        scenario.now = document.now.map(|moment| moment.0).or(scenario.now);
        scenario.offline = document.offline.or(scenario.offline.take());
        scenario.namespaces.extend(document.namespaces);
        let setup =
            [Step::Settings(document.settings), Step::Secrets(document.secrets), Step::Replies(document.replies)];
        scenario.setup.extend(setup.map(|step| (Place::file(file), step)));
        scenario.given.extend(document.given.into_iter().map(|object| (Place::of(file, &object), object.value.0)));
        for step in document.steps {
            let place = Place::of(file, &step);
            if matches!(&step.value, Step::Together(steps) if steps.iter().any(|step| matches!(step, Step::Expect(_) | Step::Together(_))))
            {
                return Err(place.error("`together` cannot hold `expect` or `together`"));
            }
            scenario.steps.push((place, step.value));
        }
        document.varies.into_iter().for_each(|(kind, paths)| scenario.varies.entry(kind).or_default().extend(paths));
        Ok(())
    }

    fn crds(&mut self, path: PathBuf) -> Result<Vec<Arc<Value>>, manifests::Error> {
        if !self.crds.contains_key(&path) {
            let mut crds = manifests::read(&path)?;
            crds.retain(|object| object["kind"] == "CustomResourceDefinition");
            let chosen = |ours: Value| {
                let other = self.substitutes.iter().find(|crd| crd["metadata"]["name"] == ours["metadata"]["name"]);
                other.cloned().unwrap_or_else(|| Arc::new(ours))
            };
            self.crds.insert(path.clone(), crds.into_iter().map(chosen).collect());
        }
        Ok(self.crds[&path].clone())
    }
}

fn read(file: &Path, wanted_at: &Place) -> Result<String, Error> {
    fs::read_to_string(file).map_err(|error| wanted_at.error(format!("cannot read {}: {error}", file.display())))
}

fn find(path: &Path, depth: usize, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    if !path.is_dir() {
        files.push(path.into());
        return Ok(());
    }
    let is_shown =
        |path: &PathBuf| !matches!(path.file_name().unwrap_or_default().as_encoded_bytes(), [b'_' | b'.', ..]);
    files.extend(manifests::files(path)?.into_iter().filter(is_shown));
    let mut folders = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    folders.retain(|folder| depth < MAX_NESTING && folder.is_dir() && is_shown(folder));
    folders.sort();
    folders.iter().try_for_each(|folder| find(folder, depth + 1, files))
}

/// Merges each object into an earlier one of the same name.
fn merged(objects: Vec<(Place, Value)>) -> Vec<(Place, Value)> {
    let (mut merged, mut positions) = (Vec::<(Place, Value)>::new(), BTreeMap::new());
    for (place, object) in objects {
        let id = (text(&object["apiVersion"]).to_owned(), Name::of(&object));
        let position = *positions.entry(id).or_insert(merged.len());
        match merged.get_mut(position).filter(|_| object["metadata"]["name"].is_string()) {
            Some(earlier) => json_patch::merge(&mut earlier.1, &object),
            None => merged.push((place, object)),
        }
    }
    merged
}
