//! Owned bytes behind a handle of 12 bytes, which leaves an enum of 16 room for its tag.
//!
//! It is a `Box<[u8]>` whose length has 32 bits. The allocator resizes in place within a size
//! class, so no spare room is kept here.

#![allow(unsafe_code)]

use std::{
    mem::ManuallyDrop,
    ops::{Deref, DerefMut, Range},
    ptr::NonNull,
};

use super::allocated;

/// The parts of a leaked `Box<[u8]>`.
#[repr(C, packed(4))]
pub struct Buffer {
    start: NonNull<u8>,
    len: u32,
}

// SAFETY: a buffer is the only owner of its bytes.
unsafe impl Send for Buffer {}

impl Buffer {
    #[inline]
    pub fn heap_size(&self) -> usize {
        allocated(self.len())
    }

    /// Replaces the bytes in `old` with `new_len` others, and returns those to be filled in.
    #[inline]
    pub fn resize_part(&mut self, old: Range<usize>, new_len: usize) -> &mut [u8] {
        if old.len() != new_len {
            let (end, total) = (self.len(), self.len() - old.len() + new_len);
            let mut bytes = std::mem::take(self).into_vec();
            bytes.reserve_exact(total.saturating_sub(end));
            bytes.resize(total.max(end), 0);
            bytes.copy_within(old.end..end, old.start + new_len);
            bytes.truncate(total);
            *self = bytes.into();
        }
        &mut self[old.start..][..new_len]
    }

    #[inline]
    fn parts(&self) -> NonNull<[u8]> {
        NonNull::slice_from_raw_parts(self.start, self.len as usize)
    }

    #[inline]
    fn into_vec(self) -> Vec<u8> {
        // SAFETY: these are the parts of a box, and `ManuallyDrop` gives them up.
        unsafe { Box::from_raw(ManuallyDrop::new(self).parts().as_ptr()) }.into_vec()
    }
}

impl From<Vec<u8>> for Buffer {
    #[inline]
    fn from(bytes: Vec<u8>) -> Self {
        let len = u32::try_from(bytes.len()).expect("words and packed values are below 4 GB");
        Self { start: NonNull::from(Box::leak(bytes.into_boxed_slice())).cast(), len }
    }
}

impl Default for Buffer {
    #[inline]
    fn default() -> Self {
        Vec::new().into()
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        self.to_vec().into()
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: these are the parts of a box that we own.
        unsafe { self.parts().as_ref() }
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `deref`, and we hold the only reference to the buffer.
        unsafe { self.parts().as_mut() }
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: these are the parts of a box, and nothing uses them after this.
        drop(unsafe { Box::from_raw(self.parts().as_ptr()) });
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;

    #[test]
    fn random_resizes_agree_with_a_vector() {
        let mut rng = SmallRng::seed_from_u64(1);
        let (mut buffer, mut model) = (Buffer::default(), Vec::new());
        for _ in 0..2000 {
            let start = rng.random_range(0..=model.len());
            let old = start..rng.random_range(start..=model.len());
            let new = vec![rng.random::<u8>(); rng.random_range(0..3) * rng.random_range(0..100)];
            buffer.resize_part(old.clone(), new.len()).copy_from_slice(&new);
            model.splice(old, new);
            assert_eq!(*buffer, model);
            assert_eq!(*buffer.clone(), model);
        }
    }
}
