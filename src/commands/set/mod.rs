//! Commands on sets.

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[];
