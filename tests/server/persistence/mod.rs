//! Dumps, the append log, and what a start makes of them.

mod crashes;
mod disk;
mod log;
mod snapshots;
mod starts;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use cinnabar::{Config, Server};
use tempfile::TempDir;

use crate::support::{Client, config, split};

const INCREMENT: &str = "appendonlydir/appendonly.aof.1.incr.aof";

/// A data directory, and the embedded server that runs in it, if one does.
struct Site {
    server: Option<Server>,
    directory: TempDir,
}

impl Site {
    fn new() -> Self {
        Self { server: None, directory: TempDir::new().unwrap() }
    }

    fn config(&self, flags: &str) -> Config {
        let directory = self.directory.path().display();
        let flags = format!(
            "--port auto --bind 127.0.0.1 --enable-debug-command yes --dir '{directory}' {flags}"
        );
        config(split(&flags).into_iter().map(|word| String::from_utf8(word).unwrap()))
    }

    /// Stops the last server first.
    fn try_start(&mut self, flags: &str) -> io::Result<Client> {
        self.stop();
        self.server = Some(Server::start(self.config(flags))?);
        Ok(self.client())
    }

    #[track_caller]
    fn start(&mut self, flags: &str) -> Client {
        self.try_start(flags).unwrap()
    }

    #[track_caller]
    fn expect_refusal(&mut self, flags: &str, phrases: &[&str]) {
        let refusal = self.try_start(flags).err().expect("the start should fail").to_string();
        assert!(phrases.iter().all(|phrase| refusal.contains(phrase)), "{refusal}");
    }

    fn stop(&mut self) {
        self.server = None;
    }

    fn client(&self) -> Client {
        Client::connect(self.server.as_ref().unwrap().address().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }
}

/// The visible files of a directory, in order.
fn list(directory: &Path) -> Vec<String> {
    let name = |file: io::Result<fs::DirEntry>| file.unwrap().file_name().into_string().unwrap();
    let mut names: Vec<_> = fs::read_dir(directory).unwrap().map(name).collect();
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    names
}

/// Commands as the log holds them, from lines parted by semicolons.
fn commands(lines: &str) -> Vec<u8> {
    lines.split(';').flat_map(|line| crate::support::encode(&split(line))).collect()
}
