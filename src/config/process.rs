//! The settings that concern a whole process. The library acts on none of them; the program does.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use tracing::Level;

use super::{Config, LogLevel, syntax::OneOf};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Supervisor {
    #[default]
    None,
    Systemd,
    Detect,
}

pub(super) const SUPERVISORS: OneOf<Supervisor> = OneOf(&[
    ("systemd", Supervisor::Systemd),
    ("auto", Supervisor::Detect),
    ("no", Supervisor::None),
]);

/// What a [`Config`] asks of the process that runs its server.
#[doc(hidden)]
pub struct ProcessSettings {
    pub daemonizes: bool,
    pub pid_file: Option<PathBuf>,
    pub port_file: Option<PathBuf>,
    pub log_file: Option<PathBuf>,
    pub log_threshold: LogThreshold,
    pub notifies_systemd: bool,
    pub client_count_max: usize,
    pub thread_count: usize,
}

/// Follows `loglevel` as CONFIG SET changes it.
#[doc(hidden)]
#[derive(Clone, Default)]
pub struct LogThreshold(Arc<AtomicUsize>);

impl LogThreshold {
    pub fn lets_through(&self, level: Level) -> bool {
        let importance = match level {
            Level::TRACE => LogLevel::Debug,
            Level::DEBUG => LogLevel::Verbose,
            Level::INFO => LogLevel::Notice,
            Level::WARN | Level::ERROR => LogLevel::Warning,
        };
        importance as usize >= self.0.load(Relaxed)
    }
}

impl Config {
    #[doc(hidden)]
    pub fn process_settings(&mut self) -> ProcessSettings {
        self.given.owns_process = true;
        self.publish_log_level();
        let in_directory = |path: &Option<PathBuf>| path.as_ref().map(|path| self.dir.join(path));
        ProcessSettings {
            // A supervisor must not lose sight of the process.
            daemonizes: self.daemonize
                && !(self.supervised != Supervisor::None
                    && std::env::var_os("NOTIFY_SOCKET").is_some()),
            pid_file: in_directory(&self.pidfile),
            port_file: in_directory(&self.portfile),
            log_file: in_directory(&self.logfile),
            log_threshold: self.given.log_threshold.clone(),
            notifies_systemd: self.supervised != Supervisor::None,
            client_count_max: self.maxclients,
            thread_count: self.io_threads,
        }
    }

    /// Whether a program has taken the process's settings, so that its memory is this server's.
    pub(crate) fn owns_process(&self) -> bool {
        self.given.owns_process
    }

    pub(crate) fn publish_log_level(&self) {
        self.given.log_threshold.0.store(self.loglevel as usize, Relaxed);
    }
}
