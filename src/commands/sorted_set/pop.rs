//! Taking the members with the lowest or the highest scores, at once or when there are some.

use super::{family, reply_members};
use crate::{
    commands::{
        common::{deadline::timeout_in_seconds, multi_pop::MultiPop},
        prelude::*,
    },
    engine::Wait,
    keyspace::Stored,
    types::{
        SortedSet,
        sorted_set::{
            Direction::{self, Ascending, Descending},
            Members,
        },
    },
};

const TAKEN: &[KeyFlag] = &[Rw, Access, Delete];
const KEY: &[Keys] = &[Keys::at(1, TAKEN)];
const KEYS_BEFORE_TIMEOUT: &[Keys] = &[Keys::range(1, -2, TAKEN)];
const ENDS: &[(&str, Direction)] = &[("MIN", Ascending), ("MAX", Descending)];
const COST: &str = "O(log N + M) for M members taken";

pub const FAMILY: Family = family(&[
    Command::new("zpopmin", -2, |ctx, args, reply| zpop(Ascending, ctx, args, reply))
        .flags(&[Write, Fast])
        .keys(KEY)
        .syntax("key [count:int]")
        .about("5.0.0", COST, "Takes the members with the lowest scores."),
    Command::new("zpopmax", -2, |ctx, args, reply| zpop(Descending, ctx, args, reply))
        .flags(&[Write, Fast])
        .keys(KEY)
        .syntax("key [count:int]")
        .about("5.0.0", COST, "Takes the members with the highest scores."),
    Command::new("bzpopmin", -3, |ctx, args, reply| bzpop(Ascending, ctx, args, reply))
        .flags(&[Write, Blocking, Fast])
        .keys(KEYS_BEFORE_TIMEOUT)
        .syntax("key... timeout:float")
        .about(
            "5.0.0",
            "O(log N)",
            "Takes the lowest member of the first sorted set that has one, or waits.",
        ),
    Command::new("bzpopmax", -3, |ctx, args, reply| bzpop(Descending, ctx, args, reply))
        .flags(&[Write, Blocking, Fast])
        .keys(KEYS_BEFORE_TIMEOUT)
        .syntax("key... timeout:float")
        .about(
            "5.0.0",
            "O(log N)",
            "Takes the highest member of the first sorted set that has one, or waits.",
        ),
    Command::new("zmpop", -4, zmpop)
        .flags(&[Write])
        .keys(&[Keys::counted(1, TAKEN)])
        .syntax("numkeys:int key... <MIN|MAX> [COUNT count:int]")
        .about("7.0.0", COST, "Takes members from one end of the first sorted set that has any."),
    Command::new("bzmpop", -5, bzmpop)
        .flags(&[Write, Blocking])
        .keys(&[Keys::counted(2, TAKEN)])
        .syntax("timeout:float numkeys:int key... <MIN|MAX> [COUNT count:int]")
        .about("7.0.0", COST, "Like ZMPOP, but waits if there are no members."),
]);

fn zpop(end: Direction, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let key = args.word()?;
    let count = match args.len() {
        0 => None,
        1 => Some(args.count()?),
        _ => return Err(Error::SYNTAX),
    };
    let taken = pop(ctx, key, end, count.unwrap_or(1), |members| match count {
        Some(_) => reply_members(reply, members, true),
        None => {
            reply.array(2);
            reply_flat(reply, members);
        }
    })?;
    if taken.is_none() {
        reply.array(0);
    }
    Ok(())
}

fn bzpop(end: Direction, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let keys = args.take(args.len() - 1)?;
    let deadline_ms = timeout_in_seconds(args.word()?, ctx.now_ms())?;
    for key in keys {
        let taken = pop(ctx, key, end, 1, |members| {
            reply.array(3);
            reply.bulk(key);
            reply_flat(reply, members);
        })?;
        if taken.is_some() {
            ctx.log_as(&[&plain_name(end), key]);
            return Ok(());
        }
    }
    wait(ctx, args, keys, deadline_ms, reply);
    Ok(())
}

fn zmpop(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if !pop_first(ctx, &MultiPop::parse(args, ENDS)?, reply)? {
        reply.null_array();
    }
    Ok(())
}

fn bzmpop(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (timeout, request) = (args.word()?, MultiPop::parse(args, ENDS)?);
    let deadline_ms = timeout_in_seconds(timeout, ctx.now_ms())?;
    if !pop_first(ctx, &request, reply)? {
        wait(ctx, args, request.keys, deadline_ms, reply);
    }
    Ok(())
}

/// Returns false, with no reply, if none of the keys exists.
fn pop_first(ctx: &mut Context, request: &MultiPop<Direction>, reply: &mut Reply) -> Result<bool> {
    for key in request.keys {
        let taken = pop(ctx, key, request.end, request.count, |members| {
            reply.array(2);
            reply.bulk(key);
            reply.array(members.len());
            for member in members {
                reply.array(2);
                reply_flat(reply, [member]);
            }
        })?;
        if let Some(count) = taken {
            ctx.log_as(&[&plain_name(request.end), key, &count]);
            return Ok(true);
        }
    }
    Ok(false)
}

/// Shows `show` up to `count` members from one end, then removes and counts them. `None` if there
/// is no such key.
#[inline]
fn pop(
    ctx: &mut Context,
    key: &[u8],
    end: Direction,
    count: usize,
    show: impl FnOnce(Members),
) -> Result<Option<usize>> {
    let event = Event::sorted_set(if end == Ascending { "zpopmin" } else { "zpopmax" });
    Ok(ctx.write::<SortedSet>(key, event)?.map(|mut set| {
        let ranks = end.select(0..set.len(), 0..count);
        show(set.range(ranks.clone(), end));
        set.count_changes(ranks.len());
        set.remove_range(ranks.clone());
        ranks.len()
    }))
}

fn wait(
    ctx: &mut Context,
    args: &Args,
    keys: &[&[u8]],
    deadline_ms: Option<i64>,
    reply: &mut Reply,
) {
    let (request, type_name) = (args.request(), SortedSet::TYPE_NAME);
    if !ctx.block(Wait { request, keys, type_name, wakes_on_loss: false, deadline_ms }) {
        reply.null_array();
    }
}

fn reply_flat<'a>(reply: &mut Reply, members: impl IntoIterator<Item = (&'a [u8], f64)>) {
    for (member, score) in members {
        reply.bulk(member);
        reply.double(score);
    }
}

fn plain_name(end: Direction) -> &'static str {
    if end == Ascending { "ZPOPMIN" } else { "ZPOPMAX" }
}
