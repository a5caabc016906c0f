//! The latency monitor: the recent times that something took `latency-monitor-threshold` or longer.

use std::{collections::VecDeque, time::Duration};

use crate::engine::Engine;

const SPIKE_COUNT_MAX: usize = 160;

/// The worst case of one second.
#[derive(Clone, Copy)]
pub struct Spike {
    pub unix_seconds: i64,
    pub millis: u64,
}

#[derive(Default)]
pub struct Spikes {
    /// Oldest first, and never empty.
    pub recent: VecDeque<Spike>,
    pub worst_millis: u64,
}

impl Engine {
    pub(super) fn spike_nanos_min(&self) -> Option<u64> {
        let millis = self.config.latency_monitor_threshold;
        (millis > 0).then(|| millis.saturating_mul(1_000_000))
    }

    /// Tells the latency monitor how long something held up the server.
    pub fn note_latency(&mut self, event: &'static str, duration: Duration) {
        if self.spike_nanos_min().is_none_or(|min| duration.as_nanos() < min.into()) {
            return;
        }
        let (unix_seconds, millis) = (self.clock.now_ms() / 1000, duration.as_millis() as u64);
        let Spikes { recent, worst_millis } = self.monitoring.spikes.entry(event).or_default();
        *worst_millis = millis.max(*worst_millis);
        match recent.back_mut().filter(|last| last.unix_seconds == unix_seconds) {
            Some(last) => last.millis = last.millis.max(millis),
            None => recent.push_back(Spike { unix_seconds, millis }),
        }
        if recent.len() > SPIKE_COUNT_MAX {
            recent.pop_front();
        }
    }
}
