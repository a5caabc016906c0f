//! A set of byte strings, in the leanest of three forms that its [`Limits`] allow: sorted
//! [`Integers`], a [`Packed`] list in order of insertion, or a [`Large`] hash table. It never
//! returns to an earlier form.

pub mod algebra;
mod bulk;
mod integers;
mod large;
mod member;
#[cfg(test)]
mod tests;

use integers::Integers;
use large::{Large, SHORT_LEN_MAX};
pub use member::Member;
use rand::{Rng, RngExt, seq::IndexedRandom};

use super::{Data, Keyed, Packed, packed, prefetch};
use crate::{config::Config, text::parse_integer};

/// How many members are worth prefetching together.
pub const BATCH_LEN: usize = 32;

#[derive(Clone)]
pub struct Set(Form);

#[derive(Clone)]
enum Form {
    Integers(Integers),
    Packed(Packed),
    Large(Box<Large>),
}

const _: () = assert!(size_of::<Set>() == 16);

/// How large a set may be in its small forms.
#[derive(Clone, Copy)]
pub struct Limits {
    pub integer_count_max: usize,
    pub member_count_max: usize,
    pub member_len_max: usize,
}

impl Limits {
    #[inline]
    pub fn of(config: &Config) -> Self {
        Self {
            integer_count_max: config.set_max_intset_entries.min(Integers::LEN_MAX),
            member_count_max: config.set_max_listpack_entries,
            member_len_max: config.set_max_listpack_value,
        }
    }
}

impl Default for Set {
    fn default() -> Self {
        Self(Form::Integers(Integers::default()))
    }
}

impl Set {
    /// An empty set in the right form for `len` members, judging by the first.
    pub fn starting_with(first: &[u8], len: usize, limits: Limits) -> Self {
        if len <= limits.integer_count_max && parse_integer(first).is_some() {
            Self::default()
        } else if len <= limits.member_count_max {
            Self(Form::Packed(Packed::default()))
        } else {
            Self(Form::Large(Box::new(Large::with_capacity(len))))
        }
    }

    /// Leaves a small form at once if `count` members that are about to be added would not fit it.
    #[inline]
    pub fn expect(&mut self, count: usize, limits: Limits) {
        match self.0 {
            Form::Integers(_) if count > limits.integer_count_max => self.make_large(count),
            Form::Packed(_) if count > limits.member_count_max => self.make_large(count),
            _ => {}
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            Form::Integers(integers) => integers.len(),
            Form::Packed(packed) => packed.len(),
            Form::Large(large) => large.table.len(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn contains(&self, member: &[u8]) -> bool {
        match &self.0 {
            Form::Integers(integers) => {
                parse_integer(member).is_some_and(|it| integers.contains(it))
            }
            Form::Packed(packed) => packed.find::<1>(member).is_some(),
            Form::Large(large) => large.table.get(member).is_some(),
        }
    }

    /// Fastest when driven by `for_each`.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Member<'_>> {
        let (integers, packed, large) = match &self.0 {
            Form::Integers(integers) => (Some(integers), None, None),
            Form::Packed(packed) => (None, Some(packed), None),
            Form::Large(large) => (None, None, Some(large)),
        };
        let stored = (packed.into_iter().flat_map(Packed::iter))
            .chain(large.into_iter().flat_map(|large| large.table.iter().map(Keyed::key)));
        let printed = integers.into_iter().flat_map(Integers::iter).map(Member::from);
        printed.chain(stored.map(Member::Stored))
    }

    /// Visits about `count` members and returns the next cursor, as [`super::Table::scan`] does.
    /// A small set is visited whole.
    pub fn scan<'a>(&'a self, cursor: u64, count: usize, mut visit: impl FnMut(Member<'a>)) -> u64 {
        if let Form::Large(large) = &self.0 {
            return large.table.scan(cursor, count, |item| visit(Member::Stored(item.key())));
        }
        self.iter().for_each(visit);
        0
    }

    pub fn random(&self, rng: &mut impl Rng) -> Option<Member<'_>> {
        match &self.0 {
            _ if self.is_empty() => None,
            Form::Integers(integers) => Some(integers.get(rng.random_range(0..self.len())).into()),
            Form::Packed(packed) => {
                packed.iter().nth(rng.random_range(0..self.len())).map(Member::Stored)
            }
            Form::Large(large) => {
                large.table.random(rng).map(|slot| Member::Stored(large.table[slot].key()))
            }
        }
    }

    /// Picks members without end, each drawn on its own in constant time.
    pub fn draws(&self, rng: &mut impl Rng) -> impl Iterator<Item = Member<'_>> {
        let listed = if let Form::Packed(_) = self.0 { self.iter().collect() } else { Vec::new() };
        std::iter::from_fn(move || listed.choose(rng).copied().or_else(|| self.random(rng)))
    }

    /// Picks `count` different members, or all of them if there are no more.
    pub fn sample(&self, count: usize, rng: &mut impl Rng) -> Vec<Member<'_>> {
        match &self.0 {
            Form::Integers(integers) if count < self.len() => {
                let indices = rand::seq::index::sample(rng, self.len(), count);
                indices.into_iter().map(|index| integers.get(index).into()).collect()
            }
            Form::Large(large) => {
                let items = large.table.sample(count, rng);
                items.into_iter().map(|item| Member::Stored(item.key())).collect()
            }
            _ => packed::sample(self.iter(), self.len(), count, rng),
        }
    }

    /// Removes a random member, after showing it to `popped`.
    pub fn pop(&mut self, rng: &mut impl Rng, popped: impl FnOnce(&[u8])) {
        let len = self.len();
        match &mut self.0 {
            _ if len == 0 => {}
            Form::Integers(integers) => {
                let value = integers.get(rng.random_range(0..len));
                integers.remove(value);
                popped(&Member::from(value));
            }
            Form::Packed(packed) => {
                let mut items = packed.iter();
                items.by_ref().take(rng.random_range(0..len)).for_each(drop);
                let position = items.position();
                popped(items.next().unwrap_or_default());
                packed.splice(position, 1, &[]);
            }
            Form::Large(large) => {
                if let Some(slot) = large.table.random(rng) {
                    popped(large.remove_at(slot).key());
                }
            }
        }
    }

    /// Returns whether the member is new.
    #[inline]
    pub fn insert(&mut self, member: &[u8], limits: Limits) -> bool {
        match &mut self.0 {
            Form::Large(large) => return large.insert(member),
            Form::Integers(integers) => {
                if let Some(value) = parse_integer(member) {
                    let is_new = integers.insert(value);
                    if is_new {
                        self.expect(self.len(), limits);
                    }
                    return is_new;
                }
                self.make_packed(limits);
            }
            Form::Packed(packed) if packed.find::<1>(member).is_some() => return false,
            Form::Packed(_) => {}
        }
        match &mut self.0 {
            Form::Packed(packed)
                if packed.len() < limits.member_count_max
                    && member.len() <= limits.member_len_max
                    && packed.has_room_for(member.len()) =>
            {
                packed.push(&[member]);
                true
            }
            _ => {
                self.make_large(self.len() + 1);
                self.insert(member, limits)
            }
        }
    }

    /// Returns whether there was such a member.
    #[inline]
    pub fn remove(&mut self, member: &[u8]) -> bool {
        match &mut self.0 {
            Form::Integers(integers) => parse_integer(member).is_some_and(|it| integers.remove(it)),
            Form::Packed(packed) => {
                let position = packed.find::<1>(member).map(|(position, _)| position);
                position.map(|position| packed.splice(position, 1, &[])).is_some()
            }
            Form::Large(large) => large.remove(member),
        }
    }

    /// Starts loading a batch of members that are about to be used one by one.
    #[inline]
    pub fn prefetch_members<'a>(&self, members: impl Iterator<Item = &'a [u8]>) {
        if let Form::Large(large) = &self.0 {
            large.prefetch(members);
        }
    }

    /// Does nothing if the members would not fit.
    #[cold]
    fn make_packed(&mut self, limits: Limits) {
        let fits = |member: Member| member.len() <= limits.member_len_max;
        if self.len() < limits.member_count_max && self.iter().all(fits) {
            let mut packed = Packed::default();
            self.iter().for_each(|member| packed.push(&[&member]));
            self.0 = Form::Packed(packed);
        }
    }

    #[cold]
    fn make_large(&mut self, capacity: usize) {
        let mut large = Large::with_capacity(capacity.max(self.len()));
        self.iter().for_each(|member| _ = large.insert(&member));
        self.0 = Form::Large(Box::new(large));
    }
}

impl Data for Set {
    #[inline]
    fn heap_size(&self) -> usize {
        match &self.0 {
            Form::Integers(integers) => integers.0.heap_size(),
            Form::Packed(packed) => packed.heap_size(),
            Form::Large(large) => large.heap_size(),
        }
    }

    fn encoding(&self) -> &'static str {
        match self.0 {
            Form::Integers(_) => "intset",
            Form::Packed(_) => "listpack",
            Form::Large(_) => "hashtable",
        }
    }

    #[inline]
    fn is_spent(&self) -> bool {
        self.is_empty()
    }

    #[inline]
    fn prefetch(&self, member: Option<&[u8]>, step: u8) -> bool {
        match (&self.0, member) {
            (Form::Integers(integers), _) => integers.prefetch(),
            (Form::Packed(packed), _) => packed.prefetch(),
            (Form::Large(large), None) => prefetch(&raw const **large),
            (Form::Large(large), Some(member)) if step == 0 => {
                large.table.prefetch_bucket(large.table.hash(member));
                return member.len() > SHORT_LEN_MAX;
            }
            (Form::Large(large), Some(member)) => {
                large.table.prefetch_item(large.table.hash(member));
            }
        }
        false
    }
}
