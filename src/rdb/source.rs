//! Reads the format's elements (lengths, numbers, strings) from a stream.
//!
//! Bytes are copied a window at a time, so that elements are slices and the checksum runs over
//! kilobytes. The stream is told that bytes are consumed only once they are needed, which leaves
//! it exactly at the end of the data. Memory follows the bytes that arrive, never a stated length.

use std::{
    io::{BufRead, ErrorKind},
    ops::Range,
};

use super::{
    Checksum,
    error::{Fault, Result},
    format::prefix,
    lzf,
};

const WINDOW_LEN: usize = 64 * 1024;

pub struct Source<'a> {
    input: Box<dyn BufRead + 'a>,
    window: Vec<u8>,
    /// How much of the window has been read.
    read_len: usize,
    /// How much of the window's end is still in the input as well.
    peeked_len: usize,
    window_offset: u64,
    /// Of everything before the window.
    checksum: Checksum,
    /// The latest string, if it was stored as an integer or compressed.
    expanded: Vec<u8>,
}

impl<'a> Source<'a> {
    pub fn new(input: impl BufRead + 'a) -> Self {
        Self {
            input: Box::new(input),
            window: Vec::new(),
            read_len: 0,
            peeked_len: 0,
            window_offset: 0,
            checksum: Checksum::default(),
            expanded: Vec::new(),
        }
    }

    #[inline]
    pub fn offset(&self) -> u64 {
        self.window_offset + self.read_len as u64
    }

    /// The checksum of all that has been read.
    pub fn checksum(&mut self) -> u64 {
        self.slide();
        self.checksum.value()
    }

    /// Leaves the input just after the last byte read.
    pub fn finish(&mut self) {
        let unread_len = self.window.len() - self.read_len;
        self.input.consume(std::mem::take(&mut self.peeked_len) - unread_len);
        self.window.truncate(self.read_len);
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    #[inline]
    pub fn array<const LEN: usize>(&mut self) -> Result<[u8; LEN]> {
        Ok(self.bytes(LEN as u64)?.try_into().expect("that many bytes were read"))
    }

    #[inline]
    pub fn bytes(&mut self, len: u64) -> Result<&[u8]> {
        let range = self.advance(len)?;
        Ok(&self.window[range])
    }

    pub fn time_ms(&mut self) -> Result<i64> {
        self.array().map(i64::from_le_bytes)
    }

    #[inline]
    pub fn double(&mut self) -> Result<f64> {
        self.array().map(f64::from_le_bytes)
    }

    /// A length, a count or any other unsigned number.
    #[inline]
    pub fn length(&mut self) -> Result<u64> {
        let first = self.byte()?;
        self.length_from(first)
    }

    #[inline]
    fn length_from(&mut self, first: u8) -> Result<u64> {
        Ok(match first {
            ..prefix::LEN_14 => first.into(),
            prefix::LEN_14..prefix::LEN_32 => {
                u16::from_be_bytes([first - prefix::LEN_14, self.byte()?]).into()
            }
            prefix::LEN_32 => u32::from_be_bytes(self.array()?).into(),
            prefix::LEN_64 => u64::from_be_bytes(self.array()?),
            _ => return Err(Fault::Damaged("a length is in no known form")),
        })
    }

    #[inline]
    pub fn string(&mut self) -> Result<&[u8]> {
        let first = self.byte()?;
        if first >= prefix::INTEGER_8 {
            return self.expand(first);
        }
        let len = self.length_from(first)?;
        self.bytes(len)
    }

    /// Reads a string that must outlive the next read.
    #[inline]
    pub fn string_into(&mut self, buffer: &mut Vec<u8>) -> Result {
        self.string()?.clone_into(buffer);
        Ok(())
    }

    fn expand(&mut self, first: u8) -> Result<&[u8]> {
        let integer: i32 = match first {
            prefix::INTEGER_8 => i8::from_le_bytes(self.array()?).into(),
            prefix::INTEGER_16 => i16::from_le_bytes(self.array()?).into(),
            prefix::INTEGER_32 => i32::from_le_bytes(self.array()?),
            prefix::COMPRESSED => {
                let (packed_len, len) = (self.length()?, self.length()?);
                Self::check_len(len)?;
                let packed = self.advance(packed_len)?;
                lzf::decompress(&self.window[packed], len, &mut self.expanded)?;
                return Ok(&self.expanded);
            }
            _ => return Err(Fault::Damaged("a string is in no known form")),
        };
        itoa::Buffer::new().format(integer).as_bytes().clone_into(&mut self.expanded);
        Ok(&self.expanded)
    }

    fn check_len(len: u64) -> Result {
        Fault::unless(len <= u32::MAX.into(), "a string is longer than 4 GB")
    }

    #[inline]
    fn advance(&mut self, len: u64) -> Result<Range<usize>> {
        if ((self.window.len() - self.read_len) as u64) < len {
            self.fill(len)?;
        }
        let start = self.read_len;
        self.read_len += len as usize;
        Ok(start..self.read_len)
    }

    #[cold]
    fn fill(&mut self, len: u64) -> Result {
        Self::check_len(len)?;
        self.slide();
        // One huge string must not leave its room taken for the rest of the file.
        self.window.shrink_to((len as usize).max(16 * WINDOW_LEN));
        while self.window.len() < len as usize {
            self.input.consume(std::mem::take(&mut self.peeked_len));
            let chunk = match self.input.fill_buf() {
                Ok([]) => return Err(Fault::Truncated),
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                chunk => chunk?,
            };
            self.peeked_len = chunk.len().min(WINDOW_LEN);
            self.window.extend_from_slice(&chunk[..self.peeked_len]);
        }
        Ok(())
    }

    fn slide(&mut self) {
        self.checksum.update(&self.window[..self.read_len]);
        self.window.drain(..self.read_len);
        self.window_offset += std::mem::take(&mut self.read_len) as u64;
    }
}
