//! Tests that need real Redis, Valkey or their tools. `tests/with-peers` installs those and runs this.

#[path = "../support/mod.rs"]
mod support;

mod cli;
mod command_rows;
mod differential;
mod dump;
mod persistence;
mod record;
mod replication;
mod tls;
mod tools;
