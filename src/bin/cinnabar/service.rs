//! What a service manager expects of the process.

use std::{fs, io, net::SocketAddr, path::PathBuf};

use cinnabar::ProcessSettings;
use nix::sys::resource::{Resource, getrlimit, setrlimit};

/// Must come before any thread is started.
pub fn daemonize() -> io::Result<()> {
    let (keeps_directory, keeps_output) = (true, false);
    Ok(nix::unistd::daemon(keeps_directory, keeps_output)?)
}

/// Raises the limit on open files as far as `maxclients` may come to need.
pub fn allow_connections(settings: &ProcessSettings) {
    const FILES_PER_THREAD: usize = 4;
    const OTHER_FILES: usize = 28;
    let needed = settings.client_count_max + settings.thread_count * FILES_PER_THREAD + OTHER_FILES;
    let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) else { return };
    let limit = if setrlimit(Resource::RLIMIT_NOFILE, hard, hard).is_ok() { hard } else { soft };
    if limit < needed as u64 {
        tracing::warn!(
            "The limit of {limit} open files allows fewer connections than maxclients; raise it with ulimit -n"
        );
    }
}

/// Removes the pid file and the port file when dropped.
pub struct Announcement(Vec<PathBuf>);

/// Tells whoever started the server that it runs. As in Redis, failing to is no reason to stop.
pub fn announce(settings: &ProcessSettings, address: Option<SocketAddr>) -> Announcement {
    if settings.notifies_systemd
        && let Err(error) = sd_notify::notify(&[sd_notify::NotifyState::Ready])
    {
        tracing::warn!("Cannot notify systemd: {error}");
    }
    let port = address.map_or(0, |address| address.port());
    let files = [(&settings.pid_file, std::process::id()), (&settings.port_file, port.into())];
    let write = |(path, number): (&Option<PathBuf>, u32)| {
        path.clone().filter(|path| {
            fs::write(path, format!("{number}\n"))
                .inspect_err(|error| tracing::warn!("Cannot write {}: {error}", path.display()))
                .is_ok()
        })
    };
    Announcement(files.into_iter().filter_map(write).collect())
}

impl Drop for Announcement {
    fn drop(&mut self) {
        for path in &self.0 {
            let _ = fs::remove_file(path);
        }
    }
}
