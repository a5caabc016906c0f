//! Where in the skiplist each member lies.
//!
//! An item is 8 bytes: the member's hash, its leaf and its slot. The table takes that hash for the
//! item's key, so it grows and shrinks without reading a member, and a lookup reads only members
//! whose hash is the same in all 32 bits.

use std::num::NonZeroU32;

use crate::types::{Keyed, Table, table::Slot};

const SLOT_BITS: u32 = 6;
/// Leaves are numbered below this.
pub const LEAF_COUNT_MAX: usize = 1 << (32 - SLOT_BITS);

/// A leaf and one of its slots.
#[derive(Clone, Copy, PartialEq)]
pub struct Place(NonZeroU32);

impl Place {
    /// For a member that is on its way from one place to another.
    pub const NOWHERE: Self = Self(NonZeroU32::MAX);

    #[inline]
    pub fn new(leaf: u32, slot: u8) -> Self {
        Self(NonZeroU32::MIN.saturating_add(leaf << SLOT_BITS | u32::from(slot)))
    }

    #[inline]
    pub fn leaf(self) -> u32 {
        (self.0.get() - 1) >> SLOT_BITS
    }

    #[inline]
    pub fn slot(self) -> u8 {
        ((self.0.get() - 1) % (1 << SLOT_BITS)) as u8
    }
}

/// A member's hash, and the table's hash of that.
#[derive(Clone, Copy)]
pub struct Hashes {
    member: [u8; 4],
    item: u32,
}

#[derive(Clone)]
struct Item {
    member_hash: [u8; 4],
    place: Place,
}

impl Keyed for Item {
    #[inline]
    fn key(&self) -> &[u8] {
        &self.member_hash
    }
}

#[derive(Clone)]
pub struct Index(Table<Item>);

impl Index {
    pub fn with_capacity(len: usize) -> Self {
        Self(Table::with_capacity(len))
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        self.0.heap_size()
    }

    #[inline]
    pub fn hashes(&self, member: &[u8]) -> Hashes {
        let member = self.0.hash(member).to_ne_bytes();
        Hashes { member, item: self.0.hash(&member) }
    }

    /// Also starts loading the bucket.
    #[inline]
    pub fn prefetch(&self, member: &[u8]) -> Hashes {
        let hashes = self.hashes(member);
        self.0.prefetch_bucket(hashes.item);
        hashes
    }

    /// Offers `is_wanted` the places of the members with these hashes.
    #[inline]
    pub fn find(&self, hashes: Hashes, is_wanted: impl Fn(Place) -> bool) -> Option<Slot> {
        self.0
            .find_by(hashes.item, |item| item.member_hash == hashes.member && is_wanted(item.place))
    }

    #[inline]
    pub fn slot_of(&self, hashes: Hashes, place: Place) -> Slot {
        self.find(hashes, |other| other == place).expect("every member is in the index")
    }

    #[inline]
    pub fn place(&self, slot: Slot) -> Place {
        self.0[slot].place
    }

    #[inline]
    pub fn set_place(&mut self, slot: Slot, place: Place) {
        self.0[slot].place = place;
    }

    #[inline]
    pub fn insert(&mut self, hashes: Hashes, place: Place) {
        self.0.insert_new(hashes.item, Item { member_hash: hashes.member, place });
    }

    #[inline]
    pub fn remove(&mut self, slot: Slot) {
        self.0.remove_at(slot);
    }

    pub fn scan(&self, cursor: u64, count: usize, mut visit: impl FnMut(Place)) -> u64 {
        self.0.scan(cursor, count, |item| visit(item.place))
    }
}
