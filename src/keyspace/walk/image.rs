//! The records that a walk has encoded and nobody has taken yet.
//!
//! A value's bytes must be contiguous, so while one is half encoded, the keys that writers force
//! out are set aside and follow it.

use std::collections::VecDeque;

use crate::{
    keyspace::{Database, Entry, State},
    rdb::{Cursor, Encoder, Version},
};

/// Small enough to be still in the cache when it is written.
const CHUNK_LEN: usize = 128 * 1024;

#[derive(Default)]
struct Records {
    sealed: VecDeque<Vec<u8>>,
    sealed_size: usize,
    open: Vec<u8>,
    /// The database that these records leave selected.
    db: Option<usize>,
}

impl Records {
    #[inline]
    fn seal_if_full(&mut self) {
        if self.open.len() >= CHUNK_LEN {
            self.seal(CHUNK_LEN + CHUNK_LEN / 4);
        }
    }

    fn seal(&mut self, next_capacity: usize) {
        if !self.open.is_empty() {
            self.sealed_size += self.open.len();
            let next = Vec::with_capacity(next_capacity);
            self.sealed.push_back(std::mem::replace(&mut self.open, next));
        }
    }

    fn append(&mut self, mut later: Self) {
        if later.db.is_some() {
            self.seal(0);
            self.sealed.append(&mut later.sealed);
            self.sealed_size += later.sealed_size;
            (self.open, self.db) = (later.open, later.db);
        }
    }

    fn size(&self) -> usize {
        self.sealed_size + self.open.len()
    }
}

pub struct Image {
    /// Absent once the image is discarded.
    encoder: Option<Encoder>,
    records: Records,
    aside: Records,
    half_done: Option<Cursor>,
    /// Each database's counts of keys and of deadlines, until its first key is encoded.
    size_hints: Vec<Option<(usize, usize)>>,
    pub key_count: usize,
    pub key_count_total: usize,
}

impl Image {
    pub fn new(encoder: Encoder, databases: &[Database]) -> Self {
        let size_hint = |database: &Database| Some((database.len(), database.deadline_count()));
        Self {
            encoder: Some(encoder),
            records: Records::default(),
            aside: Records::default(),
            half_done: None,
            size_hints: databases.iter().map(size_hint).collect(),
            key_count: 0,
            key_count_total: databases.iter().map(Database::len).sum(),
        }
    }

    pub fn is_wanted(&self) -> bool {
        self.encoder.is_some()
    }

    pub fn version(&self) -> Version {
        self.encoder.as_ref().map_or(Version::BASE, Encoder::version)
    }

    pub fn discard(&mut self) {
        (self.encoder, self.records, self.aside) = Default::default();
    }

    pub fn size(&self) -> usize {
        self.records.size() + self.aside.size()
    }

    #[inline]
    pub fn add(&mut self, db: usize, entry: &Entry, state: &State) {
        let Some(encoder) = &mut self.encoder else { return };
        let records = if self.half_done.is_some() { &mut self.aside } else { &mut self.records };
        if records.db != Some(db) {
            select(encoder, records, db, self.size_hints[db].take());
        }
        encoder.key(&mut records.open, entry.key(), state.key_info(entry), entry.contents());
        records.seal_if_full();
        self.key_count += 1;
    }

    /// Begins an entry, or goes on with the one that is half done. Returns whether it is complete.
    pub fn add_slice(&mut self, db: usize, entry: &Entry, state: &State, len: usize) -> bool {
        let Some(encoder) = &mut self.encoder else { return true };
        let (records, value) = (&mut self.records, entry.contents());
        let cursor = self.half_done.get_or_insert_with(|| {
            if records.db != Some(db) {
                select(encoder, records, db, self.size_hints[db].take());
            }
            encoder.begin_key(&mut records.open, entry.key(), state.key_info(entry), value)
        });
        let is_complete = encoder.resume(&mut records.open, value, cursor, len);
        records.seal_if_full();
        if is_complete {
            self.half_done = None;
            self.key_count += 1;
            records.append(std::mem::take(&mut self.aside));
        }
        is_complete
    }

    pub fn take_chunk(&mut self, is_last: bool) -> Option<Vec<u8>> {
        if is_last {
            self.records.seal(0);
        }
        self.records.sealed.pop_front().inspect(|chunk| self.records.sealed_size -= chunk.len())
    }
}

#[cold]
fn select(encoder: &mut Encoder, records: &mut Records, db: usize, hint: Option<(usize, usize)>) {
    records.db = Some(db);
    encoder.select(&mut records.open, db);
    if let Some((key_count, deadline_count)) = hint {
        encoder.size_hint(&mut records.open, key_count, deadline_count);
    }
}
