//! SORT.

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[];
