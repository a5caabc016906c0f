//! Commands that work on keys of any type.

mod expire;
mod keys;
mod object;
mod search;

pub use expire::set_deadline;

use super::prelude::*;

pub const FAMILIES: &[&Family] =
    &[&expire::FAMILY, &keys::FAMILY, &object::FAMILY, &search::FAMILY];
