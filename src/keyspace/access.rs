//! How recently or how often each key is used, in the 24 bits that its entry has for it.
//!
//! ```text
//! recency:    | Unix seconds, low 24 bits              |
//! frequency:  | Unix minutes, low 16 bits | counter, 8 |
//! ```
//!
//! The counter rises ever more slowly, so that 8 bits span millions of uses, and falls with time.

use rand::RngExt;

use super::{Entry, State};
use crate::rdb::KeyInfo;

const SECONDS_MASK: u32 = (1 << 24) - 1;
/// New keys start above zero, so that they are not the first to be evicted.
const FIRST_COUNT: u8 = 5;

#[derive(Clone, Copy, Default)]
pub struct AccessPolicy {
    pub counts_frequency: bool,
    /// Eviction goes by idle times, so snapshots keep them.
    pub ranks_by_idle_time: bool,
    /// Only writes count as uses.
    pub ignores_reads: bool,
    pub log_factor: u32,
    pub decay_minutes: u32,
    /// The running command must leave keys as if unused.
    pub is_suspended: bool,
}

impl State {
    #[inline]
    pub(super) fn touch(&mut self, entry: &mut Entry) {
        if self.access.is_suspended {
            return;
        }
        let bits = if self.access.counts_frequency {
            self.raised_frequency(entry)
        } else {
            self.seconds()
        };
        // An unchanged entry is not written back to memory.
        if bits != entry.access() {
            entry.set_access(bits);
        }
    }

    #[inline]
    pub(super) fn first_access(&self) -> u32 {
        if self.access.counts_frequency { self.with_minutes(FIRST_COUNT) } else { self.seconds() }
    }

    /// What a snapshot says of an entry beside its name and value.
    #[inline]
    pub(super) fn key_info(&self, entry: &Entry) -> KeyInfo {
        KeyInfo {
            deadline_ms: entry.deadline_ms(),
            idle_seconds: self.access.ranks_by_idle_time.then(|| self.idle_seconds(entry).into()),
            frequency: self.access.counts_frequency.then(|| self.frequency(entry)),
        }
    }

    /// Gives an entry that is about to be inserted what a file or RESTORE says of its use.
    pub fn restore_usage(&self, entry: &mut Entry, info: KeyInfo) {
        match (self.access.counts_frequency, info.frequency, info.idle_seconds) {
            (true, Some(count), _) => entry.set_access(self.with_minutes(count)),
            (false, _, Some(idle_seconds)) => {
                let idle_seconds = idle_seconds.min(SECONDS_MASK.into()) as u32;
                entry.set_access(self.seconds().wrapping_sub(idle_seconds) & SECONDS_MASK);
            }
            _ => {}
        }
    }

    pub fn idle_seconds(&self, entry: &Entry) -> u32 {
        self.seconds().wrapping_sub(entry.access()) & SECONDS_MASK
    }

    pub fn frequency(&self, entry: &Entry) -> u8 {
        let idle_minutes = self.minutes().wrapping_sub((entry.access() >> 8) as u16);
        let decay = u32::from(idle_minutes).checked_div(self.access.decay_minutes).unwrap_or(0);
        (entry.access() & 0xff).saturating_sub(decay) as u8
    }

    fn raised_frequency(&mut self, entry: &Entry) -> u32 {
        let count = self.frequency(entry);
        let odds = u64::from(count.saturating_sub(FIRST_COUNT)) * u64::from(self.access.log_factor);
        let rises = self.rng.random_range(0..=odds) == 0;
        self.with_minutes(count.saturating_add(rises.into()))
    }

    fn with_minutes(&self, count: u8) -> u32 {
        u32::from(self.minutes()) << 8 | u32::from(count)
    }

    #[inline]
    fn seconds(&self) -> u32 {
        (self.now_ms as u64 / 1000) as u32 & SECONDS_MASK
    }

    fn minutes(&self) -> u16 {
        (self.now_ms / 60_000) as u16
    }
}
