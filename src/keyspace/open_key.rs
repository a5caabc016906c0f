//! The door for writes: a key that has been looked up in order to change it.
//!
//! Every change takes the event that describes it, and keeps the timers, the memory count and the
//! journal right, so a command cannot forget any of them.

use super::{
    Database, Entry, Event, State, Stored, StringRef, Value, Writer, entry::Timer,
    totals::Footprint,
};
use crate::{
    resp::Result,
    types::{Text, table::Slot},
};

/// What becomes of a key's deadline when its value is replaced.
#[derive(Clone, Copy, PartialEq)]
pub enum Expiry {
    Never,
    Keep,
    At(i64),
}

impl From<Option<i64>> for Expiry {
    fn from(deadline_ms: Option<i64>) -> Self {
        deadline_ms.map_or(Self::Never, Self::At)
    }
}

pub struct OpenKey<'a> {
    pub(super) database: &'a mut Database,
    pub(super) state: &'a mut State,
    pub(super) db: usize,
    pub(super) key: &'a [u8],
    pub(super) hash: u32,
    pub(super) slot: Option<Slot>,
}

impl<'a> OpenKey<'a> {
    #[inline]
    pub fn exists(&self) -> bool {
        self.slot.is_some()
    }

    #[inline(always)]
    pub fn entry(&self) -> Option<&Entry> {
        self.slot.map(|slot| &self.database.table[slot])
    }

    #[inline]
    pub fn get<T: Stored>(&self) -> Result<Option<&T>> {
        self.entry().map(Entry::get).transpose()
    }

    #[inline(always)]
    pub fn string(&self) -> Result<Option<StringRef<'_>>> {
        self.entry().map(Entry::string).transpose()
    }

    #[inline]
    pub fn deadline_ms(&self) -> Option<i64> {
        self.entry()?.deadline_ms()
    }

    /// Edits the value in place, if there is one.
    #[inline(always)]
    pub fn edit<T: Stored>(mut self, event: Event) -> Result<Option<Writer<'a, T>>> {
        let Some(entry) = self.entry() else { return Ok(None) };
        match entry.inline() {
            Some(bytes) if T::TYPE_NAME == Text::TYPE_NAME => {
                self.install(
                    Entry::with_value(self.key, Value::Text(bytes.to_vec().into())),
                    Expiry::Keep,
                );
            }
            _ => _ = entry.get::<T>()?,
        }
        Ok(Some(Writer::new(self, event, false)))
    }

    /// Edits the value in place, starting from `create()` if there is none.
    #[inline(always)]
    pub fn edit_or_else<T: Stored>(
        mut self,
        event: Event,
        create: impl FnOnce() -> T,
    ) -> Result<Writer<'a, T>> {
        if self.exists() {
            return Ok(self.edit(event)?.expect("the key exists"));
        }
        self.install(Entry::with_value(self.key, create().into_value()), Expiry::Never);
        Ok(Writer::new(self, event, true))
    }

    /// Replaces whatever the key holds with a string.
    #[inline(always)]
    pub fn set_string(&mut self, string: &[u8], expiry: Expiry, event: Event) {
        self.announce_replacement(Text::TYPE_NAME);
        self.write_string(string, expiry);
        self.changed(event, 1);
    }

    /// Gives a string key its next value, as INCR does: the deadline stays.
    #[inline(always)]
    pub fn update_string(&mut self, string: &[u8], event: Event) {
        if !self.exists() {
            self.announce(Event::NEW);
        }
        self.write_string(string, Expiry::Keep);
        self.changed(event, 1);
    }

    /// Replaces whatever the key holds with a command's result. An empty result deletes the key.
    pub fn store<T: Stored>(&mut self, value: T, event: Event) {
        if value.is_spent() {
            self.remove(Event::DEL);
        } else {
            self.announce_replacement(T::TYPE_NAME);
            self.install(Entry::with_value(self.key, value.into_value()), Expiry::Never);
            self.changed(event, 1);
        }
    }

    /// Replaces whatever the key holds with an entry that was copied or restored.
    pub fn insert(&mut self, entry: Entry, expiry: Expiry, event: Event) {
        self.announce(Event::NEW);
        self.adopt(entry, expiry, event);
    }

    /// Like [`Self::insert`], for an entry that was taken from another key. Redis announces
    /// [`Event::NEW`] before the entry leaves that key, so the caller must.
    pub fn adopt(&mut self, mut entry: Entry, expiry: Expiry, event: Event) {
        let (old_type_name, type_name) = (self.entry().map(Entry::type_name), entry.type_name());
        if entry.key() != self.key {
            entry.rename(self.key);
        }
        self.install(entry, expiry);
        self.changed(event, 1);
        if let Some(old_type_name) = old_type_name {
            self.announce_overwriting(old_type_name, type_name);
        }
    }

    /// Does nothing to a missing key.
    #[inline]
    pub fn set_deadline(&mut self, deadline_ms: i64) {
        if let Some(slot) = self.slot {
            self.retime(slot, Expiry::At(deadline_ms));
            self.changed(Event::EXPIRE, 1);
        }
    }

    /// Takes the deadline away. Returns whether there was one.
    pub fn persist(&mut self) -> bool {
        let Some(slot) = self.slot.filter(|_| self.deadline_ms().is_some()) else { return false };
        self.retime(slot, Expiry::Never);
        self.changed(Event::PERSIST, 1);
        true
    }

    /// Returns whether there was a key.
    #[inline]
    pub fn remove(&mut self, event: Event) -> bool {
        self.take(event).map(|entry| self.state.reclaimer.dispose_entry(entry)).is_some()
    }

    /// Removes the key and hands over its entry, which still tells the deadline it had.
    #[inline]
    pub fn take(&mut self, event: Event) -> Option<Entry> {
        let entry = self.unlink()?;
        self.changed(event, 1);
        Some(entry)
    }

    /// Records an event that accompanies a change, such as the `expire` of `SET EX`.
    #[inline]
    pub fn announce(&mut self, event: Event) {
        self.state.journal.record(self.db, self.key, event);
    }

    /// Adds to the one change that storing or removing a whole value counts as.
    pub fn count_more_changes(&mut self, count: usize) {
        self.state.change_count += count as u64;
    }

    /// Removes the key if it is due, or else up to `field_count_max` fields that are. Returns the
    /// slot if the key remains.
    #[cold]
    pub(super) fn expire(mut self, field_count_max: usize) -> Option<Slot> {
        if self.state.has_expired(self.entry()?) {
            self.state.counters.expired_keys += 1;
            self.state.journal.record_automatic(self.db, self.key, Event::EXPIRED);
            self.discard();
            return None;
        }
        self.expire_fields(|value, now_ms, removed| {
            value.expire_fields(now_ms, field_count_max, removed)
        });
        self.slot
    }

    /// Removes those expired fields that one of `words` names. A write to a hash starts with this,
    /// since a lookup may leave them there.
    #[inline(always)]
    pub fn without_expired_fields(mut self, words: &[&[u8]]) -> Self {
        if self.entry().is_some_and(|entry| self.state.is_due(entry)) {
            self.expire_fields(|value, now_ms, removed| {
                if let Value::Hash(hash) = value {
                    hash.expire_named(words, now_ms, removed);
                }
            });
        }
        self
    }

    #[cold]
    fn expire_fields(&mut self, remove: impl FnOnce(&mut Value, i64, &mut dyn FnMut(&[u8]))) {
        let Some(slot) = self.slot else { return };
        let entry = &mut self.database.table[slot];
        let before = Footprint::of_entry(entry);
        let Some(value) = entry.value_mut() else { return };
        let State { journal, counters, now_ms, .. } = self.state;
        let count_before = counters.expired_fields;
        remove(value, *now_ms, &mut |field| {
            counters.expired_fields += 1;
            journal.record_field(field);
        });
        if counters.expired_fields == count_before {
            return;
        }
        journal.record_automatic(self.db, self.key, Event::FIELDS_EXPIRED);
        let is_spent = value.is_spent();
        self.database.totals.replace(before, Footprint::of_entry(entry));
        if is_spent {
            self.announce(Event::DEL);
            self.discard();
        } else {
            self.retime(slot, Expiry::Keep);
        }
    }

    #[inline]
    pub(super) fn changed(&mut self, event: Event, count: usize) {
        self.state.change_count += count as u64;
        self.announce(event);
    }

    #[inline]
    fn announce_replacement(&mut self, type_name: &str) {
        if !self.state.journal.is_observed {
            return;
        }
        match self.entry().map(Entry::type_name) {
            None => self.announce(Event::NEW),
            Some(old_type_name) => self.announce_overwriting(old_type_name, type_name),
        }
    }

    fn announce_overwriting(&mut self, old_type_name: &str, type_name: &str) {
        self.announce(Event::OVERWRITTEN);
        if old_type_name != type_name {
            self.announce(Event::TYPE_CHANGED);
        }
    }

    #[inline(always)]
    fn write_string(&mut self, string: &[u8], expiry: Expiry) {
        let Some(slot) = self.slot else { return self.write_new_string(string, expiry) };
        let entry = &mut self.database.table[slot];
        let keeps_timer =
            expiry == Expiry::Keep || (expiry == Expiry::Never && entry.timer().is_none());
        match entry.inline_mut().filter(|old| old.len() == string.len()) {
            Some(old) => old.copy_from_slice(string),
            None => return self.write_new_string(string, expiry),
        }
        entry.set_edited(false);
        if !keeps_timer {
            self.retime(slot, expiry);
        }
    }

    /// For a new key, or a string of another length.
    #[inline(never)]
    pub(super) fn write_new_string(&mut self, string: &[u8], expiry: Expiry) {
        let timer = self.reschedule(expiry, None);
        if let Some(entry) = self.slot.map(|slot| &mut self.database.table[slot])
            && entry.value().is_none()
            && entry.timer().is_some() == timer.is_some()
        {
            let before = Footprint::of_entry(entry);
            if entry.try_refit(string) {
                entry.set_timer(timer);
                entry.set_edited(false);
                return self.database.totals.replace(before, Footprint::of_entry(entry));
            }
        }
        self.place(Entry::with_string_and_timer(self.key, string, timer));
    }

    pub(super) fn install(&mut self, mut entry: Entry, expiry: Expiry) {
        entry.set_timer(self.reschedule(expiry, entry.next_field_deadline()));
        self.place(entry);
    }

    /// Puts an entry that already has the right timer in the table.
    #[inline]
    fn place(&mut self, mut entry: Entry) {
        let replaced = self.entry().map(Footprint::of_entry).unwrap_or_default();
        self.database.totals.replace(replaced, Footprint::of_entry(&entry));
        entry.set_marked(self.database.is_ahead_of_walk(self.hash));
        if entry.access() == 0 {
            entry.set_access(self.entry().map_or_else(|| self.state.first_access(), Entry::access));
        }
        match self.slot {
            None => {
                self.slot = Some(self.database.table.insert_new(self.hash, entry));
                self.state.note_use_of(self.db);
            }
            Some(slot) => {
                let old = std::mem::replace(&mut self.database.table[slot], entry);
                self.state.reclaimer.dispose_entry(old);
            }
        }
    }

    /// Updates the timer after a change to the key's deadline or to those of its fields.
    pub(super) fn retime(&mut self, slot: Slot, expiry: Expiry) {
        let entry = &self.database.table[slot];
        let (old, field_deadline_ms) = (entry.timer(), entry.next_field_deadline());
        let timer = self.reschedule(expiry, field_deadline_ms);
        let entry = &mut self.database.table[slot];
        if timer.is_some() == old.is_some() {
            return entry.set_timer(timer);
        }
        self.database.totals.heap_size -= entry.block_size();
        entry.set_timer(timer);
        self.database.totals.heap_size += entry.block_size();
    }

    #[inline]
    fn reschedule(&mut self, expiry: Expiry, field_deadline_ms: Option<i64>) -> Option<Timer> {
        let old = self.entry().and_then(Entry::timer);
        let deadline_ms = match expiry {
            Expiry::Never => None,
            Expiry::Keep => old.and_then(|timer| timer.deadline_ms),
            Expiry::At(deadline_ms) => Some(deadline_ms),
        };
        if self.state.own_expiry_mode.is_some() && expiry != Expiry::Keep {
            self.relist_own_deadline(deadline_ms);
        }
        let timer = self.database.reschedule(
            self.hash,
            old,
            (deadline_ms, field_deadline_ms),
            self.state.now_ms,
        )?;
        // A renewal leaves its record alone, and is common enough to spare the visit.
        let is_renewal = field_deadline_ms.is_none()
            && old.and_then(|old| old.deadline_ms).is_some_and(|old| Some(old) <= deadline_ms);
        if !is_renewal {
            self.state.next_timer_ms =
                self.state.next_timer_ms.min(self.database.timers.fires_ms(timer.ticket));
        }
        Some(timer)
    }

    pub(super) fn discard(&mut self) {
        if let Some(entry) = self.unlink() {
            self.state.reclaimer.dispose_entry(entry);
        }
    }

    #[inline]
    fn unlink(&mut self) -> Option<Entry> {
        self.reschedule(Expiry::Never, None);
        let entry = self.database.table.remove_at(self.slot.take()?);
        self.database.totals.replace(Footprint::of_entry(&entry), Footprint::default());
        Some(entry)
    }
}
