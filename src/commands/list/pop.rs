//! Taking from either end of a list, at once or when there is something to take.

use super::{ENDS, limit, reply_element};
use crate::{
    commands::{
        common::{deadline::timeout_in_seconds, multi_pop::MultiPop},
        prelude::*,
    },
    engine::Wait,
    keyspace::Stored,
    types::list::{End, Limit, List},
};

pub const FAMILY: Family = Family {
    group: "list",
    categories: &[Category::List],
    commands: &[
        pop_row("lpop", |ctx, args, reply| pop(ctx, args, reply, End::Front)).about(
            "1.0.0",
            "O(N) for N elements taken",
            "Takes elements from the front of a list.",
        ),
        pop_row("rpop", |ctx, args, reply| pop(ctx, args, reply, End::Back)).about(
            "1.0.0",
            "O(N) for N elements taken",
            "Takes elements from the back of a list.",
        ),
        blocking_row("blpop", |ctx, args, reply| blocking_pop(ctx, args, reply, End::Front)).about(
            "2.0.0",
            "O(K) for K keys",
            "Takes the front element of the first list that has one, or waits.",
        ),
        blocking_row("brpop", |ctx, args, reply| blocking_pop(ctx, args, reply, End::Back)).about(
            "2.0.0",
            "O(K) for K keys",
            "Takes the back element of the first list that has one, or waits.",
        ),
        Command::new("lmpop", -4, lmpop)
            .flags(&[Write])
            .keys(&[Keys::counted(1, &[Rw, Access, Delete])])
            .syntax("numkeys:int key... <LEFT|RIGHT> [COUNT count:int]")
            .about(
                "7.0.0",
                "O(K+N) for K keys and N elements taken",
                "Takes elements from the first list that has any.",
            ),
        Command::new("blmpop", -5, blmpop)
            .flags(&[Write, Blocking])
            .keys(&[Keys::counted(2, &[Rw, Access, Delete])])
            .syntax("timeout:float numkeys:int key... <LEFT|RIGHT> [COUNT count:int]")
            .about(
                "7.0.0",
                "O(K+N) for K keys and N elements taken",
                "Takes elements from the first list that has any, or waits.",
            ),
    ],
};

const fn pop_row(name: &'static str, handler: Handler) -> Command {
    Command::new(name, -2, handler)
        .flags(&[Write, Fast])
        .keys(const { &[Keys::at(1, &[Rw, Access, Delete])] })
        .syntax("key [count:int]")
}

const fn blocking_row(name: &'static str, handler: Handler) -> Command {
    Command::new(name, -3, handler)
        .flags(&[Write, Blocking])
        .keys(const { &[Keys::range(1, -2, &[Rw, Access, Delete])] })
        .syntax("key... timeout:float")
}

pub fn pop_event(end: End) -> Event {
    Event::list(end.pick("lpop", "rpop"))
}

/// Waits for one of `keys` to hold a list. Returns false where a command cannot wait.
pub fn wait(ctx: &mut Context, args: &Args, keys: &[&[u8]], deadline_ms: Option<i64>) -> bool {
    let (request, type_name) = (args.request(), List::TYPE_NAME);
    ctx.block(Wait { request, keys, type_name, wakes_on_loss: false, deadline_ms })
}

#[inline]
fn pop(ctx: &mut Context, args: &mut Args, reply: &mut Reply, end: End) -> Result {
    let (key, limit) = (args.word()?, limit(ctx));
    let count = match args.len() {
        0 => None,
        1 => Some(args.count()?),
        _ => return Err(args.wrong_arity()),
    };
    match (ctx.write::<List>(key, pop_event(end))?, count) {
        (None, None) => reply.null(),
        (None, Some(_)) => reply.null_array(),
        (Some(mut list), None) => take_one(&mut list, end, limit, reply),
        (Some(mut list), Some(count)) => {
            let count = take_many(&mut list, end, count, limit, reply);
            list.count_changes(count);
        }
    }
    Ok(())
}

fn blocking_pop(ctx: &mut Context, args: &mut Args, reply: &mut Reply, end: End) -> Result {
    let keys = args.take(args.len() - 1)?;
    let deadline_ms = timeout_in_seconds(args.word()?, ctx.now_ms())?;
    if !pop_first(ctx, keys, end, None, reply)? && !wait(ctx, args, keys, deadline_ms) {
        reply.null_array();
    }
    Ok(())
}

fn lmpop(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let MultiPop { keys, end, count } = MultiPop::parse(args, ENDS)?;
    if !pop_first(ctx, keys, end, Some(count), reply)? {
        reply.null_array();
    }
    Ok(())
}

fn blmpop(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (timeout, MultiPop { keys, end, count }) = (args.word()?, MultiPop::parse(args, ENDS)?);
    let deadline_ms = timeout_in_seconds(timeout, ctx.now_ms())?;
    if !pop_first(ctx, keys, end, Some(count), reply)? && !wait(ctx, args, keys, deadline_ms) {
        reply.null_array();
    }
    Ok(())
}

/// Pops from the first of `keys` that exists, and replies with its name too. Returns whether one did.
fn pop_first(
    ctx: &mut Context,
    keys: &[&[u8]],
    end: End,
    count: Option<usize>,
    reply: &mut Reply,
) -> Result<bool> {
    let (limit, name) = (limit(ctx), end.pick("LPOP", "RPOP"));
    for key in keys {
        let Some(mut list) = ctx.write::<List>(key, pop_event(end))? else { continue };
        reply.array(2);
        reply.bulk(key);
        let count = count.map(|count| take_many(&mut list, end, count, limit, reply));
        match count {
            Some(count) => list.count_changes(count),
            None => take_one(&mut list, end, limit, reply),
        }
        drop(list);
        ctx.log_as_many(&[&name, key], count.as_slice());
        return Ok(true);
    }
    Ok(false)
}

#[inline]
fn take_one(list: &mut List, end: End, limit: Limit, reply: &mut Reply) {
    reply_element(reply, list.peek(end).expect("a stored list is not empty"));
    list.remove(end, 1, limit);
}

/// Returns how many there were to take.
fn take_many(list: &mut List, end: End, count: usize, limit: Limit, reply: &mut Reply) -> usize {
    let count = count.min(list.len());
    reply.array(count);
    match end {
        End::Front => list.iter().take(count).for_each(|each| reply_element(reply, each)),
        End::Back => list.iter().rev().take(count).for_each(|each| reply_element(reply, each)),
    }
    list.remove(end, count, limit);
    count
}
