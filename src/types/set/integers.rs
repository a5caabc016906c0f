//! A sorted array of integers, all as wide as the largest needs.
//!
//! ```text
//! | width: 2, 4 or 8 | integer | integer | ...
//! ```
//!
//! A lookup is a binary search, and an edit moves the integers after it.

use crate::types::{buffer::Buffer, memory::CACHE_LINE, prefetch};

#[derive(Clone, Default)]
pub struct Integers(pub Buffer);

/// Evaluates `$body` with the integers as a slice of byte arrays, and the function that reads one.
macro_rules! with_width {
    ($integers:expr, |$items:ident, $read:ident| $body:expr) => {
        match $integers.0.split_first().unwrap_or((&2, &[])) {
            (2, bytes) => with_width!(i16, bytes, $items, $read, $body),
            (4, bytes) => with_width!(i32, bytes, $items, $read, $body),
            (_, bytes) => with_width!(i64, bytes, $items, $read, $body),
        }
    };
    ($type:ty, $bytes:ident, $items:ident, $read:ident, $body:expr) => {{
        let $items = $bytes.as_chunks::<{ size_of::<$type>() }>().0;
        let $read = |item: &[u8; size_of::<$type>()]| i64::from(<$type>::from_le_bytes(*item));
        $body
    }};
}

impl Integers {
    /// However high the threshold is set, the array stays within a gigabyte.
    pub const LEN_MAX: usize = 1 << 27;

    /// The values must ascend.
    pub fn from_sorted(values: &[i64]) -> Self {
        let ends = values.first().into_iter().chain(values.last());
        Self::with_width(values.iter().copied(), ends.copied().map(width_of).max().unwrap_or(2))
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.len() >> self.width().trailing_zeros()
    }

    #[inline]
    pub fn get(&self, index: usize) -> i64 {
        with_width!(self, |items, read| read(&items[index]))
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = i64> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn to_vec(&self) -> Vec<i64> {
        with_width!(self, |items, read| items.iter().map(read).collect())
    }

    #[inline]
    pub fn contains(&self, value: i64) -> bool {
        self.search(value).is_ok()
    }

    /// Starts loading all of a short array, and of a long one what a search reads first.
    #[inline]
    pub fn prefetch(&self) {
        let step = (self.0.len() / 16).max(CACHE_LINE);
        self.0.iter().step_by(step).chain(self.0.last()).for_each(|byte| prefetch(byte));
    }

    /// Returns whether the value is new.
    #[inline]
    pub fn insert(&mut self, value: i64) -> bool {
        let Err(index) = self.search(value) else { return false };
        if self.0.is_empty() || width_of(value) > self.width() {
            *self = Self::with_width(self.iter(), width_of(value));
        }
        let width = self.width();
        let start = 1 + index * width;
        self.0.resize_part(start..start, width).copy_from_slice(&value.to_le_bytes()[..width]);
        true
    }

    /// Returns whether the value was there.
    #[inline]
    pub fn remove(&mut self, value: i64) -> bool {
        let Ok(index) = self.search(value) else { return false };
        let start = 1 + index * self.width();
        self.0.resize_part(start..start + self.width(), 0);
        true
    }

    /// Keeps those of the ascending `values` that are here, or those that are not.
    pub fn filter(&self, values: &mut Vec<i64>, keeps_present: bool) {
        if values.len() < self.len() / 8 {
            return values.retain(|value| self.contains(*value) == keeps_present);
        }
        with_width!(self, |items, read| {
            // A merge without branches, which would be mispredicted half of the time.
            let (mut next, mut other, mut kept) = (0, 0, 0);
            while let (Some(&value), Some(item)) = (values.get(next), items.get(other).map(read)) {
                values[kept] = value;
                kept += usize::from(if keeps_present { value == item } else { value < item });
                next += usize::from(value <= item);
                other += usize::from(item <= value);
            }
            values.drain(kept..if keeps_present { values.len() } else { next });
        })
    }

    #[inline]
    fn search(&self, value: i64) -> Result<usize, usize> {
        with_width!(self, |items, read| items.binary_search_by_key(&value, read))
    }

    #[inline]
    fn width(&self) -> usize {
        self.0.first().map_or(2, |width| usize::from(*width))
    }

    fn with_width(values: impl ExactSizeIterator<Item = i64>, width: usize) -> Self {
        let mut bytes = vec![width as u8; 1 + values.len() * width];
        fn fill<const WIDTH: usize>(bytes: &mut [u8], values: impl Iterator<Item = i64>) {
            for (item, value) in bytes.as_chunks_mut::<WIDTH>().0.iter_mut().zip(values) {
                item.copy_from_slice(&value.to_le_bytes()[..WIDTH]);
            }
        }
        match width {
            2 => fill::<2>(&mut bytes[1..], values),
            4 => fill::<4>(&mut bytes[1..], values),
            _ => fill::<8>(&mut bytes[1..], values),
        }
        Self(bytes.into())
    }
}

#[inline]
fn width_of(value: i64) -> usize {
    match (i16::try_from(value), i32::try_from(value)) {
        (Ok(_), _) => 2,
        (_, Ok(_)) => 4,
        _ => 8,
    }
}
