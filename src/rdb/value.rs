//! Passes a value to the reader or writer of its type.

use super::{
    Version,
    error::{Fault, Result},
    format::kind,
    output::Output,
    source::Source,
    string,
};
use crate::{config::Config, types::Value};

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

/// The settings that decide which collections are packed.
#[derive(Clone, Copy)]
pub struct Limits {}

impl From<&Config> for Limits {
    fn from(_config: &Config) -> Self {
        Self {}
    }
}

/// How far a value has been written. It holds only while the value does not change.
#[derive(Default)]
pub struct Cursor {
    string: string::Progress,
}

impl ValueRef<'_> {
    /// The oldest version that can hold the value.
    #[inline]
    pub fn version(self) -> Version {
        self.form().1
    }

    #[inline]
    pub(super) fn form(self) -> (u8, Version) {
        (kind::STRING, Version::BASE)
    }

    /// Writes until the output is full. Returns whether the value is complete.
    #[inline]
    pub(super) fn write(self, out: &mut Output, cursor: &mut Cursor) -> bool {
        match self {
            Self::String(bytes) => string::write(out, bytes, &mut cursor.string),
            Self::Other(Value::Text(text)) => string::write(out, text, &mut cursor.string),
            Self::Other(value) => unimplemented!("writing a {}", value.type_name()),
        }
    }
}

#[inline]
pub(super) fn read<'s>(
    source: &'s mut Source,
    kind: u8,
    _version: Version,
    _limits: &Limits,
) -> Result<Loaded<'s>> {
    match kind {
        kind::STRING => source.string().map(Loaded::String),
        _ => Err(Fault::unsupported("this type")),
    }
}
