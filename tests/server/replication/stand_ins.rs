//! The two ends of the protocol, played by the test.

use std::{
    io::{BufRead, BufReader, Read},
    net::{SocketAddr, TcpListener},
};

use crate::support::{Client, encode, split};

/// Commands, separated by `;`, as they travel.
pub fn stream(commands: &str) -> Vec<u8> {
    commands.split(';').flat_map(|line| encode(&split(line))).collect()
}

/// An RDB file of these records, with no checksum.
pub fn snapshot(records: &[u8]) -> Vec<u8> {
    [b"REDIS0009", records, b"\xff\0\0\0\0\0\0\0\0"].concat()
}

/// The next command on a link, with spaces between its words.
pub fn next_command(link: &mut Client) -> String {
    link.read().items().iter().map(|word| word.text()).collect::<Vec<_>>().join(" ")
}

pub struct FakePrimary(TcpListener);

impl FakePrimary {
    pub fn new() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").unwrap())
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }

    /// Agrees to all that a replica says up to PSYNC, and returns that.
    pub fn accept(&self) -> (Client, String) {
        let mut link = Client(BufReader::new(self.0.accept().unwrap().0));
        loop {
            match next_command(&mut link) {
                psync if psync.starts_with("PSYNC") => return (link, psync),
                _ => link.write(b"+OK\r\n"),
            }
        }
    }

    /// Starts the history `id` at offset 100, with a snapshot whose length comes first.
    pub fn accept_with(&self, records: &[u8]) -> Client {
        let ((mut link, _), file) = (self.accept(), snapshot(records));
        link.write(
            &[format!("\n+FULLRESYNC id 100\r\n\n${}\r\n", file.len()).as_bytes(), &file].concat(),
        );
        link
    }
}

/// Asks with SYNC, and returns the link where the stream starts.
pub fn fake_replica(primary: SocketAddr) -> Client {
    let (mut link, mut header) = (Client::connect(primary), String::new());
    link.send("SYNC");
    link.0.read_line(&mut header).unwrap();
    let mut file = vec![0; header[1..].trim_end().parse().unwrap()];
    link.0.read_exact(&mut file).unwrap();
    assert!(file.starts_with(b"REDIS"));
    link
}
