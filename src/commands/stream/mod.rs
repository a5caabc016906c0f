//! Commands on streams.

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[];
