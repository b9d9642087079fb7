//! Reads a list as it streams in, so that a page is never held whole.

use davit_contract::{Cause, Error};
use serde::Deserialize;

use super::Scanned;
use crate::{
    cluster::MAX_REPLY,
    scan::{self, Cursor, Fault},
};

/// Bytes gathered before scanning, so that few items are scanned twice for having been cut in two.
const BATCH: usize = 128 << 10;

#[derive(Default)]
pub(crate) struct ListReader {
    buffer: Vec<u8>,
    /// Scanning resumes when the buffer is this long.
    wanted: usize,
    place: Place,
    metadata: ListMeta,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ListMeta {
    pub resource_version: String,
    #[serde(rename = "continue")]
    pub next: String,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Start,
    Members,
    Items,
    End,
}

impl ListReader {
    pub fn push(&mut self, chunk: &[u8], item: &mut impl FnMut(&Scanned)) -> Result<(), Error> {
        self.buffer.extend_from_slice(chunk);
        if self.buffer.len() >= self.wanted.max(BATCH) {
            self.scan(item)?;
        }
        Ok(())
    }

    pub fn finish(mut self, item: &mut impl FnMut(&Scanned)) -> Result<ListMeta, Error> {
        self.scan(item)?;
        if self.place == Place::End { Ok(self.metadata) } else { Err(unreadable(Fault::Incomplete)) }
    }

    fn scan(&mut self, item: &mut impl FnMut(&Scanned)) -> Result<(), Error> {
        let (mut cursor, mut used) = (Cursor::new(&self.buffer), 0);
        while self.place != Place::End {
            match step(self.place, &mut cursor, &mut self.metadata, item) {
                Ok(place) => (self.place, used) = (place, cursor.at),
                Err(Fault::Incomplete) => break,
                Err(fault) => return Err(unreadable(fault)),
            }
        }
        self.buffer.drain(..used);
        // Doubling keeps the work on a large item linear.
        self.wanted = 2 * self.buffer.len();
        if self.buffer.len() > MAX_REPLY { Err(unreadable("an object is larger than 16 MiB")) } else { Ok(()) }
    }
}

/// Passes one member or item. Lists of custom kinds have `items` before `metadata`, and others after.
fn step(
    place: Place,
    cursor: &mut Cursor,
    metadata: &mut ListMeta,
    item: &mut impl FnMut(&Scanned),
) -> scan::Result<Place> {
    cursor.eat(b',')?;
    match place {
        Place::Start => cursor.expect(b'{').map(|()| Place::Members),
        Place::Items if cursor.eat(b']')? => Ok(Place::Members),
        Place::Items => Scanned::read(cursor).map(|object| item(&object)).map(|()| Place::Items),
        _ if cursor.eat(b'}')? => Ok(Place::End),
        _ => {
            let key = cursor.string()?;
            cursor.expect(b':')?;
            if key == b"items" && cursor.eat(b'[')? {
                return Ok(Place::Items);
            }
            let value = cursor.value()?;
            if key == b"metadata" {
                *metadata = serde_json::from_slice(value).map_err(|_| Fault::Malformed)?;
            }
            Ok(Place::Members)
        }
    }
}

pub(crate) fn unreadable(why: impl std::fmt::Display) -> Error {
    Cause::Unavailable.error(format!("cannot read the API server's reply: {why}"))
}

#[cfg(test)]
mod tests {
    use davit_contract::Kind;
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_list_reads_the_same_however_it_is_cut() {
        let (mut random, kind) = (fastrand::Rng::with_seed(6), Kind::new("v1", "K", "ks"));
        for round in 0..40 {
            let items: Vec<_> = (0..round * 20)
                .map(|n| json!({"data": scan::tests::any_value(&mut random, 4), "metadata": {"name": format!("<{n}\"")}}))
                .collect();
            let mut sent =
                json!({"items": items, "kind": "KList", "metadata": {"resourceVersion": "7", "continue": "c"}});
            for item in sent["items"].as_array_mut().unwrap() {
                item["metadata"]["managedFields"] = json!([{"operation": "Update"}]);
            }
            let text = if random.bool() { format!("{sent}") } else { format!("{sent:#}") };

            let (mut reader, mut read) = (ListReader::default(), vec![]);
            let mut keep = |object: &Scanned| {
                let mut item: Value = serde_json::from_slice(&object.for_guest(&kind, false)).unwrap();
                assert_eq!(item["metadata"]["name"], object.key);
                item.as_object_mut().unwrap().retain(|key, _| key != "apiVersion" && key != "kind");
                read.push(item);
            };
            text.as_bytes().chunks(random.usize(1..9000)).for_each(|chunk| reader.push(chunk, &mut keep).unwrap());
            let metadata = reader.finish(&mut keep).unwrap();
            assert_eq!((read, &*metadata.resource_version, &*metadata.next), (items, "7", "c"));
        }
    }

    #[test]
    fn a_list_that_is_cut_short_is_an_error() {
        let mut reader = ListReader::default();
        reader.push(br#"{"metadata": {}, "items": [{"metadata": {"name": "a"}}"#, &mut |_| {}).unwrap();
        assert!(reader.finish(&mut |_| {}).is_err());
    }
}
