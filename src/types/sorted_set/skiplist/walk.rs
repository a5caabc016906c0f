//! Reads members in order along the bottom level.

use std::ops::Range;

use super::{Skiplist, leaf::Leaf};
use crate::types::sorted_set::Direction;

#[derive(Clone)]
pub struct Walk<'a> {
    list: &'a Skiplist,
    direction: Direction,
    leaf: &'a Leaf,
    /// What is still to be read of this leaf.
    positions: Range<usize>,
    /// How many members are to be read from further leaves.
    beyond: usize,
}

impl Skiplist {
    #[inline(always)]
    pub fn walk(&self, ranks: Range<usize>, direction: Direction) -> Walk<'_> {
        let first = match direction {
            Direction::Ascending => ranks.start,
            Direction::Descending => ranks.end.saturating_sub(1),
        };
        let (id, position) = self.seek_rank(first);
        let leaf = self.leaf(id);
        let mut walk = Walk { list: self, direction, leaf, positions: 0..0, beyond: ranks.len() };
        walk.enter(position);
        walk
    }
}

impl<'a> Walk<'a> {
    #[inline]
    pub fn len(&self) -> usize {
        self.positions.len() + self.beyond
    }

    #[inline(always)]
    pub fn next(&mut self) -> Option<(&'a [u8], f64)> {
        if self.positions.is_empty() && self.beyond > 0 {
            self.enter_neighbour();
        }
        let position = self.direction.next(&mut self.positions)?;
        let (member, score) = self.leaf.in_slot(self.leaf.slot_at(position));
        Some((member, score))
    }

    fn enter_neighbour(&mut self) {
        self.leaf = self.neighbour();
        self.enter(if self.direction == Direction::Ascending { 0 } else { self.leaf.len() - 1 });
    }

    /// Starts on the current leaf at this position, and loads the next one meanwhile.
    #[inline]
    fn enter(&mut self, first: usize) {
        self.positions = match self.direction {
            Direction::Ascending => first..self.leaf.len().min(first + self.beyond),
            Direction::Descending => (first + 1).saturating_sub(self.beyond)..first + 1,
        };
        self.beyond -= self.positions.len();
        if self.beyond > 0 {
            self.neighbour().prefetch_scores();
            self.neighbour().prefetch_members();
        }
        if self.list.long_size > 0 {
            let slots = self.positions.clone().map(|position| self.leaf.slot_at(position));
            slots.for_each(|slot| self.leaf.in_slot(slot).0.prefetch());
        }
    }

    fn neighbour(&self) -> &'a Leaf {
        self.list.leaf(match self.direction {
            Direction::Ascending => self.leaf.next,
            Direction::Descending => self.leaf.previous,
        })
    }
}
