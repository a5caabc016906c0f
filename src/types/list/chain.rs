//! A long list: blocks in a ring buffer, 24 bytes each beside their own allocations.
//!
//! Each block knows the number of its first element. Numbers count from an arbitrary origin and may
//! be negative, so a push at the front renumbers nothing and a position is found by binary search.

use std::{collections::VecDeque, ops::Range};

use super::{
    Element, End, Limit,
    block::{Block, Elements},
};
use crate::types::{allocated, prefetch};

#[derive(Clone)]
struct Link {
    first_number: isize,
    /// Never empty.
    block: Block,
}

#[derive(Clone, Default)]
pub(super) struct Chain {
    links: VecDeque<Link>,
    len: usize,
    blocks_size: usize,
}

impl Chain {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        allocated(size_of::<Self>())
            + allocated(self.links.capacity() * size_of::<Link>())
            + self.blocks_size
    }

    /// Whether all that is left is one block within `limit`.
    #[inline]
    pub fn is_within(&self, limit: Limit) -> bool {
        let fits = |link: &Link| limit.allows(self.len, link.block.size() + self.len);
        self.links.len() <= 1 && self.links.iter().all(fits)
    }

    #[inline]
    pub fn prefetch(&self, step: u8) -> bool {
        let ends = [self.links.front(), self.links.back()].into_iter().flatten();
        match step {
            0 => ends.for_each(|link| prefetch(link)),
            _ => ends.for_each(|link| _ = link.block.prefetch(step - 1)),
        }
        step < 2
    }

    #[inline]
    pub fn end_block(&self, end: End) -> Option<&Block> {
        end.pick(self.links.front(), self.links.back()).map(|link| &link.block)
    }

    pub fn blocks_from(&self, index: usize) -> impl Iterator<Item = &Block> {
        self.links.range(index..).map(|link| &link.block)
    }

    pub fn block_count(&self) -> usize {
        self.links.len()
    }

    /// The elements in `range`, block by block.
    pub fn runs(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = Elements<'_>> {
        let ((first, start), (last, end)) = (self.locate(range.start), self.locate(range.end));
        (first..self.links.len().min(last + 1)).map(move |index| {
            let block = &self.links[index].block;
            block.range(
                if index == first { start } else { 0 },
                if index == last { end } else { block.len() },
            )
        })
    }

    #[inline]
    pub fn push(&mut self, end: End, element: Element, limit: Limit) {
        // The allocator's pages hold blocks of 7 KB without waste, but lose an eighth with 8 KB.
        let limit = Limit { size_max: limit.size_max / 8 * 7, ..limit };
        let index = end.pick(0, self.links.len().wrapping_sub(1));
        if !self.links.get(index).is_some_and(|link| link.block.fits(element, limit)) {
            return self.push_in_new_block(end, element, limit);
        }
        self.edit(index, |block| block.push(end, element, limit));
        self.links[index].first_number -= end.pick(1, 0);
    }

    /// A long list gets whole blocks at once, which then never move.
    fn push_in_new_block(&mut self, end: End, element: Element, limit: Limit) {
        let usual_size = self.end_block(end).map_or(0, Block::size);
        let capacity = allocated(usual_size.min(self.blocks_size / 8)).min(limit.size_max);
        let mut block = Block::with_room(end, capacity);
        block.push(end, element, limit);
        self.attach(end, block);
    }

    #[inline]
    pub fn remove(&mut self, end: End, mut count: usize) {
        while let Some(len) = self.end_block(end).map(Block::len).filter(|_| count > 0) {
            if count < len {
                let index = end.pick(0, self.links.len() - 1);
                self.edit(index, |block| block.remove(end, count));
                return self.links[index].first_number += end.pick(count as isize, 0);
            }
            self.detach(end);
            count -= len;
            if self.links.len() < self.links.capacity() / 4 {
                self.links.shrink_to(2 * self.links.len());
            }
        }
    }

    /// Puts `element` in the place of no element or one. `position` must be that of an element.
    pub fn splice(&mut self, position: usize, removed: usize, element: Element, limit: Limit) {
        let (index, offset) = self.locate(position);
        if removed == 0 {
            self.links.range_mut(..=index).for_each(|link| link.first_number -= 1);
        }
        if self.edit(index, |block| {
            let is_done = block.try_splice(offset, removed, element, limit);
            block.shrink();
            is_done
        }) {
            return;
        }
        // The pieces are left with room, so that the next edits nearby need no split.
        let Link { first_number, block } = self.links.remove(index).expect("it was just located");
        let mut pieces = Self::default();
        let edited = block
            .range(0, offset)
            .chain([element])
            .chain(block.range(offset + removed, block.len()));
        edited.for_each(|element| pieces.push(End::Back, element, limit.scaled(2, 3)));
        self.len = self.len + pieces.len - block.len();
        self.blocks_size = self.blocks_size + pieces.blocks_size - block.heap_size();
        for piece in pieces.links.into_iter().rev() {
            self.links
                .insert(index, Link { first_number: first_number + piece.first_number, ..piece });
        }
    }

    /// Takes blocks off one end until enough has been removed, and puts them back renumbered,
    /// joining those that have become small.
    pub fn remove_equal(
        &mut self,
        end: End,
        unwanted: Element,
        count_max: usize,
        limit: Limit,
    ) -> usize {
        let (mut visited, mut count) = (Vec::new(), 0);
        while count < count_max
            && let Some(mut block) = self.detach(end)
        {
            count += block.remove_equal(end, unwanted, count_max - count, limit);
            block.shrink();
            visited.push(block);
        }
        for block in visited.into_iter().rev() {
            let joins = |next: &Block| {
                limit.scaled(2, 3).allows(next.len() + block.len(), next.size() + block.size())
            };
            if self.end_block(end).is_some_and(joins) {
                let mut elements = block.iter();
                while let Some(element) = elements.next_from(end.opposite()) {
                    self.push(end, element, limit);
                }
            } else {
                self.attach(end, block);
            }
        }
        count
    }

    pub fn attach(&mut self, end: End, block: Block) {
        if block.len() == 0 {
            return;
        }
        let origin = self.links.front().map_or(0, |link| link.first_number);
        let first_number = origin + end.pick(-(block.len() as isize), self.len as isize);
        self.len += block.len();
        self.blocks_size += block.heap_size();
        let link = Link { first_number, block };
        match end {
            End::Front => self.links.push_front(link),
            End::Back => self.links.push_back(link),
        }
    }

    fn detach(&mut self, end: End) -> Option<Block> {
        let Link { block, .. } = match end {
            End::Front => self.links.pop_front(),
            End::Back => self.links.pop_back(),
        }?;
        self.len -= block.len();
        self.blocks_size -= block.heap_size();
        Some(block)
    }

    /// Keeps the totals right.
    #[inline]
    fn edit<T>(&mut self, index: usize, edit: impl FnOnce(&mut Block) -> T) -> T {
        let block = &mut self.links[index].block;
        let (len, size) = (block.len(), block.heap_size());
        let outcome = edit(block);
        self.len = self.len + block.len() - len;
        self.blocks_size = self.blocks_size + block.heap_size() - size;
        outcome
    }

    /// The index of the block that holds a position, and the position inside it.
    fn locate(&self, position: usize) -> (usize, usize) {
        let Some(front) = self.links.front() else { return (0, 0) };
        let number = front.first_number + position as isize;
        let index = self.links.partition_point(|link| link.first_number <= number) - 1;
        (index, (number - self.links[index].first_number) as usize)
    }
}
