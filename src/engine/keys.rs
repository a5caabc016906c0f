//! Which words of a request are keys, in the terms of Redis's key specifications.

use smallvec::SmallVec;

use super::command::{Command, named};
use crate::text::parse_unsigned;

named! {
    /// What a command does with a key.
    KeyFlag {
        /// Reads it only.
        Ro = "RO",
        /// Reads and changes it.
        Rw = "RW",
        /// Overwrites it.
        Ow = "OW",
        /// Removes it.
        Rm = "RM",
        /// The client learns of its contents.
        Access = "access",
        Update = "update",
        Insert = "insert",
        Delete = "delete",
        /// Not a key, but routed like one in a cluster.
        NotKey = "not_key",
        Incomplete = "incomplete",
        VariableFlags = "variable_flags",
    }
}

#[derive(Clone, Copy)]
pub enum Start {
    Index(usize),
    /// After this keyword, which is sought from that position; backwards from the end if negative.
    Keyword(&'static str, isize),
    Unknown,
}

#[derive(Clone, Copy)]
pub enum Extent {
    /// `last` counts from the start, or from the end if negative. A `limit` of 2 takes the first
    /// half of the remaining words.
    Range {
        last: isize,
        limit: usize,
    },
    /// The first word says how many keys follow.
    Counted,
    Unknown,
}

/// One run of keys.
#[derive(Clone, Copy)]
pub struct Keys {
    pub start: Start,
    pub extent: Extent,
    pub step: usize,
    pub flags: u32,
}

/// A key's position in a request, and the bits of its [`KeyFlag`]s.
#[derive(Clone, Copy)]
pub struct KeyUse {
    pub position: usize,
    pub flags: u32,
}

impl KeyUse {
    pub fn new(position: usize, flags: &[KeyFlag]) -> Self {
        Self { position, flags: KeyFlag::bits(flags) }
    }
}

impl Keys {
    /// One key.
    pub const fn at(position: usize, flags: &[KeyFlag]) -> Self {
        Self::range(position, 0, flags)
    }

    /// Every word from `position` on.
    pub const fn from(position: usize, flags: &[KeyFlag]) -> Self {
        Self::range(position, -1, flags)
    }

    pub const fn range(position: usize, last: isize, flags: &[KeyFlag]) -> Self {
        Self {
            start: Start::Index(position),
            extent: Extent::Range { last, limit: 0 },
            step: 1,
            flags: KeyFlag::bits(flags),
        }
    }

    /// A count at `position`, and then that many keys.
    pub const fn counted(position: usize, flags: &[KeyFlag]) -> Self {
        Self { extent: Extent::Counted, ..Self::at(position, flags) }
    }

    pub const fn after(
        keyword: &'static str,
        sought_from: isize,
        extent: Extent,
        flags: &[KeyFlag],
    ) -> Self {
        Self { start: Start::Keyword(keyword, sought_from), extent, ..Self::at(0, flags) }
    }

    /// Keys that only the row's `key_finder` can find.
    pub const fn unknown(flags: &[KeyFlag]) -> Self {
        Self { start: Start::Unknown, extent: Extent::Unknown, ..Self::at(0, flags) }
    }

    pub const fn step(self, step: usize) -> Self {
        Self { step, ..self }
    }

    pub(super) const fn any_movable(runs: &[Self]) -> bool {
        match runs {
            [] => false,
            [Self { start: Start::Index(_), extent: Extent::Range { .. }, .. }, rest @ ..] => {
                Self::any_movable(rest)
            }
            _ => true,
        }
    }

    /// Where the first key is, if that does not depend on the request.
    pub(super) fn first_position(&self) -> Option<usize> {
        let Start::Index(position) = self.start else { return None };
        Some(position + usize::from(matches!(self.extent, Extent::Counted)))
    }

    /// The first position and the one after the last; `None` if the request is malformed.
    fn bounds(&self, words: &[&[u8]]) -> Option<(usize, usize)> {
        let first = match self.start {
            Start::Index(position) => position,
            Start::Keyword(keyword, from) => {
                let is_keyword =
                    |position: &usize| words[*position].eq_ignore_ascii_case(keyword.as_bytes());
                let found = match usize::try_from(from) {
                    Ok(from) => (from..words.len() - 1).find(is_keyword),
                    Err(_) => (1..=words.len().saturating_add_signed(from)).rfind(is_keyword),
                };
                let Some(position) = found else { return Some((0, 0)) };
                position + 1
            }
            Start::Unknown => return Some((0, 0)),
        };
        let (first, end) = match self.extent {
            Extent::Range { last: last @ 0.., .. } => (first, first + last as usize + 1),
            Extent::Range { last, limit } => {
                let end = first + words.len().checked_sub(first)? / limit.max(1);
                (first, end.checked_add_signed(last + 1)?)
            }
            Extent::Counted => {
                let count = key_count(words.get(first)?)?;
                let span = count.checked_mul(self.step)?.saturating_sub(self.step - 1);
                (first + 1, span.checked_add(first + 1)?)
            }
            Extent::Unknown => (0, 0),
        };
        (end <= words.len()).then_some((first, end))
    }
}

/// To find keys, Redis goes by a count's leading digits, though the command will refuse the rest.
fn key_count(word: &[u8]) -> Option<usize> {
    let mut runs = word.trim_ascii_start().split(|byte| !byte.is_ascii_digit());
    parse_unsigned(runs.next()?)?.try_into().ok()
}

impl Command {
    /// The keys of a request, or `None` if it is too malformed to tell.
    pub fn find_keys(&self, words: &[&[u8]]) -> Option<SmallVec<[KeyUse; 4]>> {
        if let Some(key_finder) = self.key_finder {
            return Some(key_finder(words).into());
        }
        let mut found = SmallVec::new();
        for run in self.keys {
            let (first, end) = run.bounds(words)?;
            found.extend(
                (first..end)
                    .step_by(run.step)
                    .map(|position| KeyUse { position, flags: run.flags }),
            );
        }
        Some(found)
    }
}
