//! Tests that talk to Cinnabar over a socket, and need nothing else installed.

#[path = "../support/mod.rs"]
mod support;

mod acl;
mod blocking;
mod bloom;
mod client;
mod cluster;
mod dump;
mod embedding;
mod environment;
mod front_end;
mod geo;
mod hash;
mod io_threads;
mod layers;
mod limits;
mod manual;
mod memory;
mod persistence;
mod pubsub;
mod replication;
mod scripting;
mod startup;
mod stream;
mod sweep;
mod tls;
mod transcripts;
