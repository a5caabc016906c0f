//! The id of an entry: a time in milliseconds and a sequence number within it.

use std::{cmp::Ordering, ops::Deref};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Id {
    pub ms: u64,
    pub seq: u64,
}

impl Id {
    pub const MIN: Self = Self { ms: 0, seq: 0 };
    pub const MAX: Self = Self { ms: u64::MAX, seq: u64::MAX };

    #[inline]
    pub fn next(self) -> Option<Self> {
        u128::from(self).checked_add(1).map(Self::from)
    }

    pub fn previous(self) -> Option<Self> {
        u128::from(self).checked_sub(1).map(Self::from)
    }

    #[inline]
    pub fn text(self) -> IdText {
        let (mut bytes, mut digits) = ([b'-'; 41], itoa::Buffer::new());
        let ms = digits.format(self.ms).as_bytes();
        bytes[..ms.len()].copy_from_slice(ms);
        let seq_start = ms.len() + 1;
        let seq = digits.format(self.seq).as_bytes();
        bytes[seq_start..][..seq.len()].copy_from_slice(seq);
        IdText { bytes, len: seq_start + seq.len() }
    }
}

impl From<Id> for u128 {
    #[inline]
    fn from(id: Id) -> Self {
        Self::from(id.ms) << 64 | Self::from(id.seq)
    }
}

impl From<u128> for Id {
    #[inline]
    fn from(number: u128) -> Self {
        Self { ms: (number >> 64) as u64, seq: number as u64 }
    }
}

/// As one wide number, which compares without a branch.
impl Ord for Id {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        u128::from(*self).cmp(&u128::from(*other))
    }
}

impl PartialOrd for Id {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// An id spelled `ms-seq`.
pub struct IdText {
    bytes: [u8; 41],
    len: usize,
}

impl Deref for IdText {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}
