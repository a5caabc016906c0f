//! The large form of a set: a table whose 16-byte items hold the members themselves.
//!
//! ```text
//! short:  | len | up to 15 bytes        |
//! long:   | tag | pointer | len         |  ->  | bytes |
//! ```
//!
//! A short member costs 21 to 32 bytes in all, and finding it reads nothing but its bucket.

use crate::types::{Keyed, Table, allocated, buffer::Buffer, prefetch, table::Slot};

pub const SHORT_LEN_MAX: usize = 15;

/// A length that leaves most values of its byte free, for the tags of [`Item`] and `Option`.
#[derive(Clone, Copy)]
#[rustfmt::skip]
pub enum ShortLen { L0, L1, L2, L3, L4, L5, L6, L7, L8, L9, L10, L11, L12, L13, L14, L15 }

const SHORT_LENS: [ShortLen; SHORT_LEN_MAX + 1] = {
    use ShortLen::*;
    [L0, L1, L2, L3, L4, L5, L6, L7, L8, L9, L10, L11, L12, L13, L14, L15]
};

#[derive(Clone)]
pub enum Item {
    Short(ShortLen, [u8; SHORT_LEN_MAX]),
    Long(Buffer),
}

const _: () = assert!(size_of::<Option<Item>>() == 16);

impl Item {
    #[inline]
    fn new(member: &[u8]) -> Self {
        let Some(len) = SHORT_LENS.get(member.len()) else {
            return Self::Long(member.to_vec().into());
        };
        let mut bytes = [0; SHORT_LEN_MAX];
        bytes[..member.len()].copy_from_slice(member);
        Self::Short(*len, bytes)
    }

    #[inline]
    fn heap_size(&self) -> usize {
        if let Self::Long(bytes) = self { bytes.heap_size() } else { 0 }
    }
}

impl Keyed for Item {
    #[inline]
    fn key(&self) -> &[u8] {
        match self {
            Self::Short(len, bytes) => &bytes[..*len as usize],
            Self::Long(bytes) => bytes,
        }
    }

    #[inline]
    fn prefetch(&self) {
        if let Self::Long(bytes) = self {
            prefetch(bytes.as_ptr());
        }
    }
}

#[derive(Clone)]
pub struct Large {
    pub table: Table<Item>,
    long_members_size: usize,
}

impl Large {
    pub fn with_capacity(len: usize) -> Self {
        Self { table: Table::with_capacity(len), long_members_size: 0 }
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        allocated(size_of::<Self>()) + self.table.heap_size() + self.long_members_size
    }

    /// Returns whether the member is new.
    #[inline]
    pub fn insert(&mut self, member: &[u8]) -> bool {
        let hash = self.table.hash(member);
        if self.table.find(hash, member).is_some() {
            return false;
        }
        let item = Item::new(member);
        self.long_members_size += item.heap_size();
        self.table.insert_new(hash, item);
        true
    }

    #[inline]
    pub fn remove(&mut self, member: &[u8]) -> bool {
        let slot = self.table.find(self.table.hash(member), member);
        slot.map(|slot| self.remove_at(slot)).is_some()
    }

    #[inline]
    pub fn remove_at(&mut self, slot: Slot) -> Item {
        let item = self.table.remove_at(slot);
        self.long_members_size -= item.heap_size();
        item
    }

    /// Starts loading a few dozen members, and returns their hashes.
    #[inline]
    pub fn prefetch<'a>(
        &self,
        members: impl Iterator<Item = &'a [u8]>,
    ) -> smallvec::SmallVec<[u32; 32]> {
        let hashes = members.map(|member| self.table.hash(member));
        let hashes: smallvec::SmallVec<_> =
            hashes.inspect(|hash| self.table.prefetch_bucket(*hash)).collect();
        if self.long_members_size > 0 {
            hashes.iter().for_each(|hash| _ = self.table.prefetch_item(*hash));
        }
        hashes
    }
}
