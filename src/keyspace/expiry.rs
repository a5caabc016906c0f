//! Removing keys and fields whose time has passed: when they are looked up, or when their timers fire.

use smallvec::SmallVec;

use super::{Counters, Entry, Keyspace, State, Value, entry::Timer, timers::Record};
use crate::types::{Table, same_bytes, table::Slot};

/// How many fields of one hash a timer removes before others get their turn.
const FIELDS_PER_STEP: usize = 64;
/// A lookup removes a hash's expired fields if there are no more than this. Otherwise it leaves
/// them all to the timer, so a second lookup in the same command finds what the first did.
const FIELDS_PER_LOOKUP: usize = 512;
/// How long a timer gives the snapshot walk with a large value before it looks again.
const WALK_WAIT_MS: i64 = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum ExpiryMode {
    Remove,
    /// The data must not change, as in a pause or on a replica; what has expired reads as missing.
    Hide,
    /// Logged commands are being applied, and the log says when each key went.
    Ignore,
}

impl State {
    #[inline]
    pub fn has_passed(&self, deadline_ms: i64) -> bool {
        deadline_ms < self.now_ms && self.expiry_mode != ExpiryMode::Ignore
    }

    /// A field with an earlier deadline may still be in its hash, and must read as missing.
    #[inline]
    pub fn field_horizon_ms(&self) -> i64 {
        if self.expiry_mode == ExpiryMode::Ignore { i64::MIN } else { self.now_ms }
    }

    /// Whether a command that sets this deadline deletes instead.
    pub fn is_over_at_once(&self, deadline_ms: i64) -> bool {
        self.has_passed(deadline_ms.saturating_sub(1))
    }

    /// Whether the key or one of its fields has expired.
    #[inline(always)]
    pub(super) fn is_due(&self, entry: &Entry) -> bool {
        entry.due_ms().is_some_and(|due| self.has_passed(due))
    }

    #[inline]
    pub fn has_expired(&self, entry: &Entry) -> bool {
        entry.deadline_ms().is_some_and(|deadline| self.has_passed(deadline))
    }
}

impl Keyspace {
    #[inline(always)]
    pub(super) fn locate(&mut self, db: usize, key: &[u8]) -> Option<Slot> {
        self.locate_in_mode(db, |table| table.hash(key), key, self.state.expiry_mode)
    }

    /// A write must not build on an expired value, even where reads would only hide it.
    #[inline(always)]
    pub(super) fn locate_for_writing(&mut self, db: usize, hash: u32, key: &[u8]) -> Option<Slot> {
        self.locate_in_mode(db, |_| hash, key, ExpiryMode::Remove)
    }

    #[inline(always)]
    fn locate_in_mode(
        &mut self,
        db: usize,
        hash: impl Fn(&Table<Entry>) -> u32,
        key: &[u8],
        mode: ExpiryMode,
    ) -> Option<Slot> {
        let table = &self.databases[db].table;
        // The prefetcher has usually found the key already, and scripts use one key several times.
        if !table.get_at(self.state.likely_slot).is_some_and(|entry| same_bytes(entry.key(), key)) {
            self.state.likely_slot = table.find(hash(table), key)?;
        }
        let slot = self.state.likely_slot;
        if !self.state.is_due(&table[slot]) {
            Some(slot)
        } else {
            self.expire_found(db, key, slot, mode)
        }
    }

    #[cold]
    fn expire_found(
        &mut self,
        db: usize,
        key: &[u8],
        slot: Slot,
        mode: ExpiryMode,
    ) -> Option<Slot> {
        let table = &self.databases[db].table;
        let has_expired = self.state.has_expired(&table[slot]);
        let is_swamped = matches!(table[slot].value(),
            Some(Value::Hash(hash)) if hash.has_more_due_than(FIELDS_PER_LOOKUP, self.state.now_ms));
        if mode == ExpiryMode::Hide || (is_swamped && !has_expired) {
            return (!has_expired).then_some(slot);
        }
        self.open_at(db, key, table.hash(key), Some(slot)).expire(usize::MAX)
    }

    /// Removes all of a hash's expired fields, however many, if the data may change.
    #[inline]
    pub fn expire_all_fields(&mut self, db: usize, key: &[u8]) {
        // Unless a timer is late, or waits for the walk, nothing is due.
        let may_be_due = self.state.next_timer_ms < self.state.now_ms || self.walk.is_some();
        if may_be_due
            && self.state.expiry_mode == ExpiryMode::Remove
            && let Some(slot) = self.locate(db, key)
            && self.state.is_due(&self.databases[db].table[slot])
        {
            let hash = self.databases[db].table.hash(key);
            self.open_at(db, key, hash, Some(slot)).expire(usize::MAX);
        }
    }

    /// [`Self::expire_some`] has nothing to do until this time has passed.
    pub fn next_timer_ms(&self) -> i64 {
        match self.state.expiry_mode {
            _ if self.state.ignores_timers => i64::MAX,
            ExpiryMode::Remove => self.state.next_timer_ms,
            ExpiryMode::Hide => self.next_own_deadline().map_or(i64::MAX, |(ms, _)| ms),
            ExpiryMode::Ignore => i64::MAX,
        }
    }

    /// Handles a few dozen of the earliest timers, if they have fired.
    pub fn expire_some(&mut self) {
        if self.state.expiry_mode == ExpiryMode::Hide {
            return self.expire_next_own_key();
        }
        let earliest = |keyspace: &Self| {
            let times = keyspace.used_databases().iter().map(|database| database.timers.next_ms());
            times.enumerate().filter_map(|(db, time)| Some((time?, db))).min()
        };
        if let Some((_, db)) = earliest(self).filter(|(time, _)| *time < self.state.now_ms) {
            let database = &self.databases[db];
            let records: SmallVec<[Record; 64]> = database.timers.earliest().collect();
            records.iter().for_each(|record| database.table.prefetch_bucket(record.hash));
            records.iter().for_each(|record| _ = database.table.prefetch_item(record.hash));
            let Counters { expired_keys, expired_fields, .. } = self.state.counters;
            // A hash with more fields to expire keeps its record, and the records below it wait.
            let _ = records.into_iter().all(|record| self.fire(db, record));
            let counters = &mut self.state.counters;
            counters.actively_expired_keys += counters.expired_keys - expired_keys;
            counters.actively_expired_fields += counters.expired_fields - expired_fields;
        }
        self.state.next_timer_ms = earliest(self).map_or(i64::MAX, |(time, _)| time);
    }

    /// Returns whether the record is gone from its stack.
    fn fire(&mut self, db: usize, record: Record) -> bool {
        let now_ms = self.state.now_ms;
        let mut slot = self.databases[db].slot_of(record);
        let is_due = self.databases[db].table[slot].due_ms().is_some_and(|due| due < now_ms);
        let is_deferred = is_due && self.must_remove_later(db, record.hash, slot);
        if is_due && !is_deferred {
            let key = SmallVec::<[u8; 64]>::from_slice(self.databases[db].table[slot].key());
            match self.open_at(db, &key, record.hash, Some(slot)).expire(FIELDS_PER_STEP) {
                Some(kept) => slot = kept,
                None => return true,
            }
        }
        let database = &mut self.databases[db];
        let (deadline_ms, Some(due_ms)) =
            (database.table[slot].deadline_ms(), database.table[slot].due_ms())
        else {
            return true;
        };
        let due_ms = if is_deferred { now_ms + WALK_WAIT_MS } else { due_ms };
        if due_ms >= now_ms {
            database.remove_record(record.ticket);
            let ticket = database.timers.add(record.hash, due_ms, now_ms);
            database.table[slot].set_timer(Some(Timer { deadline_ms, ticket }));
        }
        due_ms >= now_ms
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use crate::keyspace::{Event, Expiry, Keyspace};

    #[test]
    fn timers_remove_exactly_the_keys_that_are_due() {
        const EVENT: Event = Event::string("set");
        let mut rng = SmallRng::seed_from_u64(1);
        let (mut keyspace, mut model) = (Keyspace::new(1), BTreeMap::new());
        for _ in 0..400 {
            for _ in 0..100 {
                let key = rng.random_range(0..3000).to_string().into_bytes();
                let deadline =
                    keyspace.state.now_ms + (1 << rng.random_range(0..20)) + rng.random_range(0..3);
                let mut open = keyspace.open(0, &key);
                match rng.random_range(0..6) {
                    0 => assert_eq!(open.remove(EVENT), model.remove(&key).is_some()),
                    1 if open.exists() => {
                        open.set_deadline(deadline);
                        model.insert(key, Some(deadline));
                    }
                    2 => {
                        open.set_string(b"no deadline", Expiry::Never, EVENT);
                        model.insert(key, None);
                    }
                    _ => {
                        open.set_string(
                            &vec![0; rng.random_range(0..3)],
                            Expiry::At(deadline),
                            EVENT,
                        );
                        model.insert(key, Some(deadline));
                    }
                }
            }
            keyspace.state.now_ms += 1 << rng.random_range(0..14);
            while keyspace.next_timer_ms() < keyspace.state.now_ms {
                keyspace.expire_some();
            }
            model.retain(|_, deadline| {
                deadline.is_none_or(|deadline| deadline >= keyspace.state.now_ms)
            });
            let database = &keyspace.databases[0];
            assert_eq!(
                (database.len(), database.deadline_count()),
                (model.len(), model.values().flatten().count())
            );
        }
        let database = &keyspace.databases[0];
        assert!(database.table.iter().all(|entry| model[entry.key()] == entry.deadline_ms()));
        assert_eq!(
            database.totals.heap_size,
            database.table.iter().map(|entry| entry.heap_size()).sum()
        );
    }
}
