//! What an empty cache costs a test: the wait for its first reply, and its memory.

use std::{
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use crate::{
    contender::{self, Kind},
    support::{Client, free_port, peer_program},
};

const ROUND_COUNT: usize = 21;

/// The medians of several starts. The server shares a core with the client that waits for it.
pub fn empty_cache(kind: Kind) -> String {
    let (mut times, mut sizes): (Vec<_>, Vec<_>) = (0..ROUND_COUNT).map(|_| start(kind)).unzip();
    times.sort();
    sizes.sort();
    let (time, megabytes) = (times[ROUND_COUNT / 2], sizes[ROUND_COUNT / 2] as f64 / 1e6);
    format!("{time:.2?} from exec to PONG; {megabytes:.1} MB resident when idle")
}

fn start(kind: Kind) -> (Duration, usize) {
    let (directory, port) = (tempfile::tempdir().unwrap(), free_port());
    let mut command = Command::new(match kind {
        Kind::Cinnabar => env!("CARGO_BIN_EXE_cinnabar").into(),
        Kind::Redis => peer_program("redis", "redis-server"),
        Kind::Valkey => peer_program("valkey", "valkey-server"),
    });
    command.args(["--port", &port.to_string(), "--bind", "127.0.0.1", "--save", ""]);
    // Cargo's search path for libraries would slow every start.
    command.env_clear().current_dir(&directory).stdout(Stdio::null());

    let started = Instant::now();
    let mut child = command.spawn().unwrap();
    let mut client = loop {
        if let Ok(client) = Client::try_connect(([127, 0, 0, 1], port).into()) {
            break client;
        }
        assert!(child.try_wait().unwrap().is_none(), "{} did not start", kind.name());
        std::thread::sleep(Duration::from_micros(100));
    };
    client.expect("PING", "+PONG");
    let time = started.elapsed();

    std::thread::sleep(Duration::from_millis(150));
    let size = contender::resident_size(child.id());
    child.kill().and_then(|()| child.wait()).unwrap();
    (time, size)
}
