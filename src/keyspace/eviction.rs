//! Chooses the keys to give up when memory is full.
//!
//! A round samples some dozens of keys, with their cache misses overlapped, and queues the few that
//! are least worth keeping. A queued key that has been used since is passed over.

use rand::RngExt;
use smallvec::SmallVec;

use super::{Database, Entry, Event, Keyspace, State};
use crate::config::{EvictionPolicy, Ranking};

const VICTIMS_PER_ROUND: usize = 8;
/// Sampling is cheap here, so a victim is the worst of this many times `maxmemory-samples`.
const SAMPLE_FACTOR: usize = 3;

pub struct Victim {
    db: usize,
    key: SmallVec<[u8; 32]>,
    badness: u64,
}

impl Keyspace {
    /// Removes one key. Returns false if the policy allows none to go.
    pub fn evict(&mut self, policy: EvictionPolicy, sample_count: usize) -> bool {
        // After so many, a key goes even if a running snapshot has to save it first.
        const CHOOSY_ROUNDS: usize = 64;
        let Some(ranking) = policy.ranking else { return false };
        for round in 0.. {
            while let Some(Victim { db, key, badness }) = self.state.victims.pop() {
                let table = &self.databases[db].table;
                let hash = table.hash(&key);
                let is_still_bad =
                    |slot: &_| self.state.badness(&table[*slot], policy, ranking) >= Some(badness);
                if let Some(slot) = table.find(hash, &key).filter(is_still_bad)
                    && (round > CHOOSY_ROUNDS || !self.must_remove_later(db, hash, slot))
                {
                    self.state.counters.evicted_keys += 1;
                    self.state.journal.record_automatic(db, &key, Event::EVICTED);
                    self.open_at(db, &key, hash, Some(slot)).discard();
                    return true;
                }
            }
            if !self.queue_victims(policy, ranking, sample_count) {
                break;
            }
        }
        false
    }

    /// Returns false if there is no key to sample.
    fn queue_victims(
        &mut self,
        policy: EvictionPolicy,
        ranking: Ranking,
        sample_count: usize,
    ) -> bool {
        let eligible = |database: &Database| {
            if policy.only_volatile { database.deadline_count() } else { database.len() }
        };
        let databases = &self.databases[..self.state.used_database_count];
        let total: usize = databases.iter().map(eligible).sum();
        let per_victim = if ranking == Ranking::Random { 1 } else { sample_count * SAMPLE_FACTOR };
        let mut sampled = SmallVec::<[(u64, usize, &Entry); 256]>::new();
        for (db, database) in
            databases.iter().enumerate().filter(|(_, database)| eligible(database) > 0)
        {
            let share = (VICTIMS_PER_ROUND * per_victim * eligible(database)).div_ceil(total);
            let entries = sample(database, share, policy, &mut self.state);
            sampled.extend(entries.into_iter().filter_map(|entry| {
                Some((self.state.badness(entry, policy, ranking)?, db, entry))
            }));
        }
        let victim_count = (sampled.len() / per_victim).clamp(1, VICTIMS_PER_ROUND);
        if let Some(kept_count) = sampled.len().checked_sub(victim_count) {
            sampled.select_nth_unstable_by_key(kept_count, |(badness, ..)| *badness);
            let worst = &mut sampled[kept_count..];
            worst.sort_unstable_by_key(|(badness, ..)| *badness);
            self.state.victims.extend(worst.iter().map(|&(badness, db, entry)| Victim {
                db,
                key: entry.key().into(),
                badness,
            }));
        }
        total > 0
    }
}

fn sample<'a>(
    database: &'a Database,
    count: usize,
    policy: EvictionPolicy,
    state: &mut State,
) -> SmallVec<[&'a Entry; 256]> {
    let mut entries = SmallVec::new();
    if policy.only_volatile && database.deadline_count() < database.len() / 2 {
        let records: SmallVec<[_; 256]> =
            (0..count).filter_map(|_| database.timers.random(&mut state.rng)).collect();
        records.iter().for_each(|record| database.table.prefetch_bucket(record.hash));
        records.iter().for_each(|record| _ = database.table.prefetch_item(record.hash));
        entries.extend(records.into_iter().map(|record| &database.table[database.slot_of(record)]));
        // The timers may nearly all be those of hash fields, so the table is searched too.
        let mut cursor = state.rng.random::<u32>().into();
        entries.retain(|entry: &mut &Entry| entry.deadline_ms().is_some());
        while entries.is_empty() {
            cursor = database
                .table
                .scan(cursor, 64, |entry| entries.extend(entry.deadline_ms().map(|_| entry)));
        }
    } else {
        // Neighbours in hash order have nothing else in common, so a stretch of them is a fair sample.
        let start = if database.len() <= count { 0 } else { state.rng.random::<u32>() };
        database.table.scan(start.into(), count, |entry| entries.push(entry));
        if start != 0 && entries.len() < count {
            database.table.scan(0, count - entries.len(), |entry| entries.push(entry));
        }
    }
    entries
}

impl State {
    /// Higher for a key that should go sooner; `None` for one that must stay.
    fn badness(&self, entry: &Entry, policy: EvictionPolicy, ranking: Ranking) -> Option<u64> {
        let deadline_ms = entry.deadline_ms();
        (deadline_ms.is_some() || !policy.only_volatile).then(|| match ranking {
            Ranking::LastUse | Ranking::LastChange => self.idle_seconds(entry).into(),
            Ranking::Frequency => (u8::MAX - self.frequency(entry)).into(),
            Ranking::Deadline => u64::MAX - deadline_ms.unwrap_or(i64::MAX) as u64,
            Ranking::Random => 0,
        })
    }
}
