//! A scalable Bloom filter, bit for bit that of RedisBloom.
//!
//! It is a series of [`Filter`]s. Items go into the newest; when that is full, another follows with
//! `expansion` times the capacity and half the error rate, so the rates add up to the one asked
//! for. At 1% an item takes 11 bits in the first filter, and 1.44 more in each later one.

mod dump;
mod filter;
#[cfg(test)]
mod tests;

pub use dump::{ChunkError, Header};
use filter::Hashes;
pub use filter::{Filter, Shape};

use super::{Data, allocated, prefetch, prefetch_bytes};

/// The option bits, as dumps hold them.
const UNROUNDED_SIZE: u32 = 1;
const CAPACITY_IN_BITS: u32 = 2;
const WIDE_HASH: u32 = 4;
const NON_SCALING: u32 = 8;

/// What a new filter is asked to be.
#[derive(Clone, Copy)]
pub struct Plan {
    pub capacity: u64,
    pub error_rate: f64,
    /// Zero also means that it does not scale.
    pub expansion: u32,
    pub is_scaling: bool,
}

impl Plan {
    fn scales(&self) -> bool {
        self.is_scaling && self.expansion > 0
    }

    pub fn first_shape(&self) -> Option<Shape> {
        Shape::new(self.capacity, self.error_rate * if self.scales() { 0.5 } else { 1.0 })
    }
}

#[derive(Clone)]
pub struct Bloom {
    /// Oldest first, and never empty.
    filters: Vec<Filter>,
    options: u32,
    expansion: u32,
    bits_size: usize,
}

impl Bloom {
    /// `first` has the plan's [`Plan::first_shape`].
    pub fn new(plan: &Plan, first: Filter) -> Self {
        let options = UNROUNDED_SIZE | WIDE_HASH | if plan.scales() { 0 } else { NON_SCALING };
        Self {
            bits_size: allocated(first.bits.len()),
            filters: vec![first],
            options,
            expansion: plan.expansion,
        }
    }

    /// Puts together what was saved. `None` if the parts contradict each other.
    pub fn from_parts(
        item_count: u64,
        options: u32,
        expansion: u32,
        filters: Vec<Filter>,
    ) -> Option<Self> {
        let bits_size = filters.iter().map(|filter| allocated(filter.bits.len())).sum();
        let bloom = Self { filters, options, expansion, bits_size };
        let shapes = bloom.filters.iter().map(Filter::shape);
        parts_agree(item_count, options, expansion, shapes).then_some(bloom)
    }

    pub fn filters(&self) -> &[Filter] {
        &self.filters
    }

    pub fn options(&self) -> u32 {
        self.options
    }

    pub fn expansion(&self) -> u32 {
        self.expansion
    }

    pub fn is_scaling(&self) -> bool {
        self.options & NON_SCALING == 0
    }

    pub fn item_count(&self) -> u64 {
        self.total(|filter| filter.shape.item_count)
    }

    pub fn capacity(&self) -> u64 {
        self.total(|filter| filter.shape.capacity)
    }

    /// The bytes that RedisBloom would use.
    pub fn nominal_size(&self) -> u64 {
        32 + self.total(|filter| 64 + filter.bits.len() as u64)
    }

    #[inline]
    pub fn contains(&self, item: &[u8]) -> bool {
        let hashes = self.hashes(item);
        self.filters.iter().rev().any(|filter| filter.contains(hashes))
    }

    /// Returns whether the item is new, or `None` if it is new and the newest filter is full.
    #[inline]
    pub fn insert(&mut self, item: &[u8]) -> Option<bool> {
        let hashes = self.hashes(item);
        let (newest, older) = self.filters.split_last_mut()?;
        if older.iter().rev().any(|filter| filter.contains(hashes)) {
            Some(false)
        } else if newest.shape.item_count < newest.shape.capacity {
            Some(newest.insert(hashes))
        } else {
            newest.contains(hashes).then_some(false)
        }
    }

    pub fn next_shape(&self) -> Option<Shape> {
        let Shape { capacity, error_rate, .. } = self.filters.last()?.shape;
        Shape::new(capacity.checked_mul(self.expansion.into())?, error_rate / 2.0)
    }

    /// `next` has the [`Self::next_shape`].
    pub fn grow(&mut self, next: Filter) {
        self.bits_size += allocated(next.bits.len());
        self.filters.reserve_exact(1);
        self.filters.push(next);
    }

    /// Starts loading an item's bits. An older filter seldom has the item, and with half its bits
    /// set says so within a few probes.
    #[inline]
    pub fn prefetch_item(&self, item: &[u8]) {
        const CACHED_SIZE_MAX: usize = 16 * 1024;
        let large =
            self.filters.iter().rev().take_while(|filter| filter.bits.len() > CACHED_SIZE_MAX);
        let mut hashes = None;
        for (age, filter) in large.enumerate() {
            filter.prefetch(
                *hashes.get_or_insert_with(|| self.hashes(item)),
                if age == 0 { 32 } else { 3 },
            );
        }
    }

    #[inline]
    fn hashes(&self, item: &[u8]) -> Hashes {
        if self.options & WIDE_HASH != 0 { Hashes::wide(item) } else { Hashes::narrow(item) }
    }

    fn total(&self, amount: impl Fn(&Filter) -> u64) -> u64 {
        self.filters.iter().map(amount).fold(0, u64::saturating_add)
    }
}

fn parts_agree<'a>(
    item_count: u64,
    options: u32,
    expansion: u32,
    mut shapes: impl ExactSizeIterator<Item = &'a Shape>,
) -> bool {
    shapes.len() > 0
        && options & !(UNROUNDED_SIZE | CAPACITY_IN_BITS | WIDE_HASH | NON_SCALING) == 0
        && (expansion > 0 || options & NON_SCALING != 0)
        && shapes.try_fold(item_count, |left, shape| left.checked_sub(shape.item_count)) == Some(0)
}

impl Data for Bloom {
    #[inline]
    fn heap_size(&self) -> usize {
        allocated(size_of::<Self>())
            + allocated(self.filters.capacity() * size_of::<Filter>())
            + self.bits_size
    }

    fn encoding(&self) -> &'static str {
        "raw"
    }

    #[inline]
    fn prefetch(&self, item: Option<&[u8]>, step: u8) -> bool {
        match (step, item) {
            (0, _) => prefetch(self),
            (1, _) => prefetch_bytes(&self.filters),
            (_, Some(item)) => self.prefetch_item(item),
            (_, None) => {}
        }
        step < 2
    }
}
