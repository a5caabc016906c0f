//! Commands on hashes.

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[];
