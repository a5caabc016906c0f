//! DEBUG: tools for tests, behind `enable-debug-command`.

use super::debug_tools as tools;
use crate::commands::{
    common::help,
    persistence::{digest, save},
    prelude::*,
    replication,
};

pub const FAMILY: Family = Family {
    group: "server",
    categories: &[],
    commands: &[Command::new("debug", -2, debug)
        .flags(&[Admin, NoScript, Loading, Stale, Protected])
        .about("1.0.0", "That of the subcommand", "Offers tools for testing; see DEBUG HELP.")],
};

/// Name, syntax, summary and handler. As in Redis, these are not rows of the command table.
const SUBCOMMANDS: &[(&str, &str, &str, Handler)] = &[
    (
        "clock",
        "FREEZE|RESUME|ADVANCE milliseconds",
        "Stops, restarts or moves the server's clock.",
        clock,
    ),
    ("change-repl-id", "", "Makes the next resync a full one.", replication::debug_change_id),
    ("container-limit", "bytes", "Acts as if the cgroup had this memory limit.", container_limit),
    ("digest", "", "Returns a fingerprint of all data.", digest::of_everything),
    ("digest-value", "[key...]", "Returns a fingerprint of each value.", digest::of_values),
    ("log", "message", "Writes a line to the log.", tools::log),
    ("object", "key", "Tells how a key is stored.", tools::object),
    ("populate", "count [prefix] [size]", "Creates string keys named prefix:N.", tools::populate),
    (
        "set-active-expire",
        "0|1",
        "With 0, keys expire only when they are looked up.",
        tools::set_active_expire,
    ),
    ("sleep", "seconds", "Stops the whole server for a while.", tools::sleep),
    ("loadaof", "", "Replaces the data with what the append log holds.", save::debug_loadaof),
    (
        "reload",
        "[MERGE] [NOFLUSH] [NOSAVE]",
        "Saves the dump, and replaces the data with what it holds.",
        save::debug_reload,
    ),
    ("help", "", "Lists the subcommands.", list),
];

fn debug(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let name = args.word()?;
    let (.., handler) = SUBCOMMANDS
        .iter()
        .find(|(known, ..)| name.is(known))
        .ok_or_else(|| help::unknown_subcommand(args))?;
    handler(ctx, args, reply)
}

fn list(_: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    help::write(
        reply,
        "debug",
        SUBCOMMANDS.iter().map(|(name, syntax, summary, _)| (*name, *syntax, *summary)),
    );
    Ok(())
}

fn container_limit(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let size = args.word()?.integer_in(1..=i64::MAX, Error::NOT_POSITIVE)?;
    ctx.engine.fit_container(size as usize);
    ctx.engine.apply_config();
    reply.ok();
    Ok(())
}

fn clock(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    match args.rest() {
        [action] if action.is("FREEZE") || action.is("RESUME") => {
            ctx.engine.clock.set_frozen(action.is("FREEZE"))
        }
        [action, span] if action.is("ADVANCE") => {
            let span_ms = span.integer_in(0..=i64::MAX, Error::NOT_POSITIVE)?;
            ctx.engine.clock.advance(span_ms).ok_or(Error::OVERFLOW)?;
        }
        _ => return Err(help::unknown_subcommand(args)),
    }
    // Inside a transaction, time stands still as always.
    if ctx.origin == crate::engine::Origin::Client {
        ctx.engine.read_clock();
    }
    reply.ok();
    Ok(())
}
