//! Transcripts: commands, each followed by the reply that real Redis gave.
//!
//! ```text
//! ## the name of a case, which gets a new server
//! SET a 1
//!   = +OK
//! @2 ~set HGETALL nothing
//!   2 *[]
//!   3 %[]
//! ```
//!
//! A reply is marked `=` if RESP2 and RESP3 agree. A command may start with `@N` for another
//! connection and with a [`Leeway`]. `!send` sends a command without waiting, `!read` reads one
//! reply, and `!sleep` lets some milliseconds pass.

use std::{collections::HashMap, fs, net::SocketAddr, path::PathBuf};

use super::{Client, Leeway, encode, split};

pub fn files() -> Vec<PathBuf> {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/transcripts")).unwrap();
    let wanted = std::env::var("TRANSCRIPT").unwrap_or_default();
    let mut files: Vec<_> = folder.map(|file| file.unwrap().path()).collect();
    files.retain(|file| file.file_name().unwrap().to_string_lossy().contains(&wanted));
    assert!(!files.is_empty(), "no transcript is named like {wanted:?}");
    files.sort();
    files
}

pub trait Stage {
    fn start() -> Self;
    fn address(&self) -> SocketAddr;
    fn let_time_pass(&self, millis: u64);
}

/// The same transcript, with the replies that this kind of server gives.
pub fn perform<S: Stage>(transcript: &str) -> String {
    let lines: Vec<_> = transcript.lines().filter(|line| !line.starts_with("  ")).collect();
    let mut performed = String::new();
    for case in lines.chunk_by(|_, next| !next.starts_with("## ")) {
        let [resp2, resp3] = [2, 3].map(|protocol| replies::<S>(case, protocol));
        for ((line, resp2), resp3) in case.iter().zip(resp2).zip(resp3) {
            performed += &match (resp2, resp3) {
                (Some(resp2), Some(resp3)) if resp2 == resp3 => format!("{line}\n  = {resp2}\n"),
                (Some(resp2), Some(resp3)) => format!("{line}\n  2 {resp2}\n  3 {resp3}\n"),
                _ => format!("{line}\n"),
            };
        }
    }
    performed
}

fn replies<S: Stage>(case: &[&str], protocol: u8) -> Vec<Option<String>> {
    let stage = S::start();
    let (mut clients, mut witness) = (HashMap::new(), Client::connect(stage.address()));
    let mut step = |line: &str| {
        let words = if line.starts_with('#') { Vec::new() } else { split(line) };
        let mut words = &words[..];
        let name = if words.first()?.starts_with(b"@") {
            words.split_off_first()?.clone()
        } else {
            b"@1".into()
        };
        let leeway = Leeway::named(&words[0]).inspect(|_| words = &words[1..]).unwrap_or_default();
        let client = clients.entry(name).or_insert_with(|| {
            let mut client = Client::connect(stage.address());
            client.call(&format!("HELLO {protocol}"));
            client
        });
        match &words[0][..] {
            b"!sleep" => stage.let_time_pass(str::from_utf8(&words[1]).unwrap().parse().unwrap()),
            b"!send" => {
                client.write(&encode(&words[1..]));
                // After two round trips on another connection, the server has seen the command.
                (0..2).for_each(|_| drop(witness.call("HELLO")));
            }
            word => {
                if word != b"!read" {
                    client.write(&encode(words));
                }
                return Some(
                    client
                        .try_read()
                        .map_or("(no reply)".into(), |reply| reply.relaxed(leeway).to_string()),
                );
            }
        }
        None
    };
    case.iter().map(|line| step(line)).collect()
}
