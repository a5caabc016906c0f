//! Commands on whole databases.

use crate::{
    commands::{common::rows::ON_ALL_SHARDS, prelude::*},
    persistence::Persistence,
};

pub const FAMILY: Family = Family {
    group: "server",
    categories: &[Category::Keyspace],
    commands: &[
        Command::new("dbsize", 1, dbsize)
            .flags(&[ReadOnly, Fast])
            .tips(&["request_policy:all_shards", "response_policy:agg_sum"])
            .about("1.0.0", "O(1)", "Counts the keys of the selected database."),
        Command::new("flushdb", -1, flushdb)
            .flags(&[Write])
            .categories(&[Category::Dangerous])
            .tips(ON_ALL_SHARDS)
            .syntax("[ASYNC|SYNC]")
            .about(
                "1.0.0",
                "O(1); memory is freed in the background",
                "Empties the selected database.",
            ),
        Command::new("flushall", -1, flushall)
            .flags(&[Write])
            .categories(&[Category::Dangerous])
            .tips(ON_ALL_SHARDS)
            .syntax("[ASYNC|SYNC]")
            .about(
                "1.0.0",
                "O(1) a database; memory is freed in the background",
                "Empties all databases.",
            ),
        Command::new("swapdb", 3, swapdb)
            .flags(&[Write, Fast])
            .categories(&[Category::Dangerous])
            .syntax("index1:int index2:int")
            .about(
                "4.0.0",
                "O(N) for N watched or awaited keys",
                "Exchanges the contents of two databases.",
            ),
    ],
};

fn dbsize(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(ctx.engine.keyspace.databases()[ctx.db].len());
    Ok(())
}

fn flushdb(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    flush(ctx.db..ctx.db + 1, ctx, args, reply)
}

fn flushall(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    flush(0..ctx.config().databases, ctx, args, reply)?;
    Persistence::of(ctx.engine).borrow_mut().save_after_flush(ctx.engine);
    Ok(())
}

fn flush(
    databases: std::ops::Range<usize>,
    ctx: &mut Context,
    args: &mut Args,
    reply: &mut Reply,
) -> Result {
    args.choice(&[("ASYNC", ()), ("SYNC", ())]);
    args.finish()?;
    databases.for_each(|db| ctx.engine.keyspace.flush(db));
    // Logged even if there was nothing here: a replica may hold keys of its own.
    ctx.log_as_many(&[], args.request());
    reply.ok();
    Ok(())
}

fn swapdb(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    ctx.refuse_in_cluster("SWAPDB")?;
    let indexes = i32::MIN.into()..=i32::MAX.into();
    let first = args.integer_in(indexes.clone(), Error::new("ERR invalid first DB index"))?;
    let second = args.integer_in(indexes, Error::new("ERR invalid second DB index"))?;
    let (first, second) = (ctx.database_index(first)?, ctx.database_index(second)?);
    ctx.engine.keyspace.swap(first, second);
    reply.ok();
    Ok(())
}
