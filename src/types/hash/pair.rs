//! A field of a large hash with its value, in one allocation behind an 8-byte pointer.
//!
//! ```text
//! | flags | name len | value len | name | value | deadline (if TIMED) |
//! | 1     | 1 or 4   | 1 or 4    | ...  | ...   | 8                   |
//! ```
//!
//! A short pair costs 3 bytes beside its contents.

#![allow(unsafe_code)]

use std::ptr::NonNull;

use super::Field;
use crate::types::{Keyed, allocated, prefetch};

const TIMED: u8 = 1;
const WIDE: u8 = 2;

/// A leaked `Box<[u8]>`, whose length follows from its own header.
pub struct Pair(NonNull<u8>);

// SAFETY: a pair is the only owner of its bytes.
unsafe impl Send for Pair {}

/// Where each part starts, and where the last one ends.
struct Offsets {
    name: usize,
    value: usize,
    deadline: usize,
    end: usize,
}

impl Offsets {
    #[inline]
    fn new(flags: u8, [name_len, value_len]: [u32; 2]) -> Self {
        let name = if flags & WIDE == 0 { 3 } else { 9 };
        let value = name + name_len as usize;
        let deadline = value + value_len as usize;
        Self { name, value, deadline, end: deadline + if flags & TIMED == 0 { 0 } else { 8 } }
    }
}

impl Pair {
    #[inline]
    pub fn new(Field { name, value, deadline_ms }: Field) -> Self {
        let lengths =
            [name.len(), value.len()].map(|len| u32::try_from(len).expect("words are below 4 GB"));
        let is_wide = name.len().max(value.len()) > u8::MAX.into();
        let flags = if is_wide { WIDE } else { 0 } | deadline_ms.map_or(0, |_| TIMED);
        let mut bytes = Vec::with_capacity(Offsets::new(flags, lengths).end);
        bytes.push(flags);
        if is_wide {
            bytes.extend_from_slice(lengths.map(u32::to_ne_bytes).as_flattened());
        } else {
            bytes.extend_from_slice(&lengths.map(|len| len as u8));
        }
        bytes.extend_from_slice(name);
        bytes.extend_from_slice(value);
        if let Some(deadline_ms) = deadline_ms {
            bytes.extend_from_slice(&deadline_ms.to_ne_bytes());
        }
        Self(NonNull::from(Box::leak(bytes.into_boxed_slice())).cast())
    }

    #[inline]
    pub fn field(&self) -> Field<'_> {
        let (offsets, block) = self.block();
        // SAFETY: we own the block, and the offsets lie in order inside it.
        unsafe {
            let bytes = block.as_ref();
            let deadline = bytes.get_unchecked(offsets.deadline..).first_chunk();
            Field {
                name: bytes.get_unchecked(offsets.name..offsets.value),
                value: bytes.get_unchecked(offsets.value..offsets.deadline),
                deadline_ms: deadline.copied().map(i64::from_ne_bytes),
            }
        }
    }

    /// Replaces the deadline, and the value if one is given; in place if the size stays.
    #[inline]
    pub fn update(&mut self, value: Option<&[u8]>, deadline_ms: Option<i64>) {
        let old = self.field();
        let new = Field { value: value.unwrap_or(old.value), deadline_ms, ..old };
        if new.value.len() != old.value.len() || deadline_ms.is_some() != old.deadline_ms.is_some()
        {
            *self = Self::new(new);
            return;
        }
        let (offsets, mut block) = self.block();
        // SAFETY: we own the block and hold the only reference to it. The header is not changed.
        let bytes = unsafe { block.as_mut() };
        if let Some(value) = value {
            bytes[offsets.value..offsets.deadline].copy_from_slice(value);
        }
        if let Some(deadline_ms) = deadline_ms {
            bytes[offsets.deadline..].copy_from_slice(&deadline_ms.to_ne_bytes());
        }
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        allocated(self.block().0.end)
    }

    #[inline]
    fn block(&self) -> (Offsets, NonNull<[u8]>) {
        // SAFETY: the block starts with the flags, and two lengths of the width that they state.
        let offsets = unsafe {
            let (flags, lengths) = (self.0.read(), self.0.add(1));
            match flags & WIDE {
                0 => Offsets::new(flags, lengths.cast::<[u8; 2]>().read().map(u32::from)),
                _ => Offsets::new(flags, lengths.cast().read_unaligned()),
            }
        };
        let block = NonNull::slice_from_raw_parts(self.0, offsets.end);
        (offsets, block)
    }
}

impl Keyed for Pair {
    #[inline]
    fn key(&self) -> &[u8] {
        self.field().name
    }

    #[inline]
    fn prefetch(&self) {
        // A short pair may well straddle two cache lines.
        prefetch(self.0.as_ptr());
        prefetch(self.0.as_ptr().wrapping_add(47));
    }
}

impl Clone for Pair {
    fn clone(&self) -> Self {
        Self::new(self.field())
    }
}

impl Drop for Pair {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this is the box that `new` leaked, and nothing uses it after this.
        drop(unsafe { Box::from_raw(self.block().1.as_ptr()) });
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
            vec![rng.random(); [0, 1, 255, 256][rng.random_range(0..4)]]
        };
        for _ in 0..200 {
            let (name, mut value) = (bytes(&mut rng), bytes(&mut rng));
            let mut pair = Pair::new(Field { name: &name, value: &value, deadline_ms: None });
            for _ in 0..10 {
                let new_value = rng.random_bool(0.5).then(|| bytes(&mut rng));
                let deadline_ms = rng.random_bool(0.5).then(|| rng.random());
                pair.update(new_value.as_deref(), deadline_ms);
                value = new_value.unwrap_or(value);
                assert_eq!(pair.clone().field(), Field { name: &name, value: &value, deadline_ms });
            }
        }
    }
}
