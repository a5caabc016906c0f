//! Intersection, difference and union.
//!
//! Each passes the members of one set through others as through sieves, a batch at a time so that
//! the cache misses overlap. Sets of integers are merged instead. The verbs visit the result in
//! batches; the nouns build it, in the form and order that Redis would give it.

use std::{cmp::Reverse, ops::ControlFlow};

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::{BATCH_LEN, Form, Integers, Large, Limits, Member, Set};
use crate::text::parse_integer;

/// A packed set that is to be searched this often is worth indexing first.
const INDEXED_SEARCH_COUNT_MIN: usize = 16;
/// A union of more sets than this remembers what it has seen, rather than search them all.
const SEARCHED_SET_COUNT_MAX: usize = 3;

type Sets<'a> = SmallVec<[&'a Set; 8]>;

/// Visits the members that are in all of `sets`, in the order of the smallest, until told to stop.
pub fn intersect<'a>(sets: &[&'a Set], visit: impl FnMut(&[Member<'a>]) -> ControlFlow<()>) {
    let mut sets = Sets::from_slice(sets);
    sets.sort_by_key(|set| set.len());
    if let [smallest, others @ ..] = &*sets {
        sift(smallest, others, true, visit);
    }
}

/// Visits the members of the first set that are in none of the others.
pub fn subtract(sets: &[&Set], visit: &mut dyn FnMut(&[Member])) {
    let [first, others @ ..] = sets else { return };
    if is_searching_wasteful(sets) {
        return sift_out(first, &[&table_of(others)], visit);
    }
    let mut others: Sets = others.iter().copied().filter(|set| !set.is_empty()).collect();
    others.sort_by_key(|set| Reverse(set.len()));
    sift_out(first, &others, visit);
}

/// Visits the members that are in any of `sets`, each once.
pub fn unite(sets: &[&Set], visit: &mut dyn FnMut(&[Member])) {
    if let Some(values) = merge_integers(sets) {
        sift_out(&Set(Form::Integers(Integers::from_sorted(&values))), &[], visit);
    } else if sets.len() > SEARCHED_SET_COUNT_MAX {
        sift_out(&table_of(sets), &[], visit);
    } else {
        let mut sets = Sets::from_slice(sets);
        sets.sort_by_key(|set| Reverse(set.len()));
        (0..sets.len()).for_each(|index| sift_out(sets[index], &sets[..index], visit));
    }
}

pub fn intersection(sets: &[&Set], limits: Limits) -> Set {
    if let Some(result) = sift_integers(sets, true, limits) {
        return result;
    }
    let mut members = Vec::new();
    intersect(sets, |batch| {
        members.extend_from_slice(batch);
        ControlFlow::Continue(())
    });
    if members.len() <= limits.integer_count_max
        && let Some(mut values) =
            members.iter().map(|member| parse_integer(member)).collect::<Option<Vec<_>>>()
    {
        values.sort_unstable();
        return Set(Form::Integers(Integers::from_sorted(&values)));
    }
    let mut result = Set::starting_with(b"", members.len(), limits);
    members.chunks(BATCH_LEN).for_each(|batch| result.insert_batch(batch, limits));
    result
}

pub fn difference(sets: &[&Set], limits: Limits) -> Set {
    if let Some(result) = sift_integers(sets, false, limits) {
        return result;
    }
    if is_searching_wasteful(sets) {
        let mut result = union(&sets[..1], limits);
        sets[1..].iter().flat_map(|set| set.iter()).for_each(|member| _ = result.remove(&member));
        return result;
    }
    let mut result = Set::default();
    subtract(sets, &mut |batch| result.insert_batch(batch, limits));
    result
}

pub fn union(sets: &[&Set], limits: Limits) -> Set {
    let mut result = Set::default();
    match merge_integers(sets) {
        Some(values) if values.len() <= limits.integer_count_max => {
            return Set(Form::Integers(Integers::from_sorted(&values)));
        }
        Some(values) => result.make_large(values.len()),
        None if largest_len(sets) > limits.member_count_max.max(limits.integer_count_max) => {
            result.make_large(largest_len(sets));
        }
        None => {}
    }
    sets.iter().for_each(|set| sift_out(set, &[], &mut |batch| result.insert_batch(batch, limits)));
    result
}

impl Set {
    fn insert_batch(&mut self, batch: &[Member], limits: Limits) {
        self.prefetch_members(batch.iter().map(|member| &**member));
        batch.iter().for_each(|member| _ = self.insert(member, limits));
    }
}

/// Whether searching the others for each member of the first costs more than reading all once.
fn is_searching_wasteful(sets: &[&Set]) -> bool {
    let lens = sets.iter().map(|set| set.len()).filter(|len| *len > 0);
    sets.first().is_some_and(|first| first.len() * lens.clone().count() / 2 > lens.sum())
}

fn largest_len(sets: &[&Set]) -> usize {
    sets.iter().map(|set| set.len()).max().unwrap_or(0)
}

/// A union that is only to be searched or listed.
fn table_of(sets: &[&Set]) -> Set {
    let mut large = Large::with_capacity(largest_len(sets));
    let mut insert = |batch: &[Member]| {
        large.prefetch(batch.iter().map(|member| &**member));
        batch.iter().for_each(|member| _ = large.insert(member));
    };
    sets.iter().for_each(|set| sift_out(set, &[], &mut insert));
    Set(Form::Large(Box::new(large)))
}

/// The sorted union, if all sets are in the form for integers.
fn merge_integers(sets: &[&Set]) -> Option<Vec<i64>> {
    let all: SmallVec<[_; 8]> = sets.iter().map(|set| integers(set)).collect::<Option<_>>()?;
    let mut values = Vec::with_capacity(all.iter().map(|integers| integers.len()).sum());
    all.iter().for_each(|integers| values.extend(integers.iter()));
    // The stable sort finds the sorted runs and merges them.
    values.sort();
    values.dedup();
    Some(values)
}

/// The intersection or difference without printing a member, if all sets and the result are in the
/// form for integers.
fn sift_integers(sets: &[&Set], keeps_present: bool, limits: Limits) -> Option<Set> {
    let all: SmallVec<[_; 8]> = sets.iter().map(|set| integers(set)).collect::<Option<_>>()?;
    let (first, others) = all.split_first()?;
    let mut values = (first.len() <= limits.integer_count_max).then(|| first.to_vec())?;
    others.iter().for_each(|other| other.filter(&mut values, keeps_present));
    Some(Set(Form::Integers(Integers::from_sorted(&values))))
}

fn sift_out(source: &Set, others: &[&Set], visit: &mut dyn FnMut(&[Member])) {
    sift(source, others, false, |batch| {
        visit(batch);
        ControlFlow::Continue(())
    });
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
    let mut values = integers(source).map(Integers::to_vec);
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
