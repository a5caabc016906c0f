//! Adding at either end of a list.

use super::limit;
use crate::{
    commands::prelude::*,
    keyspace::Writer,
    types::list::{Element, End, Limit, List},
};

pub const FAMILY: Family = Family {
    group: "list",
    categories: &[Category::List],
    commands: &[
        row("lpush", |ctx, args, reply| push(ctx, args, reply, End::Front)).about(
            "1.0.0",
            COST,
            "Adds elements to the front of a list, creating it if need be.",
        ),
        row("rpush", |ctx, args, reply| push(ctx, args, reply, End::Back)).about(
            "1.0.0",
            COST,
            "Adds elements to the back of a list, creating it if need be.",
        ),
        row("lpushx", |ctx, args, reply| push_if_present(ctx, args, reply, End::Front)).about(
            "2.2.0",
            COST,
            "Adds elements to the front of a list that exists.",
        ),
        row("rpushx", |ctx, args, reply| push_if_present(ctx, args, reply, End::Back)).about(
            "2.2.0",
            COST,
            "Adds elements to the back of a list that exists.",
        ),
    ],
};

const COST: &str = "O(1) for each element";

const fn row(name: &'static str, handler: Handler) -> Command {
    Command::new(name, -3, handler)
        .flags(&[Write, DenyOom, Fast])
        .keys(const { &[Keys::at(1, &[Rw, Insert])] })
        .syntax("key element...")
}

pub fn push_event(end: End) -> Event {
    Event::list(end.pick("lpush", "rpush"))
}

#[inline]
fn push(ctx: &mut Context, args: &mut Args, reply: &mut Reply, end: End) -> Result {
    let (key, limit) = (args.word()?, limit(ctx));
    reply.integer(push_all(ctx.write_or_create(key, push_event(end))?, end, args.rest(), limit));
    Ok(())
}

fn push_if_present(ctx: &mut Context, args: &mut Args, reply: &mut Reply, end: End) -> Result {
    let (key, limit) = (args.word()?, limit(ctx));
    let list = ctx.write(key, push_event(end))?;
    reply.integer(list.map_or(0, |list| push_all(list, end, args.rest(), limit)));
    Ok(())
}

/// Returns the new length.
#[inline]
fn push_all(mut writer: Writer<List>, end: End, texts: &[&[u8]], limit: Limit) -> usize {
    writer.count_changes(texts.len());
    let list = &mut *writer;
    texts.iter().for_each(|text| list.push(end, Element::new(text), limit));
    list.len()
}
