//! A member as it is read out of a set.

use std::ops::Deref;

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
        let (mut buffer, mut digits) = (itoa::Buffer::new(), [0; DIGITS_LEN_MAX]);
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
