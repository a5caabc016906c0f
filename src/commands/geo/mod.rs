//! Commands on sorted sets as places.

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[];
