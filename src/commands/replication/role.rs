//! Asking for a server's role, and changing it.

use std::time::{Duration, Instant};

use crate::{
    commands::prelude::*,
    config::Address,
    engine::ClientClass,
    replication::{Handover, Replication},
};

const fn following(name: &'static str) -> Command {
    Command::new(name, 3, replicaof)
        .flags(&[Admin, NoScript, Stale, NoAsyncLoading])
        .syntax("<host port:int|NO ONE>")
}

pub const FAMILY: Family = Family {
    group: "server",
    categories: &[],
    commands: &[
        following("replicaof").about(
            "5.0.0",
            "O(1)",
            "Makes the server a replica of another, or a primary.",
        ),
        following("slaveof").about("1.0.0", "O(1)", "The older name of REPLICAOF."),
        Command::new("role", 1, role)
            .flags(&[NoScript, Loading, Stale, Fast])
            .categories(&[Category::Admin, Category::Dangerous])
            .about(
                "2.8.12",
                "O(N) for N replicas",
                "Tells whether the server is a primary or a replica, and of whom.",
            ),
        Command::new("failover", -1, failover)
            .flags(&[Admin, NoScript, Stale])
            .syntax("[TO host port:int [FORCE]] [ABORT] [TIMEOUT milliseconds:int]")
            .about("6.2.0", "O(1)", "Has a primary trade places with a replica, losing no write."),
    ],
};

fn replicaof(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if ctx.config().cluster_enabled {
        return Err(Error::new("ERR REPLICAOF not allowed in cluster mode."));
    }
    let ([host, port], replication) = (args.words()?, Replication::of(ctx.engine));
    if replication.is_failing_over() {
        return Err(Error::new("ERR REPLICAOF not allowed while failing over."));
    }
    if host.is("NO") && port.is("ONE") {
        if ctx.engine.is_replica() {
            replication.promote(ctx.engine);
        }
        reply.ok();
        return Ok(());
    }
    if ctx.caller().class() == ClientClass::Replica {
        return Err(Error::new("ERR Command is not valid when client is a replica."));
    }
    let port = port.integer_in(0..=u16::MAX.into(), Error::new("ERR Invalid master port"))?;
    // The config file could not hold any other.
    if host.is_empty() || !host.iter().all(u8::is_ascii_graphic) {
        return Err(Error::new("ERR Invalid master host"));
    }
    let primary = Address { host: String::from_utf8_lossy(host).into(), port: port as u16 };
    if ctx.config().replicaof.as_ref() == Some(&primary) && !replication.has_stopped() {
        reply.status("OK Already connected to specified master");
    } else {
        replication.follow(ctx.engine, primary);
        reply.ok();
    }
    Ok(())
}

fn role(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    Replication::of(ctx.engine).reply_with_role(ctx.engine, reply);
    Ok(())
}

fn failover(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if ctx.config().cluster_enabled {
        return Err(Error::new(
            "ERR FAILOVER not allowed in cluster mode. Use CLUSTER FAILOVER command instead.",
        ));
    }
    let replication = Replication::of(ctx.engine);
    if args.len() == 1 && args.keyword("ABORT") {
        if !replication.is_failing_over() {
            return Err(Error::new("ERR No failover in progress."));
        }
        replication.abort_failover(ctx.engine, "a client asked for that");
    } else {
        replication.start_failover(ctx.engine, parse_handover(args)?)?;
    }
    reply.ok();
    Ok(())
}

fn parse_handover(args: &mut Args) -> Result<Handover> {
    let mut handover = Handover::default();
    while let Some(option) = args.optional() {
        if option.is("TIMEOUT") && !args.is_empty() && handover.deadline.is_none() {
            let span_ms = args.integer()?;
            if span_ms <= 0 {
                return Err(Error::new("ERR FAILOVER timeout must be greater than 0"));
            }
            let deadline = Instant::now().checked_add(Duration::from_millis(span_ms as u64));
            handover.deadline = Some(deadline.ok_or(Error::NOT_INTEGER)?);
        } else if option.is("TO") && args.len() >= 2 && handover.target.is_none() {
            let host = String::from_utf8_lossy(args.word()?).into();
            handover.target = Some(Address { host, port: args.integer()?.try_into().unwrap_or(0) });
        } else if option.is("FORCE") && !handover.is_forced {
            handover.is_forced = true;
        } else {
            return Err(Error::SYNTAX);
        }
    }
    Ok(handover)
}

pub fn debug_change_id(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    Replication::of(ctx.engine).forget_history(ctx.engine);
    reply.ok();
    Ok(())
}
