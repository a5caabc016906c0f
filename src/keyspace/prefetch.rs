//! Loads what commands will touch before they run, so that their cache misses overlap.
//!
//! A lookup is a chain of misses: bucket, entry, then whatever the value's type needs. A probe
//! walks that chain one step at a time, and other work goes on while each step's memory arrives.
//! It is only a hint, so the data may change between its steps.

use super::Keyspace;
use crate::types::table::Slot;

/// While entries are no larger than this on average, a string is loaded in the step that finds it.
const SMALL_ENTRY_SIZE: usize = 128;

#[derive(Clone, Copy, Default)]
pub struct Probe<'a> {
    db: u32,
    hash: u32,
    member: Option<&'a [u8]>,
    slot: Slot,
    next: Step,
}

#[derive(Clone, Copy, Default)]
enum Step {
    #[default]
    Done,
    Entry {
        expects_string: bool,
    },
    Value(u8),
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
        let mut probe = Probe::default();
        self.start_probe(&mut probe, db, key, member, false);
        probe
    }

    /// Like [`Self::probe`], in place. `expects_string` is for a command that reads no collection.
    #[inline(always)]
    pub fn start_probe<'a>(
        &self,
        probe: &mut Probe<'a>,
        db: usize,
        key: &[u8],
        member: Option<&'a [u8]>,
        expects_string: bool,
    ) {
        let table = &self.databases[db].table;
        (probe.db, probe.hash, probe.member) = (db as u32, table.hash(key), member);
        probe.next = Step::Entry { expects_string };
        table.prefetch_bucket(probe.hash);
    }

    /// Has the next lookup try first where the probe found its key.
    #[inline]
    pub fn expect(&mut self, probe: &Probe) {
        self.state.likely_slot = probe.slot;
    }

    /// Takes each probe one step further.
    pub fn advance_probes(&self, probes: &mut [Probe]) {
        for probe in probes.iter_mut().filter(|probe| !probe.is_done()) {
            let database = &self.databases[probe.db as usize];
            match std::mem::take(&mut probe.next) {
                Step::Entry { expects_string } => {
                    let mean_size = || database.totals.heap_size / database.len().max(1);
                    let size =
                        expects_string.then(mean_size).filter(|size| *size <= SMALL_ENTRY_SIZE);
                    let found = database.table.find_by(probe.hash, |entry| {
                        entry.prefetch_block(size.unwrap_or(48));
                        true
                    });
                    if let Some(slot) = found {
                        (probe.slot, probe.next) =
                            (slot, if size.is_some() { Step::Done } else { Step::Value(0) });
                    }
                }
                Step::Value(step) => {
                    if database
                        .table
                        .get_at(probe.slot)
                        .is_some_and(|entry| entry.prefetch_value(probe.member, step))
                    {
                        probe.next = Step::Value(step + 1);
                    }
                }
                Step::Done => {}
            }
        }
    }

    /// Takes all steps, for keys that are needed now. Together they wait about as long as one.
    pub fn finish_probes(&self, probes: &mut [Probe]) {
        while probes.len() > 1 && !probes.iter().all(Probe::is_done) {
            self.advance_probes(probes);
        }
    }
}
