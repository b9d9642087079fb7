//! Decoding that stops once a struct has all its fields. Passing over JSON costs nearly as much as decoding it, and what
//! a narrow type leaves out is often the `status` at the end.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, DeserializeSeed, IntoDeserializer, MapAccess, Visitor},
};

/// The rest of `json` is not checked: the host has scanned it.
pub(crate) fn from_str<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    T::deserialize(Outermost(&mut serde_json::Deserializer::from_str(json)))
}

struct Outermost<D>(D);

macro_rules! pass_on {
    ($($method:ident $(($($argument:ident: $type:ty),+))?)+) => {$(
        fn $method<V: Visitor<'de>>(self, $($($argument: $type,)+)? visitor: V) -> Result<V::Value, D::Error> {
            self.0.$method($($($argument,)+)? visitor)
        }
    )+};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Outermost<D> {
    type Error = D::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        // The parser complains of the members that are left over, so the value goes round it.
        let mut value = None;
        let parsed = self.0.deserialize_struct(name, fields, Filling { visitor, fields, value: &mut value });
        value.ok_or_else(|| parsed.expect_err("a visit that succeeds leaves a value"))
    }

    pass_on! {
        deserialize_any deserialize_option deserialize_map deserialize_ignored_any
        deserialize_newtype_struct(name: &'static str)
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple tuple_struct
        identifier
    }
}

struct Filling<'a, V, T> {
    visitor: V,
    fields: &'static [&'static str],
    value: &'a mut Option<T>,
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Filling<'_, V, V::Value> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.visitor.expecting(f)
    }

    fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<(), M::Error> {
        *self.value = Some(self.visitor.visit_map(Members { map, fields: self.fields, seen: 0 })?);
        Ok(())
    }
}

struct Members<M> {
    map: M,
    fields: &'static [&'static str],
    seen: usize,
}

impl<'de, M: MapAccess<'de>> MapAccess<'de> for Members<M> {
    type Error = M::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, M::Error> {
        #[derive(Deserialize)]
        #[serde(transparent)]
        struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

        // A visitor that names no fields may want any.
        if self.seen == self.fields.len().max(1) {
            return Ok(None);
        }
        let Some(Name(name)) = self.map.next_key()? else { return Ok(None) };
        self.seen += usize::from(self.fields.contains(&&*name));
        seed.deserialize(name.into_deserializer()).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, M::Error> {
        self.map.next_value_seed(seed)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[derive(Debug, PartialEq, Deserialize)]
    struct Narrow {
        a: Vec<u8>,
        #[serde(alias = "c")]
        b: Option<Value>,
    }

    #[test]
    fn damaged_objects_decode_as_with_serde_json() {
        crate::fuzz::fuzz(&[r#"{"x":1,"\u0061":[1],"b":{"a":2},"z":"end"}"#, r#"{"c":1,"a":[]}"#], |text| {
            let Ok(whole @ Value::Object(_)) = serde_json::from_str::<Value>(text) else { return false };
            assert_eq!(from_str::<Value>(text).unwrap(), whole);
            let text = whole.to_string();
            assert_eq!(from_str::<Narrow>(&text).ok(), serde_json::from_str(&text).ok());
            true
        });
    }
}
