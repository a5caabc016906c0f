//! Commands on sorted sets.

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[];
