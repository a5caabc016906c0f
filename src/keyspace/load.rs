//! Fills the databases from a snapshot.

use smallvec::SmallVec;

use super::{Entry, Keyspace};
use crate::{rdb::KeyInfo, types::Table};

impl Keyspace {
    /// Prepares an empty database for about so many keys.
    pub fn reserve(&mut self, db: usize, key_count: usize) {
        if self.databases[db].is_empty() {
            self.databases[db].table = Table::with_capacity(key_count);
        }
    }

    /// Takes over the databases of a keyspace that was loaded on the side.
    pub fn replace_with(&mut self, loaded: Self) {
        self.state.next_timer_ms = loaded.state.next_timer_ms;
        for (db, database) in loaded.databases.into_iter().enumerate() {
            self.flush(db);
            self.state.change_count += database.len() as u64;
            self.databases[db] = database;
        }
    }

    /// Adds keys without counting changes or telling anyone. Unless it `replaces` keys, it stops
    /// at one that is there already, and returns its name.
    pub fn load(
        &mut self,
        db: usize,
        batch: &mut Vec<(Entry, KeyInfo)>,
        replaces: bool,
    ) -> Result<(), Vec<u8>> {
        let table = &self.databases[db].table;
        let hashes: SmallVec<[u32; 64]> =
            batch.iter().map(|(entry, _)| table.hash(entry.key())).collect();
        hashes.iter().for_each(|hash| table.prefetch_bucket(*hash));
        for ((mut entry, info), hash) in batch.drain(..).zip(hashes) {
            let slot = self.databases[db].table.find(hash, entry.key());
            if slot.is_some() && !replaces {
                return Err(entry.key().into());
            }
            self.state.restore_usage(&mut entry, info);
            // Nothing is announced, which is all that the open key would use its name for.
            self.open_at(db, &[], hash, slot).install(entry, info.deadline_ms.into());
        }
        Ok(())
    }
}
