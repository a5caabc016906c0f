//! What looks at commands after they have run: the statistics, the slow log, the latency monitor,
//! MONITOR, HOTKEYS and key tracking. Every command is counted; one that interests none of the
//! others costs one comparison more.

mod histogram;
mod hot_keys;
mod latency;
mod monitor;
mod rates;
mod secrets;
mod slow_log;
mod stats;

use std::time::Duration;

pub use histogram::Histogram;
pub use hot_keys::{HotKeys, HotKeysOptions};
pub use latency::{Spike, Spikes};
pub use rates::Rates;
pub use slow_log::SlowTotals;
pub use stats::{Stats, ThreadStats};

use super::{
    ClientKey, Context, Engine, Listed, Origin,
    command::{Command, Fast, RunsScript, SkipSlowlog},
};

#[derive(Default)]
pub struct Monitoring {
    pub slow_log: slow_log::SlowLog,
    /// By the name of what was slow.
    pub spikes: std::collections::BTreeMap<&'static str, Spikes>,
    pub hot_keys: Option<HotKeys>,
    monitors: Vec<ClientKey>,
    /// Quicker commands interest nobody.
    pub(super) nanos_min: u64,
}

/// A command that has just run.
pub(super) struct Call<'a> {
    pub command: Listed,
    pub words: &'a [&'a [u8]],
    pub nanos: u64,
    pub reply_size: usize,
}

impl Command {
    /// Monitors see such a command when it starts, ahead of the commands that it calls.
    #[inline]
    pub(super) fn runs_script(&self) -> bool {
        self.has(RunsScript)
    }
}

impl Engine {
    /// Call it whenever something that looks at commands comes, goes or changes its threshold.
    pub fn update_monitoring(&mut self) {
        self.monitoring.slow_log.calls.truncate(self.config.slowlog_max_len);
        let wants_all = !self.monitoring.monitors.is_empty()
            || self.monitoring.hot_keys.as_ref().is_some_and(HotKeys::is_active)
            || self.tracking.client_count() > 0;
        let thresholds = [wants_all.then_some(0), self.slow_nanos_min(), self.spike_nanos_min()];
        self.monitoring.nanos_min = thresholds.into_iter().flatten().min().unwrap_or(u64::MAX);
    }
}

impl Context<'_> {
    #[inline(never)]
    pub(super) fn observe(&mut self, call: &Call) {
        let Call { command, words, nanos, .. } = *call;
        let is_retry = self.caller().is_retrying();
        if !command.runs_script() && !is_retry {
            self.show_to_monitors(command, words);
        }
        if self.has_blocked {
            return;
        }
        self.track_reads(command, words);
        let event = if command.has(Fast) { "fast-command" } else { "command" };
        self.engine.note_latency(event, Duration::from_nanos(nanos));
        if self.engine.slow_nanos_min().is_some_and(|min| nanos >= min) && !command.has(SkipSlowlog)
        {
            self.log_slow_call(call);
        }
        // A script's time and traffic go to the keys that it declares.
        if let Some(hot_keys) = &mut self.engine.monitoring.hot_keys
            && self.origin != Origin::Script
        {
            hot_keys.count(call, &mut self.engine.rng);
        }
    }
}
