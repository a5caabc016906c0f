//! Commands about the server as a whole.

mod command;
mod config;
mod databases;
mod debug;
mod hotkeys;
mod info;
mod latency;
mod memory;
mod process;
mod slowlog;

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[
    &command::FAMILY,
    &config::FAMILY,
    &databases::FAMILY,
    &debug::FAMILY,
    &hotkeys::FAMILY,
    &info::FAMILY,
    &latency::FAMILY,
    &memory::FAMILY,
    &process::FAMILY,
    &slowlog::FAMILY,
];
