//! The listpack, in which Redis stores small collections and the blocks of lists and streams.
//!
//! ```text
//! | total length: u32 | count: u16, or 65535 if more | items | 255 |
//! item: | form, with a length or an integer | bytes | the length so far, to be read backward |
//! ```

use super::error::{Fault, Result};
use crate::text::parse_integer;

pub const END: u8 = 255;
const HEADER_LEN: usize = 6;
const MALFORMED: Fault = Fault::Damaged("a listpack is malformed");

const STRING_6: u8 = 0x80;
const INTEGER_13: u8 = 0xc0;
const STRING_12: u8 = 0xe0;
const STRING_32: u8 = 0xf0;
/// The forms that follow `STRING_32` are integers of so many bytes.
const INTEGER_LENS: [usize; 4] = [2, 3, 4, 8];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item<'a> {
    Integer(i64),
    Bytes(&'a [u8]),
}

impl<'a> Item<'a> {
    #[inline]
    pub fn text<'t>(self, digits: &'t mut itoa::Buffer) -> &'t [u8]
    where
        'a: 't,
    {
        match self {
            Self::Integer(integer) => digits.format(integer).as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }

    #[inline]
    pub fn integer(self) -> Result<i64> {
        match self {
            Self::Integer(integer) => Ok(integer),
            Self::Bytes(bytes) => parse_integer(bytes).ok_or(Fault::Damaged("a number is text")),
        }
    }
}

/// The items of a listpack, each checked as it is reached.
#[derive(Clone)]
pub struct Items<'a> {
    rest: &'a [u8],
    /// How many more the header promises, if it counts them.
    remaining: Option<u16>,
}

impl<'a> Items<'a> {
    pub fn new(listpack: &'a [u8]) -> Result<Self> {
        let [a, b, c, d, e, f, ref rest @ .., END] = *listpack else { return Err(MALFORMED) };
        let count = u16::from_le_bytes([e, f]);
        let is_whole = u32::from_le_bytes([a, b, c, d]) as usize == listpack.len();
        is_whole
            .then_some(Self { rest, remaining: (count < u16::MAX).then_some(count) })
            .ok_or(MALFORMED)
    }

    /// The next item, which must be there.
    #[inline]
    pub fn required(&mut self) -> Result<Item<'a>> {
        self.next().unwrap_or(Err(Fault::Damaged("a listpack lacks an item")))
    }

    #[inline]
    fn parse(&mut self) -> Option<Item<'a>> {
        let rest = &mut self.rest;
        let len_before = rest.len();
        let form = *rest.split_off_first()?;
        let item = match form {
            ..STRING_6 => Item::Integer(form.into()),
            STRING_6..INTEGER_13 => Item::Bytes(rest.split_off(..usize::from(form - STRING_6))?),
            INTEGER_13..STRING_12 => {
                let bits = i16::from_be_bytes([form, *rest.split_off_first()?]);
                Item::Integer((bits << 3 >> 3).into())
            }
            STRING_12..STRING_32 => {
                let len = u16::from_be_bytes([form - STRING_12, *rest.split_off_first()?]);
                Item::Bytes(rest.split_off(..usize::from(len))?)
            }
            STRING_32 => {
                let len = u32::from_le_bytes(*rest.split_off(..4)?.first_chunk()?);
                Item::Bytes(rest.split_off(..len as usize)?)
            }
            _ => {
                let len = *INTEGER_LENS.get(usize::from(form - STRING_32 - 1))?;
                Item::Integer(signed(rest.split_off(..len)?))
            }
        };
        for expected in back_length(len_before - rest.len()) {
            rest.split_off_first().filter(|found| **found == expected)?;
        }
        if let Some(remaining) = &mut self.remaining {
            *remaining = remaining.checked_sub(1)?;
        }
        Some(item)
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = Result<Item<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.rest.is_empty() && self.remaining.unwrap_or(0) == 0 {
            return None;
        }
        Some(self.parse().ok_or_else(|| {
            (self.rest, self.remaining) = (&[], None);
            MALFORMED
        }))
    }
}

/// A little-endian integer of one to eight bytes.
#[inline]
pub fn signed(bytes: &[u8]) -> i64 {
    let bits = bytes.iter().fold(0, |bits, byte| bits >> 8 | u64::from(*byte) << 56);
    bits as i64 >> (64 - 8 * bytes.len())
}

/// Seven bits a byte, highest first, with the top bit set in all but the first. The widths change
/// one short of where they need to, and readers rely on that.
#[inline]
fn back_length(len: usize) -> impl Iterator<Item = u8> {
    let width = match len {
        ..128 => 1,
        128..16_383 => 2,
        16_383..2_097_151 => 3,
        2_097_151..268_435_455 => 4,
        _ => 5,
    };
    (0..width)
        .map(move |index| (len >> (7 * (width - 1 - index))) as u8 & 127 | u8::from(index > 0) << 7)
}

/// Builds listpacks, one after another, in one buffer.
pub struct Builder {
    bytes: Vec<u8>,
    count: usize,
}

impl Default for Builder {
    fn default() -> Self {
        Self { bytes: vec![0; HEADER_LEN], count: 0 }
    }
}

impl Builder {
    /// Starts the next listpack.
    pub fn clear(&mut self) {
        self.bytes.truncate(HEADER_LEN);
        self.count = 0;
    }

    /// Text that spells an integer is stored as one, as Redis stores it.
    pub fn push(&mut self, text: &[u8]) {
        if let Some(integer) = parse_integer(text) {
            return self.push_integer(integer);
        }
        let [a, b, c, d] = (text.len() as u32).to_le_bytes();
        match text.len() {
            ..64 => self.push_item(&[STRING_6 | a], text),
            64..4096 => self.push_item(&[STRING_12 | b, a], text),
            _ => self.push_item(&[STRING_32, a, b, c, d], text),
        }
    }

    pub fn push_integer(&mut self, integer: i64) {
        let bytes = integer.to_le_bytes();
        match integer {
            0..128 => self.push_item(&bytes[..1], &[]),
            -4096..4096 => self.push_item(&[INTEGER_13 | bytes[1] & 0x1f, bytes[0]], &[]),
            _ => {
                let too_short = |len: &&usize| signed(&bytes[..**len]) != integer;
                let index = INTEGER_LENS.iter().take_while(too_short).count();
                self.push_item(&[STRING_32 + 1 + index as u8], &bytes[..INTEGER_LENS[index]]);
            }
        }
    }

    #[inline]
    fn push_item(&mut self, form: &[u8], contents: &[u8]) {
        self.bytes.extend_from_slice(form);
        self.bytes.extend_from_slice(contents);
        self.bytes.extend(back_length(form.len() + contents.len()));
        self.count += 1;
    }

    /// The whole listpack. Only [`Self::clear`] may follow.
    pub fn finish(&mut self) -> &[u8] {
        self.bytes.push(END);
        let (len, count) = (self.bytes.len() as u32, u16::try_from(self.count).unwrap_or(u16::MAX));
        self.bytes[..4].copy_from_slice(&len.to_le_bytes());
        self.bytes[4..HEADER_LEN].copy_from_slice(&count.to_le_bytes());
        &self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_of_every_form_read_back() {
        let integers = (0..64).flat_map(|bit| [1i64 << bit, !(1 << bit), -1 << bit, !(-1 << bit)]);
        let strings = [0, 63, 64, 125, 126, 4095, 4096, 16_377, 16_378].map(|len| "x".repeat(len));
        let texts: Vec<String> = integers.map(|n| n.to_string()).chain(strings).collect();
        let mut builder = Builder::default();
        texts.iter().for_each(|text| builder.push(text.as_bytes()));
        let mut items = Items::new(builder.finish()).unwrap();
        for text in texts {
            assert_eq!(items.required().unwrap().text(&mut itoa::Buffer::new()), text.as_bytes());
        }
        assert!(items.next().is_none());
    }
}
