//! Commands that save, dump and restore data.

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[];
