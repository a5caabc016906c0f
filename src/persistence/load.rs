//! Loads data while clients are answered with LOADING.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
    time::{Duration, Instant},
};

use super::{Persistence, files::At};
use crate::{
    engine::{Engine, Host, LoadPolicy, Targets},
    keyspace::{ExpiryMode, FillOptions, Filler},
    rdb::{Limits, Reader, Record},
    resp::Error,
};

pub const READ_LEN: usize = 256 * 1024;
/// The clock is read after so many records, or after `READ_LEN` bytes.
const RECORDS_PER_LOOK: u64 = 32;
const SERVE_PERIOD: Duration = Duration::from_millis(4);
const REPORT_PERIOD: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Status {
    /// Present while a load runs.
    pub progress: Option<Progress>,
    pub key_count: u64,
    pub expired_key_count: u64,
}

#[derive(Clone, Copy)]
pub struct Progress {
    pub started: Instant,
    pub size: u64,
    pub total_size: u64,
}

impl Progress {
    pub fn percentage(&self) -> f64 {
        100.0 * self.size as f64 / self.total_size.max(1) as f64
    }
}

impl Persistence {
    pub fn is_loading(&self) -> bool {
        self.load.progress.is_some()
    }
}

/// While it lives nothing expires, and nothing counts as a change or is logged.
pub struct Loader<'a> {
    pub engine: &'a mut Engine,
    pub host: &'a mut dyn Host,
    /// See [`FillOptions`].
    pub drops_expired: bool,
    pub replaces: bool,
    /// The size of the files that are done.
    pub finished_size: u64,
    progress: Progress,
    served: Instant,
    reported: Instant,
    status: Status,
    outer: (ExpiryMode, Targets, u64),
}

impl<'a> Loader<'a> {
    pub fn new(engine: &'a mut Engine, host: &'a mut dyn Host, total_size: u64) -> Self {
        let now = Instant::now();
        let progress = Progress { started: now, size: 0, total_size };
        Persistence::of(engine).borrow_mut().load.progress = Some(progress);
        let outer = (
            std::mem::replace(&mut engine.keyspace.state.expiry_mode, ExpiryMode::Ignore),
            std::mem::take(&mut engine.effects.wanted),
            engine.keyspace.state.change_count,
        );
        Self {
            engine,
            host,
            drops_expired: false,
            replaces: false,
            finished_size: 0,
            progress,
            served: now,
            reported: now,
            status: Status::default(),
            outer,
        }
    }

    /// Serves the clients now and then. Fails if the server is to stop.
    pub fn reach(&mut self, offset: u64) -> io::Result<()> {
        if self.served.elapsed() < SERVE_PERIOD {
            return Ok(());
        }
        self.progress.size = self.finished_size + offset;
        Persistence::of(self.engine).borrow_mut().load.progress = Some(self.progress);
        if self.reported.elapsed() >= REPORT_PERIOD {
            tracing::info!("Loading: {:.0}% done", self.progress.percentage());
            self.reported = Instant::now();
        }
        (self.engine.busy, self.engine.durability.is_loading) = (Some(Error::LOADING), true);
        self.host.serve_while_busy(self.engine);
        (self.engine.busy, self.engine.durability.is_loading) = (None, false);
        // A pause may have come or gone.
        let mode =
            std::mem::replace(&mut self.engine.keyspace.state.expiry_mode, ExpiryMode::Ignore);
        if mode != ExpiryMode::Ignore {
            self.outer.0 = mode;
        }
        self.served = Instant::now();
        match self.engine.is_stopping {
            true => Err(io::Error::new(io::ErrorKind::Interrupted, "the server is stopping")),
            false => Ok(()),
        }
    }

    /// Draws the load out by `key-load-delay`, with clients served meanwhile.
    #[inline]
    pub fn dawdle(&mut self, offset: u64) -> io::Result<()> {
        let mut left = Duration::from_micros(self.engine.config.key_load_delay);
        while !left.is_zero() {
            std::thread::sleep(left.min(SERVE_PERIOD));
            left = left.saturating_sub(SERVE_PERIOD);
            self.reach(offset)?;
        }
        Ok(())
    }

    pub fn load_dump(&mut self, path: &Path) -> io::Result<()> {
        let input = BufReader::with_capacity(READ_LEN, File::open(path).at(path)?);
        self.load_rdb(input).at(path)?;
        let (count, seconds) = (self.status.key_count, self.elapsed().as_secs_f64());
        tracing::info!("Loaded {count} keys from {} in {seconds:.3} seconds", path.display());
        Ok(())
    }

    /// Returns the size of the RDB data, and leaves `input` just after it.
    pub fn load_rdb(&mut self, input: impl BufRead) -> io::Result<u64> {
        let limits = Limits::from(&self.engine.config);
        let mut reader = Reader::new(input, limits).map_err(io::Error::other)?;
        let mut filler = Filler::new(FillOptions {
            drops_expired: self.drops_expired,
            replaces: self.replaces,
            // No key takes fewer than four bytes.
            reserved_key_count_max: self.progress.total_size / 4,
        });
        let (mut record_count, mut looked_offset) = (0, 0);
        while let Some(record) = reader.next_record().map_err(io::Error::other)? {
            let is_key = matches!(record, Record::Key { .. });
            match record {
                Record::Function(source) => self.load_library(source)?,
                other => filler.take(&mut self.engine.keyspace, other).map_err(io::Error::other)?,
            }
            if is_key {
                self.dawdle(reader.offset())?;
            }
            record_count += 1;
            if record_count % RECORDS_PER_LOOK == 0
                || reader.offset() > looked_offset + READ_LEN as u64
            {
                looked_offset = reader.offset();
                self.reach(looked_offset)?;
            }
        }
        filler.finish(&mut self.engine.keyspace).map_err(io::Error::other)?;
        self.status.key_count += filler.key_count;
        self.status.expired_key_count += filler.expired_key_count;
        Ok(reader.offset())
    }

    pub fn elapsed(&self) -> Duration {
        self.progress.started.elapsed()
    }

    fn load_library(&self, source: &[u8]) -> io::Result<()> {
        let loaded = self.engine.scripts.load_libraries(&[source], LoadPolicy::Replace);
        loaded.map_err(|error| io::Error::other(format!("a function library: {error}")))
    }
}

impl Drop for Loader<'_> {
    fn drop(&mut self) {
        let Engine { keyspace, effects, .. } = self.engine;
        (keyspace.state.expiry_mode, effects.wanted, keyspace.state.change_count) = self.outer;
        Persistence::of(self.engine).borrow_mut().load = std::mem::take(&mut self.status);
    }
}

/// Forgets all keys and functions, before others are loaded.
pub fn clear(engine: &mut Engine) {
    let change_count = engine.keyspace.state.change_count;
    (0..engine.config.databases).for_each(|db| engine.keyspace.flush(db));
    engine.keyspace.state.change_count = change_count;
    engine.scripts.flush_libraries();
    engine.apply_changes();
}
