//! A field's name or value inside a block.
//!
//! ```text
//! | varint: length * 2 | bytes |     or     | varint: number * 2 + 1 |
//! ```

use crate::text::parse_integer;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item<'a> {
    Text(&'a [u8]),
    /// Text that spells an integer from zero up.
    Number(i64),
}

impl<'a> Item<'a> {
    #[inline]
    pub(super) fn shortest(text: &'a [u8]) -> Self {
        parse_integer(text).filter(|number| *number >= 0).map_or(Self::Text(text), Self::Number)
    }

    #[inline]
    pub fn text<'t>(self, digits: &'t mut itoa::Buffer) -> &'t [u8]
    where
        'a: 't,
    {
        match self {
            Self::Text(text) => text,
            Self::Number(number) => digits.format(number).as_bytes(),
        }
    }

    #[inline]
    fn parts(self) -> (u64, &'a [u8]) {
        match self {
            Self::Text(text) => ((text.len() as u64) << 1, text),
            Self::Number(number) => ((number as u64) << 1 | 1, &[]),
        }
    }

    #[inline]
    pub(super) fn encoded_len(self) -> usize {
        let (tag, text) = self.parts();
        varint_len(tag) + text.len()
    }

    #[inline]
    pub(super) fn write(self, out: &mut Vec<u8>) {
        let (tag, text) = self.parts();
        write_varint(out, tag);
        out.extend_from_slice(text);
    }

    #[inline]
    pub(super) fn read(bytes: &mut &'a [u8]) -> Self {
        let tag = read_varint(bytes);
        if tag & 1 == 1 {
            return Self::Number((tag >> 1) as i64);
        }
        Self::Text(take(bytes, (tag >> 1) as usize))
    }

    /// The bytes that it would take in one of Redis's listpacks.
    #[inline]
    pub(super) fn listpack_len(self) -> usize {
        let text = match self {
            Self::Number(number) => return listpack_integer_len(number),
            Self::Text(text) => text,
        };
        match (parse_integer(text), text.len()) {
            (Some(number), _) => listpack_integer_len(number),
            (None, len @ ..64) => len + 2,
            (None, len @ ..4096) => len + 2 + varint_len(len as u64 + 2),
            (None, len) => len + 5 + varint_len(len as u64 + 5),
        }
    }
}

#[inline]
pub(super) fn listpack_integer_len(number: i64) -> usize {
    match number {
        0..128 => 2,
        -0x1000..0x1000 => 3,
        -0x8000..0x8000 => 4,
        -0x80_0000..0x80_0000 => 5,
        -0x8000_0000..0x8000_0000 => 6,
        _ => 10,
    }
}

#[inline]
pub(super) fn take<'a>(bytes: &mut &'a [u8], len: usize) -> &'a [u8] {
    let taken;
    (taken, *bytes) = bytes.split_at(len);
    taken
}

#[inline]
pub(super) fn varint_len(number: u64) -> usize {
    (number | 1).ilog2() as usize / 7 + 1
}

/// Seven bits a byte, the low ones first.
#[inline]
pub(super) fn write_varint(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[inline]
pub(super) fn read_varint(bytes: &mut &[u8]) -> u64 {
    let mut byte = take(bytes, 1)[0];
    let (mut number, mut shift) = (u64::from(byte & 0x7f), 7);
    while byte >= 0x80 {
        byte = take(bytes, 1)[0];
        number |= u64::from(byte & 0x7f) << shift;
        shift += 7;
    }
    number
}
