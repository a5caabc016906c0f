//! Cinnabar must give the replies that Redis gave. `TRANSCRIPT=name` picks some of the files.

use std::{fs, net::SocketAddr};

use crate::support::{
    Embedded,
    transcript::{self, Stage},
};

impl Stage for Embedded {
    fn start() -> Self {
        Self::frozen("")
    }

    fn address(&self) -> SocketAddr {
        self.address()
    }

    fn let_time_pass(&self, millis: u64) {
        self.client().expect(&format!("DEBUG CLOCK ADVANCE {millis}"), "+OK");
    }
}

/// Each command with its replies.
fn steps(transcript: &str) -> Vec<String> {
    let lines: Vec<_> = transcript.lines().collect();
    lines.chunk_by(|_, next| next.starts_with("  ")).map(|step| step.join("\n")).collect()
}

#[test]
fn replies_are_those_of_redis() {
    let mut differences = Vec::new();
    for file in transcript::files() {
        let recorded = fs::read_to_string(&file).unwrap();
        let performed = transcript::perform::<Embedded>(&recorded);
        for (recorded, performed) in steps(&recorded).iter().zip(steps(&performed)) {
            if *recorded != performed {
                differences.push(format!(
                    "{}\nRedis: {recorded}\nCinnabar: {performed}\n",
                    file.display()
                ));
            }
        }
    }
    assert!(
        differences.is_empty(),
        "{} replies differ:\n{}",
        differences.len(),
        differences[..differences.len().min(20)].join("\n")
    );
}
