//! Past a limit the refusal is quick and changes nothing; below it, a job takes what it needs.
//!
//! Each server runs under a cap on its memory, and the client's timeout is the deadline: what is
//! tried here would take gigabytes or hours if it went wrong.

#![cfg(target_os = "linux")]

mod connections;
mod numbers;
mod scripts;

use crate::support::{Client, Process};

/// The most that any of these servers may ever have had resident.
const PEAK_SIZE_MAX: usize = 128 << 20;

struct Capped {
    server: Process,
    client: Client,
}

impl Capped {
    fn start(flags: &str) -> Self {
        let server = Process::cinnabar(&format!("--save '' {flags}"));
        // The allocator has reserved much that it has not touched.
        server.set_limit("data", server.status_size("VmData") + PEAK_SIZE_MAX);
        Self { client: server.client(), server }
    }

    /// Each line gets an error with this text in it, and the data stays as it is.
    #[track_caller]
    fn expect_refusals(&mut self, cases: &[(&str, &str)]) {
        let digest = self.client.call("DEBUG DIGEST");
        for (line, text) in cases {
            let reply = self.client.call(line);
            assert!(reply.is_error() && reply.text().contains(text), "{line}: {reply}");
        }
        assert_eq!(self.client.call("DEBUG DIGEST"), digest);
    }

    #[track_caller]
    fn expect_unharmed(&mut self) {
        self.client.expect("PING", "+PONG");
        let peak_size = self.server.status_size("VmHWM");
        assert!(peak_size < PEAK_SIZE_MAX, "it took {peak_size} bytes");
        assert!(!self.server.log().contains("panic"), "{}", self.server.log());
    }
}
