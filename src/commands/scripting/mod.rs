//! Commands that run Lua.

mod call;
mod function;
mod script;

use super::prelude::*;
use crate::scripting::{Kind, Scripting};

pub const FAMILIES: &[&Family] = &[&call::FAMILY, &script::FAMILY, &function::FAMILY];

const ANY_SHARD: &[&str] = &["request_policy:all_shards", "response_policy:one_succeeded"];

/// Whether the rest is `[ASYNC|SYNC]`. Either way, much memory is freed in the background.
fn is_flush_mode(args: &mut Args) -> bool {
    args.choice(&[("ASYNC", ()), ("SYNC", ())]);
    args.is_empty()
}

fn kill(ctx: &mut Context, kind: Kind, reply: &mut Reply) -> Result {
    Scripting::of(ctx.engine).kill(ctx.engine, kind)?;
    reply.ok();
    Ok(())
}
