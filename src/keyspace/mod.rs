//! The databases, and the only door to their data.
//!
//! Reading goes through [`Keyspace::read`], and every change through [`Keyspace::open`]. Both
//! expire a key that is due before anyone sees it.

mod access;
mod database;
mod digest;
mod entry;
mod eviction;
mod expiry;
mod journal;
mod load;
mod open_key;
mod own_deadlines;
mod prefetch;
mod reclaim;
mod string_edit;
mod timers;
mod totals;
mod walk;
mod writer;

pub use access::AccessPolicy;
pub use database::Database;
pub use digest::Detail;
pub use entry::{Entry, StringRef};
pub use expiry::ExpiryMode;
pub use journal::{Change, Event, Journal};
pub use load::{FillError, FillOptions, Filler};
pub use open_key::{Expiry, OpenKey};
pub use prefetch::{Need, Probe};
use rand::rngs::SmallRng;
use reclaim::Reclaimer;
pub use totals::SIZE_TALLIES;
pub use walk::Walk;
pub use writer::Writer;

use crate::types::table::Slot;
pub use crate::types::{Stored, Value};

pub struct Keyspace {
    databases: Vec<Database>,
    pub state: State,
    walk: Option<Box<Walk>>,
}

/// What all databases share.
pub struct State {
    /// Unix time. It stands still during a command, a transaction or a script.
    pub now_ms: i64,
    pub expiry_mode: ExpiryMode,
    own_expiry_mode: Option<ExpiryMode>,
    /// For tests: keys expire only when they are looked up.
    pub ignores_timers: bool,
    pub access: AccessPolicy,
    pub journal: Journal,
    pub counters: Counters,
    /// Changes ever made. A command that raises it must be logged.
    pub change_count: u64,
    /// No timer of any database fires before this.
    next_timer_ms: i64,
    /// No database from this number on has ever held a key.
    used_database_count: usize,
    reclaimer: Reclaimer,
    /// Where the next key that is looked up may well be, in whichever database.
    likely_slot: Slot,
    victims: Vec<eviction::Victim>,
    rng: SmallRng,
}

#[derive(Default)]
pub struct Counters {
    pub hits: u64,
    pub misses: u64,
    pub expired_keys: u64,
    pub expired_fields: u64,
    /// Those of the two above that a timer removed, rather than a lookup.
    pub actively_expired_keys: u64,
    pub actively_expired_fields: u64,
    pub evicted_keys: u64,
}

impl Keyspace {
    pub fn new(database_count: usize) -> Self {
        let state = State {
            now_ms: 0,
            expiry_mode: ExpiryMode::Remove,
            own_expiry_mode: None,
            access: AccessPolicy::default(),
            journal: Journal::default(),
            counters: Counters::default(),
            change_count: 0,
            next_timer_ms: i64::MAX,
            used_database_count: 0,
            reclaimer: Reclaimer::default(),
            ignores_timers: false,
            likely_slot: Slot::default(),
            victims: Vec::new(),
            rng: rand::make_rng(),
        };
        Self {
            databases: (0..database_count).map(|_| Database::default()).collect(),
            state,
            walk: None,
        }
    }

    #[inline]
    pub fn databases(&self) -> &[Database] {
        &self.databases
    }

    /// Looks a key up for a client, which counts as a hit or a miss and as a use of the key.
    #[inline]
    pub fn read(&mut self, db: usize, key: &[u8]) -> Option<&Entry> {
        let slot = self.locate_counted(db, key)?;
        let entry = &mut self.databases[db].table[slot];
        if !self.state.access.ignores_reads {
            self.state.touch(entry);
        }
        Some(entry)
    }

    /// Like [`Self::read`], but leaves the key's idle time and frequency alone.
    pub fn inspect(&mut self, db: usize, key: &[u8]) -> Option<&Entry> {
        self.locate_counted(db, key).map(|slot| &self.databases[db].table[slot])
    }

    /// Like [`Self::inspect`], but a miss is not announced.
    pub fn inspect_quietly(&mut self, db: usize, key: &[u8]) -> Option<&Entry> {
        let slot = self.locate(db, key);
        let Counters { hits, misses, .. } = &mut self.state.counters;
        *if slot.is_some() { hits } else { misses } += 1;
        slot.map(|slot| &self.databases[db].table[slot])
    }

    /// Looks a key up for the server's own purposes, leaving no trace in the statistics.
    #[inline]
    pub fn peek(&mut self, db: usize, key: &[u8]) -> Option<&Entry> {
        self.locate(db, key).map(|slot| &self.databases[db].table[slot])
    }

    /// Reads several keys, so that their values can be used together.
    pub fn read_all(
        &mut self,
        db: usize,
        keys: &[&[u8]],
    ) -> impl Iterator<Item = Option<&Entry>> + use<'_> {
        // Expiring one key can move the others, so slots are taken only once that is over.
        let found: smallvec::SmallVec<[bool; 16]> =
            keys.iter().map(|key| self.read(db, key).is_some()).collect();
        let table = &self.databases[db].table;
        let entries = keys.iter().zip(found).map(|(key, found)| table.get(key).filter(|_| found));
        entries.collect::<smallvec::SmallVec<[_; 16]>>().into_iter()
    }

    /// Opens a key, present or not, for writing.
    #[inline(always)]
    pub fn open<'a>(&'a mut self, db: usize, key: &'a [u8]) -> OpenKey<'a> {
        let hash = self.databases[db].table.hash(key);
        let slot = self.locate_for_writing(db, hash, key);
        if let Some(slot) = slot {
            self.state.touch(&mut self.databases[db].table[slot]);
        }
        self.open_at(db, key, hash, slot)
    }

    /// A key that has not expired, each as likely as any other.
    pub fn random_key(&mut self, db: usize) -> Option<Vec<u8>> {
        // Where expired keys may not be removed, all of them could be expired.
        const TRIES_MAX: usize = 100;
        let mut tries = 0;
        loop {
            let table = &self.databases[db].table;
            self.state.likely_slot = table.random(&mut self.state.rng)?;
            let key = table[self.state.likely_slot].key().to_vec();
            tries += usize::from(self.state.expiry_mode == ExpiryMode::Hide);
            if self.peek(db, &key).is_some() || tries == TRIES_MAX {
                return Some(key);
            }
        }
    }

    /// Empties a database at once; its memory is freed in the background.
    pub fn flush(&mut self, db: usize) {
        let old = std::mem::take(&mut self.databases[db]);
        self.state.change_count += old.len() as u64;
        self.state.journal.record_database(db);
        self.retire(old);
    }

    pub fn swap(&mut self, first: usize, second: usize) {
        self.state.change_count += 1;
        if first != second {
            self.databases.swap(first, second);
            self.state.note_use_of(first.max(second));
            [first, second].into_iter().for_each(|db| self.state.journal.record_database(db));
        }
    }

    /// Frees `count` things that are not keys, on another thread if they are large.
    pub fn dispose(&mut self, heap_size: usize, count: usize, garbage: impl Send + 'static) {
        self.state.reclaimer.dispose(heap_size, count, garbage);
    }

    /// The keys and values alone, without the tables that hold them.
    pub fn dataset_size(&self) -> usize {
        self.used_databases().iter().map(|database| database.totals.heap_size).sum()
    }

    pub fn heap_size(&self) -> usize {
        self.used_databases().iter().map(Database::heap_size).sum()
    }

    /// For work that is done every turn: there may be thousands of databases, and most use one.
    fn used_databases(&self) -> &[Database] {
        &self.databases[..self.state.used_database_count]
    }

    #[inline(always)]
    fn locate_counted(&mut self, db: usize, key: &[u8]) -> Option<Slot> {
        let slot = self.locate(db, key);
        if slot.is_some() {
            self.state.counters.hits += 1;
        } else {
            self.state.counters.misses += 1;
            self.state.journal.record(db, key, Event::KEY_MISS);
        }
        slot
    }

    #[inline]
    fn open_at<'a>(
        &'a mut self,
        db: usize,
        key: &'a [u8],
        hash: u32,
        slot: Option<Slot>,
    ) -> OpenKey<'a> {
        if let Some(slot) = slot.filter(|_| self.walk.is_some()) {
            self.preserve(db, hash, slot);
        }
        OpenKey { database: &mut self.databases[db], state: &mut self.state, db, key, hash, slot }
    }
}

impl State {
    #[inline]
    fn note_use_of(&mut self, db: usize) {
        self.used_database_count = self.used_database_count.max(db + 1);
    }

    pub fn release_free_memory(&mut self) {
        self.reclaimer.release_free_memory();
    }

    pub fn reclaimer(&self) -> &Reclaimer {
        &self.reclaimer
    }
}
