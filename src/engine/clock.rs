//! The server's time: Unix time that tests can stop and move, and a cheap counter for durations.
//!
//! Every command is timed, so the counter is the processor's own. Its rate is learnt from the
//! system's clock while the server runs, and Unix time is always read from the system.

use std::time::{Duration, Instant, SystemTime};

/// How stale Unix time may get inside a pipeline: 30 to 100 microseconds, by the processor.
const READING_AGE_TICKS_MAX: u64 = 100_000;

#[derive(Clone, Copy)]
pub struct Tick(u64);

pub struct Clock {
    started: Instant,
    started_tick: Tick,
    last_tick: Tick,
    /// Nanoseconds per tick, times 2^32.
    tick_length: u64,
    /// When `now_micros` was read.
    reading_tick: Tick,
    now_micros: i64,
    /// How far tests have moved the clock from the system's.
    offset_micros: i64,
    is_frozen: bool,
}

impl Clock {
    pub(super) fn new() -> Self {
        let started = Instant::now();
        let tick = read_counter(started);
        Self {
            started,
            started_tick: tick,
            last_tick: tick,
            tick_length: 0,
            reading_tick: tick,
            now_micros: system_micros(),
            offset_micros: 0,
            is_frozen: false,
        }
    }

    /// Unix time as last read. Commands use the keyspace's copy, which stands still for them.
    #[inline]
    pub fn now_ms(&self) -> i64 {
        self.now_micros / 1000
    }

    pub fn now_micros(&self) -> i64 {
        self.now_micros
    }

    pub fn uptime(&self) -> Duration {
        self.since(self.started_tick)
    }

    /// Reads the counter.
    #[inline]
    pub fn tick(&mut self) -> Tick {
        self.last_tick = read_counter(self.started);
        self.last_tick
    }

    #[inline]
    pub fn last_tick(&self) -> Tick {
        self.last_tick
    }

    /// From `start` to the last reading of the counter.
    #[inline]
    pub fn nanos_since(&self, start: Tick) -> u64 {
        ((u128::from(self.last_tick.0.saturating_sub(start.0)) * u128::from(self.tick_length))
            >> 32) as u64
    }

    pub fn since(&self, start: Tick) -> Duration {
        Duration::from_nanos(self.nanos_since(start))
    }

    #[inline]
    pub(super) fn is_stale(&self) -> bool {
        self.last_tick.0.wrapping_sub(self.reading_tick.0) > READING_AGE_TICKS_MAX
    }

    /// Reads the system's clock.
    pub fn synchronize(&mut self) {
        /// After this many ticks, about a second, the rate is known to a few parts in ten million.
        const CALIBRATION_TICKS: u64 = 1 << 32;
        let is_calibrated =
            self.reading_tick.0.wrapping_sub(self.started_tick.0) > CALIBRATION_TICKS;
        self.reading_tick = self.tick();
        if !is_calibrated {
            let ticks = self.reading_tick.0.wrapping_sub(self.started_tick.0).max(1);
            self.tick_length =
                ((self.started.elapsed().as_nanos() << 32) / u128::from(ticks)) as u64;
        }
        if !self.is_frozen {
            self.now_micros = system_micros().saturating_add(self.offset_micros);
        }
    }

    /// Real time until the clock shows `time_ms`, or `None` if it will not get there by itself.
    pub fn time_until(&self, time_ms: i64) -> Option<Duration> {
        let micros = time_ms.saturating_mul(1000).saturating_sub(self.now_micros).max(0);
        (micros == 0 || !self.is_frozen).then_some(Duration::from_micros(micros as u64))
    }

    /// A clock that is let run again goes on from the time it shows.
    pub fn set_frozen(&mut self, is_frozen: bool) {
        self.synchronize();
        self.offset_micros = self.now_micros - system_micros();
        self.is_frozen = is_frozen;
    }

    /// Returns `None`, and stays put, if that would pass the end of time.
    pub fn advance(&mut self, span_ms: i64) -> Option<()> {
        let micros = span_ms.checked_mul(1000)?;
        self.now_micros = self.now_micros.checked_add(micros)?;
        self.offset_micros += micros;
        Some(())
    }
}

fn system_micros() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as i64
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
#[inline]
fn read_counter(_started: Instant) -> Tick {
    // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
    Tick(unsafe { std::arch::x86_64::_rdtsc() })
}

#[cfg(not(target_arch = "x86_64"))]
#[inline]
fn read_counter(started: Instant) -> Tick {
    Tick(started.elapsed().as_nanos() as u64)
}
