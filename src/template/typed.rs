//! Reads serde types from the tree, with errors that point at the value at fault.

use std::fmt;
use std::rc::Rc;

use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Visitor,
};

use super::cursor::{Cursor, Site};
use super::node::NodeKind;
use super::suggest::one_of;

/// A value that does not fit the type that it is read as.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Mismatch {
    pub message: String,
    pub help: Option<String>,
    pub site: Option<Site>,
}

impl Cursor {
    /// Deserialises this value.
    ///
    /// Scalars are read as strings by their spelling, so `version: 1.10` stays `1.10`. A key that the type lacks is an
    /// error, unless it starts with `x-`.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Mismatch> {
        self.with_site(T::deserialize(self.clone()))
    }

    /// Gives an error this value's site, unless it already has a more exact one.
    fn with_site<T>(&self, result: Result<T, Mismatch>) -> Result<T, Mismatch> {
        result.map_err(|error| Mismatch { site: error.site.or_else(|| Some(self.site())), ..error })
    }

    fn unexpected<T>(&self, wanted: &str) -> Result<T, Mismatch> {
        self.with_site(Err(Mismatch {
            message: format!("this is {}, where {wanted} belongs", self.describe()),
            help: Some(format!("write {wanted}")),
            site: None,
        }))
    }

    fn visit_entries<'de, V: Visitor<'de>>(
        &self,
        keep: impl Fn(&str) -> bool,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        let entries = self.entries().into_iter().filter(|(key, _)| keep(key));
        self.with_site(visitor.visit_map(EntryAccess { map: self, entries, value: self.clone() }))
    }

    fn items_access(&self) -> ItemAccess {
        ItemAccess(self.items().into_iter())
    }
}

/// Hands a mapping's entries to serde.
///
/// It adds each value's site to errors, because a type that validates its string fails only after the deserialiser has
/// returned.
struct EntryAccess<'a, I> {
    map: &'a Cursor,
    entries: I,
    value: Cursor,
}

impl<'de, I: Iterator<Item = (Rc<str>, Cursor)>> MapAccess<'de> for EntryAccess<'_, I> {
    type Error = Mismatch;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Mismatch> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.value = value;
        let read = seed.deserialize(key.as_ref().into_deserializer());
        read.map(Some).map_err(|error| Mismatch { site: Some(self.map.key_site(&key)), ..error })
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Mismatch> {
        self.value.with_site(seed.deserialize(self.value.clone()))
    }
}

struct ItemAccess(std::vec::IntoIter<Cursor>);

impl<'de> SeqAccess<'de> for ItemAccess {
    type Error = Mismatch;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Mismatch> {
        self.0.next().map(|item| item.with_site(seed.deserialize(item.clone()))).transpose()
    }
}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { message: message.to_string(), help: None, site: None }
    }

    fn unknown_variant(value: &str, expected: &'static [&'static str]) -> Self {
        Self { help: Some(one_of(value, expected)), ..Self::custom(format!("`{value}` is not allowed here")) }
    }

    fn missing_field(key: &'static str) -> Self {
        Self { help: Some(format!("add `{key}`")), ..Self::custom(format!("the key `{key}` is missing")) }
    }
}

impl<'de> Deserializer<'de> for Cursor {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        self.with_site(match &self.kind {
            NodeKind::Null => visitor.visit_unit(),
            NodeKind::Text(text) => visitor.visit_str(text),
            NodeKind::Typed { json, .. } => serde_json::from_str::<serde_json::Value>(json)
                .and_then(|value| value.deserialize_any(visitor))
                .map_err(de::Error::custom),
            NodeKind::List(_) => visitor.visit_seq(self.items_access()),
            NodeKind::Map(_) => self.visit_entries(|_| true, visitor),
        })
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.spelling() {
            Some(text) => self.with_site(visitor.visit_str(text)),
            None => self.unexpected("a string"),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        self.deserialize_string(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if self.is_null() { visitor.visit_none() } else { self.with_site(visitor.visit_some(self.clone())) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if self.as_list().is_none() && !self.is_null() {
            return self.unexpected("a list");
        }
        self.with_site(visitor.visit_seq(self.items_access()))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        match self.spelling() {
            Some(text) => self.with_site(visitor.visit_enum(text.into_deserializer())),
            None => self.unexpected("a string"),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        let Some(map) = self.as_map() else { return self.unexpected("a mapping") };
        if let Some(key) = map.keys().find(|key| !fields.contains(&&***key) && !key.starts_with("x-")) {
            return Err(Mismatch {
                message: format!("unknown key `{key}`"),
                help: Some(one_of(key, fields)),
                site: Some(self.key_site(key)),
            });
        }
        self.visit_entries(|key| fields.contains(&key), visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct map identifier ignored_any
    }
}
