//! Waiting until a connection's writes are on replicas, or on disks.

use crate::{
    commands::{common::deadline::timeout_in_millis, prelude::*},
    engine::Quorum,
};

const TIPS: &[&str] = &["request_policy:all_shards", "response_policy:agg_min"];

pub const FAMILY: Family = Family {
    group: "generic",
    categories: &[Category::Connection],
    commands: &[
        Command::new("wait", 3, wait)
            .flags(&[Blocking])
            .tips(TIPS)
            .syntax("numreplicas:int timeout:int")
            .about("3.0.0", "O(1)", "Waits until replicas have the connection's writes."),
        Command::new("waitaof", 4, waitaof)
            .flags(&[Blocking])
            .tips(TIPS)
            .syntax("numlocal:int numreplicas:int timeout:int")
            .about(
                "7.2.0",
                "O(1)",
                "Waits until the connection's writes would survive a power cut.",
            ),
    ],
};

fn wait(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if ctx.engine.is_replica() {
        return Err(Error::new(
            "ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if a replica is \
             configured to be writable (which is not the default) writes to replicas are just local and are not propagated.",
        ));
    }
    let replica_count = args.integer()?.max(0) as usize;
    let deadline_ms = timeout_in_millis(args.word()?, ctx.now_ms())?;
    let quorum = Quorum { needs_sync: false, needs_own_log: false, replica_count };
    ctx.await_quorum(quorum, args.request(), deadline_ms, reply);
    Ok(())
}

fn waitaof(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (needs_own_log, replica_count) = (args.integer_between(0..=1)? == 1, args.count()?);
    let deadline_ms = timeout_in_millis(args.word()?, ctx.now_ms())?;
    if ctx.engine.is_replica() {
        return Err(Error::new(
            "ERR WAITAOF cannot be used with replica instances. Please also note that writes to replicas are just \
             local and are not propagated.",
        ));
    }
    if needs_own_log && !ctx.config().appendonly {
        return Err(Error::NO_LOG_TO_WAIT_FOR);
    }
    let quorum = Quorum { needs_sync: true, needs_own_log, replica_count };
    ctx.await_quorum(quorum, args.request(), deadline_ms, reply);
    Ok(())
}
