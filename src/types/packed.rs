//! A short sequence of byte strings in one allocation: the small form of hashes and sets.
//!
//! ```text
//! | count: u32 | 3 | 0 | 255 | a b c | length: u32 | 255 or more bytes ... |
//!              '- lengths ---'- contents ----------------------------------'
//! ```
//!
//! An item costs one byte beside its contents, or five if it is long. Finding one looks at those
//! before it, and every edit moves those after it. With the lengths side by side, a search need
//! not wait for one item to learn where the next one is.

use rand::{Rng, RngExt};

use super::{buffer::Buffer, prefetch_bytes, same_bytes};

const COUNT_LEN: usize = 4;
const LONG: u8 = 255;
/// However high the thresholds are set, a collection leaves its packed form at this size.
const SIZE_MAX: usize = 1 << 30;

#[derive(Clone, Default)]
pub struct Packed(Buffer);

/// Where an item starts, or where the last one ends. Any edit makes it stale.
#[derive(Clone, Copy, PartialEq)]
pub struct Position {
    index: usize,
    offset: usize,
}

impl Packed {
    /// Takes the items in groups of `group_len`. `None` if two groups start alike.
    pub fn with_distinct(items: &[&[u8]], group_len: usize) -> Option<Self> {
        are_distinct(items.iter().copied().step_by(group_len)).then_some(())?;
        let mut packed = Self::default();
        packed.push(items);
        Some(packed)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.first_chunk().map_or(0, |count| u32::from_le_bytes(*count) as usize)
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
        self.iter_from(Position { index: 0, offset: COUNT_LEN + self.len() })
    }

    #[inline]
    fn iter_from(&self, at: Position) -> Items<'_> {
        Items {
            lengths: self.0.get(COUNT_LEN + at.index..COUNT_LEN + self.len()).unwrap_or_default(),
            contents: self.0.get(at.offset..).unwrap_or_default(),
            end: self.end(),
        }
    }

    #[inline]
    fn end(&self) -> Position {
        Position { index: self.len(), offset: self.0.len().max(COUNT_LEN) }
    }

    /// Whether items of `len` bytes in all may be added.
    #[inline]
    pub fn has_room_for(&self, len: usize) -> bool {
        self.0.len() + len < SIZE_MAX
    }

    /// Takes the items in groups of `N`, and finds the group that starts with `wanted`. Returns
    /// where it starts, and the items after its first.
    #[inline(always)]
    pub fn find<const N: usize>(&self, wanted: &[u8]) -> Option<(Position, Items<'_>)> {
        // Names tend to differ at the end, so length and ending are tested first, in one branch.
        let (ending, mask) = match wanted.last_chunk() {
            Some(ending) => (u32::from_le_bytes(*ending), u32::MAX),
            None => wanted.iter().fold((0, 0), |(ending, mask), byte| {
                (ending >> 8 | u32::from(*byte) << 24, mask >> 8 | 0xff << 24)
            }),
        };
        let (bytes, mut offset) = (&*self.0, COUNT_LEN + self.len());
        for (group, lengths) in bytes.get(COUNT_LEN..offset)?.as_chunks::<N>().0.iter().enumerate()
        {
            let (at, len) = (Position { index: group * N, offset }, usize::from(lengths[0]));
            if lengths.contains(&LONG) {
                return self.find_among_long::<N>(at, wanted);
            }
            // Four bytes precede the end of any item: those of the count, at least.
            let found_ending = u32::from_le_bytes(*bytes.get(..offset + len)?.last_chunk()?);
            if (len ^ wanted.len()) | ((found_ending ^ ending) & mask) as usize == 0
                && same_bytes(&bytes[offset..offset + len], wanted)
            {
                let next = Position { index: at.index + 1, offset: offset + len };
                return Some((at, self.iter_from(next)));
            }
            offset += lengths.iter().map(|len| usize::from(*len)).sum::<usize>();
        }
        None
    }

    #[cold]
    fn find_among_long<const N: usize>(
        &self,
        from: Position,
        wanted: &[u8],
    ) -> Option<(Position, Items<'_>)> {
        let mut items = self.iter_from(from);
        loop {
            let at = items.position();
            if items.next()? == wanted {
                return Some((at, items));
            }
            (1..N).for_each(|_| _ = items.next());
        }
    }

    #[inline]
    pub fn push(&mut self, items: &[&[u8]]) {
        self.splice(self.end(), 0, items);
    }

    /// Replaces the item at `at`, in place if the length stays.
    #[inline]
    pub fn replace(&mut self, at: Position, item: &[u8]) {
        if item.len() == self.0[COUNT_LEN + at.index].into() && item.len() < LONG.into() {
            self.0[at.offset..][..item.len()].copy_from_slice(item);
        } else {
            self.splice(at, 1, &[item]);
        }
    }

    /// Replaces the `removed` items from `at` on with `inserted`.
    pub fn splice(&mut self, at: Position, removed: usize, inserted: &[&[u8]]) {
        let mut items = self.iter_from(at);
        items.by_ref().take(removed).for_each(drop);
        let (old_end, count) = (items.position().offset, self.len() - removed + inserted.len());
        let stored_len = |item: &&[u8]| item.len() + if item.len() < LONG.into() { 0 } else { 4 };
        let start = at.offset + inserted.len() - removed;
        let end = start + inserted.iter().map(stored_len).sum::<usize>();

        // What lies between the changed lengths and the changed contents moves as well.
        let lengths_start = COUNT_LEN + at.index;
        let (between, moved_to) =
            (lengths_start + removed..at.offset, lengths_start + inserted.len());
        if self.0.is_empty() {
            self.0.resize_part(0..0, end);
        } else if start < at.offset {
            self.0.copy_within(between, moved_to);
            self.0.resize_part(start..old_end, end - start);
        } else {
            self.0.resize_part(at.offset..old_end, end - at.offset);
            self.0.copy_within(between, moved_to);
        }

        let (head, mut gap) = self.0.split_at_mut(start);
        let mut write = |part: &[u8]| {
            gap.split_off_mut(..part.len()).expect("the gap fits").copy_from_slice(part);
        };
        for (item, len) in inserted.iter().zip(&mut head[lengths_start..]) {
            *len = item.len().min(LONG.into()) as u8;
            if *len == LONG {
                write(&(item.len() as u32).to_le_bytes());
            }
            write(item);
        }
        head[..COUNT_LEN].copy_from_slice(&(count as u32).to_le_bytes());
    }
}

#[derive(Clone)]
pub struct Items<'a> {
    lengths: &'a [u8],
    contents: &'a [u8],
    end: Position,
}

impl Items<'_> {
    /// Where the next item starts.
    #[inline]
    pub fn position(&self) -> Position {
        let Position { index, offset } = self.end;
        Position { index: index - self.lengths.len(), offset: offset - self.contents.len() }
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let len = match *self.lengths.split_off_first()? {
            LONG => u32::from_le_bytes(*self.contents.split_off(..4)?.first_chunk()?) as usize,
            short => short.into(),
        };
        self.contents.split_off(..len)
    }
}

/// A few are compared in pairs, which needs no allocation.
pub fn are_distinct<'a>(mut names: impl ExactSizeIterator<Item = &'a [u8]> + Clone) -> bool {
    const COMPARED_COUNT_MAX: usize = 16;
    if names.len() > COMPARED_COUNT_MAX {
        let mut seen = hashbrown::HashSet::with_capacity(names.len());
        return names.all(|name| seen.insert(name));
    }
    while let Some(name) = names.next() {
        if names.clone().any(|other| other.last() == name.last() && other == name) {
            return false;
        }
    }
    true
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
                .map(|_| vec![rng.random(); [0, 3, 9, 254, 255, 700][rng.random_range(0..6)]])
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
            let wanted = model.get(index).cloned().unwrap_or_default();
            let found = packed.find::<1>(&wanted).map(|(at, _)| at.index);
            assert_eq!(found, model.iter().position(|item| *item == wanted));
        }
    }
}
