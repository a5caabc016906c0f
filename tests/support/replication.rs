//! Steps that every test of replication takes.

use std::net::SocketAddr;

use super::{Client, eventually};

/// The flags that start a server as a replica.
pub fn replica_of(primary: SocketAddr) -> String {
    format!("--replicaof {} {}", primary.ip(), primary.port())
}

impl Client {
    /// None of them may fail.
    #[track_caller]
    pub fn call_each(&mut self, lines: &[&str]) {
        for line in lines {
            let reply = self.call(line);
            assert!(!reply.is_error(), "{line}: {reply}");
        }
    }

    #[track_caller]
    pub fn follow(&mut self, primary: SocketAddr) {
        self.expect(&format!("REPLICAOF {} {}", primary.ip(), primary.port()), "+OK");
    }

    /// Waits until INFO has this text.
    #[track_caller]
    pub fn await_info(&mut self, text: &str) {
        eventually(text, || self.call("INFO").text().contains(text));
    }

    /// Waits until this replica stands where `primary` does.
    #[track_caller]
    pub fn catch_up_with(&mut self, primary: &mut Client) {
        let position =
            |it: &mut Client| ["master_replid", "master_repl_offset"].map(|name| it.info(name));
        eventually("the replica has caught up", || {
            let info = self.call("INFO replication").text();
            assert!(!info.contains("master_link_stopped:1"), "{info}");
            info.contains("master_link_status:up") && position(self) == position(primary)
        });
    }

    #[track_caller]
    pub fn expect_copy_of(&mut self, primary: &mut Client) {
        self.catch_up_with(primary);
        assert_eq!(self.call("DEBUG DIGEST"), primary.call("DEBUG DIGEST"));
    }

    /// How many full syncs and partial ones it has served.
    pub fn sync_counts(&mut self) -> [u32; 2] {
        ["sync_full", "sync_partial_ok"].map(|name| self.info(name).parse().unwrap())
    }
}
