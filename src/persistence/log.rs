//! The open end of the append log.
//!
//! The command thread writes each turn's effects before that turn's replies leave, so a killed
//! process loses nothing that it acknowledged. Syncing is another thread's work, unless
//! `appendfsync always` makes the replies wait for it too.

use std::{
    fs::File,
    io::{self, Write},
    sync::Arc,
    task::Waker,
};

use super::task::Task;
use crate::{
    config::SyncPolicy,
    engine::{Engine, Targets},
};

const SYNC_PERIOD_MS: i64 = 1000;
const RETRY_PERIOD_MS: i64 = 100;

pub struct Log {
    file: Arc<File>,
    /// The file before the last switch, until it is synced.
    previous_file: Option<Arc<File>>,
    /// The size of all the log's files, now and after the last rewrite.
    pub size: u64,
    pub rewritten_size: u64,
    /// How far the stream of effects has been taken, and how far synced.
    taken_offset: u64,
    synced_offset: u64,
    /// What has been taken and the disk has refused.
    unwritten: Vec<u8>,
    write_error: Option<io::Error>,
    retry_ms: i64,
    /// After a failed sync the kernel may have dropped the pages, so only a rewrite helps.
    sync_error: Option<io::Error>,
    /// With the offset that it will have reached.
    sync: Option<(Task<()>, u64)>,
    sync_started_ms: i64,
    annotated_second: i64,
}

impl Log {
    /// `file` is open for appending, and gets the effects from now on.
    pub fn new(file: File, size: u64, engine: &mut Engine) -> Self {
        engine.effects.set_wanted(Targets::LOG, true);
        engine.effects.forget_database();
        Self {
            file: Arc::new(file),
            previous_file: None,
            size,
            rewritten_size: size,
            taken_offset: engine.effects.offset(),
            synced_offset: engine.effects.offset(),
            unwritten: Vec::new(),
            write_error: None,
            retry_ms: 0,
            sync_error: None,
            sync: None,
            sync_started_ms: engine.clock.now_ms(),
            annotated_second: 0,
        }
    }

    /// Goes on in another file. Everything so far must have been written.
    pub fn switch_to(&mut self, file: File, engine: &mut Engine) {
        self.previous_file = Some(std::mem::replace(&mut self.file, Arc::new(file)));
        self.annotated_second = 0;
        engine.effects.forget_database();
    }

    /// Why the log does not hold all writes, if it does not.
    pub fn error(&self) -> Option<&io::Error> {
        self.sync_error.as_ref().or(self.write_error.as_ref())
    }

    pub fn is_beyond_repair(&self) -> bool {
        self.sync_error.is_some()
    }

    pub fn synced_offset(&self) -> u64 {
        self.synced_offset
    }

    pub fn unwritten_size(&self) -> usize {
        self.unwritten.len()
    }

    pub fn is_syncing(&self) -> bool {
        self.sync.is_some()
    }

    /// Writes the effects that are new, after any that the disk refused before.
    pub fn append(&mut self, engine: &Engine) {
        let effects = &*engine.effects.since(self.taken_offset, Targets::LOG);
        let now_ms = engine.clock.now_ms();
        self.taken_offset = engine.effects.offset();
        let is_retry_due = self.write_error.is_some() && self.retry_ms <= now_ms;
        if (effects.is_empty() && !is_retry_due) || self.is_beyond_repair() {
            return;
        }
        let second = now_ms / 1000;
        if engine.config.aof_timestamp_enabled && second > self.annotated_second {
            self.annotated_second = second;
            self.unwritten.extend(format!("#TS:{second}\r\n").bytes());
        }
        let mut pending = std::mem::take(&mut self.unwritten);
        let mut rest = effects;
        if !pending.is_empty() {
            pending.extend_from_slice(effects);
            rest = &pending;
        }
        let outcome = self.write(&mut rest);
        self.unwritten = rest.to_vec();
        match (&outcome, &self.write_error) {
            (Err(error), None) => tracing::error!("Cannot write the log; refusing writes: {error}"),
            (Ok(()), Some(_)) => tracing::warn!("The log can be written again"),
            _ => {}
        }
        (self.write_error, self.retry_ms) = (outcome.err(), now_ms + RETRY_PERIOD_MS);
    }

    /// Leaves in `bytes` what it could not write.
    fn write(&mut self, bytes: &mut &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match (&*self.file).write(bytes) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(len) => (*bytes, self.size) = (&bytes[len..], self.size + len as u64),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Syncs as `policy` asks, and at once if a client waits for that.
    pub fn sync_as_due(&mut self, policy: SyncPolicy, engine: &Engine, waker: &Waker) {
        if policy == SyncPolicy::Always {
            return self.sync_now();
        }
        self.collect_sync(false);
        let now_ms = engine.clock.now_ms();
        let is_due = self.next_sync_ms(policy).is_some_and(|due_ms| due_ms <= now_ms)
            || now_ms < self.sync_started_ms
            || engine.has_sync_waiters()
            || self.previous_file.is_some();
        if is_due && self.sync.is_none() && self.needs_sync() {
            self.sync = Some((Task::spawn("log-sync", waker, self.syncer()), self.taken_offset));
            self.sync_started_ms = now_ms;
        }
    }

    pub fn sync_now(&mut self) {
        self.collect_sync(true);
        if self.needs_sync() {
            let outcome = self.syncer()();
            self.record_sync(outcome, self.taken_offset);
        }
    }

    /// When there is next something to do, if no more is written.
    pub fn next_work_ms(&self, policy: SyncPolicy) -> Option<i64> {
        let is_retrying = self.write_error.is_some() && !self.is_beyond_repair();
        if is_retrying { Some(self.retry_ms) } else { self.next_sync_ms(policy) }
    }

    fn next_sync_ms(&self, policy: SyncPolicy) -> Option<i64> {
        (policy == SyncPolicy::EverySecond && self.sync.is_none() && self.needs_sync())
            .then_some(self.sync_started_ms + SYNC_PERIOD_MS)
    }

    fn needs_sync(&self) -> bool {
        (self.synced_offset < self.taken_offset || self.previous_file.is_some())
            && self.error().is_none()
    }

    fn syncer(&mut self) -> impl FnOnce() -> io::Result<()> + use<> {
        let files = [self.previous_file.take(), Some(Arc::clone(&self.file))];
        move || files.iter().flatten().try_for_each(|file| file.sync_data())
    }

    fn collect_sync(&mut self, waits: bool) {
        if let Some((task, offset)) = &self.sync
            && let Some(outcome) = task.outcome(waits)
        {
            self.record_sync(outcome, *offset);
            self.sync = None;
        }
    }

    fn record_sync(&mut self, outcome: io::Result<()>, offset: u64) {
        match outcome {
            Ok(()) => self.synced_offset = offset,
            Err(error) => {
                tracing::error!(
                    "Cannot sync the log; refusing writes until it is rewritten: {error}"
                );
                self.sync_error = Some(error);
            }
        }
    }
}
