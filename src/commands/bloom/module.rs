//! MODULE. Bloom filters are built in, and nothing else can be loaded.

use crate::commands::{common::help, prelude::*};

pub const FAMILY: Family = Family {
    group: "server",
    categories: &[],
    commands: &[
        Command::container("module").about("4.0.0", "That of the subcommand", "Tells of modules."),
        help::row("module|help", "5.0.0"),
        Command::new("module|list", 2, list)
            .flags(&[Admin, NoScript])
            .tips(&["nondeterministic_output_order"])
            .about("4.0.0", "O(1)", "Lists the built-in modules."),
        refused("module|load", -3).syntax("path [arg...]").about("4.0.0", "O(1)", REFUSED),
        refused("module|loadex", -3)
            .syntax("path [<CONFIG name value>...] [ARGS args...]")
            .about("7.0.0", "O(1)", REFUSED),
        refused("module|unload", 3).syntax("name").about("4.0.0", "O(1)", REFUSED),
    ],
};

const REFUSED: &str = "Is always refused: the modules are fixed.";

const fn refused(name: &'static str, arity: i32) -> Command {
    Command::new(name, arity, refuse).flags(&[Admin, NoScript, NoAsyncLoading])
}

fn refuse(_: &mut Context, _: &mut Args, _: &mut Reply) -> Result {
    Err(Error::new(
        "ERR MODULE command not allowed. If the enable-module-command option is set to \"local\", you can run it from a local \
         connection, otherwise you need to set this option in the configuration file, and then restart the server.",
    ))
}

fn list(_: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    reply_modules(reply);
    Ok(())
}

pub fn reply_modules(reply: &mut Reply) {
    /// That of the RedisBloom that comes with Redis 8.8.0.
    const VERSION: i64 = 80800;
    reply.array(1);
    reply.map(4);
    reply.field("name").bulk("bf");
    reply.field("ver").integer(VERSION);
    reply.field("path").bulk("");
    reply.field("args").array(0);
}
