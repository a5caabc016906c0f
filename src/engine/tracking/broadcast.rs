//! Tracking by prefix. The keys that change in one turn go out together, a message to a prefix.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::{ClientKey, Engine, prefix_map::PrefixMap};

/// Each key with the id of the client that changed it, if no one else did.
type ChangedKeys = BTreeMap<Box<[u8]>, Option<u64>>;

#[derive(Default)]
pub struct Broadcast {
    listeners: PrefixMap<BTreeSet<ClientKey>>,
    changed_by_prefix: BTreeMap<Box<[u8]>, ChangedKeys>,
}

impl Broadcast {
    pub fn prefix_count(&self) -> usize {
        self.listeners.len()
    }

    pub(super) fn add(&mut self, prefix: &[u8], client: ClientKey) {
        self.listeners.get_or_default(prefix).insert(client);
    }

    pub(super) fn remove(&mut self, prefix: &[u8], client: ClientKey) {
        self.listeners.update(prefix, |clients| {
            clients.remove(&client);
            !clients.is_empty()
        });
    }

    pub(super) fn note(&mut self, key: &[u8], author_id: Option<u64>) {
        for (prefix, _) in self.listeners.of(key) {
            let changed = self.changed_by_prefix.entry(prefix.into()).or_default();
            changed.entry(key.into()).or_insert(author_id).take_if(|id| Some(*id) != author_id);
        }
    }
}

impl Engine {
    pub(in crate::engine) fn broadcast_invalidations(&mut self) {
        while let Some((prefix, changed)) = self.tracking.broadcast.changed_by_prefix.pop_first() {
            let listeners = self.tracking.broadcast.listeners.get(&prefix).into_iter().flatten();
            for listener in listeners.copied().collect::<Vec<_>>() {
                let client = &self.clients[listener];
                let no_loop = client.tracking.as_ref().is_some_and(|tracker| tracker.no_loop);
                let news = changed
                    .iter()
                    .filter(|(_, author_id)| !no_loop || **author_id != Some(client.id));
                let keys: Vec<_> = news.map(|(key, _)| key).collect();
                if !keys.is_empty() {
                    self.send_invalidation(listener, |output| output.bulks(keys));
                }
            }
        }
    }
}
