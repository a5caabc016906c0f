//! Passes a value to the reader or writer of its type.

use super::{
    Version,
    error::{Fault, Result},
    format::kind::*,
    hash, list, module,
    output::Output,
    set, sorted_set,
    source::Source,
    stream, string,
    strings::Strings,
};
use crate::{
    config::Config,
    types::{self, Value},
};

/// A value to write.
#[derive(Clone, Copy)]
pub enum ValueRef<'a> {
    String(&'a [u8]),
    Other(&'a Value),
}

/// A value that was read.
pub enum Loaded<'a> {
    String(&'a [u8]),
    /// It [is spent](Value::is_spent) if it has no members: old servers wrote such keys.
    Other(Value),
}

/// The settings that shape the values read, such as which collections are packed.
#[derive(Clone, Copy)]
pub struct Limits {
    hash: types::hash::Limits,
    list: types::list::Limit,
    set: types::set::Limits,
    sorted_set: types::sorted_set::Limits,
    stream: types::stream::Retention,
}

impl From<&Config> for Limits {
    fn from(config: &Config) -> Self {
        Self {
            hash: types::hash::Limits::of(config),
            list: types::list::Limit::of(config),
            set: types::set::Limits::of(config),
            stream: types::stream::Retention::of(config),
            sorted_set: types::sorted_set::Limits::of(config),
        }
    }
}

/// How far a value has been written. It holds only while the value does not change.
#[derive(Default)]
pub struct Cursor {
    /// An index or a scan's cursor; zero only at the start.
    position: u64,
    string: string::Progress,
    stream: stream::Progress,
}

impl ValueRef<'_> {
    /// A version that can hold the value: the oldest, unless it is a stream with groups.
    #[inline]
    pub fn version_bound(self) -> Version {
        match self {
            Self::Other(Value::Stream(stream)) => stream::version_bound(stream),
            _ => self.form().1,
        }
    }

    #[inline]
    pub(super) fn form(self) -> (u8, Version) {
        match self {
            Self::String(_) | Self::Other(Value::Text(_)) => (STRING, Version::BASE),
            Self::Other(Value::Hash(hash)) => hash::form(hash),
            Self::Other(Value::List(list)) => list::form(list),
            Self::Other(Value::Set(set)) => set::form(set),
            Self::Other(Value::SortedSet(_)) => (SORTED_SET, Version::BASE),
            Self::Other(Value::Bloom(_)) => (MODULE, Version::BASE),
            Self::Other(Value::Stream(stream)) => stream::form(stream),
        }
    }

    /// Writes until the output is full. Returns whether the value is complete.
    #[inline]
    pub(super) fn write(self, out: &mut Output, cursor: &mut Cursor) -> bool {
        let position = &mut cursor.position;
        match self {
            Self::String(bytes) => string::write(out, bytes, &mut cursor.string),
            Self::Other(Value::Text(text)) => string::write(out, text, &mut cursor.string),
            Self::Other(Value::Hash(hash)) => hash::write(out, hash, position),
            Self::Other(Value::List(list)) => list::write(out, list, position),
            Self::Other(Value::Set(set)) => set::write(out, set, position),
            Self::Other(Value::SortedSet(set)) => sorted_set::write(out, set, position),
            Self::Other(Value::Bloom(bloom)) => {
                module::write(out, bloom, position, &mut cursor.string)
            }
            Self::Other(Value::Stream(stream)) => stream::write(out, stream, &mut cursor.stream),
        }
    }
}

/// Reads the values of one file or payload.
pub(super) struct Decoder {
    pub version: Version,
    limits: Limits,
    strings: Strings,
}

impl Decoder {
    pub fn new(version: Version, limits: Limits) -> Self {
        Self { version, limits, strings: Strings::default() }
    }

    #[inline]
    pub fn read<'s>(&mut self, source: &'s mut Source, kind: u8) -> Result<Loaded<'s>> {
        if kind == STRING {
            return source.string().map(Loaded::String);
        }
        let value = self.read_other(source, kind);
        self.strings.clear();
        value.map(Loaded::Other)
    }

    fn read_other(&mut self, source: &mut Source, kind: u8) -> Result<Value> {
        let Self { version, limits, strings } = self;
        let unknown = || Err(Fault::unsupported("this type"));
        Ok(match kind {
            TIMED_HASH_LISTPACK_PRERELEASE.. if *version == Version::VALKEY => return unknown(),
            HASH
            | HASH_ZIPMAP
            | HASH_ZIPLIST
            | HASH_LISTPACK
            | TIMED_HASH_PRERELEASE..=TIMED_HASH_LISTPACK => {
                Value::Hash(hash::read(source, (kind, *version), strings, limits.hash)?)
            }
            LIST | LIST_ZIPLIST | LIST_ZIPLISTS | LIST_LISTPACKS => {
                Value::List(list::read(source, kind, limits.list)?)
            }
            SET | SET_INTSET | SET_LISTPACK => {
                Value::Set(set::read(source, kind, strings, limits.set)?)
            }
            SORTED_SET | SORTED_SET_TEXT_SCORES | SORTED_SET_ZIPLIST | SORTED_SET_LISTPACK => {
                Value::SortedSet(sorted_set::read(source, kind, strings, limits.sorted_set)?)
            }
            STREAM_1 | STREAM_2 | STREAM_3 | STREAM_4 | STREAM_5 => {
                Value::Stream(stream::read(source, kind, strings, limits.stream)?.into())
            }
            MODULE => Value::Bloom(module::read(source)?.into()),
            _ => return unknown(),
        })
    }
}
