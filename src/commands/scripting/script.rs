//! SCRIPT: manages the cache of scripts.

use super::{ANY_SHARD, is_flush_mode, kill};
use crate::{
    commands::{
        common::{help, rows::ON_ALL_NODES},
        prelude::*,
    },
    scripting::{Kind, Scripting},
};

pub const FAMILY: Family = Family {
    group: "scripting",
    categories: &[Category::Scripting],
    commands: &[
        Command::container("script").about("2.6.0", "That of the subcommand", "Manages scripts."),
        Command::new("script|debug", 3, debug).flags(&[NoScript]).syntax("<YES|SYNC|NO>").about(
            "3.2.0",
            "O(1)",
            "Accepts NO; Cinnabar has no Lua debugger.",
        ),
        Command::new("script|exists", -3, exists)
            .flags(&[NoScript])
            .tips(&["request_policy:all_shards", "response_policy:agg_logical_and"])
            .syntax("sha1...")
            .about("2.6.0", "O(1) a script", "Tells which of the scripts are cached."),
        Command::new("script|flush", -2, flush)
            .flags(&[NoScript])
            .tips(ON_ALL_NODES)
            .syntax("[ASYNC|SYNC]")
            .about("2.6.0", "O(N) for N scripts", "Forgets all scripts."),
        Command::new("script|kill", 2, |ctx, _, reply| kill(ctx, Kind::Script, reply))
            .flags(&[NoScript, AllowBusy])
            .tips(ANY_SHARD)
            .about("2.6.0", "O(1)", "Ends the busy script, unless it has written."),
        Command::new("script|load", 3, load)
            .flags(&[NoScript, Stale])
            .tips(ON_ALL_NODES)
            .syntax("script")
            .about("2.6.0", "O(N) for N bytes", "Caches a script for good and tells its SHA-1."),
        help::row("script|help", "5.0.0"),
    ],
};

fn debug(_: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    match args.choice(&[("YES", true), ("SYNC", true), ("NO", false)]) {
        Some(true) => return Err(Error::new("ERR Cinnabar has no Lua debugger")),
        Some(false) => reply.ok(),
        None => return Err(Error::new("ERR Use SCRIPT DEBUG YES/SYNC/NO")),
    }
    Ok(())
}

fn exists(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let scripting = Scripting::of(ctx.engine);
    reply.array(args.len());
    args.rest().iter().for_each(|digest| reply.integer(scripting.has_script(digest)));
    Ok(())
}

fn flush(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if !is_flush_mode(args) {
        return Err(Error::new("ERR SCRIPT FLUSH only support SYNC|ASYNC option"));
    }
    Scripting::of(ctx.engine).flush(ctx.engine, Kind::Script);
    reply.ok();
    Ok(())
}

fn load(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.bulk(Scripting::of(ctx.engine).load_script(args.word()?)?);
    Ok(())
}
