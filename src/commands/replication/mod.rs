//! Commands for replicas, for those who direct them, and for those who wait for them.

mod role;
mod sync;
mod wait;

pub use role::debug_change_id;

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[&role::FAMILY, &sync::FAMILY, &wait::FAMILY];
