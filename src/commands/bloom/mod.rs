//! Commands on Bloom filters.

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[];
