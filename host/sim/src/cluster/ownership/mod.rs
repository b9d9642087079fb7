//! Field ownership: `managedFields`, and server-side apply.

mod merge;
mod paths;

use davit_contract::Error;
use serde_json::{Value, json};

use self::paths::{Difference, Path, Paths};
use super::{
    catalog::Resource,
    json::Json,
    kinds,
    refusal::{self, bad_request, internal},
};

/// One field manager at one write.
pub(super) struct Manager<'a> {
    pub resource: &'a Resource,
    pub name: &'a str,
    pub subresource: &'a str,
    pub now: String,
}

/// An item of `managedFields`. They sort in the order of these fields.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    operation: String,
    time: String,
    manager: String,
    api_version: String,
    subresource: String,
    fields: Paths,
}

impl Manager<'_> {
    /// Records a create, update or patch: the manager takes the fields that it changed.
    pub fn update(&self, old: Option<&Value>, new: &mut Value) {
        let given = new["metadata"].remove("managedFields");
        let mut entries = match given.items() {
            [only] if self.subresource.is_empty() && *only == json!({}) => Vec::new(),
            [_, ..] if self.subresource.is_empty() => read(&given),
            _ => old.map(|old| read(&old["metadata"]["managedFields"])).unwrap_or_default(),
        };
        // An object whose entries were cleared is not tracked again until it is applied.
        if old.is_none() || !entries.is_empty() {
            self.record(&mut entries, old.unwrap_or(&self.resource.blank()), new);
            store(entries, new);
        }
    }

    fn record(&self, entries: &mut Vec<Entry>, old: &Value, new: &Value) {
        let difference = self.compare(old, new);
        // A Scale has only the entries that own the count, and without any it is not tracked.
        let is_tracked = self.subresource != "scale"
            || entries.iter().flat_map(|entry| &entry.fields).any(|path| difference.touches(path));
        entries.iter_mut().for_each(|entry| entry.fields.retain(|path| !difference.touches(path)));
        if is_tracked && !difference.changed.is_empty() {
            let mut own = self.take_entry(entries, "Update");
            own.fields.extend(difference.changed);
            entries.push(Entry { time: self.now.clone(), ..own });
        }
    }

    /// The object that applying `config` gives, before defaults.
    pub fn apply(&self, live: Option<&Value>, config: &Value, force: bool) -> Result<Value, Error> {
        let (kind, schema, blank) = (self.resource.kind(), &*self.resource.schema, self.resource.blank());
        if config["apiVersion"] != *kind.api_version || config["kind"] != *kind.name {
            return Err(bad_request(format!("an apply needs apiVersion {} and kind {}", kind.api_version, kind.name)));
        }
        if !config["metadata"]["managedFields"].is_null() {
            return Err(bad_request("metadata.managedFields must be nil"));
        }
        merge::check(schema, config).map_err(|why| internal(format!("failed to create typed patch object: {why}")))?;
        let mut entries = live.map(|live| read(&live["metadata"]["managedFields"])).unwrap_or_default();
        if let Some(live) = live.filter(|_| entries.is_empty()) {
            Manager { name: "before-first-apply", now: self.now.clone(), ..*self }.record(&mut entries, &blank, live);
        }
        let live = live.unwrap_or(&blank);
        let mut own = self.take_entry(&mut entries, "Apply");
        let mut applied = paths::of(schema, config);
        applied.retain(|path| self.tracks(path));
        let before = std::mem::replace(&mut own.fields, applied);

        let mut new = merge::merge(schema, live, config);
        let kept = paths::with_parents(schema, entries.iter().chain([&own]).flat_map(|entry| &entry.fields));
        let mut dropped = paths::with_parents(schema, before.iter());
        dropped.retain(|path| !kept.contains(path) && self.tracks(path));
        if !dropped.is_empty() {
            paths::remove(schema, &mut new, &dropped, &mut Path::new());
        }

        let difference = self.compare(live, &new);
        if !force {
            check_conflicts(&entries, &difference.changed)?;
        }
        entries.iter_mut().for_each(|entry| entry.fields.retain(|path| !difference.touches(path)));
        if new != *live {
            own.time = self.now.clone();
        }
        entries.push(own);
        store(entries, &mut new);
        Ok(new)
    }

    fn compare(&self, old: &Value, new: &Value) -> Difference {
        let mut difference = Difference::between(&self.resource.schema, old, new);
        difference.changed.retain(|path| self.tracks(path));
        difference.removed.retain(|path| self.tracks(path));
        difference
    }

    /// Nobody owns what names an object or what the server sets, and a write owns nothing that it cannot change.
    fn tracks(&self, path: &Path) -> bool {
        let step = |index: usize| path.get(index).map_or("", |step| step.strip_prefix("f:").unwrap_or(step));
        match (step(0), step(1)) {
            ("" | "apiVersion" | "kind", _) => false,
            ("metadata", "" | "name" | "namespace" | "uid" | "resourceVersion" | "generation" | "selfLink") => false,
            ("metadata", "creationTimestamp" | "managedFields") => false,
            // A write to a custom object's status owns the metadata that it sends, although that is ignored.
            ("metadata", _) if self.resource.custom.is_some() => true,
            (part, field) => !kinds::is_out_of_reach(self.resource, self.subresource, part, field),
        }
    }

    /// This manager's entry, or a new one. Updates have one for each version, and applies one for all.
    fn take_entry(&self, entries: &mut Vec<Entry>, operation: &str) -> Entry {
        let api_version = self.resource.kind().api_version.clone();
        let place = entries.iter().position(|entry| {
            (&*entry.manager, &*entry.operation, &*entry.subresource) == (self.name, operation, self.subresource)
                && (operation == "Apply" || entry.api_version == api_version)
        });
        let (time, fields) =
            place.map(|place| entries.remove(place)).map(|it| (it.time, it.fields)).unwrap_or_default();
        let (manager, subresource) = (self.name.into(), self.subresource.into());
        Entry { operation: operation.into(), time, manager, api_version, subresource, fields }
    }
}

fn check_conflicts(others: &[Entry], changed: &Paths) -> Result<(), Error> {
    let (mut causes, mut lines) = (Vec::new(), Vec::new());
    for entry in others {
        let mut who = format!("{:?}", entry.manager);
        if !entry.subresource.is_empty() {
            who += &format!(" with subresource {:?}", entry.subresource);
        }
        if entry.operation == "Update" {
            who += &format!(" using {}", entry.api_version);
        }
        for (index, field) in entry.fields.intersection(changed).map(paths::print).enumerate() {
            lines.extend((index == 0).then(|| format!("conflicts with {who}:")));
            lines.push(format!("- {field}"));
            causes.push(
                json!({"reason": "FieldManagerConflict", "message": format!("conflict with {who}"), "field": field}),
            );
        }
    }
    let message = match &causes[..] {
        [] => return Ok(()),
        [one] => format!("Apply failed with 1 conflict: {}: {}", one["message"].text(), one["field"].text()),
        many => format!("Apply failed with {} conflicts: {}", many.len(), lines.join("\n")),
    };
    Err(refusal::status(409, "Conflict", message, json!({"causes": causes})))
}

fn read(managed_fields: &Value) -> Vec<Entry> {
    let entries = managed_fields.items().iter().map(|entry| Entry {
        operation: entry["operation"].text().into(),
        time: entry["time"].text().into(),
        manager: entry["manager"].text().into(),
        api_version: entry["apiVersion"].text().into(),
        subresource: entry["subresource"].text().into(),
        fields: paths::read(&entry["fieldsV1"]),
    });
    entries.collect()
}

fn store(mut entries: Vec<Entry>, object: &mut Value) {
    entries.retain(|entry| !entry.fields.is_empty());
    entries.sort();
    let entries = entries.into_iter().map(|Entry { operation, time, manager, api_version, subresource, fields }| {
        let texts = [
            ("manager", manager),
            ("operation", operation),
            ("apiVersion", api_version),
            ("time", time),
            ("subresource", subresource),
            ("fieldsType", "FieldsV1".into()),
        ];
        let mut entry: Value = texts.into_iter().filter(|(_, text)| !text.is_empty()).collect();
        entry["fieldsV1"] = paths::write(&fields);
        entry
    });
    let entries: Vec<_> = entries.collect();
    object["metadata"].put("managedFields", (!entries.is_empty()).then_some(entries));
}
