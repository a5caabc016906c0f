//! Cinnabar, a Redis-compatible in-memory server.
//!
//! ```
//! use cinnabar::{Config, Server};
//!
//! let server = Server::start(Config::from_args(["--port", "auto", "--bind", "127.0.0.1"])?)?;
//! let url = format!("redis://{}", server.address().expect("TCP is on"));
//! // Point any Redis client at `url`. The server stops when it is dropped.
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Any number of servers can run in one process. A server touches no file unless a setting asks it
//! to, and reads no `CINNABAR_` variable. `examples/embedded.rs` shows how a test moves its clock.

mod commands;
mod config;
mod engine;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod keyspace;
mod net;
mod persistence;
mod rdb;
mod replication;
mod resp;
mod scripting;
mod server;
mod text;
mod types;

pub use config::{Config, ConfigError, LogThreshold, ProcessSettings, SetError};
pub use server::{Server, Stopper};
#[doc(hidden)]
pub use text::{Quoted, split_words};
