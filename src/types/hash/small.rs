//! The small form of a hash: its fields one after another in a [`Packed`].
//!
//! ```text
//! plain:  | name | value | name | value | ...                        in order of insertion
//! timed:  | name | value | deadline | name | value | (empty) | ...   earliest deadline first
//! ```
//!
//! A field costs 2 bytes beside its contents. From the first deadline on the hash is timed: every
//! field costs a byte more, and a deadline 8. Both orders are those that Redis shows.

use super::{Field, Lifetime};
use crate::types::{
    Packed,
    packed::{Items, Position},
};

#[derive(Clone, Default)]
pub struct Small<const IS_TIMED: bool>(pub Packed);

impl<const IS_TIMED: bool> Small<IS_TIMED> {
    const ITEMS_PER_FIELD: usize = if IS_TIMED { 3 } else { 2 };

    #[inline]
    pub fn len(&self) -> usize {
        self.0.len() / Self::ITEMS_PER_FIELD
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Field<'_>> {
        let mut items = self.0.iter();
        std::iter::from_fn(move || Self::read(items.next()?, &mut items))
    }

    #[inline]
    pub fn get<'a>(&'a self, name: &'a [u8]) -> Option<Field<'a>> {
        Self::read(name, &mut self.find(name)?.1)
    }

    #[inline]
    pub fn remove(&mut self, name: &[u8]) -> bool {
        let Some((start, _)) = self.find(name) else { return false };
        self.0.splice(start, Self::ITEMS_PER_FIELD, &[]);
        true
    }

    #[inline(always)]
    fn find(&self, name: &[u8]) -> Option<(Position, Items<'_>)> {
        if IS_TIMED { self.0.find::<3>(name) } else { self.0.find::<2>(name) }
    }

    /// Reads the items that follow a name.
    #[inline]
    fn read<'a>(name: &'a [u8], items: &mut Items<'a>) -> Option<Field<'a>> {
        let value = items.next()?;
        let deadline = if IS_TIMED { items.next()?.first_chunk() } else { None };
        Some(Field { name, value, deadline_ms: deadline.copied().map(i64::from_le_bytes) })
    }
}

impl Small<false> {
    /// Returns whether the field is new.
    #[inline]
    pub fn set(&mut self, name: &[u8], value: &[u8]) -> bool {
        let found = self.find(name).map(|(_, items)| items.position());
        match found {
            Some(position) => self.0.replace(position, value),
            None => self.0.push(&[name, value]),
        }
        found.is_none()
    }

    pub fn to_timed(&self) -> Small<true> {
        let items: Vec<_> = self.iter().flat_map(|field| [field.name, field.value, &[]]).collect();
        let mut timed = Small::default();
        timed.0.push(&items);
        timed
    }
}

impl Small<true> {
    /// Returns whether the field is new.
    pub fn set(&mut self, name: &[u8], value: &[u8], lifetime: Lifetime) -> bool {
        let Some((start, mut items)) = self.find(name) else {
            self.insert(name, value, lifetime.applied_to(None));
            return true;
        };
        let value_position = items.position();
        let old_ms = Self::read(name, &mut items).and_then(|field| field.deadline_ms);
        if lifetime == Lifetime::Keep || (lifetime == Lifetime::Endless && old_ms.is_none()) {
            self.0.replace(value_position, value);
        } else {
            self.0.splice(start, Self::ITEMS_PER_FIELD, &[]);
            self.insert(name, value, lifetime.applied_to(old_ms));
        }
        false
    }

    /// Removes up to `count_max` fields whose deadlines are before `now_ms`, reporting each.
    pub fn expire(&mut self, now_ms: i64, count_max: usize, removed: &mut dyn FnMut(&[u8])) {
        let due = self.iter().take_while(|field| field.deadline_ms.is_some_and(|ms| ms < now_ms));
        let count = due.take(count_max).map(|field| removed(field.name)).count();
        self.0.splice(self.0.iter().position(), count * Self::ITEMS_PER_FIELD, &[]);
    }

    /// A field goes before those with the same deadline, and last if it has none.
    fn insert(&mut self, name: &[u8], value: &[u8], deadline_ms: Option<i64>) {
        let Some(deadline_ms) = deadline_ms else { return self.0.push(&[name, value, &[]]) };
        let mut items = self.0.iter();
        let mut position = items.position();
        while let Some(field) = items.next().and_then(|name| Self::read(name, &mut items))
            && field.deadline_ms.is_some_and(|other_ms| other_ms < deadline_ms)
        {
            position = items.position();
        }
        self.0.splice(position, 0, &[name, value, &deadline_ms.to_le_bytes()]);
    }
}
