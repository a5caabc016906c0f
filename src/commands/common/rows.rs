//! Flags, keys and tips that the rows of several families share.

use crate::engine::command::*;

/// For commands about the server itself, which work whatever state its data is in.
pub const FOR_ANYONE: &[Flag] = &[NoScript, Loading, Stale];
pub const FOR_OPERATORS: &[Flag] = &[Admin, NoScript, Loading, Stale];

/// The first argument is a key, and the client learns of its contents.
pub const READ_KEY: &[Keys] = &[Keys::at(1, &[Ro, Access])];

/// A cluster client sends such a command to all, and it must succeed on each.
pub const ON_ALL_NODES: &[&str] = &["request_policy:all_nodes", "response_policy:all_succeeded"];
pub const ON_ALL_SHARDS: &[&str] = &["request_policy:all_shards", "response_policy:all_succeeded"];
