//! Who is subscribed to what.
//!
//! Layout: each channel and pattern has a dense set of its subscribers, and each subscriber the
//! sets of its names, so subscribing and unsubscribing are O(1). Patterns are also filed under the
//! text before their first wildcard, and a message is matched only against those that it can fit.

mod delivery;
mod keyspace_events;

use hashbrown::DefaultHashBuilder;

use super::{Client, ClientKey, Engine, prefix_map::PrefixMap};
use crate::{
    resp::Reply,
    text::Glob,
    types::{Keyed, Name, NameMap, Table},
};

type DenseSet<T> = indexmap::IndexSet<T, DefaultHashBuilder>;

/// The largest scratch buffer that is kept for the next message.
const KEPT_SIZE_MAX: usize = 64 * 1024;

/// What a client can subscribe to. Each has a name space of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    Channel,
    Pattern,
    ShardChannel,
}

impl Topic {
    pub const ALL: [Self; 3] = [Self::Channel, Self::Pattern, Self::ShardChannel];
}

#[derive(Default)]
pub struct PubSub {
    /// Indexed by [`Topic`].
    subscribers: [NameMap<DenseSet<ClientKey>>; 3],
    patterns_by_prefix: PrefixMap<DenseSet<Name>>,
    /// How many channels and patterns could receive a keyspace event.
    event_topic_count: usize,
    /// Where a message is encoded, and where an event's channel and payload are put together.
    encoded: Reply,
    event_text: Vec<u8>,
}

/// One client's names.
#[derive(Default)]
pub struct Subscriptions {
    by_topic: [Table<Name>; 3],
    /// As if the client shared none of them.
    pub heap_size: usize,
}

impl Keyed for Name {
    fn key(&self) -> &[u8] {
        self
    }
}

/// The name with its two counts, the client's entry for it, and its own entry with one subscriber.
fn subscription_size(name: &[u8]) -> usize {
    name.len()
        + size_of::<([usize; 2], (Name, usize), (Name, DenseSet<ClientKey>), (ClientKey, usize))>()
}

impl PubSub {
    /// The names that have a subscriber.
    pub fn names(&self, topic: Topic) -> impl ExactSizeIterator<Item = &[u8]> {
        self.subscribers[topic as usize].iter().map(|(name, _)| &**name)
    }

    pub fn subscriber_count(&self, topic: Topic, name: &[u8]) -> usize {
        self.subscribers[topic as usize].get(name).map_or(0, DenseSet::len)
    }

    /// Returns the name, to be shared.
    fn add(&mut self, topic: Topic, name: &[u8], client: ClientKey) -> Name {
        let (name, clients, is_new) = self.subscribers[topic as usize].get_or_default(name);
        clients.insert(client);
        if is_new {
            self.event_topic_count += usize::from(keyspace_events::may_reach(topic, name));
            if topic == Topic::Pattern {
                self.patterns_by_prefix
                    .get_or_default(Glob::new(name).prefix())
                    .insert(name.clone());
            }
        }
        name.clone()
    }

    fn remove(&mut self, topic: Topic, name: &[u8], client: ClientKey) {
        let has_others = |clients: &mut DenseSet<_>| {
            clients.swap_remove(&client);
            !clients.is_empty()
        };
        if self.subscribers[topic as usize].update(name, has_others) {
            self.event_topic_count -= usize::from(keyspace_events::may_reach(topic, name));
            if topic == Topic::Pattern {
                self.patterns_by_prefix.update(Glob::new(name).prefix(), |patterns| {
                    patterns.swap_remove(name);
                    !patterns.is_empty()
                });
            }
        }
    }
}

impl Client {
    #[inline]
    pub fn is_subscribed(&self) -> bool {
        self.subscriptions.is_some()
    }

    /// In RESP2 a reply cannot be told from a message, so such a client may do little but listen.
    #[inline]
    pub fn only_listens(&self) -> bool {
        self.is_subscribed() && !self.output.is_resp3()
    }

    pub fn subscriptions(&self, topic: Topic) -> impl Iterator<Item = &Name> {
        self.subscriptions.iter().flat_map(move |names| names.by_topic[topic as usize].iter())
    }

    pub fn subscription_count(&self, topic: Topic) -> usize {
        self.subscriptions.as_ref().map_or(0, |names| names.by_topic[topic as usize].len())
    }
}

impl Engine {
    pub fn subscribe(&mut self, key: ClientKey, topic: Topic, name: &[u8]) {
        let name = self.pubsub.add(topic, name, key);
        let names = self.clients[key].subscriptions.get_or_insert_default();
        let table = &mut names.by_topic[topic as usize];
        if table.get(&name).is_none() {
            names.heap_size += subscription_size(&name);
            table.insert_new(table.hash(&name), name);
        }
        self.update_observers();
    }

    pub fn unsubscribe(&mut self, key: ClientKey, topic: Topic, name: &[u8]) {
        self.clients[key].subscriptions.take_if(|names| {
            if names.by_topic[topic as usize].remove(name).is_some() {
                names.heap_size -= subscription_size(name);
            }
            names.by_topic.iter().all(Table::is_empty)
        });
        self.pubsub.remove(topic, name, key);
        self.update_observers();
    }

    pub(super) fn unsubscribe_from_all(&mut self, key: ClientKey) {
        let Some(names) = self.clients[key].subscriptions.take() else { return };
        for (topic, names) in Topic::ALL.into_iter().zip(names.by_topic) {
            names.iter().for_each(|name| self.pubsub.remove(topic, name, key));
        }
        self.update_observers();
    }
}
