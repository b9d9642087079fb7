//! One pass over an object's JSON: notes its metadata, and sets `managedFields` aside.

use davit_contract::Kind;

use crate::scan::{Cursor, Fault, Result, find};

/// An object taken apart. It borrows the text that it was read from.
#[derive(Default)]
pub(crate) struct Scanned<'a> {
    /// The whole of that text.
    pub text: &'a [u8],
    pub kind: &'a [u8],
    pub key: String,
    pub uid: &'a [u8],
    pub resource_version: &'a [u8],
    pub generation: i64,
    pub terminating: bool,
    /// A finalizer or a grace period keeps it from going.
    held: bool,
    pub labels: &'a [u8],
    metadata: Vec<(&'a [u8], &'a [u8])>,
    /// The members other than `apiVersion`, `kind` and `metadata`.
    rest: Vec<(&'a [u8], &'a [u8])>,
    /// The `managedFields` entries of server-side applies.
    applied: Vec<&'a [u8]>,
}

impl<'a> Scanned<'a> {
    pub fn parse(text: &'a [u8]) -> Result<Self> {
        Self::read(&mut Cursor::new(text))
    }

    pub fn read(cursor: &mut Cursor<'a>) -> Result<Self> {
        let mut object = Self { metadata: Vec::with_capacity(12), ..Self::default() };
        cursor.peek()?;
        let start = cursor.at;
        cursor.members(|key, cursor| {
            match key {
                b"apiVersion" => _ = cursor.value()?,
                b"kind" => object.kind = unquote(cursor.value()?),
                b"metadata" => object.read_metadata(cursor)?,
                _ => object.rest.push((key, cursor.value()?)),
            }
            Ok(())
        })?;
        object.text = cursor.since(start);
        Ok(object)
    }

    fn read_metadata(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let (mut namespace, mut name) = (&b"\"\""[..], &b"\"\""[..]);
        cursor.members(|key, cursor| {
            if key == b"managedFields" {
                return cursor.items(|cursor| {
                    let entry = cursor.value()?;
                    self.applied.extend((find(entry, &["operation"]) == Some(b"\"Apply\"")).then_some(entry));
                    Ok(())
                });
            }
            let value = cursor.value()?;
            self.metadata.push((key, value));
            match key {
                _ if value == b"null" => {}
                b"name" => name = value,
                b"namespace" => namespace = value,
                b"uid" => self.uid = unquote(value),
                b"resourceVersion" => self.resource_version = unquote(value),
                b"generation" => self.generation = number(value).unwrap_or_default(),
                b"labels" => self.labels = value,
                b"deletionTimestamp" => self.terminating = true,
                b"deletionGracePeriodSeconds" => self.held |= value != b"0",
                b"finalizers" => self.held |= has_strings(value),
                _ => {}
            }
            Ok(())
        })?;
        self.key = crate::key(&text(namespace)?, &text(name)?);
        Ok(())
    }

    /// Its resourceVersion as a number; 0 for a server whose versions are not numbers.
    pub fn version(&self) -> u64 {
        number(self.resource_version).unwrap_or_default()
    }

    /// Whether the server removes an object in this state at once.
    pub fn is_finished(&self, kind: &Kind) -> bool {
        let held_by_spec =
            || kind.plural == "namespaces" && find(self.text, &["spec", "finalizers"]).is_some_and(has_strings);
        self.terminating && !self.held && !held_by_spec()
    }

    /// Writes the object without `managedFields`, `apiVersion`, `kind` and `metadata` first, and returns where
    /// `metadata` ends. The items of a built-in list lack the first two, so they come from `kind`.
    pub fn write(&self, kind: &Kind, metadata_only: bool, out: &mut Vec<u8>) -> usize {
        let member = |out: &mut Vec<u8>, comma: bool, (key, value): &(&[u8], &[u8])| {
            out.extend_from_slice(if comma { b",\"" } else { b"\"" });
            [key, &b"\":"[..], value].iter().for_each(|part| out.extend_from_slice(part));
        };
        let head = ["{\"apiVersion\":\"", &kind.api_version, "\",\"kind\":\"", &kind.name, "\",\"metadata\":{"];
        head.iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
        self.metadata.iter().enumerate().for_each(|(position, pair)| member(out, position > 0, pair));
        out.push(b'}');
        let metadata_end = out.len();
        self.rest.iter().filter(|_| !metadata_only).for_each(|pair| member(out, true, pair));
        out.push(b'}');
        metadata_end
    }

    /// Writes the `managedFields` entries of server-side applies, as an array.
    pub fn write_applied(&self, out: &mut Vec<u8>) {
        out.push(b'[');
        out.extend_from_slice(&self.applied.join(&b','));
        out.push(b']');
    }

    /// The object as a guest gets it. Only one that asks for a live read sees `managedFields`.
    pub fn for_guest(&self, kind: &Kind, managed_fields: bool) -> Vec<u8> {
        let mut json = Vec::with_capacity(self.text.len() + 64);
        let metadata_end = self.write(kind, false, &mut json);
        if let Some(entries) = managed_fields.then(|| find(self.text, &["metadata", "managedFields"])).flatten() {
            json.splice(metadata_end - 1..metadata_end - 1, [b",\"managedFields\":", entries].concat());
        }
        json
    }
}

pub(super) fn unquote(value: &[u8]) -> &[u8] {
    value.strip_prefix(b"\"").and_then(|value| value.strip_suffix(b"\"")).unwrap_or_default()
}

pub(super) fn number<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

fn has_strings(list: &[u8]) -> bool {
    list.contains(&b'"')
}

fn text(quoted: &[u8]) -> Result<std::borrow::Cow<'_, str>> {
    match quoted.contains(&b'\\') {
        true => serde_json::from_slice::<String>(quoted).map(Into::into).map_err(|_| Fault::Malformed),
        false => str::from_utf8(unquote(quoted)).map(Into::into).map_err(|_| Fault::Malformed),
    }
}
