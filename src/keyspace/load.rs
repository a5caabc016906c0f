//! Fills the databases from a snapshot's records, a batch at a time so that cache misses overlap.

use smallvec::SmallVec;

use super::{Entry, Keyspace};
use crate::{
    rdb::{KeyInfo, Loaded, Record},
    text::Quoted,
    types::Table,
};

const BATCH_LEN: usize = 32;

#[derive(Debug, thiserror::Error)]
pub enum FillError {
    #[error("it uses database {number}, but `databases` is {count}")]
    NoSuchDatabase { number: u64, count: usize },
    #[error("the key {} is in database {db} twice", Quoted(.key))]
    RepeatedKey { db: usize, key: Vec<u8> },
}

#[derive(Clone, Copy, Default)]
pub struct FillOptions {
    /// Leave out the keys that have expired. No log may go on from such a load, since it would
    /// never learn that they went.
    pub drops_expired: bool,
    /// A key that is there already is replaced. Otherwise it is an error.
    pub replaces: bool,
    /// Nothing vouches for a size hint, so a larger table must grow as its keys come.
    pub reserved_key_count_max: u64,
}

/// Adds keys without counting changes or telling anyone.
#[derive(Default)]
pub struct Filler {
    options: FillOptions,
    db: usize,
    batch: Vec<(Entry, KeyInfo)>,
    pub key_count: u64,
    pub expired_key_count: u64,
}

impl Filler {
    pub fn new(options: FillOptions) -> Self {
        Self { options, ..Self::default() }
    }

    /// Passes over the records that are not about keys. [`Self::finish`] must follow the last one.
    #[inline]
    pub fn take(&mut self, keyspace: &mut Keyspace, record: Record) -> Result<(), FillError> {
        match record {
            Record::Key { value: Loaded::Other(value), .. } if value.is_spent() => {}
            Record::Key { key, info, value } => {
                let has_passed = |deadline_ms| deadline_ms < keyspace.state.now_ms;
                if self.options.drops_expired && info.deadline_ms.is_some_and(has_passed) {
                    self.expired_key_count += 1;
                } else {
                    self.batch.push((Entry::with_loaded(key, value), info));
                }
            }
            Record::Select(number) => {
                self.flush(keyspace)?;
                self.db = keyspace.database_index(number)?;
            }
            Record::SizeHint(count) => {
                keyspace.reserve(self.db, count.min(self.options.reserved_key_count_max) as usize);
            }
            Record::Function(_) | Record::Aux { .. } => {}
        }
        if self.batch.len() == BATCH_LEN { self.flush(keyspace) } else { Ok(()) }
    }

    pub fn finish(&mut self, keyspace: &mut Keyspace) -> Result<(), FillError> {
        self.flush(keyspace)?;
        // A size hint also counts the keys that have expired since.
        keyspace.databases.iter_mut().for_each(|database| database.table.shrink_if_sparse());
        Ok(())
    }

    /// Inserts the keys that are held back.
    fn flush(&mut self, keyspace: &mut Keyspace) -> Result<(), FillError> {
        let db = self.db;
        let table = &keyspace.databases[db].table;
        let hashes: SmallVec<[u32; BATCH_LEN]> =
            self.batch.iter().map(|(entry, _)| table.hash(entry.key())).collect();
        hashes.iter().for_each(|hash| table.prefetch_bucket(*hash));
        for ((mut entry, info), hash) in self.batch.drain(..).zip(hashes) {
            let slot = keyspace.databases[db].table.find(hash, entry.key());
            if slot.is_some() && !self.options.replaces {
                return Err(FillError::RepeatedKey { db, key: entry.key().into() });
            }
            keyspace.state.restore_usage(&mut entry, info);
            // Nothing is announced, which is all that the open key would use its name for.
            keyspace.open_at(db, &[], hash, slot).install(entry, info.deadline_ms.into());
            self.key_count += 1;
        }
        Ok(())
    }
}

impl Keyspace {
    /// Checks the number that a snapshot gives a database.
    pub fn database_index(&self, number: u64) -> Result<usize, FillError> {
        let count = self.databases.len();
        let index = usize::try_from(number).ok().filter(|db| *db < count);
        index.ok_or(FillError::NoSuchDatabase { number, count })
    }

    /// Takes over the databases of a keyspace that was loaded on the side.
    pub fn replace_with(&mut self, loaded: Self) {
        self.state.next_timer_ms = loaded.state.next_timer_ms;
        self.state.used_database_count = loaded.state.used_database_count;
        for (db, database) in loaded.databases.into_iter().enumerate() {
            self.flush(db);
            self.state.change_count += database.len() as u64;
            self.databases[db] = database;
        }
    }

    /// Prepares an empty database for about so many keys.
    fn reserve(&mut self, db: usize, key_count: usize) {
        if self.databases[db].is_empty() {
            self.databases[db].table = Table::with_capacity(key_count);
            self.state.note_use_of(db);
        }
    }
}
