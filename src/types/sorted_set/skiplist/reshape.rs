//! Splits full nodes, and merges sparse ones with their neighbours.

use super::{
    Batch, Node, Skiplist, Up,
    index::{LEAF_COUNT_MAX, Place},
    lane::{self, Lane, Link},
    leaf::{self, Leaf, NO_LEAF},
    member::Member,
};
use crate::types::sorted_set::order::Run;

/// Neighbours merge if they have at most this much between them. The slack keeps a node that has
/// just split from merging again.
const LEAF_MERGE_LEN: usize = leaf::CAPACITY * 6 / 7;
const LANE_MERGE_LEN: usize = lane::CAPACITY * 3 / 4;

impl Skiplist {
    /// Moves a leaf's members from position `at` on to a new leaf, and returns that. If there are
    /// none, the caller must go on to put `newcomer` there.
    pub(super) fn split(&mut self, id: u32, at: usize, newcomer: (&[u8], f64)) -> u32 {
        assert!(self.leaves.len() < LEAF_COUNT_MAX, "writers ask first whether there is room");
        let next = self.leaf(id).next;
        let upper = self.leaves.insert(Node { body: Leaf::new(id, next), up: None }) as u32;
        self.join(id, upper);
        self.join(upper, next);
        self.move_members(id, at, upper);

        let leaf = self.leaf(upper);
        let count = leaf.len();
        let (first, score) = if count == 0 { newcomer } else { (leaf.member(0), leaf.score(0)) };
        let bound = (Member::new(first), score);
        self.long_size += bound.0.heap_size();
        self.promote(0, id, Link { bound, target: upper, count });
        upper
    }

    /// Restores the shape after members have left a leaf.
    #[inline]
    pub(super) fn tidy(&mut self, leaf: u32) {
        let (mut level, mut id) = (0, leaf);
        while let Some(Up { lane: above, link }) = *self.up_mut(level, id) {
            let (lane, link) = (self.lane(above), usize::from(link));
            let len = |link| match level {
                0 => lane.count_under(link),
                _ => self.lane(lane.target(link)).len(),
            };
            let len_max = if level == 0 { LEAF_MERGE_LEN } else { LANE_MERGE_LEN };
            let fits_in_previous =
                |link| (1..lane.len()).contains(&link) && len(link - 1) + len(link) <= len_max;
            if len(link) == 0 || fits_in_previous(link) {
                self.dissolve(level, above, link);
            } else if fits_in_previous(link + 1) {
                self.dissolve(level, above, link + 1);
            } else {
                return;
            }
            (level, id) = (level + 1, above);
        }
        while self.top_level > 0 && self.lane(self.top).len() == 1 {
            let mut top = self.lanes.remove(self.top as usize).body;
            self.long_size -= top.take_bound(0).0.heap_size();
            (self.top, self.top_level) = (top.target(0), self.top_level - 1);
            *self.up_mut(self.top_level, self.top) = None;
        }
    }

    /// Enters the link to a node that has split off from node `id` in the lane above.
    fn promote(&mut self, level: u32, id: u32, link: Link) {
        let up = *self.up_mut(level, id);
        let up = match up {
            None => self.add_level(),
            Some(up) if self.lane(up.lane).len() == lane::CAPACITY => {
                self.split_lane(level + 1, up.lane);
                self.up_mut(level, id).expect("the node is still linked")
            }
            Some(up) => up,
        };
        let (lane, at) = (self.lane_mut(up.lane), usize::from(up.link));
        lane.recount(at, -(link.count as isize));
        lane.insert(at + 1, link);
        self.adopt(level + 1, up.lane, at + 1);
    }

    fn add_level(&mut self) -> Up {
        let mut body = Lane::new();
        body.insert(0, Link { bound: Default::default(), target: self.top, count: self.len });
        self.top = self.lanes.insert(Node { body, up: None }) as u32;
        self.top_level += 1;
        self.adopt(self.top_level, self.top, 0);
        Up { lane: self.top, link: 0 }
    }

    fn split_lane(&mut self, level: u32, id: u32) {
        let (lower, mut body) = (self.lane_mut(id), Lane::new());
        while lower.len() > lane::CAPACITY / 2 {
            body.insert(0, lower.remove(lower.len() - 1));
        }
        let (bound, count) = (body.take_bound(0), body.count_before(body.len()));
        let target = self.lanes.insert(Node { body, up: None }) as u32;
        self.adopt(level, target, 0);
        self.promote(level, id, Link { bound, target, count });
    }

    /// Removes the node under a link. Whatever it holds goes to the node before it.
    #[cold]
    fn dissolve(&mut self, level: u32, above: u32, link: usize) {
        let lane = self.lane_mut(above);
        let Link { mut bound, target: id, count } = lane.remove(link);
        if count > 0 {
            lane.recount(link - 1, count as isize);
            let heir = lane.target(link - 1);
            if level == 0 {
                self.move_members(id, 0, heir);
            } else {
                // The first link needs a true bound now that it is first no more.
                let mut first = self.lane_mut(id).remove(0);
                std::mem::swap(&mut first.bound, &mut bound);
                self.lane_mut(id).insert(0, first);
                self.move_links(level, id, heir);
            }
        }
        self.long_size -= bound.0.heap_size();
        self.adopt(level + 1, above, link);
        if level == 0 {
            let leaf = self.leaves.remove(id as usize).body;
            self.join(leaf.previous, leaf.next);
        } else {
            self.lanes.remove(id as usize);
        }
    }

    /// Moves a leaf's members from position `first` on to the end of another leaf.
    fn move_members(&mut self, from: u32, first: usize, to: u32) {
        let (source, target) =
            self.leaves.get2_mut(from as usize, to as usize).expect("both leaves exist");
        let (source, target, mut moves) = (&mut source.body, &mut target.body, Batch::new());
        source.prefetch_members();
        source.drain(first..source.len(), |old_slot, member, score| {
            let hashes = self.index.prefetch(&member);
            let new_slot = target.insert(target.len(), member, score);
            moves.push((hashes, Place::new(from, old_slot), Place::new(to, new_slot)));
        });
        for (hashes, old, new) in &moves {
            self.index.set_place(self.index.slot_of(*hashes, *old), *new);
        }
    }

    fn move_links(&mut self, level: u32, from: u32, to: u32) {
        let end = self.lane(to).len();
        while let Some(last) = self.lane(from).len().checked_sub(1) {
            let link = self.lane_mut(from).remove(last);
            self.lane_mut(to).insert(end, link);
        }
        self.adopt(level, to, end);
    }

    /// Tells the nodes under a lane's links, from `first` on, which link leads to them.
    fn adopt(&mut self, level: u32, lane: u32, first: usize) {
        for link in first..self.lane(lane).len() {
            let target = self.lane(lane).target(link);
            *self.up_mut(level - 1, target) = Some(Up { lane, link: link as u8 });
        }
    }

    /// Makes two leaves neighbours.
    fn join(&mut self, previous: u32, next: u32) {
        if previous != NO_LEAF {
            self.leaf_mut(previous).next = next;
        }
        if next != NO_LEAF {
            self.leaf_mut(next).previous = previous;
        }
    }

    #[inline]
    fn up_mut(&mut self, level: u32, id: u32) -> &mut Option<Up> {
        if level == 0 { &mut self.leaves[id as usize].up } else { &mut self.lanes[id as usize].up }
    }
}
