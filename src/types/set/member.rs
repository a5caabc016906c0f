//! A member as it is read out of a set.

use std::ops::Deref;

use crate::text::eight_digits;

const DIGITS_LEN_MAX: usize = 20;

/// Dereferences to the member's bytes, which a set of integers has to print first.
#[derive(Clone, Copy)]
pub enum Member<'a> {
    Stored(&'a [u8]),
    Printed { digits: [u8; DIGITS_LEN_MAX], len: u8 },
}

impl From<i64> for Member<'_> {
    #[inline]
    fn from(value: i64) -> Self {
        let mut digits = [0; DIGITS_LEN_MAX];
        if let 0..100_000_000 = value {
            let (word, len) = eight_digits(value as u32);
            digits[..8].copy_from_slice(&word.to_le_bytes());
            return Self::Printed { digits, len: len as u8 };
        }
        let mut buffer = itoa::Buffer::new();
        let text = buffer.format(value).as_bytes();
        digits[..text.len()].copy_from_slice(text);
        Self::Printed { digits, len: text.len() as u8 }
    }
}

impl Deref for Member<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Stored(bytes) => bytes,
            Self::Printed { digits, len } => &digits[..usize::from(*len)],
        }
    }
}

impl AsRef<[u8]> for Member<'_> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}
