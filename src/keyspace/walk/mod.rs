//! The snapshot walk: an image of one moment, taken in short slices while the data changes.
//!
//! When a walk begins, every entry is *owed* to it. A cursor crosses each table in hash order and
//! encodes what is owed, and a write to an owed entry encodes it first. One bit in the entry, its
//! mark, records the exceptions to what the cursor implies:
//!
//! ```text
//!              behind the cursor               ahead of the cursor
//! unmarked     settled                         owed
//! marked       owed: large, waiting its turn   settled: saved early, or new
//! ```
//!
//! So the walk writes to few entries, and none is marked once it is over. The cursor lives in its
//! database, and so follows it through SWAPDB; a flushed database is handed to the walk.
//!
//! A large value is encoded over many slices. It must not change meanwhile, so its writers are
//! asked to wait; one that cannot, such as a script, has the rest encoded at once.

mod image;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use image::Image;
use smallvec::SmallVec;

use super::{Database, Entry, Keyspace, State};
use crate::{
    rdb::{Encoder, Version},
    types::table::Slot,
};

/// Encoding a smaller value takes a few hundred microseconds at most.
const LARGE_SIZE_MIN: usize = 256 * 1024;
const KEYS_PER_STEP: usize = 128;
const SIZE_PER_STEP: usize = 32 * 1024;
const CURSOR_END: u64 = 1 << 32;

/// A database's part in the running walk.
#[derive(Clone, Copy)]
pub(super) struct Part {
    /// The database's number when the walk began.
    number: usize,
    cursor: u64,
}

pub struct Walk {
    image: Image,
    /// The databases that the cursor has yet to cross, last first.
    remaining: Vec<usize>,
    /// Large values to encode before the cursor goes on. The first may be half done.
    large: VecDeque<(usize, Box<[u8]>)>,
    flushed: Vec<Database>,
    /// Too much is encoded and not yet written, so writers to any owed key should wait.
    is_congested: bool,
    has_relieved_writers: bool,
}

impl Database {
    /// Whether an entry with this hash is settled if marked.
    #[inline]
    pub(super) fn is_ahead_of_walk(&self, hash: u32) -> bool {
        self.part.is_some_and(|part| u64::from(hash) >= part.cursor)
    }

    /// The database's number in the image, if this entry is owed to it.
    #[inline]
    fn owes(&self, hash: u32, slot: Slot) -> Option<usize> {
        let is_owed = self.table[slot].is_marked() != self.is_ahead_of_walk(hash);
        self.part.filter(|_| is_owed).map(|part| part.number)
    }

    fn settle(&mut self, hash: u32, slot: Slot) {
        let is_ahead = self.is_ahead_of_walk(hash);
        self.table[slot].set_marked(is_ahead);
    }
}

impl Keyspace {
    /// A version of RDB that holds every value: the oldest, or near it.
    pub fn rdb_version(&self) -> Version {
        let versions = self.databases.iter().map(|database| database.totals.rdb_version());
        versions.max().unwrap_or(Version::BASE)
    }

    #[inline]
    pub fn is_walking(&self) -> bool {
        self.walk.is_some()
    }

    pub fn walk(&mut self) -> Option<&mut Walk> {
        self.walk.as_deref_mut()
    }

    /// How many keys the image has so far, and will have.
    pub fn walk_progress(&self) -> (usize, usize) {
        self.walk.as_ref().map_or((0, 0), |walk| (walk.image.key_count, walk.image.key_count_total))
    }

    pub fn has_keys(&self) -> bool {
        self.databases.iter().any(|database| !database.is_empty())
    }

    /// No other walk may be running.
    pub fn begin_walk(&mut self, encoder: Encoder) {
        assert!(self.walk.is_none(), "one walk runs at a time");
        let (image, mut remaining) = (Image::new(encoder, &self.databases), Vec::new());
        for (number, database) in self.databases.iter_mut().enumerate().rev() {
            if !database.is_empty() {
                database.part = Some(Part { number, cursor: 0 });
                remaining.push(number);
            }
        }
        self.walk = Some(Box::new(Walk {
            image,
            remaining,
            large: VecDeque::new(),
            flushed: Vec::new(),
            is_congested: false,
            has_relieved_writers: false,
        }));
    }

    /// Goes on for some tens of microseconds. Returns the walk once it is over.
    pub fn step_walk(&mut self) -> Option<Box<Walk>> {
        let Self { databases, state, walk } = self;
        if walk.as_mut()?.step(databases, state) {
            return None;
        }
        let mut walk = walk.take()?;
        databases.iter_mut().for_each(|database| database.part = None);
        for database in walk.flushed.drain(..) {
            state.reclaimer.dispose(database.heap_size(), database.len(), database);
        }
        Some(walk)
    }

    /// Whether a command had better wait for the walk than use this key now. If the key's value
    /// is large, the walk turns to it next.
    pub fn must_wait_for_walk(&mut self, db: usize, key: &[u8], is_write: bool) -> bool {
        let Some(walk) = self.walk.as_mut().filter(|walk| is_write || !walk.large.is_empty())
        else {
            return false;
        };
        let database = &self.databases[db];
        let hash = database.table.hash(key);
        let Some(slot) = database.table.find(hash, key) else { return false };
        let Some(number) = database.owes(hash, slot) else { return false };
        let entry = &database.table[slot];
        // Reading what has expired removes it.
        let changes = is_write || entry.due_ms().is_some_and(|due| self.state.has_passed(due));
        changes && (walk.hasten_if_large(number, entry) || walk.is_congested)
    }

    /// Whether expiry and eviction had better leave this entry alone for now.
    pub(super) fn must_remove_later(&mut self, db: usize, hash: u32, slot: Slot) -> bool {
        let database = &self.databases[db];
        let owed = self.walk.as_mut().zip(database.owes(hash, slot));
        owed.is_some_and(|(walk, number)| walk.hasten_if_large(number, &database.table[slot]))
    }

    /// Gives the walk an entry that is about to change, if it is owed.
    #[inline(never)]
    pub(super) fn preserve(&mut self, db: usize, hash: u32, slot: Slot) {
        let database = &mut self.databases[db];
        let Some((walk, number)) = self.walk.as_mut().zip(database.owes(hash, slot)) else {
            return;
        };
        let entry = &database.table[slot];
        if walk.large.front().is_some_and(|(first, key)| (*first, &**key) == (number, entry.key()))
        {
            walk.image.add_slice(number, entry, &self.state, usize::MAX);
        } else {
            walk.image.add(number, entry, &self.state);
        }
        database.settle(hash, slot);
    }

    /// Frees a flushed database, once the walk is done with it.
    pub(super) fn retire(&mut self, database: Database) {
        match self.walk.as_mut().filter(|_| database.part.is_some()) {
            Some(walk) => walk.flushed.push(database),
            None => self.state.reclaimer.dispose(database.heap_size(), database.len(), database),
        }
    }
}

impl Walk {
    /// The next piece of the encoded records. A short piece is given only if `is_last`.
    pub fn take_chunk(&mut self, is_last: bool) -> Option<Vec<u8>> {
        self.image.take_chunk(is_last)
    }

    /// The oldest version of RDB that holds what has been encoded.
    pub fn version(&self) -> Version {
        self.image.version()
    }

    /// Encoded, and not yet taken.
    pub fn pending_size(&self) -> usize {
        self.image.size()
    }

    /// Nobody wants the image any more. The walk must still go on, to take the marks away.
    pub fn abandon(&mut self) {
        self.image.discard();
        self.is_congested = false;
        self.has_relieved_writers = true;
    }

    pub fn set_congested(&mut self, is_congested: bool) {
        self.has_relieved_writers |= self.is_congested && !is_congested;
        self.is_congested = is_congested;
    }

    /// Whether some who had to wait may no longer have to.
    pub fn take_relief(&mut self) -> bool {
        std::mem::take(&mut self.has_relieved_writers)
    }

    fn hasten_if_large(&mut self, number: usize, entry: &Entry) -> bool {
        let is_large = self.image.is_wanted() && is_large(entry);
        let is_queued = |(db, key): &(usize, Box<[u8]>)| (*db, &**key) == (number, entry.key());
        if is_large && !self.large.iter().any(is_queued) {
            self.large.push_back((number, entry.key().into()));
        }
        is_large
    }

    /// Returns whether there was anything to do.
    fn step(&mut self, databases: &mut [Database], state: &State) -> bool {
        let next = self.large.front().map(|(number, _)| number).or(self.remaining.last());
        let Some(&number) = next else { return false };
        // Unless it was swapped or flushed, it is still in its place.
        let (before, from_place) = databases.split_at_mut(number);
        let database = (from_place.iter_mut().chain(before).chain(&mut self.flushed))
            .find(|database| database.part.is_some_and(|part| part.number == number))
            .expect("a database keeps its part until the walk ends");

        if let Some((_, key)) = self.large.front() {
            let hash = database.table.hash(key);
            let slot = database.table.find(hash, key);
            if let Some(slot) = slot.filter(|slot| database.owes(hash, *slot).is_some()) {
                if !self.image.add_slice(number, &database.table[slot], state, SIZE_PER_STEP) {
                    return true;
                }
                database.settle(hash, slot);
            }
            self.large.pop_front();
            self.has_relieved_writers = true;
            return true;
        }

        let (mut to_flip, mut size) = (SmallVec::<[Slot; KEYS_PER_STEP]>::new(), 0);
        let cursor = database.part.map_or(0, |part| part.cursor);
        let next_cursor = database.table.scan_slots(cursor, KEYS_PER_STEP, |slot, entry| {
            if entry.is_marked() {
                return to_flip.push(slot);
            }
            // Middling values add up, so those that do not fit this step queue as large ones do.
            let value_size = entry.value().map_or(0, |value| value.heap_size());
            size += value_size;
            if value_size > SIZE_PER_STEP / KEYS_PER_STEP && size > LARGE_SIZE_MIN {
                self.large.push_back((number, entry.key().into()));
                to_flip.push(slot);
            } else {
                self.image.add(number, entry, state);
            }
        });
        for slot in to_flip {
            let entry = &mut database.table[slot];
            entry.set_marked(!entry.is_marked());
        }
        let cursor = if next_cursor == 0 { CURSOR_END } else { next_cursor };
        database.part = Some(Part { number, cursor });
        self.remaining.pop_if(|_| cursor == CURSOR_END);
        true
    }
}

#[inline]
fn is_large(entry: &Entry) -> bool {
    entry.value().is_some_and(|value| value.heap_size() >= LARGE_SIZE_MIN)
}
