//! A byte string in 16 bytes: up to 15 in place, and a longer one behind a pointer.
//!
//! ```text
//! short:  | bytes, padded with zeros (15)        | length |
//! long:   | pointer (8) | length (4) | unused (3) |  255   |
//! ```

#![allow(unsafe_code)]

use std::{ops::Deref, ptr, slice};

use crate::types::{allocated, prefetch};

const SHORT_LEN_MAX: usize = 15;
const LONG: u8 = u8::MAX;

#[derive(Clone, Copy)]
#[repr(C)]
struct Short {
    bytes: [u8; SHORT_LEN_MAX],
    len: u8,
}

/// Owns a `Box<[u8]>`, taken apart.
#[derive(Clone, Copy)]
#[repr(C)]
struct Long {
    start: *mut u8,
    len: u32,
    unused: [u8; SHORT_LEN_MAX - size_of::<*mut u8>() - size_of::<u32>()],
    mark: u8,
}

#[repr(C)]
pub union Member {
    short: Short,
    long: Long,
}

const _: () = assert!(size_of::<Member>() == 16);

// SAFETY: a member owns its bytes, as a box does.
unsafe impl Send for Member {}

impl Member {
    #[inline]
    pub fn new(bytes: &[u8]) -> Self {
        if bytes.len() <= SHORT_LEN_MAX {
            let mut short = Short { bytes: [0; _], len: bytes.len() as u8 };
            short.bytes[..bytes.len()].copy_from_slice(bytes);
            return Self { short };
        }
        let len = bytes.len().try_into().expect("a member is shorter than 4 GB");
        let start = Box::into_raw(Box::<[u8]>::from(bytes)).cast();
        Self { long: Long { start, len, unused: [0; _], mark: LONG } }
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        self.long().map_or(0, |long| allocated(long.len as usize))
    }

    /// Starts loading the bytes, if they lie elsewhere.
    #[inline]
    pub fn prefetch(&self) {
        if let Some(long) = self.long() {
            prefetch(long.start);
        }
    }

    #[inline]
    fn long(&self) -> Option<Long> {
        // SAFETY: both forms set the last byte, and only the long one sets it to `LONG`.
        unsafe { if self.short.len == LONG { Some(self.long) } else { None } }
    }
}

impl Deref for Member {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self.long() {
            // SAFETY: these are the parts of a box that lives as long as `self`.
            Some(long) => unsafe { slice::from_raw_parts(long.start, long.len as usize) },
            // SAFETY: the form is the short one, whose length is at most that of its bytes.
            None => unsafe { self.short.bytes.get_unchecked(..self.short.len.into()) },
        }
    }
}

impl Default for Member {
    #[inline]
    fn default() -> Self {
        Self::new(b"")
    }
}

impl Clone for Member {
    fn clone(&self) -> Self {
        Self::new(self)
    }
}

impl Drop for Member {
    #[inline]
    fn drop(&mut self) {
        if let Some(long) = self.long() {
            // SAFETY: these are the parts of the box that `new` took apart, and nothing else has them.
            drop(unsafe {
                Box::from_raw(ptr::slice_from_raw_parts_mut(long.start, long.len as usize))
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_and_its_clone_keep_their_bytes_at_every_length() {
        for len in 0..300 {
            let bytes = vec![LONG; len];
            let copy = Member::new(&bytes).clone();
            assert_eq!(*copy, bytes);
            assert_eq!(copy.heap_size() > 0, len > SHORT_LEN_MAX);
        }
    }
}
