//! Commands that save, dump and restore data.

pub mod digest;
mod dump;
mod migrate;
pub mod save;

use super::prelude::*;

pub const FAMILIES: &[&Family] =
    &[&dump::KEYS, &dump::FOR_CLUSTERS, &dump::FUNCTIONS, &migrate::FAMILY, &save::FAMILY];
