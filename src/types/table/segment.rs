//! One segment of a table: a small open-addressing table over a range of hashes.

use crate::types::{Keyed, memory::CACHE_LINE, prefetch};

pub const LANES: usize = 7;
/// A segment grows when it holds this many items a bucket.
const FULL: usize = 6;

#[derive(Clone)]
#[repr(C, align(64))]
pub struct Bucket<T> {
    /// A tag for each lane, zero if it is free. The last byte counts the items that found this
    /// bucket full and went on; once it reaches 255 it stays there.
    control: [u8; LANES + 1],
    pub items: [Option<T>; LANES],
}

const _: () = assert!(size_of::<Bucket<Box<u8>>>() == CACHE_LINE);

impl<T> Bucket<T> {
    /// The lanes with this tag, found by comparing all seven in one word.
    #[inline]
    fn lanes_tagged(&self, tag: u8) -> impl Iterator<Item = usize> + use<T> {
        const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
        let differences = u64::from_le_bytes(self.control) ^ u64::from_le_bytes([tag; 8]);
        let mut equal =
            !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS) & (u64::MAX >> 8);
        std::iter::from_fn(move || {
            let lane = (equal != 0).then(|| equal.trailing_zeros() as usize / 8)?;
            equal &= equal - 1;
            Some(lane)
        })
    }

    #[inline]
    pub fn overflowed(&self) -> bool {
        self.control[LANES] != 0
    }

    #[inline]
    fn count_overflow(&mut self, change: i8) {
        if self.control[LANES] != u8::MAX {
            self.control[LANES] = self.control[LANES].wrapping_add_signed(change);
        }
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.items.iter().flatten()
    }

    #[inline]
    pub fn prefetch(&self) {
        let start = std::ptr::from_ref(self).cast::<u8>();
        (0..size_of::<Self>())
            .step_by(CACHE_LINE)
            .for_each(|offset| prefetch(start.wrapping_add(offset)));
    }
}

#[inline]
fn tag(hash: u32) -> u8 {
    (hash as u8).max(1)
}

/// Holds the hashes whose top `depth` bits are those of `first_hash`.
#[derive(Clone)]
pub struct Segment<T> {
    pub buckets: Box<[Bucket<T>]>,
    pub len: usize,
    pub first_hash: u32,
    pub depth: u32,
}

impl<T: Keyed> Segment<T> {
    /// Makes room for more than `len` items. Bucket counts go 1, 2, 3, 4, 6, 8, 12 and so on,
    /// which are sizes that the allocator serves without waste.
    pub fn with_room(len: usize, first_hash: u32, depth: u32) -> Self {
        let needed = len / FULL + 1;
        let power = needed.next_power_of_two();
        let count = if power / 4 * 3 >= needed { power / 4 * 3 } else { power };
        let empty = |_| Bucket { control: [0; LANES + 1], items: [const { None }; LANES] };
        Self { buckets: (0..count).map(empty).collect(), len: 0, first_hash, depth }
    }

    #[inline]
    pub fn capacity(&self) -> usize {
        self.buckets.len() * FULL
    }

    /// How many hashes belong here.
    pub fn span(&self) -> u64 {
        1 << (32 - self.depth)
    }

    /// The bucket where the search for `hash` starts. Larger hashes have later homes.
    #[inline]
    pub fn home(&self, hash: u32) -> usize {
        ((u64::from(hash << self.depth) * self.buckets.len() as u64) >> 32) as usize
    }

    /// The smallest hash whose home is `bucket` or later.
    pub fn first_hash_of(&self, bucket: usize) -> u64 {
        u64::from(self.first_hash)
            + (bucket as u64 * self.span()).div_ceil(self.buckets.len() as u64)
    }

    #[inline]
    pub fn after(&self, bucket: usize) -> usize {
        if bucket + 1 == self.buckets.len() { 0 } else { bucket + 1 }
    }

    /// Offers `is_wanted` the items that may have this hash; returns the chosen bucket and lane.
    #[inline(always)]
    pub fn find(&self, hash: u32, mut is_wanted: impl FnMut(&T) -> bool) -> Option<(usize, usize)> {
        let home = self.home(hash);
        let mut index = home;
        loop {
            let bucket = &self.buckets[index];
            for lane in bucket.lanes_tagged(tag(hash)) {
                if bucket.items[lane].as_ref().is_some_and(&mut is_wanted) {
                    return Some((index, lane));
                }
            }
            index = self.after(index);
            if !bucket.overflowed() || index == home {
                return None;
            }
        }
    }

    /// The segment must have a free lane.
    #[inline]
    pub fn insert(&mut self, hash: u32, item: T) -> (usize, usize) {
        self.len += 1;
        let mut index = self.home(hash);
        loop {
            let bucket = &mut self.buckets[index];
            if let Some(lane) = bucket.lanes_tagged(0).next() {
                (bucket.control[lane], bucket.items[lane]) = (tag(hash), Some(item));
                return (index, lane);
            }
            bucket.count_overflow(1);
            index = self.after(index);
        }
    }

    #[inline]
    pub fn remove(&mut self, hash: u32, bucket: usize, lane: usize) -> Option<T> {
        let item = self.buckets[bucket].items[lane].take()?;
        self.buckets[bucket].control[lane] = 0;
        self.len -= 1;
        let mut passed = self.home(hash);
        while passed != bucket {
            self.buckets[passed].count_overflow(-1);
            passed = self.after(passed);
        }
        Some(item)
    }

    /// Starts loading the items of a bucket that a walk will soon reach.
    #[inline]
    pub fn prefetch_items(&self, bucket: usize) {
        if let Some(bucket) = self.buckets.get(bucket) {
            bucket.iter().for_each(T::prefetch);
        }
    }
}
