//! What the test programs and the benchmark share: a plain client, and ways to start servers.

// Each program uses only a part.
#![allow(dead_code, unused_imports)]

mod client;
mod process;
pub mod replication;
mod resources;
pub mod samples;
pub mod tls;
pub mod transcript;
mod value;

use std::net::SocketAddr;

use cinnabar::{Config, Server};
pub use client::{Client, encode, split};
pub use process::{Process, free_port, peer_program};
pub use value::{Leeway, Value};

/// The settings for a server inside the test's process. It follows `CINNABAR_IO_THREADS` as the
/// program does, so that this one variable runs all tests with I/O threads.
pub fn config(args: impl IntoIterator<Item: Into<std::ffi::OsString>>) -> Config {
    let mut config = Config::default();
    if let Ok(count) = std::env::var("CINNABAR_IO_THREADS") {
        config.set("io-threads", count).unwrap();
    }
    config.with_args(args).unwrap()
}

/// Cinnabar inside the test's own process, on a free port, with DEBUG allowed.
pub struct Embedded(Server);

impl Embedded {
    /// `flags` are quoted as on a command line.
    pub fn start(flags: &str) -> Self {
        let flags = format!("--port auto --bind 127.0.0.1 --enable-debug-command yes {flags}");
        let args = split(&flags).into_iter().map(|word| String::from_utf8(word).unwrap());
        Self(Server::start(config(args)).unwrap())
    }

    /// With a clock that moves only by `DEBUG CLOCK ADVANCE`.
    pub fn frozen(flags: &str) -> Self {
        let server = Self::start(flags);
        server.client().expect("DEBUG CLOCK FREEZE", "+OK");
        server
    }

    pub fn address(&self) -> SocketAddr {
        self.0.address().unwrap()
    }

    pub fn client(&self) -> Client {
        Client::connect(self.address())
    }
}

/// Copies a file, or a directory with all that is in it. Files keep their times.
pub fn copy_tree(from: &std::path::Path, to: &std::path::Path) {
    let from = if from.is_dir() { from.join(".") } else { from.into() };
    assert!(
        std::process::Command::new("cp").arg("-Rp").args([&from, to]).status().unwrap().success()
    );
}

/// Polls for something that another thread or process does, for 30 seconds at most.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !holds() {
        assert!(started.elapsed().as_secs() < 30, "gave up waiting until {what}");
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}
