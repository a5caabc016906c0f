//! Union, intersection and difference. The results are in no particular order.

use std::hash::BuildHasher;

use hashbrown::{HashTable, hash_table::Entry};
use smallvec::SmallVec;

use super::SortedSet;
use crate::types::{Set, set::Member};

/// How many members are looked up together, so that their cache misses overlap.
const BATCH_LEN: usize = 32;

pub type Scored<'a> = (Member<'a>, f64);
type Batch<'a> = SmallVec<[Scored<'a>; BATCH_LEN]>;

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Missing,
    Sorted(&'a SortedSet),
    /// Each member has the score 1.
    Plain(&'a Set),
}

pub struct Operand<'a> {
    pub source: Source<'a>,
    pub weight: f64,
}

/// How a member's weighted scores become one.
#[derive(Clone, Copy, PartialEq)]
pub enum Aggregate {
    Sum,
    Min,
    Max,
    /// The sum of the weights alone.
    Count,
}

impl Aggregate {
    /// Infinity times zero gives NaN.
    #[inline]
    fn weigh(self, score: f64, weight: f64) -> f64 {
        if self == Self::Count { weight } else { score * weight }
    }

    #[inline]
    fn fold(self, total: &mut f64, weighted: f64) {
        match self {
            Self::Sum | Self::Count => *total = zero_for_nan(*total + weighted),
            Self::Min if weighted < *total => *total = weighted,
            Self::Max if weighted > *total => *total = weighted,
            Self::Min | Self::Max => {}
        }
    }
}

#[inline]
fn zero_for_nan(score: f64) -> f64 {
    if score.is_nan() { 0.0 } else { score }
}

impl<'a> Source<'a> {
    fn len(self) -> usize {
        match self {
            Self::Missing => 0,
            Self::Sorted(set) => set.len(),
            Self::Plain(set) => set.len(),
        }
    }

    fn members(self) -> impl Iterator<Item = Scored<'a>> {
        let (sorted, plain) = match self {
            Self::Missing => (None, None),
            Self::Sorted(set) => (Some(set.iter()), None),
            Self::Plain(set) => (None, Some(set.iter())),
        };
        let sorted =
            sorted.into_iter().flatten().map(|(member, score)| (Member::Stored(member), score));
        sorted.chain(plain.into_iter().flatten().map(|member| (member, 1.0)))
    }

    /// Keeps the members for which `keep` returns true, given their total and their score here.
    fn sift(self, batch: &mut Batch, mut keep: impl FnMut(&mut f64, Option<f64>) -> bool) {
        let members = batch.iter().map(|(member, _)| &**member);
        match self {
            Self::Missing => batch.retain(|(_, total)| keep(total, None)),
            Self::Sorted(set) => {
                set.prefetch_members(members);
                batch.retain(|(member, total)| keep(total, set.score(member)));
            }
            Self::Plain(set) => {
                set.prefetch_members(members);
                batch.retain(|(member, total)| keep(total, set.contains(member).then_some(1.0)));
            }
        }
    }

    fn batches(self) -> impl Iterator<Item = Batch<'a>> {
        let mut members = self.members();
        (0..self.len().div_ceil(BATCH_LEN)).map(move |_| members.by_ref().take(BATCH_LEN).collect())
    }
}

/// Rounding makes a sum depend on its order, and Redis goes from the smallest set to the largest.
fn order_by_len(operands: &mut [Operand]) {
    operands.sort_by_key(|operand| operand.source.len());
}

pub fn union<'a>(operands: &mut [Operand<'a>], aggregate: Aggregate) -> Vec<Scored<'a>> {
    order_by_len(operands);
    let mut totals =
        Totals::with_capacity(operands.last().map_or(0, |largest| largest.source.len()));
    for Operand { source, weight } in operands {
        source.members().for_each(|(member, score)| {
            totals.add(member, zero_for_nan(aggregate.weigh(score, *weight)), aggregate);
        });
    }
    totals.members
}

pub fn intersection<'a>(operands: &mut [Operand<'a>], aggregate: Aggregate) -> Vec<Scored<'a>> {
    common(operands, aggregate).flatten().collect()
}

/// The size of the intersection, or `limit` if that is less.
pub fn count_common(operands: &mut [Operand], limit: usize) -> usize {
    common(operands, Aggregate::Count).flatten().take(limit).count()
}

fn common<'a>(
    operands: &mut [Operand<'a>],
    aggregate: Aggregate,
) -> impl Iterator<Item = Batch<'a>> {
    order_by_len(operands);
    let (smallest, others) = operands.split_first().expect("there is an operand");
    smallest.source.batches().map(move |mut batch| {
        for (_, score) in &mut batch {
            *score = zero_for_nan(aggregate.weigh(*score, smallest.weight));
        }
        for other in others {
            if batch.is_empty() {
                break;
            }
            other.source.sift(&mut batch, |total, score| {
                score
                    .map(|score| aggregate.fold(total, aggregate.weigh(score, other.weight)))
                    .is_some()
            });
        }
        batch
    })
}

pub fn difference<'a>(operands: &[Operand<'a>]) -> Vec<Scored<'a>> {
    let (first, others) = operands.split_first().expect("there is an operand");
    // Many small sets are merged first, or each would be asked about every member.
    let is_small = |source: &Source| others.len() > 2 && source.len() < first.source.len();
    let (small, large): (SmallVec<[_; 8]>, SmallVec<[_; 8]>) =
        others.iter().map(|other| other.source).partition(is_small);
    let mut unwanted = Totals::with_capacity(0);
    for (member, _) in small.into_iter().flat_map(Source::members) {
        unwanted.add(member, 0.0, Aggregate::Min);
    }
    let mut members = Vec::new();
    for mut batch in first.source.batches() {
        batch.retain(|(member, _)| !unwanted.contains(member));
        large.iter().for_each(|other| other.sift(&mut batch, |_, score| score.is_none()));
        members.extend(batch);
    }
    members
}

/// Members in the order that they were first seen, which is often nearly the sorted one.
struct Totals<'a> {
    members: Vec<Scored<'a>>,
    /// Each member's position, and enough of its hash for the table to grow without reading it.
    positions: HashTable<(u32, u32)>,
    hasher: foldhash::fast::RandomState,
}

impl<'a> Totals<'a> {
    fn with_capacity(len: usize) -> Self {
        Self {
            members: Vec::with_capacity(len),
            positions: HashTable::with_capacity(len),
            hasher: Default::default(),
        }
    }

    #[inline]
    fn add(&mut self, member: Member<'a>, weighted: f64, aggregate: Aggregate) {
        let hash = self.hasher.hash_one(&*member) as u32;
        let is_member = |(position, _): &(u32, u32)| *self.members[*position as usize].0 == *member;
        match self.positions.entry(widen(hash), is_member, |(_, hash)| widen(*hash)) {
            Entry::Occupied(found) => {
                aggregate.fold(&mut self.members[found.get().0 as usize].1, weighted)
            }
            Entry::Vacant(vacant) => {
                vacant.insert((self.members.len() as u32, hash));
                self.members.push((member, weighted));
            }
        }
    }

    #[inline]
    fn contains(&self, member: &[u8]) -> bool {
        let is_member = |(position, _): &(u32, u32)| *self.members[*position as usize].0 == *member;
        !self.members.is_empty()
            && self.positions.find(widen(self.hasher.hash_one(member) as u32), is_member).is_some()
    }
}

/// The table reads both ends of a 64-bit hash.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
