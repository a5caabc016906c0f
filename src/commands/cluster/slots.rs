//! Which keys are in which slot. No index by slot is kept, since it would cost every key memory
//! for the sake of moving slots, which one node never does; so these commands walk all keys.

use super::require_cluster;
use crate::{
    commands::{common::help::unknown_subcommand, prelude::*},
    engine::Slot,
};

const WALK: &str = "O(N) for N keys in the database";
const SLOTS: std::ops::RangeInclusive<i64> = 0..=Slot::COUNT as i64 - 1;

pub const FAMILY: Family = Family {
    group: "cluster",
    categories: &[],
    commands: &[
        Command::new("cluster|keyslot", 3, keyslot).flags(&[Loading, Stale]).syntax("key").about(
            "3.0.0",
            "O(N) for a key of N bytes",
            "Gives the hash slot of a key.",
        ),
        Command::new("cluster|countkeysinslot", 3, count_keys)
            .flags(&[Stale])
            .syntax("slot:int")
            .about("3.0.0", WALK, "Counts the keys of a slot."),
        Command::new("cluster|getkeysinslot", 4, list_keys)
            .flags(&[Stale])
            .tips(&["nondeterministic_output"])
            .syntax("slot:int count:int")
            .about("3.0.0", WALK, "Lists keys of a slot."),
        Command::new("cluster|slot-stats", -4, statistics)
            .flags(&[Loading, Stale])
            .tips(&["nondeterministic_output", "request_policy:all_shards"])
            .syntax(
                "<SLOTSRANGE start-slot:int end-slot:int|ORDERBY metric [LIMIT limit:int] [ASC|DESC]>",
            )
            .about("8.2.0", WALK, "Counts the keys of many slots."),
    ],
};

fn keyslot(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    require_cluster(ctx)?;
    reply.integer(Slot::of(args.word()?).0);
    Ok(())
}

fn all_keys<'a>(ctx: &'a Context) -> impl Iterator<Item = &'a [u8]> {
    ctx.engine.keyspace.databases()[ctx.db].entries().iter().map(|entry| entry.key())
}

fn keys_in<'a>(ctx: &'a Context, slot: i64) -> impl Iterator<Item = &'a [u8]> {
    all_keys(ctx).filter(move |key| i64::from(Slot::of(key).0) == slot)
}

fn count_keys(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    require_cluster(ctx)?;
    let slot = args.integer()?;
    if !SLOTS.contains(&slot) {
        return Err(Error::new("ERR Invalid slot"));
    }
    reply.integer(keys_in(ctx, slot).count());
    Ok(())
}

fn list_keys(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    require_cluster(ctx)?;
    let (slot, count) = (args.integer()?, args.integer()?);
    if !SLOTS.contains(&slot) || count < 0 {
        return Err(Error::new("ERR Invalid slot or number of keys"));
    }
    let keys: Vec<_> = keys_in(ctx, slot).take(count as usize).collect();
    reply.bulks(&keys);
    Ok(())
}

fn statistics(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    require_cluster(ctx)?;
    let counts = || {
        let mut counts: Vec<_> = (0..Slot::COUNT).map(|slot| (slot, 0i64)).collect();
        all_keys(ctx).for_each(|key| counts[usize::from(Slot::of(key).0)].1 += 1);
        counts
    };
    let chosen = if args.len() == 3 && args.keyword("SLOTSRANGE") {
        counts().drain(parse_range(args)?).collect()
    } else if args.keyword("ORDERBY") {
        let ((limit, is_ascending), mut counts) = (parse_order(args)?, counts());
        counts.sort_by_key(|(_, count)| if is_ascending { *count } else { -count });
        counts.truncate(limit);
        counts
    } else {
        return Err(unknown_subcommand(args));
    };
    reply.array(chosen.len());
    for (slot, count) in chosen {
        reply.array(2);
        reply.integer(slot);
        reply.map(1);
        reply.field("key-count").integer(count);
    }
    Ok(())
}

fn parse_range(args: &mut Args) -> Result<std::ops::RangeInclusive<usize>> {
    const INVALID: Error = Error::new("ERR Invalid or out of range slot");
    let (first, last) = (args.integer_in(SLOTS, INVALID)?, args.integer_in(SLOTS, INVALID)?);
    if first > last {
        let text = format!("ERR Start slot number {first} is greater than end slot number {last}");
        return Err(text.into());
    }
    Ok(first as usize..=last as usize)
}

/// How many slots are wanted, and whether the emptiest.
fn parse_order(args: &mut Args) -> Result<(usize, bool)> {
    const BAD_LIMIT: Error =
        Error::new("ERR Limit has to lie in between 1 and 16384 (maximum number of slots).");
    if !args.keyword("KEY-COUNT") {
        return Err(Error::new("ERR Unrecognized sort metric for ORDERBY."));
    }
    let (mut limit, mut is_ascending) = (None, None);
    while !args.is_empty() {
        let is_repeated = if args.len() > 1 && args.keyword("LIMIT") {
            limit.replace(args.integer_in(1..=Slot::COUNT as i64, BAD_LIMIT)? as usize).is_some()
        } else {
            let choice = args.choice(&[("ASC", true), ("DESC", false)]).ok_or(Error::SYNTAX)?;
            is_ascending.replace(choice).is_some()
        };
        if is_repeated {
            return Err(Error::new("ERR Multiple filters of the same type are disallowed."));
        }
    }
    Ok((limit.unwrap_or(Slot::COUNT), is_ascending.unwrap_or(false)))
}
