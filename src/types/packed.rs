//! A short sequence of byte strings in one allocation: the small form of hashes and sets.
//!
//! ```text
//! | count: u32 | 3 | a b c | 0 | 255 | length: u32 | 255 or more bytes ... |
//! ```
//!
//! An item costs one byte beside its contents, or five if it is long. Finding one reads the items
//! before it, and every edit moves the items after it.

use rand::{Rng, RngExt};

use super::{buffer::Buffer, prefetch_bytes};

const COUNT_LEN: usize = 4;
const LONG: u8 = 255;
/// However high the thresholds are set, a collection leaves its packed form at this size.
const SIZE_MAX: usize = 1 << 30;

#[derive(Clone, Default)]
pub struct Packed(Buffer);

/// Where an item starts, or where the last one ends. Any edit before it makes it stale.
#[derive(Clone, Copy, PartialEq)]
pub struct Position(usize);

impl Packed {
    /// Takes the items in groups of `group_len`. `None` if two groups start alike.
    pub fn with_distinct(items: &[&[u8]], group_len: usize) -> Option<Self> {
        const COMPARED_COUNT_MAX: usize = 16;
        let mut names = items.iter().step_by(group_len);
        if names.len() <= COMPARED_COUNT_MAX {
            while let Some(name) = names.next() {
                names.clone().all(|it| it.last() != name.last() || it != name).then_some(())?;
            }
        } else {
            let mut seen = hashbrown::HashSet::with_capacity(names.len());
            names.all(|name| seen.insert(*name)).then_some(())?;
        }
        let mut packed = Self::default();
        packed.push(items);
        Some(packed)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.first_chunk().map_or(0, |count| u32::from_le_bytes(*count) as usize)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        self.0.heap_size()
    }

    #[inline]
    pub fn prefetch(&self) {
        prefetch_bytes(&self.0);
    }

    #[inline]
    pub fn iter(&self) -> Items<'_> {
        Items { rest: self.0.get(COUNT_LEN..).unwrap_or_default(), end: self.end().0 }
    }

    #[inline]
    pub fn end(&self) -> Position {
        Position(self.0.len().max(COUNT_LEN))
    }

    /// Whether items of `len` bytes in all may be added.
    #[inline]
    pub fn has_room_for(&self, len: usize) -> bool {
        self.0.len() + len < SIZE_MAX
    }

    /// Takes the items in groups of `group_len`, and finds the group that starts with `wanted`.
    /// Returns where it starts, and the items after its first.
    #[inline]
    pub fn find(&self, wanted: &[u8], group_len: usize) -> Option<(Position, Items<'_>)> {
        let mut items = self.iter();
        loop {
            let (position, item) = (items.position(), items.next()?);
            // Names tend to differ at the end, and this spares most calls to compare them.
            if item.len() == wanted.len() && item.last() == wanted.last() && item == wanted {
                return Some((position, items));
            }
            (1..group_len).for_each(|_| _ = items.next());
        }
    }

    #[inline]
    pub fn push(&mut self, items: &[&[u8]]) {
        self.splice(self.end(), 0, items);
    }

    /// Replaces the `removed` items from `at` on with `inserted`.
    #[inline]
    pub fn splice(&mut self, at: Position, removed: usize, inserted: &[&[u8]]) {
        let mut items = Items { rest: self.0.get(at.0..).unwrap_or_default(), end: self.end().0 };
        items.by_ref().take(removed).for_each(drop);
        let (old, count) = (at.0..items.position().0, self.len() - removed + inserted.len());
        let encoded_len = |item: &&[u8]| item.len() + if item.len() < LONG.into() { 1 } else { 5 };
        let new_len: usize = inserted.iter().map(encoded_len).sum();
        let mut gap = match self.0.is_empty() {
            true => &mut self.0.resize_part(0..0, COUNT_LEN + new_len)[COUNT_LEN..],
            false => self.0.resize_part(old, new_len),
        };
        let mut write = |part: &[u8]| {
            gap.split_off_mut(..part.len())
                .expect("the gap was sized to fit")
                .copy_from_slice(part);
        };
        for item in inserted {
            write(&[item.len().min(LONG.into()) as u8]);
            if item.len() >= LONG.into() {
                write(&(item.len() as u32).to_le_bytes());
            }
            write(item);
        }
        self.0[..COUNT_LEN].copy_from_slice(&(count as u32).to_le_bytes());
    }
}

#[derive(Clone)]
pub struct Items<'a> {
    rest: &'a [u8],
    end: usize,
}

impl Items<'_> {
    /// Where the next item starts.
    #[inline]
    pub fn position(&self) -> Position {
        Position(self.end - self.rest.len())
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let len = match *self.rest.split_off_first()? {
            LONG => u32::from_le_bytes(*self.rest.split_off(..4)?.first_chunk()?) as usize,
            short => short.into(),
        };
        self.rest.split_off(..len)
    }
}

/// Picks `count` of the `len` items in one pass, keeping their order.
pub fn sample<T>(
    items: impl Iterator<Item = T>,
    len: usize,
    count: usize,
    rng: &mut impl Rng,
) -> Vec<T> {
    let (mut picks, mut left) = (Vec::with_capacity(count.min(len)), len);
    items.for_each(|item| {
        if rng.random_range(0..left) < count - picks.len() {
            picks.push(item);
        }
        left -= 1;
    });
    picks
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;

    #[test]
    fn random_splices_agree_with_a_vector() {
        let mut rng = SmallRng::seed_from_u64(1);
        let (mut packed, mut model) = (Packed::default(), Vec::<Vec<u8>>::new());
        for _ in 0..3000 {
            let index = rng.random_range(0..=model.len());
            let removed = rng.random_range(0..=(model.len() - index).min(2));
            let inserted: Vec<Vec<u8>> = (0..rng.random_range(0..3))
                .map(|_| vec![rng.random(); [0, 3, 254, 255, 700][rng.random_range(0..5)]])
                .collect();
            let mut items = packed.iter();
            items.by_ref().take(index).for_each(drop);
            packed.splice(
                items.position(),
                removed,
                &inserted.iter().map(Vec::as_slice).collect::<Vec<_>>(),
            );
            model.splice(index..index + removed, inserted);
            assert_eq!(packed.len(), model.len());
            assert!(packed.iter().eq(&model));
        }
    }
}
