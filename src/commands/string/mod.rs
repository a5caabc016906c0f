//! Commands on strings.

mod counter;
mod edit;
mod get;
mod increx;
mod lcs;
mod options;
mod set;

pub use edit::check_string_len;

use super::prelude::*;

pub const FAMILIES: &[&Family] =
    &[&counter::FAMILY, &edit::FAMILY, &get::FAMILY, &increx::FAMILY, &lcs::FAMILY, &set::FAMILY];
