//! One array of bits, sized for so many items at a given rate of false positives.

use crate::types::{murmur, prefetch};

/// RedisBloom's roundings of ln 2 and its square. Exact values would size some filters differently.
#[allow(clippy::approx_constant)]
const LN_2: f64 = 0.693_147_180_559_945;
const LN_2_SQUARED: f64 = 0.480_453_013_918_201;
/// What the smallest positive rate needs. It bounds the work that a loaded filter can ask for.
const BITS_PER_ITEM_MAX: f64 = 1550.0;

/// Everything about a filter but its bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub capacity: u64,
    pub error_rate: f64,
    pub hash_count: u32,
    pub bits_per_item: f64,
    pub bit_count: u64,
    /// Old filters use only the first `2^bit_count_log2` bits. Zero in all others.
    pub bit_count_log2: u8,
    pub item_count: u64,
}

impl Shape {
    /// `None` if the rate is too small or the filter too large to describe.
    pub fn new(capacity: u64, error_rate: f64) -> Option<Self> {
        let bits_per_item = -error_rate.ln() / LN_2_SQUARED;
        let bit_count =
            ((capacity as f64 * bits_per_item) as u64).max(1).checked_next_multiple_of(64)?;
        let hash_count = (LN_2 * bits_per_item).ceil() as u32;
        Some(Self {
            capacity,
            error_rate,
            hash_count,
            bits_per_item,
            bit_count,
            bit_count_log2: 0,
            item_count: 0,
        })
        .filter(Self::is_valid)
    }

    pub fn byte_count(&self) -> u64 {
        self.bit_count.div_ceil(8)
    }

    pub(super) fn is_valid(&self) -> bool {
        self.capacity > 0
            && (self.error_rate > 0.0 && self.error_rate < 1.0)
            && (self.bits_per_item > 0.0 && self.bits_per_item <= BITS_PER_ITEM_MAX)
            && f64::from(self.hash_count) == (LN_2 * self.bits_per_item).ceil()
            && self.bit_count.checked_ilog2().is_some_and(|log2| log2 >= self.bit_count_log2.into())
    }

    /// The byte and the mask of each of an item's bits.
    #[inline]
    fn probes(&self, Hashes(start, step): Hashes) -> impl Iterator<Item = (usize, u8)> + use<> {
        let modulus =
            if self.bit_count_log2 > 0 { 1 << self.bit_count_log2 } else { self.bit_count };
        (0..self.hash_count.into()).map(move |index| {
            let bit = start.wrapping_add(step.wrapping_mul(index)) % modulus;
            ((bit / 8) as usize, 1 << (bit % 8))
        })
    }
}

/// An item's first bit and the step to each further one, before they are reduced to a filter's size.
#[derive(Clone, Copy)]
pub(super) struct Hashes(u64, u64);

impl Hashes {
    #[inline]
    pub fn wide(item: &[u8]) -> Self {
        let start = murmur::hash_64(item, murmur::MULTIPLIER_64);
        Self(start, murmur::hash_64(item, start))
    }

    pub fn narrow(item: &[u8]) -> Self {
        let start = murmur::hash_32(item, 0x9747_b28c);
        Self(start.into(), murmur::hash_32(item, start).into())
    }
}

#[derive(Clone)]
pub struct Filter {
    pub(super) shape: Shape,
    pub(super) bits: Box<[u8]>,
}

impl Filter {
    /// `None` unless the shape makes sense and the bits cover it.
    pub fn from_parts(shape: Shape, bits: Box<[u8]>) -> Option<Self> {
        (shape.is_valid() && shape.byte_count() <= bits.len() as u64)
            .then_some(Self { shape, bits })
    }

    /// With no bit set. `None` if the allocator refuses.
    pub fn zeroed(shape: Shape) -> Option<Self> {
        Self::from_parts(
            shape,
            bytemuck::try_zeroed_slice_box(shape.byte_count().try_into().ok()?).ok()?,
        )
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    pub fn bits(&self) -> &[u8] {
        &self.bits
    }

    #[inline]
    pub(super) fn contains(&self, hashes: Hashes) -> bool {
        self.shape.probes(hashes).all(|(byte, mask)| self.bits[byte] & mask != 0)
    }

    /// Returns whether the item is new. It must have room.
    #[inline]
    pub(super) fn insert(&mut self, hashes: Hashes) -> bool {
        let mut fresh_bits = 0;
        for (byte, mask) in self.shape.probes(hashes) {
            fresh_bits |= mask & !self.bits[byte];
            self.bits[byte] |= mask;
        }
        self.shape.item_count += u64::from(fresh_bits != 0);
        fresh_bits != 0
    }

    #[inline]
    pub(super) fn prefetch(&self, hashes: Hashes, probe_count: usize) {
        for (byte, _) in self.shape.probes(hashes).take(probe_count) {
            prefetch(self.bits.as_ptr().wrapping_add(byte));
        }
    }
}
