//! A map from field names to values, in which each field may have a deadline.
//!
//! A hash starts [`Small`], in one allocation that every operation reads through. Once it outgrows
//! its [`Limits`] it becomes [`Large`], a hash table, and stays so.

mod bulk;
mod large;
mod pair;
mod small;
#[cfg(test)]
mod tests;

use large::Large;
use pair::Pair;
use rand::{Rng, RngExt, seq::IndexedRandom};
use small::Small;
use smallvec::SmallVec;

use super::{Data, packed, prefetch};
use crate::config::Config;

#[derive(Clone)]
pub struct Hash(Form);

#[derive(Clone)]
enum Form {
    Plain(Small<false>),
    Timed(Small<true>),
    Large(Box<Large>),
}

const _: () = assert!(size_of::<Hash>() == 16);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field<'a> {
    pub name: &'a [u8],
    pub value: &'a [u8],
    /// Unix time.
    pub deadline_ms: Option<i64>,
}

impl Field<'_> {
    #[inline]
    pub fn lives_at(&self, time_ms: i64) -> bool {
        self.deadline_ms.is_none_or(|deadline_ms| deadline_ms >= time_ms)
    }
}

/// What becomes of a field's deadline when it is given a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Lifetime {
    Endless,
    Keep,
    Until(i64),
}

impl Lifetime {
    #[inline]
    fn applied_to(self, old_ms: Option<i64>) -> Option<i64> {
        match self {
            Self::Endless => None,
            Self::Keep => old_ms,
            Self::Until(deadline_ms) => Some(deadline_ms),
        }
    }
}

impl From<Option<i64>> for Lifetime {
    fn from(deadline_ms: Option<i64>) -> Self {
        deadline_ms.map_or(Self::Endless, Self::Until)
    }
}

/// How large a hash may be in its small form.
#[derive(Clone, Copy)]
pub struct Limits {
    pub field_count_max: usize,
    pub word_len_max: usize,
}

impl Limits {
    #[inline]
    pub fn of(config: &Config) -> Self {
        Self {
            field_count_max: config.hash_max_listpack_entries,
            word_len_max: config.hash_max_listpack_value,
        }
    }
}

impl Default for Hash {
    fn default() -> Self {
        Self(Form::Plain(Small::default()))
    }
}

impl Hash {
    /// Leaves the small form at once if `count` fields that are about to be set would not fit it.
    #[inline]
    pub fn expect(&mut self, count: usize, limits: Limits) {
        if count > limits.field_count_max {
            self.make_large(count);
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            Form::Plain(small) => small.len(),
            Form::Timed(small) => small.len(),
            Form::Large(large) => large.table.len(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get<'a>(&'a self, name: &'a [u8]) -> Option<Field<'a>> {
        match &self.0 {
            Form::Plain(small) => small.get(name),
            Form::Timed(small) => small.get(name),
            Form::Large(large) => large.table.get(name).map(Pair::field),
        }
    }

    #[inline]
    pub fn value<'a>(&'a self, name: &'a [u8]) -> Option<&'a [u8]> {
        self.get(name).map(|field| field.value)
    }

    /// The value of a field that has not expired by this time.
    #[inline]
    pub fn value_at<'a>(&'a self, name: &'a [u8], time_ms: i64) -> Option<&'a [u8]> {
        self.get(name).filter(|field| field.lives_at(time_ms)).map(|field| field.value)
    }

    /// Fastest when driven by `for_each`.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Field<'_>> {
        let (plain, timed, large) = match &self.0 {
            Form::Plain(small) => (Some(small), None, None),
            Form::Timed(small) => (None, Some(small), None),
            Form::Large(large) => (None, None, Some(large)),
        };
        (plain.into_iter().flat_map(Small::iter))
            .chain(timed.into_iter().flat_map(Small::iter))
            .chain(large.into_iter().flat_map(|large| large.table.iter().map(Pair::field)))
    }

    /// Visits about `count` fields and returns the next cursor, as [`super::Table::scan`] does.
    /// A small hash is visited whole.
    pub fn scan<'a>(&'a self, cursor: u64, count: usize, mut visit: impl FnMut(Field<'a>)) -> u64 {
        if let Form::Large(large) = &self.0 {
            return large.table.scan(cursor, count, |pair| visit(pair.field()));
        }
        self.iter().for_each(visit);
        0
    }

    pub fn random(&self, rng: &mut impl Rng) -> Option<Field<'_>> {
        match &self.0 {
            Form::Large(large) => large.table.random(rng).map(|slot| large.table[slot].field()),
            _ => self.iter().nth(rng.random_range(0..self.len().max(1))),
        }
    }

    /// Picks fields without end, each drawn on its own in constant time.
    pub fn draws(&self, rng: &mut impl Rng) -> impl Iterator<Item = Field<'_>> {
        let listed: Vec<_> = self.packed().into_iter().flat_map(|_| self.iter()).collect();
        std::iter::from_fn(move || listed.choose(rng).copied().or_else(|| self.random(rng)))
    }

    /// Picks `count` different fields, or all of them if there are no more.
    pub fn sample(&self, count: usize, rng: &mut impl Rng) -> Vec<Field<'_>> {
        match &self.0 {
            Form::Large(large) => {
                large.table.sample(count, rng).into_iter().map(Pair::field).collect()
            }
            _ => packed::sample(self.iter(), self.len(), count, rng),
        }
    }

    /// Returns whether the field is new.
    #[inline]
    pub fn set(&mut self, name: &[u8], value: &[u8], lifetime: Lifetime, limits: Limits) -> bool {
        if self.packed().is_some_and(|packed| {
            name.len().max(value.len()) > limits.word_len_max
                || !packed.has_room_for(name.len() + value.len())
        }) {
            self.make_large(0);
        }
        if let Lifetime::Until(_) = lifetime {
            self.allow_deadlines();
        }
        let is_new = match &mut self.0 {
            Form::Plain(small) => small.set(name, value),
            Form::Timed(small) => small.set(name, value, lifetime),
            Form::Large(large) => return large.set(name, value, lifetime),
        };
        self.expect(self.len(), limits);
        is_new
    }

    /// Does nothing to a missing field.
    pub fn set_deadline(&mut self, name: &[u8], deadline_ms: Option<i64>) {
        if deadline_ms.is_some() {
            self.allow_deadlines();
        }
        match &mut self.0 {
            Form::Plain(_) => {}
            Form::Timed(small) => {
                if let Some(field) = small.get(name) {
                    let value = SmallVec::<[u8; 64]>::from_slice(field.value);
                    small.set(name, &value, deadline_ms.into());
                }
            }
            Form::Large(large) => large.set_deadline(name, deadline_ms),
        }
    }

    /// Changes to a form that can hold deadlines.
    pub fn allow_deadlines(&mut self) {
        if let Form::Plain(small) = &self.0 {
            self.0 = Form::Timed(small.to_timed());
        }
    }

    /// Returns whether there was such a field.
    #[inline]
    pub fn remove(&mut self, name: &[u8]) -> bool {
        match &mut self.0 {
            Form::Plain(small) => small.remove(name),
            Form::Timed(small) => small.remove(name),
            Form::Large(large) => large.remove(name),
        }
    }

    /// Whether more than about `count` fields have expired. A small hash never has many.
    pub fn has_more_due_than(&self, count: usize, now_ms: i64) -> bool {
        matches!(&self.0, Form::Large(large) if large.has_more_due_than(count, now_ms))
    }

    /// Removes those of the fields whose deadlines are before `now_ms`, reporting each.
    pub fn expire_named(&mut self, names: &[&[u8]], now_ms: i64, removed: &mut dyn FnMut(&[u8])) {
        for name in names {
            if self.get(name).is_some_and(|field| !field.lives_at(now_ms)) {
                self.remove(name);
                removed(name);
            }
        }
    }

    /// Starts loading a few dozen fields that are about to be used one by one.
    #[inline]
    pub fn prefetch_fields<'a>(&self, names: impl Iterator<Item = &'a [u8]>) {
        if let Form::Large(large) = &self.0 {
            let hashes: SmallVec<[u32; 32]> = names.map(|name| large.table.hash(name)).collect();
            hashes.iter().for_each(|hash| large.table.prefetch_bucket(*hash));
            hashes.iter().for_each(|hash| _ = large.table.prefetch_item(*hash));
        }
    }

    #[inline]
    fn packed(&self) -> Option<&super::Packed> {
        match &self.0 {
            Form::Plain(Small(packed)) | Form::Timed(Small(packed)) => Some(packed),
            Form::Large(_) => None,
        }
    }

    #[cold]
    fn make_large(&mut self, capacity: usize) {
        if self.packed().is_some() {
            let mut large = Large::with_capacity(capacity.max(self.len()));
            self.iter().for_each(|it| _ = large.set(it.name, it.value, it.deadline_ms.into()));
            self.0 = Form::Large(Box::new(large));
        }
    }
}

impl Data for Hash {
    #[inline]
    fn heap_size(&self) -> usize {
        match &self.0 {
            Form::Plain(Small(packed)) | Form::Timed(Small(packed)) => packed.heap_size(),
            Form::Large(large) => large.heap_size(),
        }
    }

    fn encoding(&self) -> &'static str {
        match self.0 {
            Form::Plain(_) => "listpack",
            Form::Timed(_) => "listpackex",
            Form::Large(_) => "hashtable",
        }
    }

    #[inline]
    fn is_spent(&self) -> bool {
        self.is_empty()
    }

    #[inline]
    fn prefetch(&self, name: Option<&[u8]>, step: u8) -> bool {
        match (&self.0, name) {
            (Form::Plain(Small(packed)) | Form::Timed(Small(packed)), _) => packed.prefetch(),
            (Form::Large(large), None) => prefetch(&raw const **large),
            (Form::Large(large), Some(name)) if step == 0 => {
                large.table.prefetch_bucket(large.table.hash(name));
                return true;
            }
            (Form::Large(large), Some(name)) => {
                large.table.prefetch_item(large.table.hash(name));
            }
        }
        false
    }

    #[inline]
    fn next_field_deadline(&self) -> Option<i64> {
        match &self.0 {
            Form::Plain(_) => None,
            Form::Timed(small) => small.iter().next()?.deadline_ms,
            Form::Large(large) => large.next_deadline_ms(),
        }
    }

    fn expire_fields(&mut self, now_ms: i64, count_max: usize, removed: &mut dyn FnMut(&[u8])) {
        match &mut self.0 {
            Form::Plain(_) => {}
            Form::Timed(small) => small.expire(now_ms, count_max, removed),
            Form::Large(large) => large.expire(now_ms, count_max, removed),
        }
    }
}
