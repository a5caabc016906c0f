//! Loads what commands will touch before they run, so that their cache misses overlap.
//!
//! A lookup is a chain of misses: bucket, entry, then whatever the value's type needs. A probe
//! walks that chain one step at a time, and other work goes on while each step's memory arrives.
//! It is only a hint, so the data may change between its steps.

use super::Keyspace;
use crate::types::table::Slot;

#[derive(Clone, Copy, Default)]
pub struct Probe<'a> {
    db: u32,
    hash: u32,
    member: Option<&'a [u8]>,
    next: Step,
}

#[derive(Clone, Copy, Default)]
enum Step {
    Entry,
    Value(Slot, u8),
    #[default]
    Done,
}

impl Probe<'_> {
    #[inline]
    pub fn is_done(&self) -> bool {
        matches!(self.next, Step::Done)
    }
}

impl Keyspace {
    /// Starts loading a key's bucket.
    #[inline(always)]
    pub fn probe<'a>(&self, db: usize, key: &[u8], member: Option<&'a [u8]>) -> Probe<'a> {
        let table = &self.databases[db].table;
        let hash = table.hash(key);
        table.prefetch_bucket(hash);
        Probe { db: db as u32, hash, member, next: Step::Entry }
    }

    /// Takes each probe one step further.
    pub fn advance_probes(&self, probes: &mut [Probe]) {
        for probe in probes.iter_mut().filter(|probe| !probe.is_done()) {
            let table = &self.databases[probe.db as usize].table;
            probe.next = match probe.next {
                Step::Entry => {
                    table.prefetch_slot(probe.hash).map_or(Step::Done, |slot| Step::Value(slot, 0))
                }
                Step::Value(slot, step)
                    if table
                        .get_at(slot)
                        .is_some_and(|entry| entry.prefetch_value(probe.member, step)) =>
                {
                    Step::Value(slot, step + 1)
                }
                _ => Step::Done,
            };
        }
    }

    /// Takes all steps, for keys that are needed now. Together they wait about as long as one.
    pub fn finish_probes(&self, probes: &mut [Probe]) {
        while probes.len() > 1 && !probes.iter().all(Probe::is_done) {
            self.advance_probes(probes);
        }
    }
}
