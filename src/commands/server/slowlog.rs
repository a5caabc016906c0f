//! SLOWLOG and MONITOR: the commands that were slow, and all commands as they run.

use crate::{
    commands::{
        common::{help, rows::ON_ALL_NODES},
        prelude::*,
    },
    engine::Origin,
};

const ADMIN: &[Flag] = &[Admin, Loading, Stale];

pub const FAMILY: Family = Family {
    group: "server",
    categories: &[],
    commands: &[
        Command::container("slowlog").about(
            "2.2.12",
            "That of the subcommand",
            "Reads the log of slow commands.",
        ),
        Command::new("slowlog|get", -2, get)
            .flags(ADMIN)
            .tips(&["request_policy:all_nodes", "nondeterministic_output"])
            .syntax("[count:int]")
            .about(
                "2.2.12",
                "O(N) for N entries",
                "Returns the latest slow commands: ten, so many, or all for -1.",
            ),
        Command::new("slowlog|len", 2, len)
            .flags(ADMIN)
            .tips(&[
                "request_policy:all_nodes",
                "response_policy:agg_sum",
                "nondeterministic_output",
            ])
            .about("2.2.12", "O(1)", "Counts the commands in the slow log."),
        Command::new("slowlog|reset", 2, reset).flags(ADMIN).tips(ON_ALL_NODES).about(
            "2.2.12",
            "O(N) for N entries",
            "Empties the slow log.",
        ),
        help::row("slowlog|help", "6.2.0"),
        Command::new("monitor", 1, monitor).flags(ADMIN).flags(&[NoScript]).about(
            "1.0.0",
            "O(1)",
            "Sends the connection a line for every command that the server runs.",
        ),
    ],
};

fn get(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    const BAD_COUNT: Error = Error::new("ERR count should be greater than or equal to -1");
    let count = match args.rest() {
        [] => 10,
        [count] => {
            usize::try_from(count.integer_in(-1..=i64::MAX, BAD_COUNT)?).unwrap_or(usize::MAX)
        }
        _ => return Err(help::unknown_subcommand(args)),
    };
    let calls = ctx.engine.monitoring.slow_log.calls.iter().take(count);
    reply.array(calls.len());
    for call in calls {
        reply.array(6);
        reply.integer(call.id);
        reply.integer(call.unix_seconds);
        reply.integer(call.micros);
        reply.bulks(call.request.words());
        reply.bulk(&call.client_address);
        reply.bulk(&call.client_name);
    }
    Ok(())
}

fn len(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(ctx.engine.monitoring.slow_log.calls.len());
    Ok(())
}

fn reset(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    ctx.engine.monitoring.slow_log.calls.clear();
    reply.ok();
    Ok(())
}

fn monitor(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    if ctx.origin != Origin::Client {
        return Err(Error::new("ERR MONITOR isn't allowed for DENY BLOCKING client"));
    }
    // Asking again gets no reply.
    if !ctx.caller().is_monitor {
        ctx.engine.start_monitor(ctx.client);
        reply.ok();
    }
    Ok(())
}
