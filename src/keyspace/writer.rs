//! A value being edited in place. Dropping the writer finishes the write.

use std::{
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use super::{Event, Expiry, OpenKey, Stored, totals::Footprint};

/// Dereferences to the value. Any mutable use counts as one change, unless the command says
/// otherwise with [`Self::count_changes`]. On drop, a change is recorded under the writer's event,
/// an emptied collection is removed, and the memory count and the key's timer are adjusted.
pub struct Writer<'a, T: Stored> {
    key: OpenKey<'a>,
    event: Event,
    before: Footprint,
    is_new: bool,
    was_touched: bool,
    change_count: Option<usize>,
    value: PhantomData<T>,
}

impl<'a, T: Stored> Writer<'a, T> {
    /// The key must hold a `T`.
    #[inline(always)]
    pub(super) fn new(key: OpenKey<'a>, event: Event, is_new: bool) -> Self {
        let before = Footprint::of_held(key.entry(), Self::value_of(&key));
        Self {
            key,
            event,
            before,
            is_new,
            was_touched: false,
            change_count: None,
            value: PhantomData,
        }
    }

    /// Whether the key was created for this write.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// Says how many members changed. With zero, the write leaves no event and is not logged.
    #[inline(always)]
    pub fn count_changes(&mut self, count: usize) {
        self.change_count = Some(count);
    }

    /// Counts changes that must be saved and logged, but that no client is told of.
    pub fn count_hidden_changes(&mut self, count: usize) {
        self.key.state.change_count += count as u64;
        self.change_count = Some(0);
    }

    /// Names a hash field that the event concerns.
    #[inline(always)]
    pub fn name_field(&mut self, field: &[u8]) {
        if self.key.state.journal.is_observed {
            self.key.state.journal.record_field(field);
        }
    }

    /// Records what has been done so far, and goes on under another event.
    pub fn continue_as(&mut self, event: Event) {
        self.record();
        self.event = event;
    }

    /// Records the event for changes that were counted under the one before.
    pub fn announce_uncounted(&mut self) {
        self.key.announce(self.event);
        self.count_changes(0);
    }

    #[inline(always)]
    fn record(&mut self) {
        let was_touched = std::mem::take(&mut self.was_touched);
        let count = self.change_count.take().unwrap_or(was_touched.into());
        if count == 0 {
            return self.key.state.journal.forget_fields();
        }
        if std::mem::take(&mut self.is_new) {
            self.key.announce(Event::NEW);
        }
        self.key.changed(self.event, count);
    }

    #[inline(always)]
    fn value_of<'k>(key: &'k OpenKey) -> &'k T {
        key.entry().and_then(|entry| T::of(entry.value()?)).expect("the key holds this type")
    }
}

impl<T: Stored> Deref for Writer<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        Self::value_of(&self.key)
    }
}

impl<T: Stored> DerefMut for Writer<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.was_touched = true;
        let value = self.key.slot.and_then(|slot| self.key.database.table[slot].value_mut());
        value.and_then(T::of_mut).expect("the key holds this type")
    }
}

impl<T: Stored> Drop for Writer<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.record();
        let value = Self::value_of(&self.key);
        let (after, is_spent) = (Footprint::of_held(self.key.entry(), value), value.is_spent());
        self.key.database.totals.replace(self.before, after);
        if self.is_new {
            // Nothing was changed, so nothing would log the key's creation.
            self.key.discard();
        } else if is_spent {
            self.key.announce(Event::DEL);
            self.key.discard();
        } else if let Some(slot) =
            self.key.slot.filter(|_| self.before.has_timed_fields || after.has_timed_fields)
        {
            self.key.retime(slot, Expiry::Keep);
        }
    }
}
