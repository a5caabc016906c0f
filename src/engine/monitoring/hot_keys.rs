//! HOTKEYS: which keys take the most time and the most traffic.
//!
//! Layout: for each measure, a Misra-Gries summary of at most 4,096 keys. When it is full, every
//! key pays the median credit and those left with none go, which is O(1) a command over time. A key
//! with more than 1/2,048 of the total always stays. Its figure is what it has used since it last
//! came in, so it is never too high.

use std::time::Duration;

use hashbrown::HashMap;
use rand::{RngExt, rngs::SmallRng};

use super::Call;
use crate::engine::{Engine, command::PubSub, system};

const KEY_COUNT_MAX: usize = 4096;
/// Longer keys are ranked by their start.
const KEY_LEN_MAX: usize = 4096;

pub struct HotKeysOptions {
    pub ranks_time: bool,
    pub ranks_traffic: bool,
    /// How many keys to report.
    pub count: usize,
    pub duration: Option<Duration>,
    /// One command in so many is looked at.
    pub sample_ratio: u32,
}

/// The clock, and the processor time that the process has used.
#[derive(Clone, Copy)]
pub struct Moment {
    pub unix_ms: i64,
    pub user_ms: i64,
    pub system_ms: i64,
}

impl Moment {
    fn at(unix_ms: i64) -> Self {
        let [system_ms, user_ms] =
            system::cpu_times().unwrap_or_default().map(|time| time.as_millis() as i64);
        Self { unix_ms, user_ms, system_ms }
    }
}

/// One session of measuring.
pub struct HotKeys {
    pub options: HotKeysOptions,
    pub started: Moment,
    stopped: Option<Moment>,
    /// Of all commands that have keys, sampled or not.
    pub total_nanos: u64,
    pub total_size: u64,
    pub by_nanos: Ranking,
    pub by_size: Ranking,
}

impl HotKeys {
    pub fn new(options: HotKeysOptions, now_ms: i64) -> Self {
        Self {
            options,
            started: Moment::at(now_ms),
            stopped: None,
            total_nanos: 0,
            total_size: 0,
            by_nanos: Ranking::default(),
            by_size: Ranking::default(),
        }
    }

    pub fn is_active(&self) -> bool {
        self.stopped.is_none()
    }

    /// The end of what has been measured so far.
    pub fn end(&self, now_ms: i64) -> Moment {
        self.stopped.unwrap_or_else(|| Moment::at(now_ms))
    }

    pub(super) fn count(&mut self, call: &Call, rng: &mut SmallRng) {
        if !self.is_active() || call.command.has(PubSub) {
            return;
        }
        let Some(keys) = call.command.find_keys(call.words).filter(|keys| !keys.is_empty()) else {
            return;
        };
        let size = (request_size(call.words) + call.reply_size) as u64;
        self.total_nanos += call.nanos;
        self.total_size += size;
        if !rng.random_ratio(1, self.options.sample_ratio) {
            return;
        }
        for key in keys.iter().map(|key| call.words[key.position]) {
            if self.options.ranks_time {
                self.by_nanos.add(key, call.nanos / keys.len() as u64);
            }
            if self.options.ranks_traffic {
                self.by_size.add(key, size / keys.len() as u64);
            }
        }
    }
}

/// As RESP encodes it.
fn request_size(words: &[&[u8]]) -> usize {
    let header_size = |len: usize| itoa::Buffer::new().format(len).len() + 3;
    header_size(words.len())
        + words.iter().map(|word| header_size(word.len()) + word.len() + 2).sum::<usize>()
}

impl Engine {
    /// Returns whether a session was running.
    pub fn stop_hot_keys(&mut self) -> bool {
        let Some(session) = self.monitoring.hot_keys.as_mut().filter(|session| session.is_active())
        else {
            return false;
        };
        session.stopped = Some(Moment::at(self.clock.now_ms()));
        self.update_monitoring();
        true
    }

    pub(in crate::engine) fn hot_keys_deadline_ms(&self) -> Option<i64> {
        let session = self.monitoring.hot_keys.as_ref().filter(|session| session.is_active())?;
        Some(session.started.unix_ms + session.options.duration?.as_millis() as i64)
    }

    pub(in crate::engine) fn stop_hot_keys_if_due(&mut self) {
        if self.hot_keys_deadline_ms().is_some_and(|deadline_ms| deadline_ms <= self.clock.now_ms())
        {
            self.stop_hot_keys();
        }
    }
}

#[derive(Default)]
pub struct Ranking {
    tallies: HashMap<Vec<u8>, Tally>,
    /// Of all keys, ranked or not.
    pub total: u64,
}

#[derive(Default)]
struct Tally {
    used: u64,
    credit: u64,
}

impl Ranking {
    fn add(&mut self, key: &[u8], amount: u64) {
        if self.tallies.len() == KEY_COUNT_MAX {
            let mut credits: Vec<_> = self.tallies.values().map(|tally| tally.credit).collect();
            let median = *credits.select_nth_unstable(KEY_COUNT_MAX / 2).1;
            self.tallies.retain(|_, tally| {
                tally.credit = tally.credit.saturating_sub(median);
                tally.credit > 0
            });
        }
        let tally = self.tallies.entry_ref(&key[..key.len().min(KEY_LEN_MAX)]).or_default();
        tally.used += amount;
        tally.credit += amount;
        self.total += amount;
    }

    /// Heaviest first.
    pub fn top(&self, count: usize) -> Vec<(&[u8], u64)> {
        let mut keys: Vec<_> =
            self.tallies.iter().map(|(key, tally)| (&**key, tally.used)).collect();
        keys.sort_unstable_by_key(|(key, used)| (std::cmp::Reverse(*used), *key));
        keys.truncate(count);
        keys
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_turns_hot_late_is_found_among_many() {
        let mut ranking = Ranking::default();
        for number in 0..40_000u32 {
            ranking.add(&number.to_be_bytes(), 10);
            if number >= 20_000 && number % 100 == 0 {
                ranking.add(b"hot", 10);
            }
        }
        assert_eq!(ranking.top(1), [(&b"hot"[..], 2000)]);
        assert!(ranking.tallies.len() <= KEY_COUNT_MAX);
    }
}
