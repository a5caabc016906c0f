//! Commands on strings as HyperLogLog counters.

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[];
