//! A client's queued transaction, and the keys that it watches.

use hashbrown::HashMap;

use super::{ClientKey, Engine, command::Flag, command_table::Listed, key_map::KeyMap};
use crate::{
    keyspace::{Change, Event},
    resp::OwnedRequest,
};

#[derive(Default)]
pub struct Transaction {
    pub requests: Vec<(Listed, OwnedRequest)>,
    /// A request was refused, so EXEC will be too.
    pub has_failed: bool,
    pub size: usize,
    flags: u32,
}

impl Transaction {
    /// Whether any queued command has any of these flags.
    pub fn has_any(&self, flags: &[Flag]) -> bool {
        self.flags & Flag::bits(flags) != 0
    }
}

/// For each watched key, its watchers and whether it existed when they began.
pub type Watchers = KeyMap<HashMap<ClientKey, bool>>;

#[derive(Default)]
pub struct Watch {
    keys: Vec<(usize, Box<[u8]>)>,
    is_broken: bool,
}

impl super::Client {
    pub fn watched_key_count(&self) -> usize {
        self.watch.keys.len()
    }

    pub fn has_broken_watch(&self) -> bool {
        self.watch.is_broken
    }
}

impl Engine {
    #[inline(never)]
    pub(super) fn queue(&mut self, client: ClientKey, command: Listed, words: &[&[u8]]) {
        let flags = self.request_flags(&command, words);
        let transaction = self.clients[client].transaction.get_or_insert_default();
        if !transaction.has_failed {
            transaction.requests.push((command, OwnedRequest::new(words)));
            let size: usize = words.iter().map(|word| word.len()).sum();
            transaction.size += size + size_of::<(Listed, OwnedRequest)>();
            transaction.flags |= flags;
        }
    }

    pub fn watch(&mut self, client: ClientKey, db: usize, key: &[u8]) {
        // If the key has expired, it goes now and not under the watch.
        let exists = self.keyspace.peek(db, key).is_some();
        self.apply_changes();
        let watchers = self.watchers.get_or_default(db, key);
        if watchers.try_insert(client, exists).is_ok() {
            self.clients[client].watch.keys.push((db, key.into()));
        }
        self.update_observers();
    }

    /// Ends the client's watch. Returns whether none of its keys has changed or expired.
    pub fn unwatch(&mut self, client: ClientKey) -> bool {
        let Watch { keys, mut is_broken } = std::mem::take(&mut self.clients[client].watch);
        if keys.is_empty() {
            return !is_broken;
        }
        for (db, key) in &keys {
            self.watchers.update(*db, key, |watchers| {
                let entry = self.keyspace.databases()[*db].entries().get(key);
                let has_expired = entry.is_some_and(|entry| self.keyspace.state.has_expired(entry));
                is_broken |= watchers.remove(&client) == Some(true) && has_expired;
                !watchers.is_empty()
            });
        }
        self.update_observers();
        !is_broken
    }

    pub fn discard_transaction(&mut self, client: ClientKey) {
        self.clients[client].transaction = None;
        self.unwatch(client);
    }

    pub fn watched_key_count(&self) -> usize {
        self.watchers.len()
    }

    pub(super) fn touch_watched_key(&mut self, change: &Change) {
        for (client, existed) in self.watchers.get(change.db, change.key).into_iter().flatten() {
            self.clients[*client].watch.is_broken |= *existed || change.event != Event::EXPIRED;
        }
    }

    /// A flush or a swap changes the keys that existed before it or exist after it.
    pub(super) fn touch_watched_database(&mut self, db: usize) {
        for (key, watchers) in self.watchers.in_database(db) {
            let entry = self.keyspace.databases()[db].entries().get(key);
            let exists = entry.is_some_and(|entry| !self.keyspace.state.has_expired(entry));
            for (client, existed) in watchers {
                self.clients[*client].watch.is_broken |= *existed || exists;
            }
        }
    }
}
