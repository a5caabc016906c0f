//! Commands that run Lua.

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[];
