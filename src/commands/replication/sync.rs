//! What a replica says to its primary. `redis-cli --rdb` says much the same.

use crate::{
    commands::prelude::*,
    engine::{Ack, ClientClass, SyncWishes},
    replication::{Position, Replication, SyncRequest},
    text::parse_unsigned,
};

const SYNCS: &[Flag] = &[Admin, NoScript, NoAsyncLoading, NoMulti];
const HOST_LEN_MAX: usize = 255;

pub const FAMILY: Family = Family {
    group: "server",
    categories: &[],
    commands: &[
        Command::new("sync", 1, |ctx, _, _| attach(ctx, SyncRequest::Plain)).flags(SYNCS).about(
            "1.0.0",
            "O(N) for N keys, in the background",
            "Sends a snapshot of the data, and then every write.",
        ),
        Command::new("psync", -3, psync).flags(SYNCS).syntax("replicationid offset:int").about(
            "2.8.0",
            "O(N) for N keys, in the background, unless the backlog reaches the offset",
            "Sends every write from an offset on, after a snapshot if need be.",
        ),
        Command::new("replconf", -1, replconf)
            .flags(&[Admin, NoScript, Loading, Stale, AllowBusy])
            .about(
                "3.0.0",
                "O(1)",
                "Tells a primary what a replica takes, or how far it has come.",
            ),
    ],
};

fn psync(ctx: &mut Context, args: &mut Args, _: &mut Reply) -> Result {
    let (id, next_byte) = (String::from_utf8_lossy(args.word()?).into_owned(), args.integer()?);
    if args.keyword("FAILOVER") {
        let replication = Replication::of(ctx.engine);
        if !ctx.engine.is_replica() {
            return Err(Error::new("ERR PSYNC FAILOVER can't be sent to a master."));
        }
        if !id.eq_ignore_ascii_case(&replication.id()) {
            return Err(Error::new("ERR PSYNC FAILOVER replid must match my replid."));
        }
        replication.promote(ctx.engine);
    }
    // The protocol counts bytes from one. No history reaches an offset that is out of range.
    let offset = (next_byte as u64).wrapping_sub(1);
    attach(ctx, SyncRequest::From((id != "?").then_some(Position { id, offset })))
}

fn attach(ctx: &mut Context, request: SyncRequest) -> Result {
    if ctx.caller().class() == ClientClass::Replica {
        return Ok(());
    }
    Replication::of(ctx.engine).attach(ctx.engine, ctx.client, request)
}

fn replconf(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if args.len() % 2 == 1 {
        return Err(Error::SYNTAX);
    }
    while let Some(name) = args.optional() {
        // These two are never answered.
        if name.is("ACK") {
            let applied = parse_unsigned(args.word()?);
            let synced = if args.keyword("FACK") { parse_unsigned(args.word()?) } else { None };
            if let Some(applied) = applied {
                Replication::of(ctx.engine).acknowledge(
                    ctx.engine,
                    ctx.client,
                    Ack { applied, synced },
                );
            }
            return Ok(());
        } else if name.is("GETACK") {
            return Ok(());
        }
        note_wish(name, args, ctx.caller().sync_wishes.get_or_insert_default())?;
    }
    reply.ok();
    Ok(())
}

fn note_wish(name: &[u8], args: &mut Args, wishes: &mut SyncWishes) -> Result {
    /// They offer what a primary is free to do without.
    const OFFERS: [&str; 3] = ["rdb-channel", "rdb-no-compress", "rdb-no-checksum"];
    if name.is("capa") {
        let capability = args.word()?;
        wishes.takes_delimiter |= capability.is("eof");
        wishes.takes_new_id |= capability.is("psync2");
    } else if name.is("listening-port") {
        wishes.port = args.integer()?;
    } else if name.is("ip-address") {
        let host = args.word()?;
        if host.len() > HOST_LEN_MAX {
            let len = host.len();
            return Err(format!(
                "ERR REPLCONF ip-address provided by replica instance is too long: {len} bytes"
            )
            .into());
        }
        wishes.host = Some(String::from_utf8_lossy(host).into());
    } else if name.is("rdb-only") {
        wishes.omits_stream = args.integer_between(0..=1)? == 1;
    } else if name.is("rdb-filter-only") {
        let mut parts = args.word()?.split(|byte| *byte == b' ').filter(|part| !part.is_empty());
        if let Some(part) = parts.clone().find(|part| !part.is("functions")) {
            return Err(Error::joined(&[b"ERR Unsupported rdb-filter-only option: ", part]));
        }
        (wishes.omits_keys, wishes.omits_functions) = (true, parts.next().is_none());
    } else if name.is("version") {
        args.word()?;
    } else if OFFERS.iter().any(|offer| name.is(offer)) {
        args.integer_between(0..=1)?;
    } else {
        return Err(Error::joined(&[b"ERR Unrecognized REPLCONF option: ", name]));
    }
    Ok(())
}
