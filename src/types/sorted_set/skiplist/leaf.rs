//! A node of the skiplist's bottom level: up to 61 members in 1,536 bytes.
//!
//! ```text
//! | order: 2 0 1 | 3 4 ... |  members: | bob | cy | al | ... |  scores: | 20 | 30 | 10 | ... |
//!   slots by rank  free slots
//! ```
//!
//! A member stays in its slot, where the index finds it. An edit shifts only `order`, which is one
//! cache line.

use std::ops::Range;

use super::member::Member;
use crate::types::{prefetch, prefetch_bytes, sorted_set::order::Run};

pub const CAPACITY: usize = 61;
/// Stands for the neighbour that the first or the last leaf lacks.
pub const NO_LEAF: u32 = u32::MAX;

#[derive(Clone)]
#[repr(C, align(64))]
pub struct Leaf {
    order: [u8; CAPACITY],
    len: u8,
    /// The position of the latest insertion, which shows members that arrive in order.
    latest: Option<u8>,
    members: [Member; CAPACITY],
    scores: [f64; CAPACITY],
    pub previous: u32,
    pub next: u32,
}

const _: () = assert!(size_of::<Leaf>() == 1536);

impl Leaf {
    pub fn new(previous: u32, next: u32) -> Box<Self> {
        Box::new(Self {
            order: std::array::from_fn(|slot| slot as u8),
            len: 0,
            latest: None,
            members: std::array::from_fn(|_| Member::default()),
            scores: [0.0; _],
            previous,
            next,
        })
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len.into()
    }

    #[inline]
    pub fn slot_at(&self, position: usize) -> u8 {
        self.order[position]
    }

    #[inline]
    pub fn position_of(&self, slot: u8) -> usize {
        memchr::memchr(slot, &self.order).expect("every slot is listed")
    }

    #[inline]
    pub fn in_slot(&self, slot: u8) -> (&Member, f64) {
        (&self.members[usize::from(slot)], self.scores[usize::from(slot)])
    }

    /// Returns the member's slot. The leaf must have room.
    #[inline]
    pub fn insert(&mut self, position: usize, member: Member, score: f64) -> u8 {
        let (len, slot) = (self.len(), self.order[self.len()]);
        if position < len {
            self.order.copy_within(position..len, position + 1);
            self.order[position] = slot;
        }
        (self.members[usize::from(slot)], self.scores[usize::from(slot)]) = (member, score);
        (self.len, self.latest) = (self.len + 1, Some(position as u8));
        slot
    }

    /// Removes members, handing each over in order with its slot and its score.
    #[inline]
    pub fn drain(&mut self, positions: Range<usize>, mut take: impl FnMut(u8, Member, f64)) {
        for slot in &self.order[positions.clone()] {
            let index = usize::from(*slot);
            take(*slot, std::mem::take(&mut self.members[index]), self.scores[index]);
        }
        self.order[positions.start..self.len.into()].rotate_left(positions.len());
        self.len -= positions.len() as u8;
    }

    /// Where a full leaf splits to let a member in at `position`. Members that arrive in order
    /// never come back to fill a half, so they leave full leaves behind them instead.
    pub fn split_point(&mut self, position: usize) -> usize {
        let latest = self.latest.take().map(usize::from);
        // A leaf that has just split has no latest. Else one that gains and loses a member at its
        // end, as a queue does, would split and merge every time.
        let is_rising = latest.is_some_and(|latest| self.next == NO_LEAF || latest + 1 == position);
        let is_falling = latest == Some(position);
        if (is_rising && position > CAPACITY / 2) || (is_falling && position < CAPACITY / 4) {
            position
        } else {
            CAPACITY / 2
        }
    }

    #[inline]
    pub fn prefetch_slot(&self, slot: u8) {
        prefetch(&self.order);
        prefetch(&self.members[usize::from(slot)]);
        prefetch(&self.scores[usize::from(slot)]);
    }

    /// Starts loading what a search by score reads.
    #[inline]
    pub fn prefetch_scores(&self) {
        prefetch(&self.order);
        prefetch_bytes(&self.scores);
    }

    pub fn prefetch_members(&self) {
        self.members.iter().step_by(4).for_each(|member| prefetch(member));
    }
}

impl Run for Leaf {
    #[inline]
    fn score(&self, position: usize) -> f64 {
        self.in_slot(self.order[position]).1
    }

    #[inline]
    fn member(&self, position: usize) -> &[u8] {
        self.in_slot(self.order[position]).0
    }
}
