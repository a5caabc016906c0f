//! Commands about the connection itself.

mod client;
mod client_list;
mod handshake;
mod tracking;

use super::prelude::*;

pub const FAMILIES: &[&Family] =
    &[&handshake::FAMILY, &client::FAMILY, &client_list::FAMILY, &tracking::FAMILY];
