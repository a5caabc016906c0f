//! A key with its value, in one allocation behind an 8-byte pointer.
//!
//! ```text
//! | flags | access | key  | payload | long lengths | key | timer          | payload            |
//! |       |        | len  | len     | (if WIDE)    |     | (if TIMED)     |                    |
//! | 1     | 3      | 1    | 1       | 4 + 4        | ... | deadline 8     | a string's bytes,  |
//! |       |        |      |         |              |     | ticket 4       | or an aligned Value |
//! ```
//!
//! A short string costs 6 bytes beside its key and contents, and 12 more with a deadline.
//! Integers are kept as their digits: a small counter takes less room that way, and GET has
//! nothing to print.

#![allow(unsafe_code)]

use std::{
    alloc::{self, Layout},
    mem::ManuallyDrop,
    ptr::NonNull,
};

use crate::types::{Keyed, Value, allocated, prefetch};

/// From this length on a string is sent by reference, and so lives apart from its entry.
pub const SHARED_LEN_MIN: usize = 16 * 1024;

const HOLDS_VALUE: u8 = 1;
const TIMED: u8 = 2;
const WIDE: u8 = 4;
const MARKED: u8 = 8;
const EDITED: u8 = 16;
const TIMER_LEN: usize = 12;

#[repr(C)]
struct Header {
    flags: u8,
    access: [u8; 3],
    lengths: [u8; 2],
}

/// Present while the key or one of its fields has a deadline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::keyspace) struct Timer {
    /// The key's own deadline, never negative.
    pub deadline_ms: Option<i64>,
    /// Its record in the database's [`Timers`](crate::keyspace::timers::Timers).
    pub ticket: u32,
}

/// Where the parts of an entry lie.
#[derive(Clone, Copy)]
struct Shape {
    flags: u8,
    key_len: usize,
    payload_len: usize,
}

impl Shape {
    #[inline]
    fn new(flags: u8, key_len: usize, payload_len: usize) -> Self {
        let wide = if key_len.max(payload_len) > u8::MAX.into() { WIDE } else { 0 };
        Self { flags: flags & !WIDE | wide, key_len, payload_len }
    }

    #[inline]
    fn key_offset(self) -> usize {
        size_of::<Header>() + if self.flags & WIDE != 0 { 8 } else { 0 }
    }

    #[inline]
    fn timer_offset(self) -> usize {
        self.key_offset() + self.key_len
    }

    #[inline]
    fn payload_offset(self) -> usize {
        let end = self.timer_offset() + if self.flags & TIMED != 0 { TIMER_LEN } else { 0 };
        if self.flags & HOLDS_VALUE != 0 { end.next_multiple_of(8) } else { end }
    }

    /// It takes all of the allocator's block, so that a string can grow into the rest.
    #[inline]
    fn layout(self) -> Layout {
        Layout::from_size_align(allocated(self.payload_offset() + self.payload_len), 8)
            .expect("lengths fit 32 bits")
    }
}

/// Owns a block that is laid out and initialised as its own header describes.
pub struct Entry(NonNull<u8>);

// SAFETY: an entry is the only owner of its block, which holds plain bytes and at most a `Value`,
// and every `Value` is `Send`.
unsafe impl Send for Entry {}

impl Entry {
    #[inline]
    pub fn with_string(key: &[u8], string: &[u8]) -> Self {
        Self::with_string_and_timer(key, string, None)
    }

    #[inline]
    pub(in crate::keyspace) fn with_string_and_timer(
        key: &[u8],
        string: &[u8],
        timer: Option<Timer>,
    ) -> Self {
        if string.len() >= SHARED_LEN_MIN {
            let mut entry = Self::with_value(key, Value::Text(string.to_vec().into()));
            entry.set_timer(timer);
            return entry;
        }
        // SAFETY: the payload is a string of that length.
        unsafe { Self::assemble(0, key, timer, string.as_ptr(), string.len()) }
    }

    pub fn with_value(key: &[u8], value: Value) -> Self {
        let value = ManuallyDrop::new(value);
        // SAFETY: the payload is a `Value`, and `ManuallyDrop` leaves it to the entry.
        unsafe {
            Self::assemble(HOLDS_VALUE, key, None, (&raw const *value).cast(), size_of::<Value>())
        }
    }

    /// # Safety
    /// `payload` must point to `payload_len` readable bytes. With `HOLDS_VALUE` they must be a
    /// `Value` that the caller gives up; without it they must be initialised.
    #[inline]
    unsafe fn assemble(
        flags: u8,
        key: &[u8],
        timer: Option<Timer>,
        payload: *const u8,
        payload_len: usize,
    ) -> Self {
        let lengths =
            [key.len(), payload_len].map(|len| u32::try_from(len).expect("words are below 4 GB"));
        let shape = Shape::new(
            flags & !TIMED | if timer.is_some() { TIMED } else { 0 },
            key.len(),
            payload_len,
        );
        // SAFETY: the layout is never empty, and `shape` places every part inside it.
        unsafe {
            let block = NonNull::new(alloc::alloc(shape.layout()));
            let block = block.unwrap_or_else(|| alloc::handle_alloc_error(shape.layout()));
            block.cast().write(Header {
                flags: shape.flags,
                access: [0; 3],
                lengths: lengths.map(|len| len as u8),
            });
            if shape.flags & WIDE != 0 {
                block.add(size_of::<Header>()).cast().write_unaligned(lengths);
            }
            block
                .add(shape.key_offset())
                .as_ptr()
                .copy_from_nonoverlapping(key.as_ptr(), key.len());
            block
                .add(shape.payload_offset())
                .as_ptr()
                .copy_from_nonoverlapping(payload, payload_len);
            let mut entry = Self(block);
            entry.overwrite_timer(timer);
            entry
        }
    }

    /// Moves the payload into a new block, with another timer and perhaps another key.
    fn reassemble(&mut self, key: Option<&[u8]>, timer: Option<Timer>) {
        let shape = self.shape();
        // SAFETY: the payload moves to the new entry, so the old block is freed without dropping it.
        unsafe {
            let payload = self.at(shape.payload_offset());
            let mut moved = Self::assemble(
                shape.flags,
                key.unwrap_or(self.key()),
                timer,
                payload,
                shape.payload_len,
            );
            moved.set_access(self.access());
            let old = ManuallyDrop::new(std::mem::replace(self, moved));
            alloc::dealloc(old.0.as_ptr(), shape.layout());
        }
    }

    #[inline]
    fn at(&self, offset: usize) -> *mut u8 {
        self.0.as_ptr().wrapping_add(offset)
    }

    #[inline]
    fn header(&self) -> &Header {
        // SAFETY: every block starts with a header.
        unsafe { self.0.cast().as_ref() }
    }

    #[inline]
    fn header_mut(&mut self) -> &mut Header {
        // SAFETY: every block starts with a header, and we hold the only reference to the entry.
        unsafe { self.0.cast().as_mut() }
    }

    #[inline(always)]
    fn shape(&self) -> Shape {
        let Header { flags, lengths, .. } = *self.header();
        let [key_len, payload_len] = if flags & WIDE == 0 {
            lengths.map(u32::from)
        } else {
            // SAFETY: with `WIDE`, two lengths follow the header.
            unsafe { self.at(size_of::<Header>()).cast::<[u32; 2]>().read_unaligned() }
        };
        Shape { flags, key_len: key_len as usize, payload_len: payload_len as usize }
    }

    #[inline(always)]
    pub fn key(&self) -> &[u8] {
        let shape = self.shape();
        // SAFETY: the key's bytes lie there.
        unsafe { std::slice::from_raw_parts(self.at(shape.key_offset()), shape.key_len) }
    }

    pub(in crate::keyspace) fn rename(&mut self, key: &[u8]) {
        self.reassemble(Some(key), self.timer());
    }

    /// The value, unless it is a string held in the entry itself.
    #[inline(always)]
    pub fn value(&self) -> Option<&Value> {
        let shape = self.shape();
        // SAFETY: with `HOLDS_VALUE` the payload is an aligned `Value`.
        (shape.flags & HOLDS_VALUE != 0)
            .then(|| unsafe { &*self.at(shape.payload_offset()).cast() })
    }

    #[inline(always)]
    pub(in crate::keyspace) fn value_mut(&mut self) -> Option<&mut Value> {
        let shape = self.shape();
        // SAFETY: as in `value`, and we hold the only reference to the entry.
        (shape.flags & HOLDS_VALUE != 0)
            .then(|| unsafe { &mut *self.at(shape.payload_offset()).cast() })
    }

    #[inline(always)]
    pub(in crate::keyspace) fn inline(&self) -> Option<&[u8]> {
        let shape = self.shape();
        // SAFETY: without `HOLDS_VALUE` the payload is initialised bytes.
        let bytes = || unsafe {
            std::slice::from_raw_parts(self.at(shape.payload_offset()), shape.payload_len)
        };
        (shape.flags & HOLDS_VALUE == 0).then(bytes)
    }

    #[inline(always)]
    pub(in crate::keyspace) fn inline_mut(&mut self) -> Option<&mut [u8]> {
        let shape = self.shape();
        // SAFETY: as in `inline`, and we hold the only reference to the entry.
        let bytes = || unsafe {
            std::slice::from_raw_parts_mut(self.at(shape.payload_offset()), shape.payload_len)
        };
        (shape.flags & HOLDS_VALUE == 0).then(bytes)
    }

    /// Replaces a short string with one of another length, if that needs a block of the same size.
    pub(in crate::keyspace) fn try_refit(&mut self, string: &[u8]) -> bool {
        let old = self.shape();
        let new = Shape::new(old.flags, old.key_len, string.len());
        let fits =
            (old.flags | new.flags) & (HOLDS_VALUE | WIDE) == 0 && new.layout() == old.layout();
        if fits {
            self.header_mut().lengths[1] = string.len() as u8;
            // SAFETY: the block has the layout of the new shape, and this initialises its payload.
            unsafe {
                self.at(new.payload_offset())
                    .copy_from_nonoverlapping(string.as_ptr(), string.len())
            }
        }
        fits
    }

    #[inline(always)]
    pub(in crate::keyspace) fn timer(&self) -> Option<Timer> {
        if self.header().flags & TIMED == 0 {
            return None;
        }
        let at = self.at(self.shape().timer_offset());
        // SAFETY: with `TIMED`, a deadline and a ticket follow the key.
        let (deadline, ticket) = unsafe {
            (at.cast::<i64>().read_unaligned(), at.add(8).cast::<u32>().read_unaligned())
        };
        Some(Timer { deadline_ms: (deadline >= 0).then_some(deadline), ticket })
    }

    /// Gaining or losing a timer reallocates; changing it does not.
    #[inline]
    pub(in crate::keyspace) fn set_timer(&mut self, timer: Option<Timer>) {
        if timer.is_some() == self.timer().is_some() {
            self.overwrite_timer(timer)
        } else {
            self.reassemble(None, timer)
        }
    }

    #[inline]
    fn overwrite_timer(&mut self, timer: Option<Timer>) {
        if let Some(timer) = timer.filter(|_| self.header().flags & TIMED != 0) {
            let at = self.at(self.shape().timer_offset());
            // SAFETY: with `TIMED` there is room for a deadline and a ticket after the key.
            unsafe {
                at.cast::<i64>().write_unaligned(timer.deadline_ms.unwrap_or(-1));
                at.add(8).cast::<u32>().write_unaligned(timer.ticket);
            }
        }
    }

    /// The snapshot walk's bit.
    #[inline]
    pub(in crate::keyspace) fn is_marked(&self) -> bool {
        self.header().flags & MARKED != 0
    }

    #[inline]
    pub(in crate::keyspace) fn set_marked(&mut self, is_marked: bool) {
        self.set_flag(MARKED, is_marked);
    }

    /// Part of its string has been changed in place, which Redis shows as another encoding.
    pub(super) fn is_edited(&self) -> bool {
        self.header().flags & EDITED != 0
    }

    #[inline]
    pub(in crate::keyspace) fn set_edited(&mut self, is_edited: bool) {
        self.set_flag(EDITED, is_edited);
    }

    #[inline]
    fn set_flag(&mut self, flag: u8, is_set: bool) {
        let flags = &mut self.header_mut().flags;
        *flags = *flags & !flag | if is_set { flag } else { 0 };
    }

    /// 24 bits that tell how recently or how often the key was used.
    #[inline]
    pub(in crate::keyspace) fn access(&self) -> u32 {
        let [a, b, c] = self.header().access;
        u32::from_le_bytes([a, b, c, 0])
    }

    #[inline]
    pub(in crate::keyspace) fn set_access(&mut self, bits: u32) {
        let [a, b, c, _] = bits.to_le_bytes();
        self.header_mut().access = [a, b, c];
    }

    #[inline]
    pub(in crate::keyspace) fn block_size(&self) -> usize {
        self.shape().layout().size()
    }

    /// Starts loading the entry, guessing that it has `size` bytes: at most 128.
    #[inline(always)]
    pub(in crate::keyspace) fn prefetch_block(&self, size: usize) {
        [0, size / 2, size.wrapping_sub(1)]
            .into_iter()
            .for_each(|offset| prefetch(self.at(offset)));
    }
}

impl Keyed for Entry {
    #[inline]
    fn key(&self) -> &[u8] {
        self.key()
    }

    #[inline]
    fn prefetch(&self) {
        // Blocks are aligned to 16 bytes only, so even a short entry may straddle two lines.
        prefetch(self.at(0));
        prefetch(self.at(47));
    }
}

impl Drop for Entry {
    #[inline]
    fn drop(&mut self) {
        let layout = self.shape().layout();
        // SAFETY: the value is dropped once, and the block was allocated with this layout.
        unsafe {
            if let Some(value) = self.value_mut() {
                std::ptr::drop_in_place(value);
            }
            alloc::dealloc(self.0.as_ptr(), layout);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;

    #[test]
    fn every_part_survives_changes_to_the_others() {
        let mut rng = SmallRng::seed_from_u64(1);
        let bytes = |rng: &mut SmallRng| -> Vec<u8> {
            vec![rng.random(); [0, 1, 5, 13, 250, 255, 256, SHARED_LEN_MIN][rng.random_range(0..8)]]
        };
        for _ in 0..500 {
            let (mut key, mut string, mut timer, mut access) =
                (bytes(&mut rng), bytes(&mut rng), None, 0);
            let mut entry = Entry::with_string(&key, &string);
            for _ in 0..10 {
                match rng.random_range(0..4) {
                    0 => {
                        key = bytes(&mut rng);
                        entry.rename(&key);
                    }
                    1 => {
                        let deadline_ms =
                            rng.random_bool(0.5).then(|| rng.random_range(0..=i64::MAX));
                        timer = rng
                            .random_bool(0.7)
                            .then(|| Timer { deadline_ms, ticket: rng.random() });
                        entry.set_timer(timer);
                    }
                    2 => {
                        let (other, size) = (bytes(&mut rng), entry.block_size());
                        if entry.try_refit(&other) {
                            string = other;
                        }
                        assert_eq!(entry.block_size(), size);
                    }
                    _ => {
                        access = rng.random_range(0..1 << 24);
                        entry.set_access(access);
                    }
                }
                assert_eq!((entry.key(), entry.timer(), entry.access()), (&key[..], timer, access));
                assert_eq!(entry.duplicate(b"copy").string().unwrap().bytes, string);
            }
        }
    }
}
