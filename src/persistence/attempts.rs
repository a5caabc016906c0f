//! The record of a job that is done again and again: a save, or a rewrite.

use std::{
    io,
    time::{Duration, Instant},
};

use crate::engine::Engine;

#[derive(Default)]
pub struct Attempts {
    pub count: u64,
    /// Failures since the last success.
    pub failure_count: u32,
    pub started: Option<Instant>,
    pub last_duration: Option<Duration>,
    /// Nothing but a command starts another before this time.
    pub retry_ms: i64,
}

impl Attempts {
    pub fn begin(&mut self) {
        self.count += 1;
        self.started = Some(Instant::now());
    }

    /// Logs the outcome. A job that was cancelled has not failed.
    pub fn end<T>(&mut self, engine: &Engine, job: &str, outcome: &io::Result<T>) {
        /// The wait after a failure doubles from one second, so many times.
        const DOUBLINGS_MAX: u32 = 5;
        let duration = self.started.take().map(|started| started.elapsed()).unwrap_or_default();
        self.last_duration = Some(duration);
        match outcome {
            Ok(_) => {
                tracing::info!("{job} took {:.3} seconds", duration.as_secs_f64());
                (self.failure_count, self.retry_ms) = (0, 0);
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {
                tracing::info!("{job} was cancelled");
            }
            Err(error) => {
                tracing::error!("{job} failed: {error}");
                let wait_ms = 1000 << self.failure_count.min(DOUBLINGS_MAX);
                self.retry_ms = engine.clock.now_ms() + wait_ms;
                self.failure_count += 1;
            }
        }
    }

    pub fn has_failed(&self) -> bool {
        self.failure_count > 0
    }
}
