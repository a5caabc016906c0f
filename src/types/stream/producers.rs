//! What makes XADD idempotent: for each producer, the tokens of its latest entries.
//!
//! A producer has a queue of its tokens and a hash table from token to id. A token lapses some time
//! after the millisecond in its entry's id. Lapsed tokens are never reported, and are dropped a few
//! producers at a time as the stream is written to.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::RangeInclusive,
    sync::Arc,
};

use hashbrown::HashMap;

use super::{Field, Id};
use crate::{config::Config, types::allocated};

/// How long, and how many, tokens are kept for each producer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Retention {
    pub seconds: i64,
    pub count_max: i64,
}

impl Retention {
    pub const SECONDS: RangeInclusive<i64> = 1..=86_400;
    pub const COUNTS: RangeInclusive<i64> = 1..=10_000;

    /// What a new stream starts with.
    #[inline]
    pub fn of(config: &Config) -> Self {
        Self { seconds: config.stream_idmp_duration, count_max: config.stream_idmp_maxsize }
    }
}

impl Default for Retention {
    fn default() -> Self {
        Self { seconds: 100, count_max: 100 }
    }
}

#[derive(Clone, Default)]
struct Producer {
    queue: VecDeque<(Arc<[u8]>, Id)>,
    ids: HashMap<Arc<[u8]>, Id>,
}

impl Producer {
    /// Drops tokens from the front while `should_go` says so. Returns the bytes that they took.
    fn drop_while(&mut self, should_go: impl Fn(Id, usize) -> bool) -> usize {
        let mut size = 0;
        while let Some((token, _)) =
            self.queue.pop_front_if(|(_, id)| should_go(*id, self.ids.len()))
        {
            self.ids.remove(&token);
            size += token_size(&token);
        }
        size
    }
}

#[derive(Clone, Default)]
pub struct Producers {
    by_name: BTreeMap<Arc<[u8]>, Producer>,
    /// Every producer once, with the time in its newest id when it joined this queue.
    rounds: VecDeque<(u64, Arc<[u8]>)>,
    heap_size: usize,
    retention: Retention,
    pub added_count: u64,
    pub duplicate_count: u64,
}

impl Producers {
    pub fn new(retention: Retention) -> Self {
        Self { retention, ..Self::default() }
    }

    #[inline]
    pub(super) fn heap_size(&self) -> usize {
        self.heap_size
    }

    pub fn retention(&self) -> Retention {
        self.retention
    }

    /// Forgets all tokens.
    pub fn set_retention(&mut self, retention: Retention) {
        let Self { added_count, duplicate_count, .. } = *self;
        *self = Self { added_count, duplicate_count, ..Self::new(retention) };
    }

    /// Ids before this millisecond have lapsed.
    fn horizon_ms(&self, now_ms: i64) -> u64 {
        (now_ms - self.retention.seconds * 1000 + 1).max(0) as u64
    }

    /// The producers that still have tokens, each with those tokens, the oldest first.
    pub fn iter(
        &self,
        now_ms: i64,
    ) -> impl Iterator<Item = (&[u8], impl ExactSizeIterator<Item = (&[u8], Id)>)> {
        let horizon_ms = self.horizon_ms(now_ms);
        self.by_name.iter().filter_map(move |(name, Producer { queue, .. })| {
            let start = queue.iter().position(|(_, id)| id.ms >= horizon_ms)?;
            Some((&**name, queue.range(start..).map(|(token, id)| (&**token, *id))))
        })
    }

    /// The id of the entry that this producer added with this token.
    pub fn find(&mut self, name: &[u8], token: &[u8], now_ms: i64) -> Option<Id> {
        let horizon_ms = self.horizon_ms(now_ms);
        let producer = self.by_name.get_mut(name)?;
        self.heap_size -= producer.drop_while(|id, _| id.ms < horizon_ms);
        producer.ids.get(token).copied()
    }

    /// Remembers a token, in place of any earlier use of it.
    pub fn record(&mut self, name: &[u8], token: &[u8], id: Id) {
        if !self.by_name.contains_key(name) {
            let name = Arc::<[u8]>::from(name);
            self.heap_size += producer_size(&name);
            self.rounds.push_back((id.ms, name.clone()));
            self.by_name.insert(name, Producer::default());
        }
        let producer = self.by_name.get_mut(name).expect("the producer is known by now");
        let token = Arc::<[u8]>::from(token);
        match producer.ids.insert(token.clone(), id) {
            Some(_) => producer.queue.retain(|(known, _)| *known != token),
            None => self.heap_size += token_size(&token),
        }
        producer.queue.push_back((token, id));
        self.heap_size -= producer.drop_while(|_, len| len as i64 > self.retention.count_max);
        self.added_count = self.added_count.wrapping_add(1);
    }

    /// Frees the lapsed tokens of two producers, which is faster than writes can bring new ones.
    #[inline]
    pub fn sweep(&mut self, now_ms: i64) {
        let horizon_ms = self.horizon_ms(now_ms);
        for _ in 0..2 {
            let Some((_, name)) = self.rounds.pop_front_if(|(ms, _)| *ms < horizon_ms) else {
                return;
            };
            let producer = self.by_name.get_mut(&name).expect("only known producers take rounds");
            self.heap_size -= producer.drop_while(|id, _| id.ms < horizon_ms);
            if let Some((_, newest)) = producer.queue.back() {
                self.rounds.push_back((newest.ms, name));
            } else {
                self.by_name.remove(&name);
                self.heap_size -= producer_size(&name);
            }
        }
    }
}

fn shared_size(bytes: &[u8]) -> usize {
    allocated(2 * size_of::<usize>() + bytes.len())
}

fn token_size(token: &[u8]) -> usize {
    shared_size(token) + 2 * size_of::<(Arc<[u8]>, Id)>()
}

fn producer_size(name: &[u8]) -> usize {
    shared_size(name) + size_of::<(Arc<[u8]>, Producer, u64, Arc<[u8]>)>()
}

/// The token that stands for an entry's fields, in whatever order. It is the one that Redis
/// derives, so duplicates are still recognized after a stream moves between the two.
pub fn token_of(fields: &[Field]) -> [u8; 16] {
    let (mut sums, mut xors) = ([0u64; 2], [0u64; 2]);
    let mut joined = smallvec::SmallVec::<[u8; 256]>::new();
    for [name, value] in fields {
        joined.clear();
        for part in [name, &(name.len() as u64).to_le_bytes()[..], value] {
            joined.extend_from_slice(part);
        }
        let hash = xxhash_rust::xxh3::xxh3_128(&joined);
        for (index, half) in [hash as u64, (hash >> 64) as u64].into_iter().enumerate() {
            sums[index] = sums[index].wrapping_add(half);
            xors[index] ^= half;
        }
    }
    let [low, high] = [0, 1].map(|index| u128::from(sums[index] ^ xors[1 - index].rotate_left(1)));
    (high << 64 | low).to_le_bytes()
}
