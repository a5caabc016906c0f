//! SYNC and REPLCONF, as far as `redis-cli --rdb` and `--functions-rdb` use them.

use crate::{
    commands::prelude::*,
    persistence::{Contents, Persistence, SocketSink},
};

pub const FAMILY: Family = Family {
    group: "server",
    categories: &[],
    commands: &[
        Command::new("sync", 1, sync).flags(&[Admin, NoScript, NoAsyncLoading, NoMulti]).about(
            "1.0.0",
            "O(N) for N keys, in the background",
            "Sends a snapshot of the data.",
        ),
        Command::new("replconf", -1, replconf)
            .flags(&[Admin, NoScript, Loading, Stale, AllowBusy])
            .about("3.0.0", "O(1)", "Tells the server what kind of snapshot the client takes."),
    ],
};

fn sync(ctx: &mut Context, _: &mut Args, _: &mut Reply) -> Result {
    let wishes = ctx.caller().sync_wishes;
    if !wishes.takes_delimiter {
        return Err(Error::new("ERR SYNC needs REPLCONF capa eof: snapshots are streamed"));
    }
    let contents =
        Contents { has_functions: !wishes.omits_functions, has_keys: !wishes.omits_keys };
    let sink = SocketSink::new(ctx.engine, ctx.client);
    Persistence::of(ctx.engine).borrow_mut().send_snapshot(ctx.engine, Box::new(sink), contents);
    // Any other reply would land inside the file.
    ctx.engine.stop_serving(ctx.client);
    Ok(())
}

fn replconf(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if args.len() % 2 == 1 {
        return Err(Error::SYNTAX);
    }
    let wishes = &mut ctx.caller().sync_wishes;
    while let Some(name) = args.optional() {
        if name.is("capa") {
            wishes.takes_delimiter |= args.word()?.is("eof");
        } else if name.is("rdb-only") {
            args.integer_between(0..=1)?;
        } else if name.is("rdb-filter-only") {
            let mut parts =
                args.word()?.split(|byte| *byte == b' ').filter(|part| !part.is_empty());
            if let Some(part) = parts.clone().find(|part| !part.is("functions")) {
                return Err(Error::joined(&[b"ERR Unsupported rdb-filter-only option: ", part]));
            }
            (wishes.omits_keys, wishes.omits_functions) = (true, parts.next().is_none());
        } else {
            return Err(Error::joined(&[b"ERR Unrecognized REPLCONF option: ", name]));
        }
    }
    reply.ok();
    Ok(())
}
