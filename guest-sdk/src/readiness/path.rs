//! The part of kubectl's JSONPath that names a value: `.a.b`, `.a\.b`, `['a']`, `[0]`, `[*]` and `[?(@.a=="b")]`.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

enum Step {
    Field(String),
    /// From the end, if negative.
    Index(isize),
    All,
    /// The items in which these fields lead to this text.
    Where(Vec<String>, String),
}

/// The first value that `path` selects. The whole path is checked, whatever the object has.
pub fn first<'a>(object: &'a Value, path: &str) -> Result<Option<&'a Value>> {
    let path = path.trim();
    let mut rest = path.strip_prefix('$').unwrap_or(path);
    ensure!(!rest.is_empty(), "it names no field");
    let mut values = vec![object];
    while !rest.is_empty() {
        let step = step(&mut rest)?;
        values = values.into_iter().flat_map(|value| select(value, &step)).collect();
    }
    Ok(values.into_iter().find(|value| !value.is_null()))
}

/// A string without its quotes, and anything else as JSON.
pub fn as_text(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::from)
}

fn select<'a>(value: &'a Value, step: &Step) -> Vec<&'a Value> {
    let items = value.as_array().map_or(&[][..], Vec::as_slice);
    match step {
        Step::Field(name) => Vec::from_iter(value.get(name)),
        Step::Index(index) => {
            let start = if *index < 0 { items.len() } else { 0 };
            Vec::from_iter(start.checked_add_signed(*index).and_then(|index| items.get(index)))
        }
        Step::All => items.iter().collect(),
        Step::Where(fields, wanted) => {
            let found = |item: &'a Value| fields.iter().try_fold(item, |value, field| value.get(field));
            items.iter().filter(|item| found(item).is_some_and(|found| as_text(found) == *wanted)).collect()
        }
    }
}

fn step(rest: &mut &str) -> Result<Step> {
    if take(rest, ".") {
        return field(rest).map(Step::Field);
    }
    ensure!(take(rest, "["), "expected `.` or `[` at {rest:?}");
    let step = if take(rest, "*") {
        Step::All
    } else if take(rest, "?(@") {
        let mut fields = vec![];
        while take(rest, ".") {
            fields.push(field(rest)?);
        }
        *rest = rest.trim_start();
        ensure!(take(rest, "=="), "expected `==` at {rest:?}");
        Step::Where(fields, literal(rest, ')')?).closed_by(rest, ")")?
    } else if rest.starts_with(['"', '\'']) {
        Step::Field(literal(rest, ']')?)
    } else {
        let index = literal(rest, ']')?;
        Step::Index(index.parse().ok().with_context(|| format!("{index:?} is not an index"))?)
    };
    step.closed_by(rest, "]")
}

impl Step {
    fn closed_by(self, rest: &mut &str, end: &str) -> Result<Self> {
        *rest = rest.trim_start();
        ensure!(take(rest, end), "expected `{end}` at {rest:?}");
        Ok(self)
    }
}

fn field(rest: &mut &str) -> Result<String> {
    let mut name = String::new();
    loop {
        let plain = rest.find(|c: char| !c.is_alphanumeric() && !"-_/:".contains(c)).unwrap_or(rest.len());
        name += &rest[..plain];
        *rest = &rest[plain..];
        if !take(rest, r"\.") {
            ensure!(!name.is_empty(), "expected a field's name at {rest:?}");
            return Ok(name);
        }
        name.push('.');
    }
}

/// Quoted text, or whatever comes before `end`.
fn literal(rest: &mut &str, end: char) -> Result<String> {
    let text = rest.trim_start();
    let split = match text.chars().next() {
        Some(quote @ ('"' | '\'')) => text[1..].split_once(quote),
        _ => text.find(end).map(|at| (text[..at].trim_end(), &text[at..])),
    };
    let Some((literal, after)) = split else { bail!("{text:?} is not closed") };
    *rest = after;
    Ok(literal.into())
}

fn take(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}
