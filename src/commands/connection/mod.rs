//! Commands about the connection itself.

mod handshake;

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[&handshake::FAMILY];
