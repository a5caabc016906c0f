//! Loads what a batch of commands will touch, so that their cache misses overlap.
//!
//! A lookup is a chain of misses: bucket, entry, then whatever the value's type needs. Taking each
//! step for all keys before the next step for any makes a batch wait about as long as one lookup.

use smallvec::SmallVec;

use super::{Entry, Keyspace};

const BATCH_LEN: usize = 64;

#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub db: usize,
    pub key: &'a [u8],
    pub member: Option<&'a [u8]>,
}

impl Keyspace {
    pub fn prefetch(&self, probes: &[Probe]) {
        for probes in probes.chunks(BATCH_LEN).filter(|probes| probes.len() > 1) {
            let mut hashes = [0; BATCH_LEN];
            for (probe, hash) in probes.iter().zip(&mut hashes) {
                let table = &self.databases[probe.db].table;
                *hash = table.hash(probe.key);
                table.prefetch_bucket(*hash);
            }
            let mut unfinished = SmallVec::<[(&Entry, Option<&[u8]>); BATCH_LEN]>::new();
            for (probe, hash) in probes.iter().zip(hashes) {
                if let Some(entry) = self.databases[probe.db].table.prefetch_item(hash) {
                    unfinished.push((entry, probe.member));
                }
            }
            let mut step = 0;
            while !unfinished.is_empty() {
                unfinished.retain(|(entry, member)| entry.prefetch_value(*member, step));
                step += 1;
            }
        }
    }
}
