//! Replication between Cinnabar servers, and with stand-ins that misbehave.

mod as_primary;
mod as_replica;
mod roles;
mod stand_ins;

use crate::support::{Client, Embedded, replication::replica_of};

/// A server and a client of it.
struct Node {
    server: Embedded,
    client: Client,
}

impl Node {
    fn start(flags: &str) -> Self {
        // A ping would move the offset under a test's feet.
        let server = Embedded::start(&format!("--repl-ping-replica-period 3600 {flags}"));
        Self { client: server.client(), server }
    }

    /// Returns once it has caught up.
    fn add_replica(&mut self, flags: &str) -> Self {
        let mut replica = Self::start(&format!("{} {flags}", replica_of(self.server.address())));
        replica.catch_up_with(self);
        replica
    }

    #[track_caller]
    fn expect_error(&mut self, line: &str, start: &str) {
        let reply = self.call(line);
        assert!(reply.is_error() && reply.text().starts_with(start), "{line}: {reply}");
    }
}

impl std::ops::Deref for Node {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl std::ops::DerefMut for Node {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.client
    }
}

fn logging_in(directory: &tempfile::TempDir) -> String {
    format!(
        "--dir '{}' --save '' --appendonly yes --appendfsync always",
        directory.path().display()
    )
}
