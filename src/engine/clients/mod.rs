//! All clients, and which of them need the server's attention.
//!
//! Layout: a slab, so that a key finds its client in one step, and beside it a tree by id.

mod client;
mod info;
mod sweep;

use std::{
    collections::{BTreeMap, VecDeque},
    ops::{Index, IndexMut},
};

use slab::Slab;

pub use self::{
    client::{Client, Closing, Peer, ReplyMode},
    info::ClientClass,
};
use crate::resp::Reply;

/// A small number that names a client while it is connected, and is then used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientKey(pub usize);

/// Each takes a system call. The others wait, and are then sent more messages with theirs.
const SUBSCRIBERS_PER_TURN: usize = 256;
/// While a publisher is in the middle of a burst, only so many get less than a worthwhile write.
const SUBSCRIBERS_PER_TURN_IN_BURST: usize = 16;
const WORTHWHILE_WRITE_SIZE: usize = 16 * 1024;
/// About a third of what one time slice can deliver.
const BURST_MESSAGE_COUNT_MIN: usize = 8192;
/// A subscriber with this much does not wait, lest the wait put it over its output limit.
const WAITING_MESSAGES_SIZE_MAX: usize = 256 * 1024;

#[derive(Default)]
pub struct Clients {
    slab: Slab<Box<Client>>,
    by_id: BTreeMap<u64, ClientKey>,
    last_id: u64,
    heap_size: usize,
    with_output: Vec<ClientKey>,
    with_messages: VecDeque<ClientKey>,
    /// Queued in this turn.
    message_count: usize,
    resumed: Vec<ClientKey>,
}

impl Clients {
    pub fn add(&mut self, peer: Peer, now_ms: i64) -> ClientKey {
        self.last_id += 1;
        let key = ClientKey(self.slab.insert(Box::new(Client::new(self.last_id, peer, now_ms))));
        self.by_id.insert(self.last_id, key);
        key
    }

    pub(in crate::engine) fn remove(&mut self, key: ClientKey) {
        let client = self.slab.remove(key.0);
        self.by_id.remove(&client.id);
        self.heap_size -= client.counted_size;
    }

    /// Of all clients, as of the last [`Self::recount`] of each.
    pub fn heap_size(&self) -> usize {
        self.heap_size
    }

    #[inline]
    pub fn recount(&mut self, key: ClientKey) {
        let client = &mut self.slab[key.0];
        let size = client.heap_size();
        self.heap_size = self.heap_size + size - std::mem::replace(&mut client.counted_size, size);
    }

    pub fn len(&self) -> usize {
        self.slab.len()
    }

    pub fn get_mut(&mut self, key: ClientKey) -> Option<&mut Client> {
        self.slab.get_mut(key.0).map(|client| &mut **client)
    }

    pub fn key_of(&self, id: u64) -> Option<ClientKey> {
        self.by_id.get(&id).copied()
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (ClientKey, &Client)> {
        self.by_id.values().map(|key| (*key, &self[*key]))
    }

    /// Where to write to any client; the server sends it at the end of the turn.
    #[inline]
    pub fn output(&mut self, key: ClientKey) -> &mut Reply {
        self.queue_output(key);
        &mut self[key].output
    }

    #[inline]
    pub fn queue_output(&mut self, key: ClientKey) {
        if !std::mem::replace(&mut self[key].has_queued_output, true) {
            self.with_output.push(key);
        }
    }

    /// Like [`Self::queue_output`], but it may take a few turns if there are very many subscribers.
    #[inline]
    pub(in crate::engine) fn queue_messages(&mut self, key: ClientKey) {
        self.message_count += 1;
        if self[key].output.len() > WAITING_MESSAGES_SIZE_MAX {
            self.queue_output(key);
        } else if !std::mem::replace(&mut self[key].has_queued_messages, true) {
            self.with_messages.push_back(key);
        }
    }

    /// Moves the clients that have output to send, or are closing, to `keys`.
    pub fn take_with_output(&mut self, keys: &mut Vec<ClientKey>) {
        self.queue_some_subscribers();
        for key in self.with_output.drain(..) {
            let Some(client) = self.slab.get_mut(key.0) else { continue };
            // A client in the middle of a command is queued again when that ends.
            if std::mem::take(&mut client.has_queued_output) && !client.is_running {
                keys.push(key);
            }
        }
    }

    fn queue_some_subscribers(&mut self) {
        let is_in_burst = std::mem::take(&mut self.message_count) >= BURST_MESSAGE_COUNT_MIN
            && !self.resumed.is_empty();
        for count in 0..SUBSCRIBERS_PER_TURN {
            let Some(key) = self.with_messages.pop_front() else { break };
            let Some(client) = self.get_mut(key) else { continue };
            let is_small = client.output.len() < WORTHWHILE_WRITE_SIZE;
            if std::mem::take(&mut client.has_queued_messages) {
                self.queue_output(key);
            }
            if is_in_burst && is_small && count >= SUBSCRIBERS_PER_TURN_IN_BURST {
                break;
            }
        }
    }

    /// Has the server go on with the client's waiting requests.
    pub fn resume(&mut self, key: ClientKey) {
        self.resumed.push(key);
    }

    pub fn take_resumed(&mut self) -> impl Iterator<Item = ClientKey> {
        self.resumed.drain(..)
    }

    /// Whether the server has something to do for a client without waiting for its socket.
    pub fn need_attention(&self) -> bool {
        !self.resumed.is_empty() || !self.with_output.is_empty() || !self.with_messages.is_empty()
    }
}

impl Index<ClientKey> for Clients {
    type Output = Client;

    #[inline]
    fn index(&self, key: ClientKey) -> &Client {
        &self.slab[key.0]
    }
}

impl IndexMut<ClientKey> for Clients {
    #[inline]
    fn index_mut(&mut self, key: ClientKey) -> &mut Client {
        &mut self.slab[key.0]
    }
}
