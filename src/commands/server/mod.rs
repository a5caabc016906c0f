//! Commands about the server as a whole.

mod command;
mod config;
mod databases;
mod debug;
mod debug_tools;
mod hotkeys;
mod info;
mod latency;
mod lolwut;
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
    &lolwut::FAMILY,
    &memory::FAMILY,
    &process::FAMILY,
    &slowlog::FAMILY,
];
