//! MULTI, EXEC and WATCH. The engine queues the commands in between.

use super::prelude::*;
use crate::engine::Origin;

const CONTROL: &[Flag] = &[NoScript, Loading, Stale, Fast, AllowBusy];

pub const FAMILY: Family = Family {
    group: "transactions",
    categories: &[Category::Transaction],
    commands: &[
        Command::new("multi", 1, multi).flags(CONTROL).flags(&[NeverQueued]).about(
            "1.2.0",
            "O(1)",
            "Starts queueing commands for EXEC.",
        ),
        Command::new("exec", 1, exec)
            .flags(&[NoScript, Loading, Stale, SkipSlowlog, NeverQueued])
            .about(
                "1.2.0",
                "That of the queued commands",
                "Runs the queued commands with no other client in between.",
            ),
        Command::new("discard", 1, discard).flags(CONTROL).flags(&[NeverQueued]).about(
            "2.0.0",
            "O(N) for N queued commands",
            "Drops the queued commands and ends the watch.",
        ),
        Command::new("watch", -2, watch)
            .flags(CONTROL)
            .flags(&[NeverQueued])
            .keys(&[Keys::from(1, &[Ro])])
            .syntax("key...")
            .about("2.2.0", "O(1) a key", "Makes the next EXEC fail if any of the keys changes."),
        Command::new("unwatch", 1, unwatch).flags(CONTROL).about(
            "2.2.0",
            "O(1) a key",
            "Stops watching all keys.",
        ),
    ],
};

fn multi(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    if ctx.caller().transaction.is_some() {
        return Err(Error::new("ERR MULTI calls can not be nested"));
    }
    ctx.caller().transaction = Some(Box::default());
    reply.ok();
    Ok(())
}

fn exec(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    let transaction =
        ctx.caller().transaction.take().ok_or(Error::new("ERR EXEC without MULTI"))?;
    let is_undisturbed = ctx.engine.unwatch(ctx.client);
    if transaction.has_failed {
        return Err(Error::new("EXECABORT Transaction discarded because of previous errors."));
    }
    if !is_undisturbed {
        reply.null_array();
        return Ok(());
    }
    reply.array(transaction.requests.len());
    for (command, request) in &transaction.requests {
        let (origin, words) = (Origin::Transaction, request.words());
        // The user's rules may have changed since the command was queued.
        let permission = ctx.engine.authorize(ctx.client, origin, *command, &words);
        if let Err(error) = permission.and_then(|()| ctx.call_from(origin, *command, &words, reply))
        {
            ctx.engine.report(&error, reply);
        }
    }
    Ok(())
}

fn discard(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    if ctx.caller().transaction.is_none() {
        return Err(Error::new("ERR DISCARD without MULTI"));
    }
    ctx.engine.discard_transaction(ctx.client);
    reply.ok();
    Ok(())
}

fn watch(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if ctx.caller().transaction.is_some() {
        return Err(Error::new("ERR WATCH inside MULTI is not allowed"));
    }
    args.rest().iter().for_each(|key| ctx.engine.watch(ctx.client, ctx.db, key));
    reply.ok();
    Ok(())
}

fn unwatch(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    ctx.engine.unwatch(ctx.client);
    reply.ok();
    Ok(())
}
