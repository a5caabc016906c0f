//! Commands on strings.

mod counter;
mod edit;
mod get;
mod increx;
mod lcs;
mod options;
mod set;

use super::prelude::*;

pub const FAMILIES: &[&Family] =
    &[&counter::FAMILY, &edit::FAMILY, &get::FAMILY, &increx::FAMILY, &lcs::FAMILY, &set::FAMILY];
