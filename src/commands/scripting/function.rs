//! FUNCTION: manages the libraries of functions.

use super::is_flush_mode;
use crate::commands::{common::help, prelude::*};

const EVERY_SHARD: &[&str] = &["request_policy:all_shards", "response_policy:all_succeeded"];

pub const FAMILY: Family = Family {
    group: "scripting",
    categories: &[Category::Scripting],
    commands: &[
        Command::container("function").about(
            "7.0.0",
            "That of the subcommand",
            "Manages libraries of functions.",
        ),
        Command::new("function|flush", -2, flush)
            .flags(&[Write, NoScript])
            .tips(EVERY_SHARD)
            .syntax("[ASYNC|SYNC]")
            .about("7.0.0", "O(N) for N functions", "Deletes all libraries."),
        help::row("function|help", "7.0.0"),
    ],
};

fn flush(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if args.len() > 1 {
        return Err(help::unknown_subcommand(args));
    }
    if !is_flush_mode(args) {
        return Err(Error::new("ERR FUNCTION FLUSH only supports SYNC|ASYNC option"));
    }
    ctx.engine.scripts.flush_libraries();
    ctx.engine.keyspace.state.change_count += 1;
    reply.ok();
    Ok(())
}
