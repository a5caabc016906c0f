//! One element, and how a block stores it: a tag that tells the kind and size, and a body.
//!
//! | Tag | Body |
//! |---|---|
//! | 0 to 246 | that many bytes |
//! | 247 to 254 | an integer of 1 to 8 bytes, little-endian |
//! | 255 | a `u32` length, the bytes, and the length again |

use crate::text::parse_integer;

const SHORT_LEN_MAX: u8 = 246;
const LONG: u8 = 255;
const LENGTH_SIZE: usize = size_of::<u32>();

/// Text that spells an integer in the usual way is always held as one, so equal texts are equal
/// elements.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element<'a> {
    Bytes(&'a [u8]),
    Integer(i64),
}

impl<'a> Element<'a> {
    #[inline]
    pub fn new(text: &'a [u8]) -> Self {
        parse_integer(text).map_or(Self::Bytes(text), Self::Integer)
    }

    #[inline]
    pub fn text<'b>(self, digits: &'b mut itoa::Buffer) -> &'b [u8]
    where
        'a: 'b,
    {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Integer(integer) => digits.format(integer).as_bytes(),
        }
    }

    #[inline]
    pub(super) fn tag(self) -> u8 {
        match self {
            Self::Bytes(bytes) if bytes.len() <= SHORT_LEN_MAX.into() => bytes.len() as u8,
            Self::Bytes(_) => LONG,
            Self::Integer(_) => SHORT_LEN_MAX + self.body_size() as u8,
        }
    }

    #[inline]
    pub(super) fn body_size(self) -> usize {
        match self {
            Self::Bytes(bytes) if bytes.len() <= SHORT_LEN_MAX.into() => bytes.len(),
            Self::Bytes(bytes) => bytes.len() + 2 * LENGTH_SIZE,
            Self::Integer(integer) => {
                (integer ^ integer >> 63).checked_ilog2().map_or(1, |top| (top as usize + 9) / 8)
            }
        }
    }

    #[inline]
    pub(super) fn write(self, body: &mut [u8]) {
        match self {
            Self::Bytes(bytes) if bytes.len() == body.len() => body.copy_from_slice(bytes),
            Self::Bytes(bytes) => {
                let length = (bytes.len() as u32).to_le_bytes();
                body[..LENGTH_SIZE].copy_from_slice(&length);
                body[LENGTH_SIZE..][..bytes.len()].copy_from_slice(bytes);
                body[LENGTH_SIZE + bytes.len()..].copy_from_slice(&length);
            }
            Self::Integer(integer) => body.copy_from_slice(&integer.to_le_bytes()[..body.len()]),
        }
    }

    #[inline]
    pub(super) fn read(tag: u8, body: &'a [u8]) -> Self {
        match tag {
            ..=SHORT_LEN_MAX => Self::Bytes(body),
            LONG => Self::Bytes(&body[LENGTH_SIZE..body.len() - LENGTH_SIZE]),
            _ => {
                let sign = i64::from(body[body.len() - 1] as i8 >> 7);
                Self::Integer(body.iter().rfold(sign, |high, byte| high << 8 | i64::from(*byte)))
            }
        }
    }
}

/// The size of a body. `edge` gives its first or last four bytes, should they be needed.
#[inline]
pub(super) fn body_size<'a>(tag: u8, edge: impl FnOnce() -> Option<&'a [u8; 4]>) -> Option<usize> {
    Some(match tag {
        ..=SHORT_LEN_MAX => tag.into(),
        LONG => u32::from_le_bytes(*edge()?) as usize + 2 * LENGTH_SIZE,
        _ => (tag - SHORT_LEN_MAX).into(),
    })
}
