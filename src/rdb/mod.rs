//! RDB, Redis's encoding of data, shared by snapshots, the log's base file and DUMP payloads.
//!
//! ```text
//! file:    | REDIS0009 | aux fields | functions | database, keys | ... | END | CRC-64 |
//! key:     | deadline (if any) | idle time or frequency (if any) | type | name | value |
//! payload: | type | value | version: u16 | CRC-64 |
//! ```
//!
//! [`Reader`] takes every form that Redis 5 to 8.8 and Valkey 9.1 write, and trusts none of it.
//! [`Encoder`] writes each value in the oldest form that holds it, so that more servers read it.

mod checksum;
mod encoder;
mod error;
mod format;
mod hash;
mod list;
mod listpack;
mod lzf;
mod module;
mod output;
pub mod payload;
mod reader;
mod set;
mod sorted_set;
mod source;
mod stream;
mod string;
mod strings;
#[cfg(test)]
mod tests;
mod value;
mod ziplist;

pub use checksum::Checksum;
pub use encoder::{Encoder, HEADER_LEN, footer, header};
pub use error::{Error, Fault};
pub use format::{KeyInfo, Version};
pub use reader::{Reader, Record};
pub use value::{Cursor, Limits, Loaded, ValueRef};
