//! The conditions and lifetimes that SET and its relatives take.

use crate::{
    commands::{common::deadline::Unit, prelude::*},
    keyspace::{Expiry, OpenKey},
};

/// When a command may go ahead, judging by what the key holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Test {
    Absent,
    Present,
    Equal,
    Unequal,
    DigestEqual,
    DigestUnequal,
}

#[derive(Clone, Copy)]
pub struct Guard<'a>(pub Test, pub &'a [u8]);

impl Test {
    pub const OF_EXISTENCE: &'static [(&'static str, Self)] =
        &[("NX", Self::Absent), ("XX", Self::Present)];
    pub const OF_CONTENTS: &'static [(&'static str, Self)] = &[
        ("IFEQ", Self::Equal),
        ("IFNE", Self::Unequal),
        ("IFDEQ", Self::DigestEqual),
        ("IFDNE", Self::DigestUnequal),
    ];
}

impl Guard<'_> {
    #[inline]
    pub fn allows(self, key: &OpenKey) -> Result<bool> {
        let Self(test, operand) = self;
        let has_digest = |string: &[u8]| match operand.len() {
            16 => Ok(operand.is(&digest(string))),
            _ => Err(Error::new("ERR must be exactly 16 hexadecimal characters")),
        };
        Ok(match test {
            Test::Absent => !key.exists(),
            Test::Present => key.exists(),
            Test::Equal | Test::Unequal => {
                (key.string()?.as_deref() == Some(operand)) == (test == Test::Equal)
            }
            Test::DigestEqual | Test::DigestUnequal => {
                key.string()?.map_or(Ok(false), |string| has_digest(&string))?
                    == (test == Test::DigestEqual)
            }
        })
    }
}

pub fn digest(string: &[u8]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(string))
}

#[derive(Clone, Copy, Default)]
pub enum Lifetime<'a> {
    #[default]
    Unstated,
    Keep,
    Persist,
    For(Unit, &'a [u8]),
}

impl<'a> Lifetime<'a> {
    /// Takes the next option if it is a time, or `bare`: KEEPTTL or PERSIST. As in Redis an option
    /// may be repeated, but not mixed with another.
    #[inline]
    pub fn read(&mut self, args: &mut Args<'a>, bare: Self) -> Result<bool> {
        let new = match args.choice(Unit::OPTIONS) {
            Some(unit) => Self::For(unit, args.word()?),
            None if args.keyword(if matches!(bare, Self::Keep) {
                "KEEPTTL"
            } else {
                "PERSIST"
            }) =>
            {
                bare
            }
            None => return Ok(false),
        };
        match (std::mem::replace(self, new), new) {
            (Self::For(old, _), Self::For(unit, _)) if old == unit => Ok(true),
            (Self::Unstated, _) | (Self::Keep, Self::Keep) | (Self::Persist, Self::Persist) => {
                Ok(true)
            }
            _ => Err(Error::SYNTAX),
        }
    }

    #[inline]
    pub fn expiry(self, unstated: Expiry, now_ms: i64, args: &Args) -> Result<Expiry> {
        Ok(match self {
            Self::Unstated => unstated,
            Self::Keep => Expiry::Keep,
            Self::Persist => Expiry::Never,
            Self::For(unit, amount) => Expiry::At(unit.positive_deadline_ms(amount, now_ms, args)?),
        })
    }
}
