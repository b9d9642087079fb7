//! Rewrites the parts of `expect` steps that no longer hold. All else in a file stays as it was typed.

use std::{collections::BTreeMap, fs, ops::Range, path::Path};

use anyhow::{Context, Result, ensure};
use davit_engine::yaml;
use davit_sim::scenario::Revision;
use serde_json::Value;

use super::outline::{self, Node};
use crate::{commands::replace_file, yaml_text};

/// Returns how many steps were changed. If one cannot be, no file is.
pub fn apply(mut revisions: Vec<Revision>) -> Result<usize> {
    revisions.sort_by(|a, b| a.place.cmp(&b.place));
    revisions.dedup_by(|a, b| a.place == b.place && a.new == b.new);
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for (position, revision) in revisions.iter().enumerate() {
        let is_shared = revisions.get(position + 1).is_some_and(|next| next.place == revision.place);
        ensure!(!is_shared, "{}: the scenarios that include this step need different updates", revision.place);
        by_file.entry(&revision.place.file).or_default().push(revision);
    }
    let edit = |(file, revisions): (&std::path::PathBuf, Vec<_>)| {
        let text = fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
        Ok((file.clone(), revised(file, &text, &revisions)?))
    };
    let edited = by_file.into_iter().map(edit).collect::<Result<Vec<_>>>()?;
    edited.iter().try_for_each(|(file, text)| replace_file(file, text.as_bytes()))?;
    Ok(revisions.len())
}

fn revised(file: &Path, text: &str, revisions: &[&Revision]) -> Result<String> {
    let (bom, body) = text.split_at(if text.starts_with('\u{feff}') { 3 } else { 0 });
    let (documents, mut expected) = (outline::documents(body)?, yaml::documents::<Value>(file, text)?);
    let mut edits = Edits { text: body, edits: vec![] };
    for Revision { place, old, new } in revisions {
        let by_hand =
            || format!("{place}: this step cannot be updated safely; by hand, it is {}", yaml_text::flow(new));
        let steps = documents.iter().enumerate().flat_map(|(number, document)| {
            let steps = document.entry("steps").into_iter().flat_map(|(_, steps)| steps.parts.iter().enumerate());
            steps.map(move |(position, step)| (number, position, step))
        });
        let mut later =
            steps.filter(|(.., step)| (step.line as u64, step.column as u64 + 1) >= (place.line, place.column));
        let (number, position, step) = later.next().with_context(by_hand)?;
        edits.change(step, step.entry("expect").with_context(by_hand)?, old, new);
        expected.get_mut(number).with_context(by_hand)?["steps"][position]["expect"] = new.clone();
    }
    let (mut edited, ending) = (body.to_owned(), if body.contains("\r\n") { "\r\n" } else { "\n" });
    edits.edits.sort_by_key(|(place, _)| std::cmp::Reverse(place.start));
    edits.edits.into_iter().for_each(|(place, text)| edited.replace_range(place, &text.replace('\n', ending)));
    ensure!(
        yaml::documents::<Value>(file, &edited).is_ok_and(|documents| documents == expected),
        "{} is unchanged: an update would reach beyond its step, as through an anchor; edit it by hand",
        file.display()
    );
    Ok([bom, &edited].concat())
}

struct Edits<'a> {
    text: &'a str,
    edits: Vec<(Range<usize>, String)>,
}

impl Edits<'_> {
    /// Changes one entry of a map.
    fn change(&mut self, map: &Node, (key, node): (&Node, &Node), old: &Value, new: &Value) {
        if self.change_inside(node, old, new) {
            return;
        }
        let start = key.place.end + self.text[key.place.end..].find(':').map_or(0, |colon| colon + 1);
        let is_inline = node.line == key.line && !node.is_block && !node.place.is_empty();
        let is_scalar = node.parts.is_empty() && !old.is_object() && !old.is_array();
        let text = match map.is_block && !(is_inline && is_scalar) {
            true => yaml_text::after_key(new, key.column, key.column + start - key.place.start),
            false => format!(" {}", yaml_text::flow(new)),
        };
        self.edits.push((start..if node.place.is_empty() { start } else { node.place.end.max(start) }, text));
    }

    /// Changes only the parts that differ, if the value keeps its shape.
    fn change_inside(&mut self, node: &Node, old: &Value, new: &Value) -> bool {
        match (old, new) {
            _ if old == new => {}
            (Value::Object(old), Value::Object(new))
                if old.keys().eq(new.keys()) && old.keys().all(|name| node.entry(name).is_some()) =>
            {
                for entry in node.pairs().filter(|(key, _)| old.contains_key(&key.text)) {
                    self.change(node, entry, &old[&entry.0.text], &new[&entry.0.text]);
                }
            }
            (Value::Array(old), Value::Array(new)) if old.len() == new.len() && old.len() == node.parts.len() => {
                for ((item, old), new) in node.parts.iter().zip(old).zip(new) {
                    if !self.change_inside(item, old, new) {
                        self.edits.push((item.place.clone(), yaml_text::flow(new)));
                    }
                }
            }
            _ => return false,
        }
        true
    }
}
