//! Saves the dump: when a command asks, and when a save rule is met.

use std::io;

use super::{
    Persistence, Sink, attempts::Attempts, file_sink::FileWriter, files::Draft, provenance,
};
use crate::engine::Engine;

const JOB: &str = "Saving the dump";

pub struct Dump {
    pub attempts: Attempts,
    pub saved_ms: i64,
    /// The keyspace's count of changes at the moment that the dump shows.
    pub saved_change_count: u64,
    /// With the count of changes at its start.
    writer: Option<(FileWriter<()>, u64)>,
    is_scheduled: bool,
}

impl Dump {
    pub fn new(engine: &Engine) -> Self {
        Self {
            attempts: Attempts::default(),
            saved_ms: engine.clock.now_ms(),
            saved_change_count: 0,
            writer: None,
            is_scheduled: false,
        }
    }

    pub fn unsaved_change_count(&self, engine: &Engine) -> u64 {
        engine.keyspace.state.change_count - self.saved_change_count
    }
}

impl Persistence {
    pub fn last_save_ms(&self) -> i64 {
        self.dump.saved_ms
    }

    /// A save that waits for the walk counts, so that nobody takes it for finished.
    pub fn is_saving(&self) -> bool {
        self.dump.writer.is_some() || self.dump.is_scheduled
    }

    pub fn schedule_save(&mut self) {
        self.dump.is_scheduled = true;
    }

    /// Saves the data of this very moment, unless another walk has to end first.
    pub fn save_in_background(&mut self, engine: &mut Engine) -> io::Result<()> {
        if self.snapshot.is_some() {
            self.schedule_save();
            return Ok(());
        }
        let sink = self.start_dump(engine)?;
        self.begin_snapshot(engine, vec![sink]);
        Ok(())
    }

    /// Saves while all clients wait, in place of any save that is running.
    pub fn save(&mut self, engine: &mut Engine) -> io::Result<()> {
        self.cancel_dump(engine);
        if engine.keyspace.has_keys() {
            self.complete_snapshot(engine);
        }
        let sink = self.start_dump(engine)?;
        self.begin_snapshot(engine, vec![sink]);
        if engine.keyspace.has_keys() {
            self.complete_snapshot(engine);
        }
        let outcome = self.collect_dump(engine, true).unwrap_or(Ok(()));
        self.publish_state(engine);
        outcome
    }

    /// With only a dump to start from, a crash would bring the flushed keys back.
    pub fn save_after_flush(&mut self, engine: &mut Engine) {
        if !engine.config.save.is_empty() && !engine.config.appendonly && !self.is_loading() {
            // A failure is logged, and refuses further writes.
            let _ = self.save(engine);
        }
    }

    pub(super) fn next_dump_ms(&self, engine: &Engine) -> Option<i64> {
        if self.dump.writer.is_some() || self.snapshot.is_some() {
            return None;
        }
        let Dump { attempts, saved_ms, is_scheduled, .. } = &self.dump;
        if *is_scheduled {
            return Some(0);
        }
        let rules = engine.config.save.iter();
        // Refused writes meet no rule, so a failure is tried again whatever the rules say.
        if attempts.has_failed() {
            return (rules.len() > 0).then_some(attempts.retry_ms);
        }
        let change_count = self.dump.unsaved_change_count(engine);
        let met = rules.filter(|rule| change_count >= rule.change_count);
        met.map(|rule| saved_ms.saturating_add_unsigned(rule.seconds.saturating_mul(1000))).min()
    }

    pub(super) fn start_dump_if_due(&mut self, engine: &mut Engine) -> Option<Box<dyn Sink>> {
        self.next_dump_ms(engine).filter(|due_ms| *due_ms <= engine.clock.now_ms())?;
        self.start_dump(engine).ok()
    }

    fn start_dump(&mut self, engine: &Engine) -> io::Result<Box<dyn Sink>> {
        self.dump.is_scheduled = false;
        self.dump.attempts.begin();
        let locked = self.lock_dump();
        if locked.is_err() {
            self.dump.attempts.end(engine, JOB, &locked);
        }
        locked?;
        let log_paths = self.is_all_logged(engine).then(|| self.paths.clone());
        let commit = move |draft: Draft| match log_paths {
            Some(paths) => provenance::commit_dump(&paths, draft),
            None => draft.commit(),
        };
        let (writer, sink) = FileWriter::spawn(self.paths.dump.clone(), &self.waker, commit);
        self.dump.writer = Some((writer, engine.keyspace.state.change_count));
        Ok(Box::new(sink))
    }

    pub(super) fn collect_dump(&mut self, engine: &Engine, waits: bool) -> Option<io::Result<()>> {
        let (writer, change_count) = self.dump.writer.as_ref()?;
        let outcome = writer.task.outcome(waits)?;
        if outcome.is_ok() {
            self.dump.saved_ms = engine.clock.now_ms();
            self.dump.saved_change_count = *change_count;
            self.may_lack_dump_note = true;
        }
        self.dump.writer = None;
        self.dump.attempts.end(engine, JOB, &outcome);
        Some(outcome)
    }

    /// Once a log that was being switched on is whole, it knows all that any dump does.
    pub(super) fn note_dump_if_due(&mut self, engine: &Engine) {
        if self.is_all_logged(engine)
            && std::mem::take(&mut self.may_lack_dump_note)
            && let Err(error) = provenance::note_dump(&self.paths)
        {
            tracing::warn!("The next start will compare the dump with the log: {error}");
        }
    }

    fn is_all_logged(&self, engine: &Engine) -> bool {
        engine.config.appendonly && self.is_log_whole
    }

    pub(super) fn cancel_dump(&mut self, engine: &mut Engine) {
        self.dump.is_scheduled = false;
        self.dump.writer.iter().for_each(|(writer, _)| writer.cancel());
        self.collect_dump(engine, true);
    }
}
