//! Recent rates, such as commands a second, from samples of the running totals.

use std::{collections::VecDeque, time::Duration};

const SAMPLE_INTERVAL: Duration = Duration::from_millis(100);
const WINDOW: Duration = Duration::from_millis(1600);

/// Commands, bytes received and bytes sent.
pub type Counts = [u64; 3];

/// An idle server takes no samples, and needs none: its totals stand still.
#[derive(Default)]
pub struct Rates {
    samples: VecDeque<(Duration, Counts)>,
}

impl Rates {
    #[inline]
    pub(in crate::engine) fn wants_sample(&self, uptime: Duration) -> bool {
        self.samples.back().is_none_or(|(time, _)| uptime >= *time + SAMPLE_INTERVAL)
    }

    pub(in crate::engine) fn add_sample(&mut self, uptime: Duration, counts: Counts) {
        while self.samples.pop_front_if(|(time, _)| *time + WINDOW < uptime).is_some() {}
        self.samples.push_back((uptime, counts));
    }

    pub fn per_second(&self, uptime: Duration, counts: Counts) -> [f64; 3] {
        let Some((time, then)) = self.samples.iter().find(|(time, _)| *time + WINDOW >= uptime)
        else {
            return [0.0; 3];
        };
        let seconds = uptime.saturating_sub(*time).max(SAMPLE_INTERVAL).as_secs_f64();
        std::array::from_fn(|index| counts[index].saturating_sub(then[index]) as f64 / seconds)
    }
}
