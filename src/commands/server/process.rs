//! TIME and SHUTDOWN.

use crate::{
    commands::prelude::*,
    config::ShutdownOptions,
    engine::{Closing, Origin},
    persistence::Persistence,
};

pub const FAMILY: Family = Family {
    group: "server",
    categories: &[],
    commands: &[
        Command::new("time", 1, time)
            .flags(&[Loading, Stale, Fast])
            .tips(&["nondeterministic_output"])
            .about("2.6.0", "O(1)", "Tells the server's Unix time in seconds and microseconds."),
        Command::new("shutdown", -1, shutdown)
            .flags(&[Admin, NoScript, Loading, Stale, NoMulti, AllowBusy])
            .syntax("[NOSAVE|SAVE] [NOW] [FORCE] [ABORT]")
            .about("1.0.0", "O(N) for N keys to save", "Stops the server."),
    ],
};

fn time(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    let micros = if ctx.origin == Origin::Client {
        ctx.engine.clock.synchronize();
        ctx.engine.clock.now_micros()
    } else {
        // Time stands still in a transaction or a script, though a busy one reads the clock.
        ctx.engine.clock.now_micros().min(ctx.now_ms() * 1000 + 999)
    };
    reply.array(2);
    reply.bulk_integer(micros / 1_000_000);
    reply.bulk_integer(micros % 1_000_000);
    Ok(())
}

fn shutdown(ctx: &mut Context, args: &mut Args, _: &mut Reply) -> Result {
    let options = args.rest();
    let has = |name: &str| options.iter().any(|option| option.is(name));
    let is_known = |option: &&[u8]| {
        ["NOSAVE", "SAVE", "NOW", "FORCE", "ABORT"].iter().any(|name| option.is(name))
    };
    let aborts_only = options.iter().all(|option| option.is("ABORT"));
    if !options.iter().all(is_known)
        || (has("SAVE") && has("NOSAVE"))
        || (has("ABORT") && !aborts_only)
    {
        return Err(Error::SYNTAX);
    }
    if has("ABORT") {
        return Err(Error::new("ERR No shutdown in progress."));
    }
    let may_interrupt = has("NOSAVE") || ctx.engine.durability.is_loading;
    if let Some(busy) = ctx.engine.busy.as_ref().filter(|_| !may_interrupt) {
        return Err(busy.clone());
    }
    tracing::warn!("A client asked for shutdown");
    let options = ShutdownOptions {
        saves: (has("SAVE") || has("NOSAVE")).then_some(has("SAVE")),
        is_immediate: has("NOW"),
        is_forced: has("FORCE"),
    };
    let outcome = Persistence::of(ctx.engine).borrow_mut().shut_down(ctx.engine, options);
    outcome.map_err(|_| Error::new("ERR Errors trying to SHUTDOWN. Check logs."))?;
    ctx.engine.close_client(ctx.client, Closing::AfterReply);
    Ok(())
}
