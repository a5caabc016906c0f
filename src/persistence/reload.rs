//! Loads the files again into a running server, as tests do to see what they hold.

use std::{fs, io};

use super::{
    Persistence,
    files::At,
    load::{self, Loader},
    replay::replay,
    startup::FoundLog,
};
use crate::engine::{Engine, Host};

#[derive(Clone, Copy, PartialEq)]
pub struct Reload {
    pub saves: bool,
    pub flushes: bool,
    /// Keys in the file replace those in memory.
    pub merges: bool,
}

pub fn reload_dump(engine: &mut Engine, host: &mut dyn Host, how: Reload) -> io::Result<()> {
    let persistence = Persistence::of(engine);
    if how.saves {
        persistence.borrow_mut().save(engine)?;
    }
    let path = persistence.borrow().paths.dump.clone();
    let size = fs::metadata(&path).at(&path)?.len();
    if how.flushes {
        load::clear(engine);
    }
    let mut loader = Loader::new(engine, host, size);
    (loader.drops_expired, loader.replaces) = (!loader.engine.config.appendonly, how.merges);
    let outcome = loader.load_dump(&path);
    drop(loader);
    match outcome {
        Ok(()) if !how.saves => persistence.borrow_mut().restart_log(engine),
        // The log must not go on from data that it does not describe.
        Err(_) if engine.config.appendonly && !engine.is_stopping => reload_log(engine, host)?,
        _ => {}
    }
    outcome
}

pub fn reload_log(engine: &mut Engine, host: &mut dyn Host) -> io::Result<()> {
    let persistence = Persistence::of(engine);
    let found = {
        let mut persistence = persistence.borrow_mut();
        persistence.settle_log(engine);
        FoundLog::find(&persistence.paths)?
    };
    load::clear(engine);
    let outcome = found.map_or(Ok(None), |found| replay(engine, host, &found.files));
    if outcome.is_err() && !engine.is_stopping {
        // Saving what is now in memory would overwrite the rest.
        (engine.is_damaged, engine.is_stopping) = (true, true);
    }
    outcome.map(drop)
}
