//! A sorted set: members with scores, in order of score and then of bytes. No score is NaN.
//!
//! It starts in one allocation ([`small`]) and moves to a [`skiplist`] for good when it outgrows
//! that. Every range is first turned into ranks, which both forms find in O(log n).

pub mod algebra;
mod order;
mod skiplist;
mod small;
#[cfg(test)]
mod tests;

use std::ops::Range;

use order::Run;
pub use order::{Cut, Direction, sort};
use skiplist::Skiplist;
use small::{Columns, Small};

use super::Data;
use crate::config::Config;

/// Up to where Redis keeps a sorted set in a listpack: the two `zset-max-listpack-*` settings.
#[derive(Clone, Copy)]
pub struct Limits {
    pub len_max: usize,
    pub member_len_max: usize,
}

impl Limits {
    #[inline]
    pub fn of(config: &Config) -> Self {
        Self {
            len_max: config.zset_max_listpack_entries,
            member_len_max: config.zset_max_listpack_value,
        }
    }

    /// Treats scores as Redis does when it adds the members one by one, to a listpack at first.
    pub fn pass_through_listpack(self, members: &mut [(impl AsRef<[u8]>, f64)]) {
        let early = members.iter_mut().take(self.len_max);
        let fitting = early.take_while(|(member, _)| member.as_ref().len() <= self.member_len_max);
        fitting.for_each(|(_, score)| *score = as_in_listpack(*score));
    }

    /// A few long members are still better off in the small form, and very many never are.
    fn allow_small(self, len: usize, byte_count: usize) -> bool {
        len <= self.len_max.min(small::LEN_MAX) && byte_count <= small::BYTES_MAX
    }
}

#[derive(Clone)]
pub struct SortedSet(Form);

#[derive(Clone)]
enum Form {
    Small(Small),
    Large(Box<Skiplist>),
}

const _: () = assert!(size_of::<SortedSet>() <= 16);

impl Default for SortedSet {
    fn default() -> Self {
        Self(Form::Small(Small::default()))
    }
}

impl SortedSet {
    /// The most members. A set that is built whole has full leaves, so these are sure to fit.
    pub const LEN_MAX: usize = 1 << 31;

    /// Whether so many members can be added or moved.
    #[inline]
    pub fn has_room_for(&self, count: usize) -> bool {
        match &self.0 {
            // Half of the leaves that there can be.
            Form::Small(_) => count <= Self::LEN_MAX / 64,
            Form::Large(list) => list.len() + count <= Self::LEN_MAX && list.has_leaves_for(count),
        }
    }

    /// Builds a set from members in any order, fastest if that is ascending or descending. `None`
    /// if a member occurs twice or a score is NaN.
    pub fn from_members(members: &mut [(impl AsRef<[u8]>, f64)], limits: Limits) -> Option<Self> {
        if members.iter().any(|(_, score)| score.is_nan()) {
            return None;
        }
        let set = Self::build(members, limits)?;
        // The large form's index has already found any member that occurs twice.
        if let Form::Small(_) = set.0 {
            let names = members.iter().map(|(member, _)| member.as_ref());
            return super::packed::are_distinct(names).then_some(set);
        }
        Some(set)
    }

    /// Like [`Self::from_members`], for members that come from other sets.
    pub fn from_distinct(members: &mut [(impl AsRef<[u8]>, f64)], limits: Limits) -> Self {
        Self::build(members, limits).expect("the members differ")
    }

    fn build(members: &mut [(impl AsRef<[u8]>, f64)], limits: Limits) -> Option<Self> {
        sort(members);
        let lens = members.iter().map(|(member, _)| member.as_ref().len());
        let is_listpack =
            members.len() <= limits.len_max && lens.clone().all(|len| len <= limits.member_len_max);
        let is_small = limits.allow_small(members.len(), lens.sum());
        if is_listpack {
            limits.pass_through_listpack(members);
        }
        if !is_small {
            let mut list = Skiplist::from_sorted(members)?;
            list.is_listpack = is_listpack;
            return Some(Self(Form::Large(list)));
        }

        let mut set = Self(Form::Small(Small::from_sorted(members)));
        if !is_listpack {
            set.leave_listpack();
        }
        Some(set)
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            Form::Small(small) => small.len(),
            Form::Large(list) => list.len(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether Redis would keep it in a listpack.
    #[inline]
    pub fn is_listpack(&self) -> bool {
        match &self.0 {
            Form::Small(small) => small.is_listpack(),
            Form::Large(list) => list.is_listpack,
        }
    }

    pub fn leave_listpack(&mut self) {
        match &mut self.0 {
            Form::Small(small) => small.leave_listpack(),
            Form::Large(list) => list.is_listpack = false,
        }
    }

    #[inline]
    pub fn score(&self, member: &[u8]) -> Option<f64> {
        match &self.0 {
            Form::Small(_) => self.rank(member).map(|(_, score)| score),
            Form::Large(list) => list.score(member),
        }
    }

    /// How many members come before this one, and its score.
    #[inline]
    pub fn rank(&self, member: &[u8]) -> Option<(usize, f64)> {
        match &self.0 {
            Form::Small(small) => {
                let columns = small.columns();
                columns.find(member).map(|rank| (rank, columns.score(rank)))
            }
            Form::Large(list) => list.rank(member),
        }
    }

    pub fn count_before(&self, cut: Cut) -> usize {
        match (cut, &self.0) {
            (Cut::Start | Cut::BeforeScore(f64::NEG_INFINITY), _) => 0,
            (Cut::End | Cut::AfterScore(f64::INFINITY), _) => self.len(),
            (_, Form::Small(small)) => small.columns().search(0..small.len(), cut),
            (_, Form::Large(list)) => list.count_before(cut),
        }
    }

    /// The ranks of the members between two cuts.
    #[inline]
    pub fn ranks_between(&self, start: Cut, end: Cut) -> Range<usize> {
        let start = self.count_before(start);
        start..self.count_before(end).max(start)
    }

    /// The members with these ranks, which must exist.
    #[inline(always)]
    pub fn range(&self, ranks: Range<usize>, direction: Direction) -> Members<'_> {
        Members(match &self.0 {
            Form::Small(small) => Reader::Small(small.columns(), ranks, direction),
            Form::Large(list) => Reader::Large(list.walk(ranks, direction)),
        })
    }

    pub fn iter(&self) -> Members<'_> {
        self.range(0..self.len(), Direction::Ascending)
    }

    /// The member with this rank, which must exist.
    pub fn at(&self, rank: usize) -> (&[u8], f64) {
        self.range(rank..rank + 1, Direction::Ascending).next().expect("the rank exists")
    }

    /// Like [`super::Table::scan`]. A small set is visited whole and in order.
    pub fn scan<'a>(
        &'a self,
        cursor: u64,
        count: usize,
        mut visit: impl FnMut(&'a [u8], f64),
    ) -> u64 {
        match &self.0 {
            Form::Large(list) if !list.is_listpack => list.scan(cursor, count, visit),
            _ => {
                self.iter().for_each(|(member, score)| visit(member, score));
                0
            }
        }
    }

    /// Adds a member or gives it another score. Returns whether it is new.
    #[cfg(test)]
    pub fn insert(&mut self, member: &[u8], score: f64, limits: Limits) -> bool {
        let len = self.len();
        self.update(member, limits, |_| Some(score));
        self.len() > len
    }

    /// Shows `decide` the member's score, if it has one, and stores the score that it returns.
    #[inline]
    pub fn update(
        &mut self,
        member: &[u8],
        limits: Limits,
        decide: impl FnOnce(Option<f64>) -> Option<f64>,
    ) {
        let (len, is_listpack) = (self.len(), self.is_listpack());
        let fits_listpack = len < limits.len_max && member.len() <= limits.member_len_max;
        let decide = |old: Option<f64>| {
            let is_in_listpack = is_listpack && (fits_listpack || old.is_some());
            decide(old).map(|score| if is_in_listpack { as_in_listpack(score) } else { score })
        };
        match &mut self.0 {
            Form::Large(list) => list.update(member, decide),
            Form::Small(small) => {
                let columns = small.columns();
                let rank = columns.find(member);
                let Some(score) = decide(rank.map(|rank| columns.score(rank))) else { return };
                if let Some(rank) = rank {
                    small.rescore(rank, member, score);
                } else if limits.allow_small(len + 1, columns.bytes.len() + member.len()) {
                    small.insert(member, score);
                } else {
                    self.grow(member, score);
                }
            }
        }
        if is_listpack && !fits_listpack && self.len() > len {
            self.leave_listpack();
        }
    }

    /// Returns whether it was a member.
    #[inline]
    pub fn remove(&mut self, member: &[u8]) -> bool {
        match &mut self.0 {
            Form::Small(small) => {
                let rank = small.columns().find(member);
                rank.map(|rank| small.remove_range(rank..rank + 1)).is_some()
            }
            Form::Large(list) => list.remove(member),
        }
    }

    /// Removes the members with these ranks, which must exist.
    pub fn remove_range(&mut self, ranks: Range<usize>) {
        match &mut self.0 {
            _ if ranks.is_empty() => {}
            Form::Small(small) => small.remove_range(ranks),
            Form::Large(list) => list.remove_range(ranks),
        }
    }

    /// Starts loading members that are about to be looked up one by one.
    #[inline]
    pub fn prefetch_members<'a>(&self, members: impl ExactSizeIterator<Item = &'a [u8]> + Clone) {
        if let (Form::Large(list), 2..) = (&self.0, members.len()) {
            for step in [1, 2] {
                members.clone().for_each(|member| _ = list.prefetch(Some(member), step));
            }
        }
    }

    #[cold]
    fn grow(&mut self, member: &[u8], score: f64) {
        let members: Vec<_> = self.iter().collect();
        let mut list = Skiplist::from_sorted(&members).expect("the members differ");
        list.is_listpack = self.is_listpack();
        list.update(member, |_| Some(score));
        self.0 = Form::Large(list);
    }
}

/// Redis's listpack holds a whole score as an integer, which has no negative zero.
#[inline]
fn as_in_listpack(score: f64) -> f64 {
    score + 0.0
}

impl Data for SortedSet {
    #[inline]
    fn heap_size(&self) -> usize {
        match &self.0 {
            Form::Small(small) => small.heap_size(),
            Form::Large(list) => list.heap_size(),
        }
    }

    fn encoding(&self) -> &'static str {
        if self.is_listpack() { "listpack" } else { "skiplist" }
    }

    #[inline]
    fn is_spent(&self) -> bool {
        self.is_empty()
    }

    #[inline]
    fn prefetch(&self, member: Option<&[u8]>, step: u8) -> bool {
        match &self.0 {
            Form::Small(small) => {
                small.prefetch();
                false
            }
            Form::Large(list) => list.prefetch(member, step),
        }
    }
}

/// Yields members with their scores.
#[derive(Clone)]
pub struct Members<'a>(Reader<'a>);

#[derive(Clone)]
enum Reader<'a> {
    Small(Columns<'a>, Range<usize>, Direction),
    Large(skiplist::Walk<'a>),
}

impl<'a> Iterator for Members<'a> {
    type Item = (&'a [u8], f64);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        match &mut self.0 {
            Reader::Small(columns, ranks, direction) => Some(columns.get(direction.next(ranks)?)),
            Reader::Large(walk) => walk.next(),
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = match &self.0 {
            Reader::Small(_, ranks, _) => ranks.len(),
            Reader::Large(walk) => walk.len(),
        };
        (len, Some(len))
    }
}

impl ExactSizeIterator for Members<'_> {}
