//! A node of one of the skiplist's express lanes: up to 47 links to nodes of the level below.
//!
//! Each link has a bound, which comes after every member under the links before it and after none
//! under its own, and a running count of members. The first link's bound means nothing.

use super::member::Member;
use crate::types::sorted_set::order::{Cut, Run};

pub const CAPACITY: usize = 47;

#[derive(Clone)]
pub struct Lane {
    len: usize,
    scores: [f64; CAPACITY],
    members: [Member; CAPACITY],
    targets: [u32; CAPACITY],
    /// How many members lie under the links before each one; the entry at `len` counts them all.
    ranks: [u32; CAPACITY + 1],
}

const _: () = assert!(size_of::<Lane>() <= 1536);

pub struct Link {
    pub bound: (Member, f64),
    pub target: u32,
    pub count: usize,
}

impl Lane {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            len: 0,
            scores: [0.0; _],
            members: std::array::from_fn(|_| Member::default()),
            targets: [0; _],
            ranks: [0; _],
        })
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn target(&self, link: usize) -> u32 {
        self.targets[link]
    }

    #[inline]
    pub fn count_before(&self, link: usize) -> usize {
        self.ranks[link] as usize
    }

    #[inline]
    pub fn count_under(&self, link: usize) -> usize {
        self.count_before(link + 1) - self.count_before(link)
    }

    #[inline(always)]
    pub fn link_to_cut(&self, cut: Cut) -> usize {
        self.search(1..self.len, cut) - 1
    }

    #[inline]
    pub fn link_to_rank(&self, rank: usize) -> usize {
        // Most ranges lie at an end: the top of a board, or the front of a queue.
        if rank < self.count_before(1) {
            return 0;
        }
        if rank >= self.count_before(self.len - 1) {
            return self.len - 1;
        }
        self.ranks[1..self.len].partition_point(|before| *before as usize <= rank)
    }

    /// Notes that members have come or gone under a link.
    #[inline]
    pub fn recount(&mut self, link: usize, change: isize) {
        for rank in &mut self.ranks[link + 1..self.len + 1] {
            *rank = rank.wrapping_add(change as u32);
        }
    }

    pub fn insert(&mut self, at: usize, link: Link) {
        self.scores.copy_within(at..self.len, at + 1);
        self.targets.copy_within(at..self.len, at + 1);
        self.ranks.copy_within(at..=self.len, at + 1);
        self.members[at..=self.len].rotate_right(1);
        (self.members[at], self.scores[at]) = link.bound;
        self.targets[at] = link.target;
        self.len += 1;
        self.recount(at, link.count as isize);
    }

    pub fn remove(&mut self, at: usize) -> Link {
        let (target, count) = (self.targets[at], self.count_under(at));
        let bound = self.take_bound(at);
        self.recount(at, -(count as isize));
        self.scores.copy_within(at + 1..self.len, at);
        self.targets.copy_within(at + 1..self.len, at);
        self.ranks.copy_within(at + 1..=self.len, at);
        self.members[at..self.len].rotate_left(1);
        self.len -= 1;
        Link { bound, target, count }
    }

    pub fn take_bound(&mut self, link: usize) -> (Member, f64) {
        (std::mem::take(&mut self.members[link]), self.scores[link])
    }
}

impl Run for Lane {
    #[inline]
    fn score(&self, link: usize) -> f64 {
        self.scores[link]
    }

    #[inline]
    fn member(&self, link: usize) -> &[u8] {
        &self.members[link]
    }
}
