//! Commands on lists.

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[];
