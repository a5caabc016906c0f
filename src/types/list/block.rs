//! A run of elements in one allocation, with room to grow at either end.
//!
//! ```text
//! | front room, back room, count: u16 | room | a | body | a^b | body | b^c | body | c | room |
//! ```
//!
//! The byte between two bodies, a *joint*, is the exclusive or of their tags. Whoever knows one tag
//! learns the other, so a block reads in both directions at a cost of one byte an element.
//! Pushing and popping take amortised constant time; an edit inside moves the shorter side.

use super::{
    End, Limit,
    element::{self, Element},
};
use crate::types::{allocated, prefetch};

const HEADER_SIZE: usize = 6;
/// The header and the only joint.
const EMPTY_SIZE: usize = HEADER_SIZE + 1;
/// Up to this size, moving a block costs no more than a push, and no room is kept on purpose.
const SNUG_SIZE_MAX: usize = 128;

#[derive(Clone, Copy)]
enum Field {
    FrontRoom,
    BackRoom,
    Count,
}

/// An element that is too large for its [`Limit`] is alone in its block, so the fields fit.
#[derive(Clone, Default)]
pub(super) struct Block(Box<[u8]>);

/// Some consecutive elements, or the place between two.
#[derive(Clone, Copy)]
struct Span {
    /// The offsets of its first and last joint in [`Block::contents`].
    first: usize,
    last: usize,
    /// The tags of the neighbours; zero at an end of the block.
    before: u8,
    after: u8,
    count: usize,
}

impl Block {
    /// An empty block of at least `capacity` bytes, with all its room at one end.
    pub fn with_room(end: End, capacity: usize) -> Self {
        let mut block = Self(vec![0; capacity.max(EMPTY_SIZE)].into());
        block.set(end.pick(Field::FrontRoom, Field::BackRoom), block.0.len() - EMPTY_SIZE);
        block
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.get(Field::Count)
    }

    /// The bytes in use.
    #[inline]
    pub fn size(&self) -> usize {
        (self.0.len() - self.get(Field::FrontRoom) - self.get(Field::BackRoom)).max(EMPTY_SIZE)
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        allocated(self.0.len())
    }

    #[inline]
    pub fn fits(&self, element: Element, limit: Limit) -> bool {
        limit.allows(self.len() + 1, self.size() + element.body_size() + 1)
    }

    /// Step 0 loads the header, and step 1 both ends. Returns whether there is another step.
    #[inline]
    pub fn prefetch(&self, step: u8) -> bool {
        let ends = if step == 0 { &self.0 } else { self.contents() }.as_ptr_range();
        prefetch(ends.start);
        prefetch(ends.end.wrapping_sub(1));
        step == 0 && self.0.len() > SNUG_SIZE_MAX / 2
    }

    #[inline]
    pub fn iter(&self) -> Elements<'_> {
        Elements { rest: self.contents(), before: 0, after: 0 }
    }

    /// The elements from position `start` to just before `end`.
    #[inline]
    pub fn range(&self, start: usize, end: usize) -> Elements<'_> {
        let Span { first, last, before, after, .. } = self.span(start, end);
        Elements { rest: self.contents().get(first..=last).unwrap_or_default(), before, after }
    }

    #[inline]
    pub fn push(&mut self, end: End, element: Element, limit: Limit) {
        let (tag, size) = (element.tag(), element.body_size() + 1);
        let contents = self.extend(end, size, limit);
        let first = end.pick(0, contents.len() - 1 - size);
        let (outer, inner) = end.pick((first, first + size), (first + size, first));
        contents[outer] = tag;
        contents[inner] ^= tag;
        element.write(&mut contents[first + 1..first + size]);
        self.set(Field::Count, self.len() + 1);
    }

    #[inline]
    pub fn remove(&mut self, end: End, count: usize) {
        if count >= self.len() {
            return *self = Self::default();
        }
        let mut kept = self.iter();
        let size_before = kept.rest.len();
        (0..count).for_each(|_| _ = kept.next_from(end));
        let (size, tag) = (size_before - kept.rest.len(), end.pick(kept.before, kept.after));
        let room = end.pick(Field::FrontRoom, Field::BackRoom);
        self.set(room, self.get(room) + size);
        self.set(Field::Count, self.len() - count);
        let contents = self.contents_mut();
        contents[end.pick(0, contents.len() - 1)] ^= tag;
    }

    /// Puts `element` in the place of `removed` elements from `index` on, unless the block would
    /// be over the limit before or after.
    pub fn try_splice(
        &mut self,
        index: usize,
        removed: usize,
        element: Element,
        limit: Limit,
    ) -> bool {
        let span = self.span(index, index + removed);
        let size = self.size() - (span.last - span.first) + element.body_size() + 1;
        let fits = limit.allows(self.len() - removed + 1, size.max(self.size()));
        if fits {
            self.replace(span, Some(element), limit);
        }
        fits
    }

    /// Removes up to `count_max` copies of `unwanted`, starting at `end`. Returns how many.
    pub fn remove_equal(
        &mut self,
        end: End,
        unwanted: Element,
        count_max: usize,
        limit: Limit,
    ) -> usize {
        let (mut rest, mut count) = (self.iter(), 0);
        while count < count_max
            && let Some(span) = rest.find(end, unwanted, self.contents().len())
        {
            count += 1;
            if self.len() == 1 {
                *self = Self::default();
                break;
            }
            self.replace(span, None, limit);
            let contents = self.contents();
            rest = match end {
                End::Front => {
                    Elements { rest: &contents[span.first..], before: span.before, after: 0 }
                }
                End::Back => {
                    Elements { rest: &contents[..=span.first], before: 0, after: span.after }
                }
            };
        }
        count
    }

    /// Gives memory back once most of the block is room.
    #[inline]
    pub fn shrink(&mut self) {
        if self.0.len() > SNUG_SIZE_MAX.max(3 * self.size()) {
            let size = self.size();
            self.relocate(allocated(size), HEADER_SIZE);
            self.set(Field::BackRoom, allocated(size) - size);
        }
    }

    /// Walks from the nearer end.
    #[inline]
    fn span(&self, start: usize, end: usize) -> Span {
        let (before, first) = self.joint(start);
        let (last_tag, last) = if end - start <= self.len() - end {
            self.walk_on(before, first, end - start)
        } else {
            self.joint(end)
        };
        let after = self.contents().get(last).map_or(0, |joint| joint ^ last_tag);
        Span { first, last, before, after, count: end - start }
    }

    /// The tag before an element, and the offset of the joint before it.
    #[inline]
    fn joint(&self, index: usize) -> (u8, usize) {
        if index <= self.len() / 2 {
            return self.walk_on(0, 0, index);
        }
        let mut walk = self.iter();
        (index..self.len()).for_each(|_| _ = walk.next_back());
        let offset = walk.rest.len() - 1;
        (walk.rest[offset] ^ walk.after, offset)
    }

    /// From what [`Self::joint`] gives for one element, the same for the `count`th after it.
    #[inline]
    fn walk_on(&self, before: u8, offset: usize, count: usize) -> (u8, usize) {
        let contents = self.contents();
        let mut walk = Elements { rest: &contents[offset..], before, after: 0 };
        (0..count).for_each(|_| _ = walk.next());
        (walk.before, contents.len() - walk.rest.len())
    }

    fn replace(&mut self, span: Span, element: Option<Element>, limit: Limit) {
        let Span { first, last, before, after, count } = span;
        let (old_size, size) = (last - first, element.map_or(0, |new| new.body_size() + 1));
        let tail_size = self.size() - HEADER_SIZE - last;
        let end = if first < tail_size { End::Front } else { End::Back };
        let (grown, shrunk) = (size.saturating_sub(old_size), old_size.saturating_sub(size));
        let contents = self.extend(end, grown, limit);
        match end {
            _ if size == old_size => {}
            End::Front => contents.copy_within(grown..grown + first, shrunk),
            End::Back => contents.copy_within(last..last + tail_size, first + size),
        }
        let room = end.pick(Field::FrontRoom, Field::BackRoom);
        self.set(room, self.get(room) + shrunk);
        self.set(Field::Count, self.len() - count + usize::from(element.is_some()));

        let place = &mut self.contents_mut()[first..=first + size];
        let Some(element) = element else { return place[0] = before ^ after };
        (place[0], place[size]) = (before ^ element.tag(), element.tag() ^ after);
        element.write(&mut place[1..size]);
    }

    /// Adds `size` unwritten bytes to one end of the contents, and returns them all.
    #[inline]
    fn extend(&mut self, end: End, size: usize, limit: Limit) -> &mut [u8] {
        let room = end.pick(Field::FrontRoom, Field::BackRoom);
        if self.get(room) < size {
            self.make_room(end, size, limit);
        } else {
            self.set(room, self.get(room) - size);
        }
        self.contents_mut()
    }

    /// Moves the contents so that `size` more bytes at `end` count as theirs.
    fn make_room(&mut self, end: End, size: usize, limit: Limit) {
        let needed = self.size() + size;
        let wanted = if needed <= SNUG_SIZE_MAX { needed } else { needed + needed / 8 };
        let capacity = allocated(wanted).min(limit.size_max).max(needed).max(self.0.len());
        // The other end keeps a share if it has one, lest pushes at both ends take turns to move.
        let spare = capacity - needed;
        let far_room = self.get(end.pick(Field::BackRoom, Field::FrontRoom)).min(spare / 4);
        let front_room = end.pick(spare - far_room, far_room);
        self.relocate(capacity, HEADER_SIZE + front_room + end.pick(size, 0));
        self.set(Field::FrontRoom, front_room);
        self.set(Field::BackRoom, spare - front_room);
    }

    /// Moves the contents to `offset`. In a new allocation, both rooms read as zero.
    fn relocate(&mut self, capacity: usize, offset: usize) {
        let old = self.bounds();
        if capacity == self.0.len() {
            return self.0.copy_within(old, offset);
        }
        let mut moved = Self(vec![0; capacity].into());
        moved.0[offset..][..old.len()].copy_from_slice(self.contents());
        moved.set(Field::Count, self.len());
        *self = moved;
    }

    #[inline]
    fn bounds(&self) -> std::ops::Range<usize> {
        let end = self.0.len() - self.get(Field::BackRoom);
        end.min(HEADER_SIZE + self.get(Field::FrontRoom))..end
    }

    /// From the first joint to the last.
    #[inline]
    fn contents(&self) -> &[u8] {
        &self.0[self.bounds()]
    }

    #[inline]
    fn contents_mut(&mut self) -> &mut [u8] {
        let bounds = self.bounds();
        &mut self.0[bounds]
    }

    #[inline]
    fn get(&self, field: Field) -> usize {
        let header = self.0.first_chunk::<HEADER_SIZE>().unwrap_or(&[0; HEADER_SIZE]);
        u16::from_le_bytes(header.as_chunks().0[field as usize]).into()
    }

    #[inline]
    fn set(&mut self, field: Field, value: usize) {
        debug_assert!(value <= u16::MAX.into());
        self.0.as_chunks_mut().0[field as usize] = (value as u16).to_le_bytes();
    }
}

#[derive(Clone, Default)]
pub(super) struct Elements<'a> {
    /// From joint to joint.
    rest: &'a [u8],
    /// The tags of the elements just outside.
    before: u8,
    after: u8,
}

impl<'a> Elements<'a> {
    #[inline]
    pub fn next_from(&mut self, end: End) -> Option<Element<'a>> {
        match end {
            End::Front => self.next(),
            End::Back => self.next_back(),
        }
    }

    /// The elements left must reach the far end of contents that are `contents_size` long.
    fn find(&mut self, end: End, wanted: Element, contents_size: usize) -> Option<Span> {
        loop {
            let outer = self.clone();
            if self.next_from(end)? != wanted {
                continue;
            }
            let (outer_len, len) = (outer.rest.len(), self.rest.len());
            let (first, last, before, after) = match end {
                End::Front => (
                    contents_size - outer_len,
                    contents_size - len,
                    outer.before,
                    self.rest[0] ^ self.before,
                ),
                End::Back => (len - 1, outer_len - 1, self.rest[len - 1] ^ self.after, outer.after),
            };
            return Some(Span { first, last, before, after, count: 1 });
        }
    }
}

impl<'a> Iterator for Elements<'a> {
    type Item = Element<'a>;

    #[inline]
    fn next(&mut self) -> Option<Element<'a>> {
        let (joint, rest) = self.rest.split_first().filter(|(_, rest)| !rest.is_empty())?;
        let tag = joint ^ self.before;
        let (body, rest) = rest.split_at(element::body_size(tag, || rest.first_chunk())?);
        (self.rest, self.before) = (rest, tag);
        Some(Element::read(tag, body))
    }
}

impl DoubleEndedIterator for Elements<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        let (joint, rest) = self.rest.split_last().filter(|(_, rest)| !rest.is_empty())?;
        let tag = joint ^ self.after;
        let (rest, body) =
            rest.split_at(rest.len() - element::body_size(tag, || rest.last_chunk())?);
        (self.rest, self.after) = (rest, tag);
        Some(Element::read(tag, body))
    }
}
