//! Starts the log afresh from the snapshot that a replica has received.
//!
//! The snapshot is copied to disk as it is loaded, and becomes the log's base in the same step in
//! which its data replaces the old. So at no moment does the log stand for data that is gone.

use std::{fs, io, os::unix::fs::FileExt, path::PathBuf, task::Waker};

use super::{
    Persistence,
    files::{Draft, Paths},
    log::Log,
    manifest::Manifest,
    rewrite::{create_increment, remove_parts},
    task::Task,
};
use crate::engine::Engine;

const SUFFIX: &str = "received-";

impl Persistence {
    /// What to make a [`Draft`] of the next snapshot under, if the log is on. Each name is new,
    /// because the thread of a sync that was broken off may still be at work.
    pub fn name_received_copy(&mut self, engine: &Engine) -> Option<PathBuf> {
        self.received_count += 1;
        let suffix = format!("{SUFFIX}{}", self.received_count);
        engine.config.appendonly.then(|| self.paths.log_file(&suffix))
    }

    /// The data has just been replaced with that of `copy`, and the old log dropped. Without a
    /// copy, writes are refused until a rewrite has made the log whole.
    pub fn start_log_from(&mut self, engine: &mut Engine, copy: io::Result<Draft>) {
        if !engine.config.appendonly {
            return;
        }
        let is_foreign = copy.as_ref().is_ok_and(has_valkey_format);
        match copy.and_then(|copy| start_log(engine, &self.paths, copy)) {
            Ok(log) => (self.log, self.is_log_whole, self.log_loss) = (Some(log), true, None),
            Err(error) => {
                tracing::error!(
                    "Cannot start the log from the primary's snapshot; refusing writes until it \
                     is rewritten: {error}"
                );
                self.log_loss = Some(error.to_string());
            }
        }
        // Redis must be able to start from our files. A failure leaves the log as good as it is.
        if is_foreign {
            let _ = self.start_rewrite(engine);
        }
        self.publish_state(engine);
    }
}

fn has_valkey_format(copy: &Draft) -> bool {
    let mut magic = [0; 6];
    copy.file.read_exact_at(&mut magic, 0).is_ok() && magic == *b"VALKEY"
}

fn start_log(engine: &mut Engine, paths: &Paths, copy: Draft) -> io::Result<Log> {
    let old = Manifest::read(paths)?.unwrap_or_default();
    let (base, size) = (old.next_base(paths), copy.file.metadata()?.len());
    let (increment, file) = create_increment(paths, &old)?;
    copy.commit_as(base.path(paths))?;
    Manifest { base: Some(base), increments: vec![increment] }.write(paths)?;
    let paths = paths.clone();
    Task::spawn("log-removal", Waker::noop(), move || {
        remove_parts(&paths, &old);
        Ok(())
    });
    Ok(Log::new(file, size, engine))
}

/// Clears away the copies that a crash has left. The log must be locked.
pub fn remove_unfinished_copies(paths: &Paths) {
    let start = Draft::temporary_path(&paths.log_file(SUFFIX));
    for path in fs::read_dir(&paths.log_directory).into_iter().flatten().flatten() {
        let path = path.path();
        if path.as_os_str().as_encoded_bytes().starts_with(start.as_os_str().as_encoded_bytes()) {
            let _ = fs::remove_file(path);
        }
    }
}
