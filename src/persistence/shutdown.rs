//! Makes the files final before the server stops.

use std::io;

use super::{Persistence, log::Log};
use crate::{config::ShutdownOptions, engine::Engine};

impl Persistence {
    /// Whether stopping now, in the middle of a script, would lose nothing that is to be kept.
    pub fn can_stop_while_busy(&self, engine: &Engine, options: ShutdownOptions) -> bool {
        let needs_dump = !engine.config.save.is_empty() && !self.is_log_whole;
        self.is_loading() || options.is_forced || !options.saves.unwrap_or(needs_dump)
    }

    /// Has the server stop at the end of this turn, unless that would lose data.
    pub fn shut_down(&mut self, engine: &mut Engine, options: ShutdownOptions) -> io::Result<()> {
        // Half-loaded data, or that of a write in progress, must not replace what is on disk.
        let is_sound = engine.busy.is_none() && !engine.is_damaged && !self.is_loading();
        self.cancel_dump(engine);
        if is_sound {
            self.settle_log(engine);
        }
        self.write_log(engine);
        self.log.iter_mut().for_each(Log::sync_now);
        let is_logged = self.is_log_whole && self.log_error().is_none();

        let saves = is_sound && options.saves.unwrap_or(!engine.config.save.is_empty());
        let outcome = match saves.then(|| self.save(engine)) {
            Some(Err(error)) if options.saves.is_some() || !is_logged => Err(error),
            _ if is_sound && engine.config.appendonly && !is_logged && options.saves.is_none() => {
                Err(io::Error::other("the log lacks some writes"))
            }
            _ => Ok(()),
        };
        if let Err(error) = outcome {
            tracing::error!("Errors trying to shut down: {error}");
            if !options.is_forced {
                tracing::error!("Still running; SHUTDOWN FORCE stops the server regardless");
                return Err(error);
            }
        }
        self.close(engine);
        Ok(())
    }

    /// Leaves the files as they are from here on, with every completed write in the log.
    pub fn close(&mut self, engine: &mut Engine) {
        if self.is_closed {
            // The shutdown may have cut a script off halfway, but no file holds any of it.
            engine.is_damaged = false;
            return;
        }
        self.cancel_dump(engine);
        self.cancel_rewrite(engine);
        self.write_log(engine);
        self.log.iter_mut().for_each(Log::sync_now);
        self.note_dump_if_due(engine);
        (self.is_closed, engine.is_stopping) = (true, true);
    }
}
