//! A string that is too large to live inside its entry, or keeps growing.
//!
//! Layout: a counted reference to a growable buffer, 32 bytes beside the contents. Replies and
//! copies share the buffer; an edit copies it first if anyone else still holds it.

use std::ops::Deref;

use bytes::Bytes;
// Without weak references, checking that a buffer is unshared takes no atomic write.
use triomphe::Arc;

use super::{Data, allocated, bitmap, hyperloglog, prefetch, prefetch_bytes};

/// Buffers double until they are this large, and then grow by an eighth.
const DOUBLING_LEN_MAX: usize = 1024 * 1024;

#[derive(Clone, Default)]
pub struct Text(Arc<Vec<u8>>);

impl Text {
    /// The contents, first padded with zeros to at least `len` bytes. Growth is amortised.
    #[inline]
    pub fn grown_to(&mut self, len: usize) -> &mut [u8] {
        let bytes = self.to_mut();
        if bytes.capacity() < len {
            let spare = bytes.len().min(DOUBLING_LEN_MAX).max(bytes.len() / 8);
            bytes.reserve_exact(allocated(len.max(bytes.len() + spare)) - bytes.len());
        }
        if bytes.len() < len {
            bytes.resize(len, 0);
        }
        bytes
    }

    #[inline]
    pub fn to_mut(&mut self) -> &mut Vec<u8> {
        Arc::make_mut(&mut self.0)
    }

    pub fn share(&self) -> Bytes {
        Bytes::from_owner(self.clone())
    }
}

impl From<Vec<u8>> for Text {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Arc::new(bytes))
    }
}

impl Deref for Text {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Data for Text {
    #[inline]
    fn heap_size(&self) -> usize {
        allocated(size_of::<usize>() + size_of::<Vec<u8>>()) + allocated(self.0.capacity())
    }

    fn encoding(&self) -> &'static str {
        "raw"
    }

    /// A member is an element of a HyperLogLog or the offset of a bit.
    #[inline]
    fn prefetch(&self, member: Option<&[u8]>, step: u8) -> bool {
        if step == 0 {
            prefetch(Arc::as_ptr(&self.0));
        } else if !member.is_some_and(|member| {
            hyperloglog::prefetch_register(self, member) || bitmap::prefetch_bit(self, member)
        }) {
            prefetch_bytes(self);
        }
        step == 0
    }
}
