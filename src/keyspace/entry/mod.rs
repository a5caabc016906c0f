//! An entry: a key with its value and its deadline. [`block`] lays it out in memory; this is what
//! commands ask of it.

mod block;

use std::ops::Deref;

pub use block::Entry;
use block::SHARED_LEN_MIN;
pub(super) use block::Timer;

use super::{Stored, Value};
use crate::{
    rdb::{Loaded, ValueRef},
    resp::{Error, Reply, Result},
    text::parse_integer,
    types::{Text, prefetch_bytes},
};

impl Entry {
    #[inline]
    pub fn with_loaded(key: &[u8], value: Loaded) -> Self {
        match value {
            Loaded::String(string) => Self::with_string(key, string),
            Loaded::Other(value) => Self::with_value(key, value),
        }
    }

    /// A copy of the value under another key, without a deadline.
    pub fn duplicate(&self, key: &[u8]) -> Self {
        match self.value() {
            Some(value) => Self::with_value(key, value.clone()),
            None => {
                let mut copy = Self::with_string(key, self.inline().unwrap_or_default());
                copy.set_edited(self.is_edited());
                copy
            }
        }
    }

    #[inline]
    pub fn get<T: Stored>(&self) -> Result<&T> {
        self.value().and_then(T::of).ok_or(Error::WRONG_TYPE)
    }

    #[inline(always)]
    pub fn string(&self) -> Result<StringRef<'_>> {
        match self.inline() {
            Some(bytes) => Ok(StringRef { bytes, text: None }),
            None => self.get::<Text>().map(|text| StringRef { bytes: text, text: Some(text) }),
        }
    }

    /// The value, as snapshots and DUMP take it.
    #[inline]
    pub fn contents(&self) -> ValueRef<'_> {
        match self.value() {
            Some(value) => ValueRef::Other(value),
            None => ValueRef::String(self.inline().unwrap_or_default()),
        }
    }

    /// The key expires once this Unix time has passed.
    #[inline]
    pub fn deadline_ms(&self) -> Option<i64> {
        self.timer()?.deadline_ms
    }

    /// The earlier of the key's deadline and its fields'.
    #[inline(always)]
    pub(super) fn due_ms(&self) -> Option<i64> {
        earlier(self.timer()?.deadline_ms, self.next_field_deadline())
    }

    #[inline]
    pub(super) fn next_field_deadline(&self) -> Option<i64> {
        self.value()?.next_field_deadline()
    }

    pub fn type_name(&self) -> &'static str {
        self.value().map_or(Text::TYPE_NAME, Value::type_name)
    }

    pub fn encoding(&self) -> &'static str {
        /// Redis embeds a string when it fits one cache line with its key.
        const EMBEDDED_LEN_MAX: usize = 41;
        match self.inline().filter(|_| !self.is_edited()) {
            Some(bytes) if parse_integer(bytes).is_some() => "int",
            Some(bytes) if self.key().len() + bytes.len() <= EMBEDDED_LEN_MAX => "embstr",
            _ => self.value().map_or("raw", Value::encoding),
        }
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        self.block_size() + self.value().map_or(0, Value::heap_size)
    }

    /// Once the header is in the cache: starts loading the rest. See [`crate::types::Data::prefetch`].
    #[inline]
    pub(super) fn prefetch_value(&self, member: Option<&[u8]>, step: u8) -> bool {
        if let Some(value) = self.value() {
            return value.prefetch(member, step);
        }
        prefetch_bytes(self.inline().unwrap_or_default());
        false
    }
}

#[inline]
pub(super) fn earlier(first: Option<i64>, second: Option<i64>) -> Option<i64> {
    first.into_iter().chain(second).min()
}

/// The contents of a string value, wherever they are held.
#[derive(Clone, Copy, Default)]
pub struct StringRef<'a> {
    pub bytes: &'a [u8],
    text: Option<&'a Text>,
}

impl StringRef<'_> {
    /// Replies with the string, by reference if it is large, or with null.
    #[inline]
    pub fn reply(string: Option<Self>, reply: &mut Reply) {
        match string {
            Some(StringRef { text: Some(text), .. }) if text.len() >= SHARED_LEN_MIN => {
                reply.bulk_shared(text.share())
            }
            _ => reply.bulk_or_null(string.as_deref()),
        }
    }
}

impl Deref for StringRef<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.bytes
    }
}
