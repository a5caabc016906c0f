//! Writes Redis's replies into the transcripts.

use std::{fs, net::SocketAddr, time::Duration};

use crate::support::{
    Process,
    transcript::{self, Stage},
};

impl Stage for Process {
    fn start() -> Self {
        Self::redis("--save ''")
    }

    fn address(&self) -> SocketAddr {
        self.address
    }

    fn let_time_pass(&self, millis: u64) {
        std::thread::sleep(Duration::from_millis(millis));
    }
}

#[test]
#[ignore = "rewrites files: TRANSCRIPT=name cargo test --test peers record -- --ignored"]
fn record_transcripts() {
    for file in transcript::files() {
        let recorded = transcript::perform::<Process>(&fs::read_to_string(&file).unwrap());
        fs::write(file, recorded).unwrap();
    }
}
