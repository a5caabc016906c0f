//! The hash table behind the keyspace and large hashes, sets and sorted sets.
//!
//! ```text
//! directory (top bits of the hash)     segments (up to 256 buckets each)
//!   00 --+-------------------------->  | bucket | bucket | bucket |
//!   01 --'
//!   10 ----------------------------->  | bucket | bucket |
//!   11 ----------------------------->  | bucket | bucket | bucket | bucket |
//!
//! bucket, one cache line:  | 7 tags | overflow count | 7 items of 8 bytes |
//! ```
//!
//! This is extendible hashing over small tables of tagged buckets. A full segment is rebuilt up to
//! half as large again, and a full one of the largest size splits in two, so no insertion or
//! removal moves more than 1,536 items. Buckets stay 57% to 86% full while the table grows: a
//! pointer-sized item costs 11 to 16 bytes. A lookup reads one bucket, seldom two, and the item.
//!
//! Both the segment and the home bucket are chosen by the hash's leading bits, so items lie in
//! hash order whatever the table's size. A scan's cursor is therefore just a hash, and a scan
//! returns each item that stays in the table exactly once.

mod resize;
mod segment;
#[cfg(test)]
mod tests;

use std::{
    hash::{BuildHasher, Hasher},
    ops::{Index, IndexMut},
};

use rand::{Rng, RngExt};
use segment::{Bucket, LANES, Segment};

const SPLIT_LEN: usize = 1536;
/// Deeper segments would have to tell hashes apart by their tag bits; they grow instead.
const DEPTH_MAX: u32 = 22;
/// How many buckets ahead a walk prefetches items.
const LOOKAHEAD: usize = 4;

/// An item that contains its own key. `Option<Self>` should be no larger than `Self`.
pub trait Keyed {
    fn key(&self) -> &[u8];

    /// Starts loading what [`Self::key`] reads.
    fn prefetch(&self) {}
}

/// Where an item lies, until the next insertion or removal.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    segment: u32,
    /// The bucket, and in the low three bits the lane.
    place: u32,
}

impl Slot {
    #[inline(always)]
    fn new(segment: usize, (bucket, lane): (usize, usize)) -> Self {
        Self { segment: segment as u32, place: (bucket << 3 | lane) as u32 }
    }

    #[inline(always)]
    fn bucket(self) -> usize {
        self.place as usize >> 3
    }

    #[inline(always)]
    fn lane(self) -> usize {
        self.place as usize & 7
    }
}

#[derive(Clone)]
pub struct Table<T> {
    directory: Vec<u32>,
    segments: Vec<Segment<T>>,
    len: usize,
    bucket_count: usize,
    /// Seeded anew for each table: clients cannot aim collisions, and copying one table into
    /// another in hash order does not pile items up.
    hasher: foldhash::quality::RandomState,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            directory: Vec::new(),
            segments: Vec::new(),
            len: 0,
            bucket_count: 0,
            hasher: Default::default(),
        }
    }
}

impl<T: Keyed> Table<T> {
    /// A table that takes about `len` items without rebuilding a segment.
    pub fn with_capacity(len: usize) -> Self {
        // The margin covers segments that get more than their share.
        let len = if len < SPLIT_LEN { len } else { len + len / 10 };
        let count = (len / SPLIT_LEN + 1).next_power_of_two().min(1 << DEPTH_MAX);
        let first_hash = |index: usize| (((index as u64) << 32) / count as u64) as u32;
        let segments: Vec<_> = (0..count)
            .map(|index| Segment::with_room(len / count, first_hash(index), count.ilog2()))
            .collect();
        let bucket_count = count * segments[0].buckets.len();
        Self { directory: (0..count as u32).collect(), segments, bucket_count, ..Self::default() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Excludes whatever the items point to.
    #[inline]
    pub fn heap_size(&self) -> usize {
        self.bucket_count * size_of::<Bucket<T>>()
            + self.segments.capacity() * size_of::<Segment<T>>()
            + self.directory.capacity() * size_of::<u32>()
    }

    #[inline(always)]
    pub fn hash(&self, key: &[u8]) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(key);
        (hasher.finish() >> 32) as u32
    }

    #[inline]
    pub fn get(&self, key: &[u8]) -> Option<&T> {
        self.find(self.hash(key), key).map(|slot| &self[slot])
    }

    #[inline(always)]
    pub fn find(&self, hash: u32, key: &[u8]) -> Option<Slot> {
        self.find_by(hash, |item| super::same_bytes(item.key(), key))
    }

    #[inline(always)]
    pub fn find_by(&self, hash: u32, is_wanted: impl FnMut(&T) -> bool) -> Option<Slot> {
        let segment = self.segment_of(hash)?;
        Some(Slot::new(segment, self.segments[segment].find(hash, is_wanted)?))
    }

    /// Adds an item whose key has this hash and is not in the table.
    #[inline]
    pub fn insert_new(&mut self, hash: u32, item: T) -> Slot {
        loop {
            match self.segment_of(hash) {
                Some(index) if self.segments[index].len < self.segments[index].capacity() => {
                    self.len += 1;
                    return Slot::new(index, self.segments[index].insert(hash, item));
                }
                full => self.grow(full),
            }
        }
    }

    pub fn remove(&mut self, key: &[u8]) -> Option<T> {
        self.find(self.hash(key), key).map(|slot| self.remove_at(slot))
    }

    pub fn remove_at(&mut self, slot: Slot) -> T {
        let hash = self.hash(self[slot].key());
        let segment = &mut self.segments[slot.segment as usize];
        let item = segment.remove(hash, slot.bucket(), slot.lane()).expect("the slot is in use");
        self.len -= 1;
        if segment.len < segment.capacity() / 4 && (segment.buckets.len() > 1 || segment.depth > 0)
        {
            self.shrink(slot.segment as usize);
        }
        item
    }

    /// First step of a prefetched lookup: starts loading the bucket.
    #[inline]
    pub fn prefetch_bucket(&self, hash: u32) {
        if let Some(index) = self.segment_of(hash) {
            let segment = &self.segments[index];
            let home = segment.home(hash);
            segment.buckets[home].prefetch();
            // In a segment that is nearly full, many searches go on to the next.
            segment.buckets[segment.after(home)].prefetch();
        }
    }

    /// Second step: reads the bucket, and starts loading the item that is most likely the one.
    #[inline]
    pub fn prefetch_item(&self, hash: u32) -> Option<&T> {
        self.prefetch_slot(hash).map(|slot| &self[slot])
    }

    #[inline(always)]
    pub fn prefetch_slot(&self, hash: u32) -> Option<Slot> {
        self.find_by(hash, |item| {
            item.prefetch();
            true
        })
    }

    /// For a slot that may be stale: whatever lies there now.
    #[inline(always)]
    pub fn get_at(&self, slot: Slot) -> Option<&T> {
        let bucket = self.segments.get(slot.segment as usize)?.buckets.get(slot.bucket())?;
        bucket.items.get(slot.lane())?.as_ref()
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.segments.iter().flat_map(|segment| {
            segment.buckets.iter().enumerate().flat_map(|(index, bucket)| {
                segment.prefetch_items(index + LOOKAHEAD);
                bucket.iter()
            })
        })
    }

    /// Visits about `count` items with hashes from `cursor` on, and returns the next cursor.
    /// A scan starts at zero and is over when it gets zero back.
    pub fn scan<'a>(&'a self, cursor: u64, count: usize, mut visit: impl FnMut(&'a T)) -> u64 {
        self.scan_slots(cursor, count, |_, item| visit(item))
    }

    /// Like [`Self::scan`], for callers that come back to change the items.
    pub fn scan_slots<'a>(
        &'a self,
        mut cursor: u64,
        count: usize,
        mut visit: impl FnMut(Slot, &'a T),
    ) -> u64 {
        let mut visited = 0;
        while let Some(index) = u32::try_from(cursor).ok().and_then(|hash| self.segment_of(hash)) {
            if visited >= count.max(1) {
                return if visited == self.len { 0 } else { cursor };
            }
            let segment = &self.segments[index];
            let first = segment.home(cursor as u32);
            let wanted = (count.max(1) - visited).min(segment.len + 1) * segment.buckets.len()
                / segment.len.max(1);
            let homes = (wanted + 1).min(segment.buckets.len() - first);
            let hashes = cursor..segment.first_hash_of(first + homes);
            (first..first + LOOKAHEAD.min(homes + 1))
                .for_each(|bucket| segment.prefetch_items(bucket));
            let mut bucket = first;
            // Items may have been pushed past the last home, for as long as buckets overflowed.
            for step in 1..=segment.buckets.len() {
                if step + LOOKAHEAD <= homes + 1 {
                    segment.prefetch_items(bucket + LOOKAHEAD);
                }
                for (lane, item) in segment.buckets[bucket].items.iter().enumerate() {
                    if let Some(item) =
                        item.as_ref().filter(|item| hashes.contains(&self.hash(item.key()).into()))
                    {
                        visit(Slot::new(index, (bucket, lane)), item);
                        visited += 1;
                    }
                }
                if step >= homes && !segment.buckets[bucket].overflowed() {
                    break;
                }
                bucket = segment.after(bucket);
            }
            cursor = hashes.end;
        }
        0
    }

    /// Picks an item, each as likely as any other, by trying lanes until one is in use.
    pub fn random(&self, rng: &mut impl Rng) -> Option<Slot> {
        while !self.is_empty() {
            let index = rng.random_range(0..self.segments.len());
            let buckets = &self.segments[index].buckets;
            // Drawing from the largest size keeps small segments from being favoured.
            let range =
                if self.segments.len() == 1 { buckets.len() } else { buckets.len().max(256) };
            let drawn = rng.random_range(0..range * LANES);
            let (bucket, lane) = (drawn / LANES, drawn % LANES);
            if buckets.get(bucket).is_some_and(|bucket| bucket.items[lane].is_some()) {
                return Some(Slot::new(index, (bucket, lane)));
            }
        }
        None
    }

    /// Picks `count` different items, or all of them if there are no more.
    pub fn sample(&self, count: usize, rng: &mut impl Rng) -> Vec<&T> {
        if count.saturating_mul(4) >= self.len {
            let mut all: Vec<_> = self.iter().collect();
            while all.len() > count {
                all.swap_remove(rng.random_range(0..all.len()));
            }
            return all;
        }
        let mut seen = hashbrown::HashSet::with_capacity(count);
        let picks = std::iter::from_fn(|| self.random(rng)).map(|slot| &self[slot]);
        picks
            .filter(|item| seen.insert(std::ptr::from_ref(*item)))
            .take(count)
            .inspect(|item| item.prefetch())
            .collect()
    }

    #[inline]
    fn segment_of(&self, hash: u32) -> Option<usize> {
        self.directory.get(self.directory_index(hash.into())).map(|index| *index as usize)
    }

    #[inline]
    fn directory_index(&self, hash: u64) -> usize {
        ((hash * self.directory.len() as u64) >> 32) as usize
    }
}

impl<T> Index<Slot> for Table<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &T {
        let bucket = &self.segments[slot.segment as usize].buckets[slot.bucket()];
        bucket.items[slot.lane()].as_ref().expect("the slot is in use")
    }
}

/// The item's key must stay the same.
impl<T> IndexMut<Slot> for Table<T> {
    #[inline(always)]
    fn index_mut(&mut self, slot: Slot) -> &mut T {
        let bucket = &mut self.segments[slot.segment as usize].buckets[slot.bucket()];
        bucket.items[slot.lane()].as_mut().expect("the slot is in use")
    }
}
