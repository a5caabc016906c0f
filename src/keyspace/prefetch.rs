//! Loads what commands will touch before they run, so that their cache misses overlap.
//!
//! A lookup is a chain of misses: bucket, entry, then whatever the value's type needs. A probe
//! walks that chain one step at a time, and other work goes on while each step's memory arrives.
//! It is only a hint, so the data may change between its steps.

use super::Keyspace;
use crate::types::{same_bytes, table::Slot};

/// While entries are no larger than this on average, a string is loaded in the step that finds it.
const SMALL_ENTRY_SIZE: usize = 128;

/// What a command is about to use.
#[derive(Clone, Copy)]
pub struct Need<'a> {
    pub key: &'a [u8],
    pub member: Option<&'a [u8]>,
    /// The command reads no collection.
    pub expects_string: bool,
}

impl<'a> Need<'a> {
    #[inline(always)]
    pub fn whole(key: &'a [u8], expects_string: bool) -> Self {
        Self { key, member: None, expects_string }
    }

    /// Whether a probe for `other` loads all that one for this would.
    #[inline(always)]
    pub fn is_met_by(self, other: Self) -> bool {
        self.member.is_none()
            && self.expects_string >= other.expects_string
            && same_bytes(self.key, other.key)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Probe<'a> {
    db: u32,
    hash: u32,
    member: Option<&'a [u8]>,
    slot: Option<Slot>,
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
    pub fn probe<'a>(&self, db: usize, need: Need<'a>) -> Probe<'a> {
        let Need { key, member, expects_string } = need;
        let table = &self.databases[db].table;
        let hash = table.hash(key);
        table.prefetch_bucket(hash);
        Probe { db: db as u32, hash, member, slot: None, next: Step::Entry { expects_string } }
    }

    /// Has the next lookup try first where the probe found its key, if it did.
    #[inline]
    pub fn expect(&mut self, probe: &Probe) {
        self.state.likely_slot = probe.slot.unwrap_or(self.state.likely_slot);
    }

    /// Takes each probe one step further.
    pub fn advance_probes(&self, probes: &mut [Probe]) {
        for probe in probes {
            probe.next = match probe.next {
                Step::Done => continue,
                Step::Entry { expects_string } => self.load_entry(probe, expects_string),
                Step::Value(step) => self.load_value(probe, step),
            };
        }
    }

    #[inline(always)]
    fn load_entry(&self, probe: &mut Probe, expects_string: bool) -> Step {
        let database = &self.databases[probe.db as usize];
        let is_all =
            expects_string && database.totals.heap_size <= SMALL_ENTRY_SIZE * database.len();
        let size = if is_all { database.totals.heap_size / database.len().max(1) } else { 48 };
        probe.slot = database.table.find_by(probe.hash, |entry| {
            entry.prefetch_block(size);
            true
        });
        if probe.slot.is_none() || is_all { Step::Done } else { Step::Value(0) }
    }

    #[inline(always)]
    fn load_value(&self, probe: &Probe, step: u8) -> Step {
        let entry =
            probe.slot.and_then(|slot| self.databases[probe.db as usize].table.get_at(slot));
        match entry {
            Some(entry) if entry.prefetch_value(probe.member, step) => Step::Value(step + 1),
            _ => Step::Done,
        }
    }

    /// Takes all steps, for keys that are needed now. Together they wait about as long as one.
    pub fn finish_probes(&self, probes: &mut [Probe]) {
        while probes.len() > 1 && !probes.iter().all(Probe::is_done) {
            self.advance_probes(probes);
        }
    }
}
