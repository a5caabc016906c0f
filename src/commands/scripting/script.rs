//! SCRIPT: manages the cache of scripts.

use super::is_flush_mode;
use crate::{
    commands::{common::help, prelude::*},
    scripting::Scripting,
};

const EVERY_NODE: &[&str] = &["request_policy:all_nodes", "response_policy:all_succeeded"];

pub const FAMILY: Family = Family {
    group: "scripting",
    categories: &[Category::Scripting],
    commands: &[
        Command::container("script").about("2.6.0", "That of the subcommand", "Manages scripts."),
        Command::new("script|flush", -2, flush)
            .flags(&[NoScript])
            .tips(EVERY_NODE)
            .syntax("[ASYNC|SYNC]")
            .about("2.6.0", "O(N) for N scripts", "Forgets all scripts."),
        help::row("script|help", "5.0.0"),
    ],
};

fn flush(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if !is_flush_mode(args) {
        return Err(Error::new("ERR SCRIPT FLUSH only support SYNC|ASYNC option"));
    }
    Scripting::of(ctx.engine).flush_scripts();
    reply.ok();
    Ok(())
}
