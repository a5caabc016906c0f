//! Why data could not be read, and where.

use std::{fmt, io};

use super::format::kind;
use crate::text::Quoted;

pub type Result<T = ()> = std::result::Result<T, Fault>;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("the data ends too soon")]
    Truncated,
    #[error("the data is damaged: {0}")]
    Damaged(&'static str),
    #[error("{0} is not supported")]
    Unsupported(Box<str>),
}

impl Fault {
    /// Fails with `problem` unless `is_sound`.
    #[inline]
    pub(super) fn unless(is_sound: bool, problem: &'static str) -> Result {
        if is_sound { Ok(()) } else { Err(Self::Damaged(problem)) }
    }

    pub(super) fn unsupported(what: impl fmt::Display) -> Self {
        Self::Unsupported(what.to_string().into())
    }
}

/// A fault in a file.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    pub fault: Fault,
    /// Where the faulty record starts.
    pub offset: u64,
    /// The name and type byte of the key whose value was being read.
    pub key: Option<(Vec<u8>, u8)>,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "at offset {}", self.offset)?;
        if let Some((key, kind)) = &self.key {
            write!(f, ", key {} of type {} ({kind})", Quoted(key), kind::name(*kind))?;
        }
        write!(f, ": {}", self.fault)
    }
}
