//! Intersection, difference and union.
//!
//! The first two pass the members of one set through the others as through sieves, a batch at a
//! time so that the cache misses overlap. Sets of integers are merged instead.

use std::ops::ControlFlow;

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::{Form, Integers, Limits, Member, Set};
use crate::text::parse_integer;

const BATCH_LEN: usize = 32;
/// A packed set that is to be searched this often is worth indexing first.
const INDEXED_SEARCH_COUNT_MIN: usize = 16;

/// Visits the members that are in all of `sets`, in the order of the smallest, until told to stop.
pub fn intersect<'a>(sets: &mut [&'a Set], visit: impl FnMut(&[Member<'a>]) -> ControlFlow<()>) {
    sets.sort_by_key(|set| set.len());
    if let [smallest, others @ ..] = sets {
        sift(smallest, others, true, visit);
    }
}

/// Visits the members of `first` that are in none of `others`.
pub fn subtract<'a>(first: &'a Set, others: &[&Set], mut visit: impl FnMut(&[Member<'a>])) {
    // A search in each of many small sets would cost more than reading them all once.
    let others_len: usize = others.iter().map(|set| set.len()).sum();
    let united;
    let mut others: SmallVec<[&Set; 8]> =
        if first.len().saturating_mul(others.len()) / 4 > others_len {
            united = unite(others, UNPACKED);
            smallvec::smallvec![&united]
        } else {
            others.into()
        };
    others.sort_by_key(|set| std::cmp::Reverse(set.len()));
    sift(first, &others, false, |batch| {
        visit(batch);
        ControlFlow::Continue(())
    });
}

/// For a set that is only searched or listed, never stored.
pub const UNPACKED: Limits =
    Limits { integer_count_max: Integers::LEN_MAX, member_count_max: 0, member_len_max: 0 };

pub fn unite(sets: &[&Set], limits: Limits) -> Set {
    if let Some(all) = sets.iter().map(|set| integers(set)).collect::<Option<Vec<_>>>() {
        let mut values: Vec<_> = all.into_iter().flat_map(Integers::iter).collect();
        values.sort();
        values.dedup();
        if values.len() <= limits.integer_count_max {
            return Set(Form::Integers(Integers::from_sorted(&values)));
        }
    }
    let largest_len = sets.iter().map(|set| set.len()).max().unwrap_or(0);
    let mut union = Set::default();
    if largest_len > limits.member_count_max.max(limits.integer_count_max)
        || limits.member_count_max == 0
    {
        union.make_large(largest_len);
    }
    for set in sets {
        sift(set, &[], true, |batch| {
            union.extend(batch, limits);
            ControlFlow::Continue(())
        });
    }
    union
}

impl Set {
    /// Adds a batch of a few dozen members.
    pub fn extend(&mut self, batch: &[Member], limits: Limits) {
        self.prefetch_members(batch.iter().map(|member| &**member));
        batch.iter().for_each(|member| _ = self.insert(member, limits));
    }

    /// A set of these members, which must differ, in the leanest form that holds them all.
    pub fn of_distinct(members: &[Member], limits: Limits) -> Self {
        if members.len() <= limits.integer_count_max
            && let Some(mut values) =
                members.iter().map(|member| parse_integer(member)).collect::<Option<Vec<_>>>()
        {
            values.sort_unstable();
            return Self(Form::Integers(Integers::from_sorted(&values)));
        }
        let mut set = Self::starting_with(b"", members.len(), limits);
        members.chunks(BATCH_LEN).for_each(|batch| set.extend(batch, limits));
        set
    }
}

fn integers(set: &Set) -> Option<&Integers> {
    if let Form::Integers(integers) = &set.0 { Some(integers) } else { None }
}

/// Visits in batches the members of `source` that are in every one of `others`, or in none.
fn sift<'a>(
    source: &'a Set,
    others: &[&Set],
    keeps_present: bool,
    mut visit: impl FnMut(&[Member<'a>]) -> ControlFlow<()>,
) {
    let mut values = integers(source).map(|integers| integers.iter().collect::<Vec<_>>());
    let mut sieves = SmallVec::<[Sieve; 4]>::new();
    for other in others {
        match (&mut values, integers(other)) {
            (Some(values), Some(other)) => other.filter(values, keeps_present),
            _ => sieves.push(Sieve::new(other, source.len())),
        }
    }
    let mut batch = Vec::with_capacity(BATCH_LEN);
    let mut flush = |batch: &mut Vec<Member<'a>>| {
        sieves.iter().for_each(|sieve| sieve.filter(batch, keeps_present));
        let flow = visit(batch);
        batch.clear();
        flow
    };
    let add = |member| {
        batch.push(member);
        if batch.len() == BATCH_LEN { flush(&mut batch) } else { ControlFlow::Continue(()) }
    };
    let flow = match values {
        Some(values) => values.into_iter().map(Member::from).try_for_each(add),
        None => source.iter().try_for_each(add),
    };
    if flow.is_continue() {
        _ = flush(&mut batch);
    }
}

enum Sieve<'a> {
    Direct(&'a Set),
    Indexed(HashSet<&'a [u8]>),
}

impl<'a> Sieve<'a> {
    fn new(set: &'a Set, search_count: usize) -> Self {
        match &set.0 {
            Form::Packed(packed) if search_count.min(set.len()) >= INDEXED_SEARCH_COUNT_MIN => {
                let mut index = HashSet::with_capacity(packed.len());
                index.extend(packed.iter());
                Self::Indexed(index)
            }
            _ => Self::Direct(set),
        }
    }

    fn filter(&self, batch: &mut Vec<Member>, keeps_present: bool) {
        match self {
            Self::Direct(Set(Form::Large(large))) => {
                let mut hashes = large.prefetch(batch.iter().map(|member| &**member)).into_iter();
                batch.retain(|member| {
                    let found = hashes.next().and_then(|hash| large.table.find(hash, member));
                    found.is_some() == keeps_present
                });
            }
            Self::Direct(set) => batch.retain(|member| set.contains(member) == keeps_present),
            Self::Indexed(index) => batch.retain(|it| index.contains(&**it) == keeps_present),
        }
    }
}
