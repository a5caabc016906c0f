//! Publishing and subscribing.

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[];
