//! Client-side caching: tells clients when keys that they may have cached change.
//!
//! A client is told either of the keys that it has read, once for each reading, or of all keys
//! with some prefixes. As in Redis, a key is a name in any database.

mod broadcast;
mod readers;

use std::collections::BTreeSet;

use super::{Client, ClientKey, Engine};
use crate::{keyspace::Change, resp::Reply};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum TrackingMode {
    #[default]
    AllReads,
    /// Only the reads that follow CLIENT CACHING YES.
    OptIn,
    /// All but the reads that follow CLIENT CACHING NO.
    OptOut,
    Broadcast,
}

/// One client's choices.
#[derive(Default)]
pub struct Tracker {
    pub mode: TrackingMode,
    /// It is not told of its own changes.
    pub no_loop: bool,
    /// The client that is told in its place.
    pub redirect_id: Option<u64>,
    pub has_broken_redirect: bool,
    /// CLIENT CACHING has made an exception of the next command.
    pub has_opted: bool,
    pub prefixes: BTreeSet<Box<[u8]>>,
    /// The prefixes, here and in the index of all prefixes.
    pub heap_size: usize,
}

#[derive(Default)]
pub struct Tracking {
    clients: BTreeSet<ClientKey>,
    pub readers: readers::Readers,
    pub broadcast: broadcast::Broadcast,
}

impl Tracking {
    pub fn client_count(&self) -> usize {
        self.clients.len()
    }
}

impl Client {
    /// Zero stands for no redirection, and -1 for no tracking.
    pub fn shown_redirect_id(&self) -> i64 {
        self.tracking.as_ref().map_or(-1, |tracker| tracker.redirect_id.unwrap_or(0) as i64)
    }
}

impl Engine {
    /// Starts tracking, or adds prefixes to it.
    pub fn start_tracking(&mut self, key: ClientKey, prefixes: &[&[u8]]) -> &mut Tracker {
        self.tracking.clients.insert(key);
        self.update_observers();
        self.update_monitoring();
        let tracker = self.clients[key].tracking.get_or_insert_default();
        for prefix in prefixes {
            if tracker.prefixes.insert((*prefix).into()) {
                tracker.heap_size += 2 * (prefix.len() + size_of::<Box<[u8]>>());
            }
            self.tracking.broadcast.add(prefix, key);
        }
        tracker
    }

    pub fn stop_tracking(&mut self, key: ClientKey) {
        let Some(tracker) = self.clients[key].tracking.take() else { return };
        tracker.prefixes.iter().for_each(|prefix| self.tracking.broadcast.remove(prefix, key));
        self.tracking.clients.remove(&key);
        if self.tracking.clients.is_empty() {
            self.forget_readers();
        }
        self.update_observers();
        self.update_monitoring();
    }

    pub(super) fn invalidate(&mut self, change: &Change) {
        self.invalidate_readers(change.key, self.caller);
        let author = self.caller.filter(|_| !change.is_automatic);
        self.tracking.broadcast.note(change.key, author.map(|key| self.clients[key].id));
    }

    /// Tells all tracking clients to drop their caches.
    pub(super) fn invalidate_everything(&mut self) {
        self.forget_readers();
        for key in self.tracking.clients.clone() {
            self.send_invalidation(key, Reply::null);
        }
    }

    fn send_invalidation(&mut self, key: ClientKey, write_keys: impl FnOnce(&mut Reply)) {
        let Some(tracker) = &self.clients[key].tracking else { return };
        let receiver = match tracker.redirect_id.map(|id| (id, self.clients.key_of(id))) {
            None if self.clients[key].output.is_resp3() => key,
            // One that has had its answer to QUIT may still wait for news from its I/O thread.
            Some((_, Some(receiver))) if self.clients[receiver].closing.is_none() => receiver,
            Some((id, _)) => return self.report_broken_redirect(key, id),
            None => return,
        };
        let is_subscribed = self.clients[receiver].is_subscribed();
        let output = self.clients.output(receiver);
        if output.is_resp3() {
            output.push(2);
            output.bulk("invalidate");
        } else if is_subscribed {
            output.push(3);
            output.bulk("message");
            output.bulk("__redis__:invalidate");
        } else {
            return;
        }
        write_keys(output);
        self.enforce_output_limit(receiver, 0);
    }

    fn report_broken_redirect(&mut self, key: ClientKey, id: u64) {
        self.clients[key]
            .tracking
            .iter_mut()
            .for_each(|tracker| tracker.has_broken_redirect = true);
        let output = self.clients.output(key);
        if output.is_resp3() {
            output.push(2);
            output.bulk("tracking-redir-broken");
            output.integer(id);
        }
    }
}
