//! Keeps the test and its servers to a third of one core, together.

use std::{
    fs, thread,
    time::{Duration, Instant},
};

use crate::support::Process;

pub struct Pace {
    process_ids: [u32; 3],
    started: Instant,
    spent_before: Duration,
}

impl Pace {
    pub fn start([primary, replica]: &[Process; 2]) -> Self {
        let process_ids = [std::process::id(), primary.child.id(), replica.child.id()];
        Self { process_ids, started: Instant::now(), spent_before: spent_by(process_ids) }
    }

    pub fn rest(&self, time_max: Duration) {
        let spent = spent_by(self.process_ids) - self.spent_before;
        thread::sleep((3 * spent).saturating_sub(self.started.elapsed()).min(time_max));
    }
}

fn spent_by(process_ids: [u32; 3]) -> Duration {
    const TICK: Duration = Duration::from_millis(10);
    let tick_count = |id: &u32| -> u32 {
        let status = fs::read_to_string(format!("/proc/{id}/stat")).unwrap();
        let times = status.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
        times.map(|ticks| ticks.parse::<u32>().unwrap()).sum()
    };
    TICK * process_ids.iter().map(tick_count).sum::<u32>()
}
