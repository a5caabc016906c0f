//! Writes the format's elements (lengths, numbers, strings) to a buffer.

use super::{format::prefix, lzf::Compressor};
use crate::text::parse_integer;

/// Shorter strings seldom shrink.
const COMPRESSED_LEN_MIN: usize = 21;
/// The longest text of a 32-bit integer.
const INTEGER_LEN_MAX: usize = 11;
const SCAN_STEP_LEN: usize = 128;

pub struct Output<'a> {
    pub bytes: &'a mut Vec<u8>,
    pub compression: Option<&'a mut Compression>,
    /// The length of `bytes` at which a value that is written in slices should pause.
    pub pause_len: usize,
}

#[derive(Default)]
pub struct Compression {
    pub compressor: Compressor,
    packed: Vec<u8>,
}

impl Output<'_> {
    #[inline]
    pub fn is_full(&self) -> bool {
        self.bytes.len() >= self.pause_len
    }

    /// Writes a count, unless that is done, and the items from `position` on until the output is
    /// full. Returns whether all are written.
    #[inline]
    pub fn sequence<T>(
        &mut self,
        count: usize,
        position: &mut u64,
        rest: impl Iterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) -> bool {
        if *position == 0 {
            self.length(count as u64);
        }
        for item in rest {
            write(self, item);
            *position += 1;
            if self.is_full() {
                break;
            }
        }
        *position == count as u64
    }

    /// Goes on with a scan, of which `step` takes the cursor and a count, until the output is full.
    /// Returns whether the scan is over.
    #[inline]
    pub fn scan(
        &mut self,
        cursor: &mut u64,
        mut step: impl FnMut(&mut Self, u64, usize) -> u64,
    ) -> bool {
        loop {
            *cursor = step(self, *cursor, SCAN_STEP_LEN);
            if *cursor == 0 || self.is_full() {
                return *cursor == 0;
            }
        }
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    pub fn time_ms(&mut self, time_ms: i64) {
        self.raw(&time_ms.to_le_bytes());
    }

    #[inline]
    pub fn double(&mut self, number: f64) {
        self.raw(&number.to_le_bytes());
    }

    /// A length, a count or any other unsigned number.
    #[inline]
    pub fn length(&mut self, len: u64) {
        write_length(self.bytes, len);
    }

    #[inline]
    pub fn string(&mut self, string: &[u8]) {
        let is_written = match string.len() {
            ..=INTEGER_LEN_MAX => self.try_integer(string),
            COMPRESSED_LEN_MIN.. => self.try_compressed(string),
            _ => false,
        };
        if !is_written {
            self.length(string.len() as u64);
            self.raw(string);
        }
    }

    #[inline]
    fn try_integer(&mut self, string: &[u8]) -> bool {
        let Some(Ok(integer)) = parse_integer(string).map(i32::try_from) else { return false };
        let [a, b, c, d] = integer.to_le_bytes();
        match integer {
            -0x80..0x80 => self.raw(&[prefix::INTEGER_8, a]),
            -0x8000..0x8000 => self.raw(&[prefix::INTEGER_16, a, b]),
            _ => self.raw(&[prefix::INTEGER_32, a, b, c, d]),
        }
        true
    }

    fn try_compressed(&mut self, string: &[u8]) -> bool {
        let Some(Compression { compressor, packed }) = &mut self.compression else { return false };
        packed.clear();
        compressor.compress(string, packed);
        let is_worthwhile = packed.len() + 4 <= string.len();
        if is_worthwhile {
            write_compressed_prefix(self.bytes, packed.len(), string.len());
            self.bytes.extend_from_slice(packed);
        }
        is_worthwhile
    }
}

pub fn write_compressed_prefix(out: &mut Vec<u8>, packed_len: usize, len: usize) {
    out.push(prefix::COMPRESSED);
    write_length(out, packed_len as u64);
    write_length(out, len as u64);
}

#[inline]
fn write_length(out: &mut Vec<u8>, len: u64) {
    let [.., a, b, c, d] = len.to_be_bytes();
    match len {
        ..0x40 => out.push(d),
        0x40..0x4000 => out.extend_from_slice(&[prefix::LEN_14 | c, d]),
        0x4000..=0xffff_ffff => out.extend_from_slice(&[prefix::LEN_32, a, b, c, d]),
        _ => {
            out.push(prefix::LEN_64);
            out.extend_from_slice(&len.to_be_bytes());
        }
    }
}
