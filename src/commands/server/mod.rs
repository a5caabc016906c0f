//! Commands about the server as a whole.

mod command;
mod config;
mod databases;
mod debug;
mod info;
mod memory;
mod process;

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[
    &command::FAMILY,
    &config::FAMILY,
    &databases::FAMILY,
    &debug::FAMILY,
    &info::FAMILY,
    &memory::FAMILY,
    &process::FAMILY,
];
