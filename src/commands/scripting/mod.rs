//! Commands that run Lua.

mod function;
mod script;

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[&script::FAMILY, &function::FAMILY];

/// Whether the rest is `[ASYNC|SYNC]`.
fn is_flush_mode(args: &mut Args) -> bool {
    args.choice(&[("ASYNC", ()), ("SYNC", ())]);
    args.is_empty()
}
