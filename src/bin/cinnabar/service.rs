//! What a service manager expects of the process.

use std::{fs, io, path::PathBuf};

use cinnabar::ProcessSettings;
use nix::sys::resource::{Resource, getrlimit, setrlimit};

/// Must come before any thread is started.
pub fn daemonize() -> io::Result<()> {
    let (keeps_directory, keeps_output) = (true, false);
    Ok(nix::unistd::daemon(keeps_directory, keeps_output)?)
}

/// Raises the limit on open files as far as `maxclients` may come to need.
pub fn allow_connections(settings: &ProcessSettings) {
    const OTHER_FILES: u64 = 32;
    let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) else { return };
    let limit = if setrlimit(Resource::RLIMIT_NOFILE, hard, hard).is_ok() { hard } else { soft };
    if limit < settings.client_count_max as u64 + OTHER_FILES {
        tracing::warn!(
            "The limit of {limit} open files allows fewer connections than maxclients; raise it with ulimit -n"
        );
    }
}

/// Removes the pid file when dropped.
pub struct Announcement(Option<PathBuf>);

/// Tells whoever started the server that it runs. As in Redis, failing to is no reason to stop.
pub fn announce(settings: &ProcessSettings) -> Announcement {
    if settings.notifies_systemd
        && let Err(error) = sd_notify::notify(&[sd_notify::NotifyState::Ready])
    {
        tracing::warn!("Cannot notify systemd: {error}");
    }
    Announcement(settings.pid_file.clone().filter(|path| {
        let written = fs::write(path, format!("{}\n", std::process::id()));
        written
            .inspect_err(|error| {
                tracing::warn!("Cannot write the pid file {}: {error}", path.display())
            })
            .is_ok()
    }))
}

impl Drop for Announcement {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            let _ = fs::remove_file(path);
        }
    }
}
