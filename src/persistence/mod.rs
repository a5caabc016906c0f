//! Keeps the data on disk, in Redis's own files: the dump, and the append log.
//!
//! The loop calls [`Persistence::write_log`] before any reply leaves, and [`Persistence::tend`]
//! once a turn. Everything else that touches the disk while clients are served runs on other
//! threads, which wake the loop when they are done.

mod attempts;
mod dump;
mod file_sink;
mod files;
mod info;
mod load;
mod log;
mod log_reader;
mod manifest;
mod provenance;
mod received;
mod reload;
mod replay;
mod rewrite;
mod shutdown;
mod snapshot;
mod startup;
mod task;

use std::{cell::RefCell, io, rc::Rc, task::Waker, time::Duration};

pub use files::Draft;
use files::{Lock, Paths};
use log::Log;
pub use reload::{Reload, reload_dump, reload_log};
use snapshot::Snapshot;
pub use snapshot::{Contents, Ending, Sink};
pub use startup::restore;

use crate::{
    config::{Config, SyncPolicy},
    engine::{Engine, Targets},
    resp::Error,
};

const SAVE_FAILED: Error = Error::new(
    "MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to disk. Writes are \
     refused until a save succeeds (see stop-writes-on-bgsave-error); the server's log gives the cause.",
);
const STOPPING: Error = Error::new("ERR The server is shutting down; the write was not kept");
/// How often a snapshot that waits for a sink looks whether that has stalled for good.
const STALL_CHECK_PERIOD: Duration = Duration::from_secs(1);

pub struct Persistence {
    paths: Paths,
    waker: Waker,
    log: Option<Log>,
    /// Whether the manifest lists `log`. If it does not, and `appendonly` is on, a rewrite is due.
    is_log_whole: bool,
    /// The dump or the log has been replaced since the log last took note of the dump.
    may_lack_dump_note: bool,
    /// Why the last log was given up. Writes are refused until there is a whole one again.
    log_loss: Option<String>,
    /// Numbers the copies of snapshots from a primary.
    received_count: u64,
    dump: dump::Dump,
    rewrite: rewrite::Rewrite,
    snapshot: Option<Snapshot>,
    /// Sinks that wait for the next walk.
    waiting_sinks: Vec<Box<dyn Sink>>,
    load: load::Status,
    /// Shutdown has made the files final.
    is_closed: bool,
    dump_lock: Option<Lock>,
    log_lock: Option<Lock>,
}

impl Persistence {
    /// Touches no file. `waker` wakes the loop.
    pub fn install(engine: &mut Engine, waker: Waker) -> Rc<RefCell<Self>> {
        let persistence = Rc::new(RefCell::new(Self {
            paths: Paths::new(&engine.config),
            waker,
            log: None,
            is_log_whole: false,
            may_lack_dump_note: true,
            log_loss: None,
            received_count: 0,
            dump: dump::Dump::new(engine),
            rewrite: Default::default(),
            snapshot: None,
            waiting_sinks: Vec::new(),
            load: Default::default(),
            is_closed: false,
            dump_lock: None,
            log_lock: None,
        }));
        engine.persistence = Some(persistence.clone());
        persistence
    }

    /// It is never borrowed while a command runs or clients are served.
    pub fn of(engine: &Engine) -> Rc<RefCell<Self>> {
        let installed = engine.persistence.clone().and_then(|any| any.downcast().ok());
        installed.expect("the server installs it")
    }

    /// Puts the effects so far in the log. If that fails, their replies become errors.
    pub fn write_log(&mut self, engine: &mut Engine) {
        if self.is_closed {
            return engine.withhold_acknowledgements(&STOPPING);
        }
        let Some(log) = &mut self.log else { return engine.acknowledge_writes() };
        log.append(engine);
        let is_spared = engine.config.no_appendfsync_on_rewrite && self.snapshot.is_some();
        let policy = if is_spared { SyncPolicy::Never } else { engine.config.appendfsync };
        log.sync_as_due(policy, engine, &self.waker);
        match log.error() {
            None => engine.acknowledge_writes(),
            Some(error) => engine.withhold_acknowledgements(&Error::from(format!(
                "MISCONF Errors writing to the AOF file: {error}. The write was applied in memory, and \
                 may or may not be kept."
            ))),
        }
        if log.is_beyond_repair() {
            let loss = log.error().map(io::Error::to_string);
            self.drop_log(engine);
            self.log_loss = loss;
        }
        self.publish_state(engine);
    }

    /// Starts, advances and finishes dumps and rewrites. No command may be in progress.
    pub fn tend(&mut self, engine: &mut Engine) {
        if !engine.config.appendonly && (self.log.is_some() || self.log_loss.is_some()) {
            self.write_log(engine);
            self.log.iter_mut().for_each(Log::sync_now);
            self.log_loss = None;
            self.drop_log(engine);
            tracing::info!("The append log is off");
        }
        self.collect_dump(engine, false);
        self.tend_rewrite(engine, false);
        self.note_dump_if_due(engine);
        if self.snapshot.is_none() {
            let mut sinks = std::mem::take(&mut self.waiting_sinks);
            sinks.extend(self.start_dump_if_due(engine));
            sinks.extend(self.start_base_if_ready(engine));
            self.begin_snapshot(engine, sinks);
        }
        self.snapshot = self.snapshot.take().and_then(|snapshot| snapshot.advance(engine));
        self.publish_state(engine);
    }

    /// How long the loop may sleep, unless it is woken.
    pub fn time_to_work(&mut self, engine: &mut Engine) -> Option<Duration> {
        let log_ms = self.log.as_ref().and_then(|log| log.next_work_ms(engine.config.appendfsync));
        let next_ms = [log_ms, self.next_dump_ms(engine), self.next_rewrite_ms(engine)];
        let timeout =
            next_ms.into_iter().flatten().min().and_then(|ms| engine.clock.time_until(ms));
        match self.snapshot.as_mut().map(|snapshot| snapshot.can_advance(engine)) {
            Some(true) => Some(Duration::ZERO),
            Some(false) => Some(timeout.unwrap_or(Duration::MAX).min(STALL_CHECK_PERIOD)),
            None if self.waiting_sinks.is_empty() => timeout,
            None => Some(Duration::ZERO),
        }
    }

    /// Takes the locks that new settings need. [`Self::tend`] puts the settings into effect.
    pub fn reconfigure(&mut self, config: &Config) -> Result<(), (&'static str, String)> {
        if Paths::new(config).dump != self.paths.dump {
            let is_moved = self.paths.dump.parent() != Some(&config.dir);
            self.move_files(config)
                .map_err(|cause| (if is_moved { "dir" } else { "dbfilename" }, cause))?;
        }
        if !config.save.is_empty() {
            self.lock_dump().map_err(|error| ("save", error.to_string()))?;
        }
        if config.appendonly {
            self.lock_log().map_err(|error| ("appendonly", error.to_string()))?;
        }
        Ok(())
    }

    /// A log stays where it is, since a start from either place would find only a part of it.
    fn move_files(&mut self, config: &Config) -> Result<(), String> {
        let is_writing = self.log.is_some() || self.is_saving() || self.is_rewrite_running();
        if is_writing || config.appendonly {
            return Err("the files cannot move while appendonly is on or a save is running".into());
        }
        let paths = Paths::new(config);
        let lock = (!config.save.is_empty()).then(|| paths.lock_dump()).transpose();
        self.dump_lock = lock.map_err(|error| error.to_string())?;
        (self.paths, self.log_lock) = (paths, None);
        Ok(())
    }

    /// Feeds `sink` a snapshot: that of the next walk, or if it is to have no keys, one right now.
    pub fn send_snapshot(&mut self, engine: &mut Engine, sink: Box<dyn Sink>, contents: Contents) {
        if contents.has_keys {
            self.waiting_sinks.push(sink);
        } else {
            Snapshot::begin(engine, vec![sink], contents);
        }
    }

    fn begin_snapshot(&mut self, engine: &mut Engine, sinks: Vec<Box<dyn Sink>>) {
        if !sinks.is_empty() {
            let begun = Snapshot::begin(engine, sinks, Contents::ALL);
            self.snapshot = self.snapshot.take().or(begun);
        }
    }

    /// Runs the walk to its end while all clients wait.
    fn complete_snapshot(&mut self, engine: &mut Engine) {
        while let Some(mut snapshot) = self.snapshot.take() {
            snapshot.drop_sockets(engine);
            if !snapshot.can_advance(engine) {
                std::thread::sleep(Duration::from_micros(200));
            }
            self.snapshot = snapshot.advance(engine);
        }
    }

    fn drop_log(&mut self, engine: &mut Engine) {
        self.cancel_rewrite(engine);
        (self.log, self.is_log_whole, self.may_lack_dump_note) = (None, false, true);
        engine.effects.set_wanted(Targets::LOG, false);
    }

    /// Why the log is not taking writes, if it is not.
    fn log_error(&self) -> Option<String> {
        self.log_loss.clone().or_else(|| Some(self.log.as_ref()?.error()?.to_string()))
    }

    /// Tells the engine whether to refuse writes, and which are safe.
    fn publish_state(&self, engine: &mut Engine) {
        let config = &engine.config;
        let dump_stops_writes = self.dump.attempts.has_failed()
            && config.stop_writes_on_bgsave_error
            && !config.save.is_empty();
        engine.durability.refusal = match self.log_error() {
            Some(error) => Some(format!("MISCONF Errors writing to the AOF file: {error}").into()),
            None => dump_stops_writes.then_some(SAVE_FAILED),
        };
        let whole_log = self.log.as_ref().filter(|_| self.is_log_whole);
        engine.set_synced_offset(whole_log.map(Log::synced_offset));
    }

    fn lock_dump(&mut self) -> io::Result<()> {
        if self.dump_lock.is_none() {
            self.dump_lock = Some(self.paths.lock_dump()?);
        }
        Ok(())
    }

    fn lock_log(&mut self) -> io::Result<()> {
        if self.log_lock.is_none() {
            self.log_lock = Some(self.paths.lock_log()?);
            received::remove_unfinished_copies(&self.paths);
        }
        Ok(())
    }
}
