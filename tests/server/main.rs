//! Tests that talk to Cinnabar over a socket, and need nothing else installed.

#[path = "../support/mod.rs"]
mod support;

mod acl;
mod blocking;
mod bloom;
mod client;
mod geo;
mod hash;
mod persistence;
mod pubsub;
mod scripting;
mod stream;
mod tls;
mod transcripts;
