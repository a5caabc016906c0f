//! The large form of a sorted set: a skiplist with many members a node, and a hash index into it.
//!
//! ```text
//! lane                    | 0                            | 104 "mia"            |
//!                           v                              v
//! lane                    | 0          | 58 "eve"   |    | 0          | 47 "tom" |
//!                           v            v                 v            v
//! leaves                  | 58 members |-| 46       |----| 47         |-| 61     |
//!                                           ^
//! index   hash of a member -> leaf, slot ---'
//! ```
//!
//! A link carries a bound to search by and the count of the members before it. A node gets its link
//! in the lane above when it splits off, not by the toss of a coin, so this is a deterministic
//! skiplist, with the shape of a counted B+ tree: its O(log n) holds for any input. Each node knows
//! the link to it, so a member's rank is a sum on the way up from its leaf, with no comparison.
//!
//! A member of up to 15 bytes takes 25 bytes of a leaf and 11 to 16 of the index. Leaves are full
//! when members arrive in order and about 70% full when they arrive at random, and neighbours merge
//! when they fit well in one. No edit moves more than a node of each level.

mod index;
mod lane;
mod leaf;
mod member;
mod reshape;
mod walk;

use std::ops::Range;

use index::{Hashes, Index, Place};
use lane::Lane;
use leaf::{Leaf, NO_LEAF};
use member::Member;
use slab::Slab;
use smallvec::SmallVec;
pub use walk::Walk;

use super::order::{Cut, Run};
use crate::types::{allocated, prefetch_bytes, table::Slot};

/// The members of one leaf, whose index buckets are loaded together.
type Batch<T> = SmallVec<[T; leaf::CAPACITY]>;

/// The link that leads to a node.
#[derive(Clone, Copy)]
struct Up {
    lane: u32,
    link: u8,
}

#[derive(Clone)]
struct Node<T> {
    body: Box<T>,
    up: Option<Up>,
}

#[derive(Clone)]
pub struct Skiplist {
    index: Index,
    leaves: Slab<Node<Leaf>>,
    lanes: Slab<Node<Lane>>,
    /// The only node of the highest level. The leaves are level zero.
    top: u32,
    top_level: u32,
    len: usize,
    /// What long members and bounds hold on the heap.
    long_size: usize,
    /// Whether Redis, with raised thresholds, would still keep these members in a listpack.
    pub is_listpack: bool,
}

impl Skiplist {
    /// The members must be in order. `None` if one occurs twice.
    pub fn from_sorted(members: &[(impl AsRef<[u8]>, f64)]) -> Option<Box<Self>> {
        let mut leaves = Slab::with_capacity(members.len() / leaf::CAPACITY + 1);
        let top = leaves.insert(Node { body: Leaf::new(NO_LEAF, NO_LEAF), up: None }) as u32;
        let mut list = Box::new(Self {
            index: Index::with_capacity(members.len()),
            leaves,
            lanes: Slab::with_capacity(1),
            top,
            top_level: 0,
            len: 0,
            long_size: 0,
            is_listpack: false,
        });
        let mut id = top;
        for members in members.chunks(leaf::CAPACITY) {
            let hashes: Batch<_> =
                members.iter().map(|(member, _)| list.index.prefetch(member.as_ref())).collect();
            if list.len > 0 {
                id = list.split(id, leaf::CAPACITY, (members[0].0.as_ref(), members[0].1));
            }
            for (position, (member, score)) in members.iter().enumerate() {
                let member = list.new_member(member.as_ref());
                list.leaf_mut(id).insert(position, member, *score);
            }
            list.recount(id, members.len() as isize);
            for (position, ((member, _), hashes)) in members.iter().zip(hashes).enumerate() {
                if list.find(hashes, member.as_ref()).is_some() {
                    return None;
                }
                list.index.insert(hashes, Place::new(id, list.leaf(id).slot_at(position)));
            }
        }
        Some(list)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Each insertion or change of score splits one leaf at most.
    #[inline]
    pub fn has_leaves_for(&self, edit_count: usize) -> bool {
        self.leaves.len() + edit_count < index::LEAF_COUNT_MAX
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        allocated(size_of::<Self>())
            + self.leaves.len() * allocated(size_of::<Leaf>())
            + self.lanes.len() * allocated(size_of::<Lane>())
            + (self.leaves.capacity() + self.lanes.capacity()) * size_of::<Node<Leaf>>()
            + self.index.heap_size()
            + self.long_size
    }

    #[inline]
    pub fn score(&self, member: &[u8]) -> Option<f64> {
        let slot = self.find(self.index.hashes(member), member)?;
        Some(self.at(self.index.place(slot)).1)
    }

    #[inline]
    pub fn rank(&self, member: &[u8]) -> Option<(usize, f64)> {
        let place = self.index.place(self.find(self.index.hashes(member), member)?);
        let node = &self.leaves[place.leaf() as usize];
        let (mut rank, mut up) = (node.body.position_of(place.slot()), node.up);
        while let Some(Up { lane, link }) = up {
            let node = &self.lanes[lane as usize];
            (rank, up) = (rank + node.body.count_before(link.into()), node.up);
        }
        Some((rank, self.at(place).1))
    }

    pub fn count_before(&self, cut: Cut) -> usize {
        let (_, position, rank_of_leaf) = self.seek(cut);
        rank_of_leaf + position
    }

    /// See [`super::SortedSet::update`].
    #[inline]
    pub fn update(&mut self, member: &[u8], decide: impl FnOnce(Option<f64>) -> Option<f64>) {
        let hashes = self.index.hashes(member);
        let found = self.find(hashes, member);
        let Some(score) = decide(found.map(|slot| self.at(self.index.place(slot)).1)) else {
            return;
        };
        if let Some(slot) = found {
            let place = self.index.place(slot);
            self.index.set_place(slot, Place::NOWHERE);
            let member = self.take(place);
            let place = self.put(member, score);
            self.index.set_place(slot, place);
        } else {
            let member = self.new_member(member);
            let place = self.put(member, score);
            self.index.insert(hashes, place);
        }
    }

    pub fn remove(&mut self, member: &[u8]) -> bool {
        let Some(slot) = self.find(self.index.hashes(member), member) else { return false };
        let place = self.index.place(slot);
        self.index.remove(slot);
        self.long_size -= self.take(place).heap_size();
        true
    }

    pub fn remove_range(&mut self, mut ranks: Range<usize>) {
        while !ranks.is_empty() {
            let (id, first) = self.seek_rank(ranks.start);
            let leaf = &mut self.leaves[id as usize].body;
            let count = ranks.len().min(leaf.len() - first);
            let mut gone = Batch::new();
            leaf.drain(first..first + count, |slot, member, _| {
                gone.push((self.index.prefetch(&member), Place::new(id, slot)));
                self.long_size -= member.heap_size();
            });
            for (hashes, place) in &gone {
                self.index.remove(self.index.slot_of(*hashes, *place));
            }
            self.recount(id, -(count as isize));
            self.tidy(id);
            ranks.end -= count;
        }
    }

    pub fn scan<'a>(
        &'a self,
        cursor: u64,
        count: usize,
        mut visit: impl FnMut(&'a [u8], f64),
    ) -> u64 {
        let mut places = Batch::new();
        let cursor = self.index.scan(cursor, count, |place| {
            self.leaf(place.leaf()).prefetch_slot(place.slot());
            places.push(place);
        });
        places.iter().map(|place| self.at(*place)).for_each(|(member, score)| visit(member, score));
        cursor
    }

    /// The steps load this header, the member's bucket, its slot, and the bytes of a long member.
    #[inline]
    pub fn prefetch(&self, member: Option<&[u8]>, step: u8) -> bool {
        if step == 0 {
            prefetch_bytes(std::slice::from_ref(self));
            return member.is_some();
        }
        let Some(member) = member else { return false };
        if step == 1 {
            self.index.prefetch(member);
            return true;
        }
        let Some(slot) = self.index.find(self.index.hashes(member), |_| true) else { return false };
        let place = self.index.place(slot);
        if step == 2 {
            self.leaf(place.leaf()).prefetch_slot(place.slot());
            return member.len() >= size_of::<Member>();
        }
        self.at(place).0.prefetch();
        false
    }

    #[inline]
    fn find(&self, hashes: Hashes, member: &[u8]) -> Option<Slot> {
        self.index.find(hashes, |place| **self.at(place).0 == *member)
    }

    /// The leaf where a cut falls, its position there, and the rank of that leaf's first member.
    #[inline(always)]
    fn seek(&self, cut: Cut) -> (u32, usize, usize) {
        let (mut id, mut rank) = (self.top, 0);
        for _ in 0..self.top_level {
            let lane = self.lane(id);
            let link = lane.link_to_cut(cut);
            (id, rank) = (lane.target(link), rank + lane.count_before(link));
        }
        let leaf = self.leaf(id);
        leaf.prefetch_scores();
        (id, leaf.search(0..leaf.len(), cut), rank)
    }

    /// The leaf of the member with this rank, and its position there.
    #[inline]
    fn seek_rank(&self, mut rank: usize) -> (u32, usize) {
        let mut id = self.top;
        for _ in 0..self.top_level {
            let lane = self.lane(id);
            let link = lane.link_to_rank(rank);
            (id, rank) = (lane.target(link), rank - lane.count_before(link));
        }
        (id, rank)
    }

    /// Puts a member in order. The caller tells the index.
    fn put(&mut self, member: Member, score: f64) -> Place {
        let (mut id, mut position, _) = self.seek(Cut::After(score, &member));
        if self.leaf(id).len() == leaf::CAPACITY {
            let at = self.leaf_mut(id).split_point(position);
            let upper = self.split(id, at, (&member, score));
            if position > at || at == leaf::CAPACITY {
                (id, position) = (upper, position - at);
            }
        }
        let slot = self.leaf_mut(id).insert(position, member, score);
        self.recount(id, 1);
        Place::new(id, slot)
    }

    /// Takes a member out of the order. The index must no longer point to it.
    fn take(&mut self, place: Place) -> Member {
        let (leaf, mut taken) = (self.leaf_mut(place.leaf()), Member::default());
        let position = leaf.position_of(place.slot());
        leaf.drain(position..position + 1, |_, member, _| taken = member);
        self.recount(place.leaf(), -1);
        self.tidy(place.leaf());
        taken
    }

    /// Notes in every link above a leaf that members have come or gone.
    #[inline]
    fn recount(&mut self, leaf: u32, change: isize) {
        self.len = self.len.wrapping_add_signed(change);
        let mut up = self.leaves[leaf as usize].up;
        while let Some(Up { lane, link }) = up {
            let node = &mut self.lanes[lane as usize];
            node.body.recount(link.into(), change);
            up = node.up;
        }
    }

    #[inline]
    fn new_member(&mut self, bytes: &[u8]) -> Member {
        let member = Member::new(bytes);
        self.long_size += member.heap_size();
        member
    }

    #[inline]
    fn at(&self, place: Place) -> (&Member, f64) {
        self.leaf(place.leaf()).in_slot(place.slot())
    }

    #[inline]
    fn leaf(&self, id: u32) -> &Leaf {
        &self.leaves[id as usize].body
    }

    #[inline]
    fn leaf_mut(&mut self, id: u32) -> &mut Leaf {
        &mut self.leaves[id as usize].body
    }

    #[inline]
    fn lane(&self, id: u32) -> &Lane {
        &self.lanes[id as usize].body
    }

    #[inline]
    fn lane_mut(&mut self, id: u32) -> &mut Lane {
        &mut self.lanes[id as usize].body
    }
}
