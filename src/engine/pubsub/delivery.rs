//! Publishing. A message is encoded once and copied to each subscriber, but for a large payload,
//! which they share.

use std::cell::OnceCell;

use bytes::Bytes;

use super::{DenseSet, PubSub, Topic};
use crate::{
    engine::{ClientKey, Clients, Engine},
    resp::Reply,
    text::Glob,
};

/// Below this, copying is cheaper than a separate piece of output.
const SHARED_PAYLOAD_LEN_MIN: usize = 2048;

/// One message on its way.
struct Delivery<'a> {
    channel: &'a [u8],
    payload: &'a [u8],
    shared_payload: OnceCell<Bytes>,
    encoded: &'a mut Reply,
    clients: &'a mut Clients,
    output_size_max: usize,
    count: usize,
    /// The subscribers whose output has reached the limit.
    overflowed: Vec<ClientKey>,
}

impl Engine {
    /// Returns how many subscriptions the message reached. Patterns never match a shard channel.
    pub fn publish(&mut self, topic: Topic, channel: &[u8], payload: &[u8]) -> usize {
        let PubSub { subscribers, patterns_by_prefix, encoded, .. } = &mut self.pubsub;
        let mut delivery = Delivery {
            channel,
            payload,
            shared_payload: OnceCell::new(),
            encoded,
            clients: &mut self.clients,
            // No limit is written as zero.
            output_size_max: self
                .config
                .client_output_buffer_limit
                .pubsub
                .hard_size
                .wrapping_sub(1),
            count: 0,
            overflowed: Vec::new(),
        };
        if let Some(keys) = subscribers[topic as usize].get(channel) {
            let kind: &[u8] = if topic == Topic::Channel { b"message" } else { b"smessage" };
            delivery.send(&[kind], keys);
        }
        if topic == Topic::Channel && !patterns_by_prefix.is_empty() {
            let candidates = patterns_by_prefix.of(channel).flat_map(|(_, patterns)| patterns);
            for pattern in candidates.filter(|pattern| Glob::new(pattern).matches(channel)) {
                let keys = subscribers[Topic::Pattern as usize].get(pattern);
                delivery.send(&[b"pmessage", pattern], keys.expect("it has a subscriber"));
            }
        }
        let Delivery { count, overflowed, .. } = delivery;
        overflowed.into_iter().for_each(|key| self.enforce_output_limit(key, 0));
        count
    }
}

impl Delivery<'_> {
    /// `head` is what comes before the channel.
    #[inline]
    fn send(&mut self, head: &[&[u8]], keys: &DenseSet<ClientKey>) {
        // The protocols differ only in the header, which each subscriber's output writes itself.
        head.iter().for_each(|word| self.encoded.bulk(word));
        self.encoded.bulk(self.channel);
        let shared_payload = (self.payload.len() >= SHARED_PAYLOAD_LEN_MIN)
            .then(|| self.shared_payload.get_or_init(|| Bytes::copy_from_slice(self.payload)));
        if shared_payload.is_none() {
            self.encoded.bulk(self.payload);
        }
        let encoded = self.encoded.make_contiguous();
        for key in keys {
            let client = &mut self.clients[*key];
            client.output.push(head.len() + 2);
            client.output.encoded(encoded);
            if let Some(payload) = shared_payload {
                client.output.bulk_shared(payload.clone());
            }
            if client.output.len() + client.traffic.backlog_size > self.output_size_max {
                self.overflowed.push(*key);
            }
            self.clients.queue_messages(*key);
        }
        self.count += keys.len();
        self.encoded.clear();
        if self.encoded.capacity() > super::KEPT_SIZE_MAX {
            *self.encoded = Reply::default();
        }
    }
}
