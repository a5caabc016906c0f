//! Which clients have read which keys since those last changed.
//!
//! Layout: a table of keys, each with its readers' ids in order: 40 bytes and the key, for up to
//! two readers. A client that leaves is not looked for; its id goes when the key does.

use smallvec::SmallVec;

use super::TrackingMode;
use crate::{
    engine::{ClientKey, Context, Engine, Listed, Origin, TIME_SLICE, command::ReadOnly},
    types::table::{Keyed, Table},
};

struct ReadKey {
    key: Box<[u8]>,
    reader_ids: SmallVec<[u64; 2]>,
}

impl Keyed for ReadKey {
    fn key(&self) -> &[u8] {
        &self.key
    }
}

#[derive(Default)]
pub struct Readers {
    table: Table<ReadKey>,
    /// Pairs of a key and a reader.
    pub pair_count: usize,
    key_size: usize,
}

impl Readers {
    pub fn key_count(&self) -> usize {
        self.table.len()
    }

    pub fn heap_size(&self) -> usize {
        self.table.heap_size() + self.key_size + self.pair_count * size_of::<u64>()
    }

    fn add(&mut self, key: &[u8], id: u64) {
        let hash = self.table.hash(key);
        let slot = self.table.find(hash, key).unwrap_or_else(|| {
            self.key_size += key.len();
            self.table.insert_new(hash, ReadKey { key: key.into(), reader_ids: SmallVec::new() })
        });
        let ids = &mut self.table[slot].reader_ids;
        if let Err(index) = ids.binary_search(&id) {
            ids.insert(index, id);
            self.pair_count += 1;
        }
    }
}

impl Context<'_> {
    /// Remembers the keys that a command has just read, if its client will cache them.
    pub(in crate::engine) fn track_reads(&mut self, command: Listed, words: &[&[u8]]) {
        let client = &self.engine.clients[self.client];
        let (id, Some(tracker)) = (client.id, &client.tracking) else { return };
        let caches = match tracker.mode {
            TrackingMode::AllReads => true,
            TrackingMode::OptIn => tracker.has_opted,
            TrackingMode::OptOut => !tracker.has_opted,
            TrackingMode::Broadcast => false,
        };
        // What a script reads is tracked, and not what it declares.
        if caches && command.has(ReadOnly) && !command.runs_script() {
            for key in command.find_keys(words).unwrap_or_default() {
                self.engine.tracking.readers.add(words[key.position], id);
                self.engine.drop_a_tracked_key_if_too_many();
            }
        }
        if self.origin == Origin::Client {
            self.engine.use_up_caching_choice(self.client, Some(command));
        }
    }
}

impl Engine {
    /// CLIENT CACHING holds for the next request, or for the whole transaction that it starts.
    pub(in crate::engine) fn use_up_caching_choice(
        &mut self,
        key: ClientKey,
        command: Option<Listed>,
    ) {
        let client = &mut self.clients[key];
        if let Some(tracker) = client.tracking.as_mut().filter(|tracker| tracker.has_opted) {
            tracker.has_opted = client.transaction.is_some()
                || command.is_some_and(|command| command.name.starts_with("client|"));
        }
    }

    pub(super) fn invalidate_readers(&mut self, key: &[u8], author: Option<ClientKey>) {
        let Some(read) = self.tracking.readers.table.remove(key) else { return };
        self.tracking.readers.pair_count -= read.reader_ids.len();
        self.tracking.readers.key_size -= key.len();
        for id in read.reader_ids {
            let Some(reader) = self.clients.key_of(id) else { continue };
            let wants_to_know = self.clients[reader].tracking.as_ref().is_some_and(|tracker| {
                tracker.mode != TrackingMode::Broadcast
                    && !(tracker.no_loop && author == Some(reader))
            });
            if wants_to_know {
                self.send_invalidation(reader, |output| output.bulks([key]));
            }
        }
    }

    pub(super) fn forget_readers(&mut self) {
        let readers = std::mem::take(&mut self.tracking.readers);
        self.keyspace.dispose(readers.heap_size(), 0, readers);
    }

    pub(in crate::engine) fn tracks_too_many_keys(&self) -> bool {
        (1..self.tracking.readers.key_count()).contains(&self.config.tracking_table_max_keys)
    }

    /// Catches up, for one time slice at most, after `tracking-table-max-keys` is lowered.
    pub(in crate::engine) fn drop_excess_tracked_keys(&mut self) {
        let started = self.clock.last_tick();
        while self.tracks_too_many_keys() && self.clock.since(started) < TIME_SLICE {
            self.drop_a_tracked_key_if_too_many();
            self.clock.tick();
        }
    }

    /// Its readers are told that it has changed, as they would not be told later.
    fn drop_a_tracked_key_if_too_many(&mut self) {
        let table = &self.tracking.readers.table;
        if self.tracks_too_many_keys()
            && let Some(slot) = table.random(&mut self.rng)
        {
            self.invalidate_readers(&table[slot].key.clone(), None);
        }
    }
}
