//! The latest commands that took `slowlog-log-slower-than` or longer.

use std::collections::VecDeque;

use super::{Call, secrets::redacted};
use crate::{
    config::Config,
    engine::{Context, Engine, Origin, Peer},
    resp::OwnedRequest,
};

pub struct SlowCall {
    pub id: u64,
    pub unix_seconds: i64,
    pub micros: u64,
    pub request: OwnedRequest,
    pub client_address: String,
    pub client_name: Box<[u8]>,
}

#[derive(Default)]
pub struct SlowLog {
    /// Newest first.
    pub calls: VecDeque<SlowCall>,
    next_id: u64,
}

/// All the slow calls of one command, whether or not they are still in the log.
#[derive(Clone, Copy, Default)]
pub struct SlowTotals {
    pub count: u64,
    pub nanos: u64,
    pub nanos_max: u64,
}

impl SlowTotals {
    pub fn plus(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            nanos: self.nanos + other.nanos,
            nanos_max: self.nanos_max.max(other.nanos_max),
        }
    }
}

impl Engine {
    pub(super) fn slow_nanos_min(&self) -> Option<u64> {
        u64::try_from(self.config.slowlog_log_slower_than)
            .ok()
            .map(|micros| micros.saturating_mul(1000))
    }
}

impl Context<'_> {
    pub(super) fn log_slow_call(&mut self, call: &Call) {
        let engine = &mut *self.engine;
        let (client, config) = (&engine.clients[self.client], &engine.config);
        if matches!(client.peer, Peer::Internal) || config.slowlog_max_len == 0 {
            return;
        }
        let (client_address, client_name) = match self.origin {
            Origin::Script => Default::default(),
            _ => (engine.client_addresses(self.client).0, client.name.clone()),
        };
        let log = &mut engine.monitoring.slow_log;
        log.calls.push_front(SlowCall {
            id: log.next_id,
            unix_seconds: engine.clock.now_ms() / 1000,
            micros: call.nanos / 1000,
            request: shortened(&redacted(&call.command, call.words), config),
            client_address,
            client_name,
        });
        log.calls.truncate(config.slowlog_max_len);
        log.next_id += 1;
        let totals = &mut engine.stats.command(call.command.id).slow;
        *totals = totals.plus(SlowTotals { count: 1, nanos: call.nanos, nanos_max: call.nanos });
    }
}

fn shortened(words: &[&[u8]], config: &Config) -> OwnedRequest {
    let (count_max, len_max) = (config.slowlog_entry_max_argc, config.slowlog_entry_max_string_len);
    let (shown, left_out) =
        words.split_at(if words.len() > count_max { count_max - 1 } else { words.len() });
    let mut request = OwnedRequest::default();
    for word in shown {
        match word.split_at_checked(len_max) {
            Some((start, rest @ [_, ..])) => {
                request
                    .push(&[start, format!("... ({} more bytes)", rest.len()).as_bytes()].concat());
            }
            _ => request.push(word),
        }
    }
    if !left_out.is_empty() {
        request.push(format!("... ({} more arguments)", left_out.len()).as_bytes());
    }
    request
}
