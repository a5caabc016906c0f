//! Commands on strings as bits.

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[];
