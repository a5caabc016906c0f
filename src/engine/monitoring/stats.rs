//! The counters behind INFO. CONFIG RESETSTAT starts them afresh.

use std::collections::BTreeMap;

use super::{Histogram, SlowTotals};
use crate::{engine::CommandId, resp::Error};

/// Scripts can make up error codes, so only so many are told apart.
const ERROR_CODE_COUNT_MAX: usize = 128;

#[derive(Clone, Default)]
pub struct CommandStats {
    pub call_count: u64,
    pub nanos: u64,
    /// Refused before it ran.
    pub rejected_count: u64,
    /// Ran, and replied with an error.
    pub failed_count: u64,
    pub histogram: Histogram,
    pub slow: SlowTotals,
}

#[derive(Default)]
pub struct Stats {
    pub commands: Vec<CommandStats>,
    pub errors: BTreeMap<Box<[u8]>, u64>,
    pub error_count: u64,
    pub accepted_connections: u64,
    pub rejected_connections: u64,
    /// By [`Reason`](crate::engine::acl::Reason).
    pub access_denials: [u64; 5],
    pub input_limit_disconnections: u64,
    pub output_limit_disconnections: u64,
    pub evicted_clients: u64,
    pub evicted_scripts: u64,
    pub full_syncs: u64,
    pub partial_syncs: u64,
    pub refused_partial_syncs: u64,
    pub received_size: u64,
    pub sent_size: u64,
    /// By the thread's number, as far as the last that has done anything.
    pub threads: Vec<ThreadStats>,
    /// How often several clients of I/O threads were prefetched together, and how many in all.
    pub prefetch_batch_count: u64,
    pub prefetched_client_count: u64,
}

#[derive(Clone, Copy, Default)]
pub struct ThreadStats {
    pub read_count: u64,
    pub write_count: u64,
}

impl Stats {
    pub fn new(command_count: usize) -> Self {
        Self { commands: vec![CommandStats::default(); command_count], ..Self::default() }
    }

    #[inline]
    pub fn thread(&mut self, number: usize) -> &mut ThreadStats {
        if number >= self.threads.len() {
            self.threads.resize(number + 1, ThreadStats::default());
        }
        &mut self.threads[number]
    }

    #[inline]
    pub fn command(&mut self, id: CommandId) -> &mut CommandStats {
        &mut self.commands[usize::from(id.0)]
    }

    #[inline]
    pub(in crate::engine) fn count_call(&mut self, id: CommandId, nanos: u64, in_histogram: bool) {
        let stats = self.command(id);
        stats.call_count += 1;
        stats.nanos += nanos;
        if in_histogram {
            stats.histogram.record(nanos);
        }
    }

    pub fn running_totals(&self) -> super::rates::Counts {
        [
            self.commands.iter().map(|command| command.call_count).sum(),
            self.received_size,
            self.sent_size,
        ]
    }

    pub fn count_error(&mut self, error: &Error) {
        const CODE_LEN_MAX: usize = 32;
        self.error_count += 1;
        let text = error.text();
        let code = text
            .iter()
            .take(CODE_LEN_MAX)
            .position(|byte| *byte == b' ')
            .map_or(&b"ERR"[..], |len| &text[..len]);
        if let Some(count) = self.errors.get_mut(code) {
            *count += 1;
        } else if self.errors.len() < ERROR_CODE_COUNT_MAX {
            self.errors.insert(code.into(), 1);
        }
    }
}
