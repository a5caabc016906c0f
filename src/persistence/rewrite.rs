//! Rewrites the log: a snapshot becomes its base, and the files before it go.
//!
//! 1. A thread adds an empty increment to the manifest.
//! 2. The log switches to that increment, and the snapshot of that moment begins.
//! 3. The snapshot's thread writes a manifest of the new base and that increment alone.
//!
//! After each step the manifest lists files that hold every write. A log that is being switched on
//! has nothing worth listing before the last step, and leaves the manifest alone until then.

use std::{
    fs::{self, File},
    io,
};

use super::{
    Persistence, Sink,
    attempts::Attempts,
    file_sink::FileWriter,
    files::{At, Draft, Paths},
    log::Log,
    manifest::{Manifest, Part},
    task::Task,
};
use crate::engine::Engine;

#[derive(Default)]
pub struct Rewrite {
    pub attempts: Attempts,
    step: Option<Step>,
}

enum Step {
    Preparing(Task<Plan>),
    /// It waits for the walk.
    Ready(Plan),
    /// The writer gives the base's size. Beside it is the size of the log that the base replaces.
    Writing(FileWriter<u64>, u64),
}

struct Plan {
    old: Manifest,
    /// Absent if the log is off, and a base is all that is wanted.
    increment: Option<(Part, File)>,
}

impl Persistence {
    pub fn is_rewrite_running(&self) -> bool {
        self.rewrite.step.is_some()
    }

    /// Whether the rewrite waits for another snapshot.
    pub fn is_rewrite_scheduled(&self) -> bool {
        matches!(self.rewrite.step, Some(Step::Preparing(_) | Step::Ready(_)))
            && self.snapshot.is_some()
    }

    /// Does nothing if a rewrite is under way.
    pub fn start_rewrite(&mut self, engine: &Engine) -> io::Result<()> {
        if self.rewrite.step.is_none() {
            self.lock_log()?;
            let (paths, is_on, is_whole) =
                (self.paths.clone(), engine.config.appendonly, self.is_log_whole);
            let task =
                Task::spawn("rewrite", &self.waker, move || prepare(&paths, is_on, is_whole));
            self.rewrite.step = Some(Step::Preparing(task));
            self.rewrite.attempts.begin();
        }
        Ok(())
    }

    /// Starts the log afresh, once the data has changed in a way that it was not told of.
    pub fn restart_log(&mut self, engine: &mut Engine) {
        self.write_log(engine);
        self.drop_log(engine);
    }

    pub(super) fn next_rewrite_ms(&self, engine: &Engine) -> Option<i64> {
        let config = &engine.config;
        let is_overgrown = |log: &Log| {
            let growth = u128::from(log.size.saturating_sub(log.rewritten_size));
            let percentage = u128::from(config.auto_aof_rewrite_percentage);
            log.size > config.auto_aof_rewrite_min_size as u64
                && percentage > 0
                && growth * 100 >= percentage * u128::from(log.rewritten_size)
                && log.error().is_none()
        };
        match self.rewrite.step {
            None if config.appendonly && self.log.as_ref().is_none_or(is_overgrown) => {
                Some(self.rewrite.attempts.retry_ms)
            }
            Some(Step::Ready(_)) if self.snapshot.is_none() && self.can_switch_log() => Some(0),
            _ => None,
        }
    }

    /// Takes the step's outcome if there is one, or with `waits`, once there is.
    pub(super) fn tend_rewrite(&mut self, engine: &mut Engine, waits: bool) {
        match &self.rewrite.step {
            None => {
                if self.next_rewrite_ms(engine).is_some_and(|ms| ms <= engine.clock.now_ms())
                    && let Err(error) = self.start_rewrite(engine)
                {
                    self.end_rewrite(engine, Err(error));
                }
            }
            Some(Step::Preparing(task)) => match task.outcome(waits) {
                Some(Ok(plan)) => self.rewrite.step = Some(Step::Ready(plan)),
                Some(Err(error)) => self.end_rewrite(engine, Err(error)),
                None => {}
            },
            Some(Step::Ready(_)) => {}
            Some(Step::Writing(writer, replaced_size)) => {
                let Some(outcome) = writer.task.outcome(waits) else { return };
                if let (Ok(base_size), Some(log)) = (&outcome, &mut self.log) {
                    log.size = log.size - replaced_size + base_size;
                    log.rewritten_size = log.size;
                    (self.is_log_whole, self.log_loss) = (true, None);
                }
                self.end_rewrite(engine, outcome.map(drop));
            }
        }
    }

    /// The snapshot must begin before anything else happens to the data.
    pub(super) fn start_base_if_ready(&mut self, engine: &mut Engine) -> Option<Box<dyn Sink>> {
        if !matches!(self.rewrite.step, Some(Step::Ready(_))) {
            return None;
        }
        self.write_log(engine);
        let can_switch = self.can_switch_log();
        let Some(Step::Ready(Plan { old, increment })) = self.rewrite.step.take_if(|_| can_switch)
        else {
            return None;
        };
        let (increment, file) = increment.filter(|_| engine.config.appendonly).unzip();
        match (file, &mut self.log) {
            (None, _) => {}
            (Some(file), Some(log)) => log.switch_to(file, engine),
            (Some(file), None) => self.log = Some(Log::new(file, 0, engine)),
        }
        let (paths, base) = (self.paths.clone(), old.next_base(&self.paths));
        let target = base.path(&paths);
        let new = Manifest { base: Some(base), increments: increment.into_iter().collect() };
        let (writer, sink) =
            FileWriter::spawn(target, &self.waker, move |draft| commit(&paths, draft, &old, &new));
        self.rewrite.step =
            Some(Step::Writing(writer, self.log.as_ref().map_or(0, |log| log.size)));
        Some(Box::new(sink))
    }

    /// Brings the log's files up to date and to rest, while all clients wait.
    pub(super) fn settle_log(&mut self, engine: &mut Engine) {
        // The first may be a rewrite that began while the log was off, and gives only a base.
        for _ in 0..2 {
            if !engine.config.appendonly || self.is_log_whole {
                break;
            }
            self.complete_snapshot(engine);
            if self.start_rewrite(engine).is_ok() {
                self.tend_rewrite(engine, true);
            }
            if let Some(sink) = self.start_base_if_ready(engine) {
                self.begin_snapshot(engine, vec![sink]);
                self.complete_snapshot(engine);
                self.tend_rewrite(engine, true);
            }
        }
        self.cancel_rewrite(engine);
        self.write_log(engine);
    }

    pub(super) fn cancel_rewrite(&mut self, engine: &mut Engine) {
        if let Some(Step::Writing(writer, _)) = &self.rewrite.step {
            writer.cancel();
        }
        if self.rewrite.step.is_some() {
            self.tend_rewrite(engine, true);
        }
        if self.rewrite.step.is_some() {
            self.end_rewrite(engine, Err(io::ErrorKind::Interrupted.into()));
        }
    }

    /// A command must not be split between two files.
    fn can_switch_log(&self) -> bool {
        self.log.as_ref().is_none_or(|log| log.error().is_none())
    }

    fn end_rewrite(&mut self, engine: &mut Engine, outcome: io::Result<()>) {
        self.rewrite.step = None;
        self.rewrite.attempts.end(engine, "Rewriting the log", &outcome);
        if !self.is_log_whole && self.log.is_some() {
            self.drop_log(engine);
        }
    }
}

fn prepare(paths: &Paths, is_log_on: bool, is_log_whole: bool) -> io::Result<Plan> {
    let old = Manifest::read(paths)?.unwrap_or_default();
    let increment = is_log_on.then(|| create_increment(paths, &old)).transpose()?;
    if let Some((part, _)) = increment.as_ref().filter(|_| is_log_whole) {
        let mut extended = old.clone();
        extended.increments.push(part.clone());
        extended.write(paths)?;
    }
    Ok(Plan { old, increment })
}

/// No manifest lists that name yet, so whatever a crash has left under it is worthless.
pub fn create_increment(paths: &Paths, manifest: &Manifest) -> io::Result<(Part, File)> {
    let part = manifest.next_increment(paths);
    let file = File::create(part.path(paths)).at(&part.path(paths))?;
    Ok((part, file))
}

fn commit(paths: &Paths, base: Draft, old: &Manifest, new: &Manifest) -> io::Result<u64> {
    let size = base.file.metadata()?.len();
    base.commit()?;
    new.write(paths)?;
    remove_parts(paths, old);
    Ok(size)
}

pub fn remove_parts(paths: &Paths, old: &Manifest) {
    for path in old.parts().map(|part| part.path(paths)) {
        if let Err(error) = fs::remove_file(&path).at(&path) {
            tracing::warn!("Cannot remove a file that the log no longer needs: {error}");
        }
    }
}
