//! A server in a process of its own: the `cinnabar` program, or a peer.

use std::{
    fs,
    net::{SocketAddr, TcpListener},
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus},
};

use tempfile::TempDir;

use super::{Client, eventually, split};

/// A program of a peer that `tests/with-peers` has installed: `("redis", "redis-cli")`.
pub fn peer_program(peer: &str, name: &str) -> PathBuf {
    let home = std::env::var_os("CINNABAR_PEERS")
        .map_or_else(|| std::env::home_dir().unwrap().join(".cache/peers"), PathBuf::from);
    let path = home.join(peer).join("bin").join(name);
    assert!(path.exists(), "{} is missing; tests/with-peers installs it", path.display());
    path
}

/// `CINNABAR_SERVER` names another build than Cargo's.
fn own_program() -> PathBuf {
    let named = std::env::var_os("CINNABAR_SERVER");
    std::path::absolute(named.unwrap_or(env!("CARGO_BIN_EXE_cinnabar").into())).unwrap()
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Killed when dropped. It runs in a temporary directory, with DEBUG allowed.
pub struct Process {
    pub child: Child,
    pub address: SocketAddr,
    pub directory: TempDir,
    program: PathBuf,
}

impl Process {
    pub fn cinnabar(flags: &str) -> Self {
        Self::start(own_program(), flags)
    }

    pub fn redis(flags: &str) -> Self {
        Self::start(peer_program("redis", "redis-server"), flags)
    }

    pub fn redis_in(directory: TempDir, flags: &str) -> Self {
        Self::start_in(directory, peer_program("redis", "redis-server"), flags)
    }

    pub fn valkey(flags: &str) -> Self {
        Self::start(peer_program("valkey", "valkey-server"), flags)
    }

    pub fn start(program: PathBuf, flags: &str) -> Self {
        Self::start_in(TempDir::new().unwrap(), program, flags)
    }

    pub fn start_in(directory: TempDir, program: PathBuf, flags: &str) -> Self {
        loop {
            let address = ([127, 0, 0, 1], free_port()).into();
            let mut child = spawn(&program, directory.path(), address, flags);
            match wait_until_ready(&mut child, directory.path()) {
                Ok(()) => return Self { child, address, directory, program },
                // Another test took the port in the meantime.
                Err(log) => assert!(
                    log.contains("already in use"),
                    "{} did not start:\n{log}",
                    program.display()
                ),
            }
        }
    }

    /// Kills the server if it still runs, and starts it again on the same port and directory.
    pub fn restart(&mut self, flags: &str) {
        self.kill();
        self.child = spawn(&self.program, self.directory.path(), self.address, flags);
        wait_until_ready(&mut self.child, self.directory.path())
            .unwrap_or_else(|log| panic!("it did not start again:\n{log}"));
    }

    pub fn client(&self) -> Client {
        Client::connect(self.address)
    }

    /// What it has printed since it was last started.
    pub fn log(&self) -> String {
        read_log(self.directory.path())
    }

    /// Sends a signal such as `TERM`, and waits for the exit.
    pub fn stop_with(&mut self, signal: &str) -> ExitStatus {
        let kill = format!("kill -{signal} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self.child.wait().unwrap()
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

fn spawn(program: &Path, directory: &Path, address: SocketAddr, flags: &str) -> Child {
    let log = fs::File::create(directory.join("output.txt")).unwrap();
    let flags =
        format!("--port {} --bind 127.0.0.1 --enable-debug-command yes {flags}", address.port());
    let args = split(&flags).into_iter().map(|word| String::from_utf8(word).unwrap());
    Command::new(program)
        .args(args)
        .current_dir(directory)
        .stdout(log.try_clone().unwrap())
        .stderr(log)
        .spawn()
        .unwrap()
}

fn wait_until_ready(child: &mut Child, directory: &Path) -> Result<(), String> {
    let is_ready = || read_log(directory).contains("Ready to accept connections");
    eventually("the server is ready", || is_ready() || child.try_wait().unwrap().is_some());
    if is_ready() { Ok(()) } else { Err(read_log(directory)) }
}

fn read_log(directory: &Path) -> String {
    String::from_utf8_lossy(&fs::read(directory.join("output.txt")).unwrap()).into()
}
