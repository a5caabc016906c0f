//! Reading a stream by id.

use super::{
    family,
    ids::{self, StreamReply},
};
use crate::{commands::prelude::*, types::Stream};

const KEY: &[Keys] = READ_KEY;
const COST: &str = "O(log N + M) for M of N entries";

pub const FAMILY: Family = family(&[
    Command::new("xlen", 2, xlen)
        .flags(&[ReadOnly, Fast])
        .keys(&[Keys::at(1, &[Ro])])
        .syntax("key")
        .about("5.0.0", "O(1)", "Counts the entries of a stream."),
    Command::new("xrange", -4, |ctx, args, reply| range(ctx, args, reply, false))
        .flags(&[ReadOnly])
        .keys(KEY)
        .syntax("key start end [COUNT count:int]")
        .about("5.0.0", COST, "Returns the entries between two ids."),
    Command::new("xrevrange", -4, |ctx, args, reply| range(ctx, args, reply, true))
        .flags(&[ReadOnly])
        .keys(KEY)
        .syntax("key end start [COUNT count:int]")
        .about("5.0.0", COST, "Returns the entries between two ids, the newest first."),
]);

fn xlen(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(ctx.read::<Stream>(args.word()?)?.map_or(0, |stream| stream.entries.len()));
    Ok(())
}

fn range(ctx: &mut Context, args: &mut Args, reply: &mut Reply, is_reversed: bool) -> Result {
    let [key, first, second] = args.words()?;
    let (start, end) = if is_reversed { (second, first) } else { (first, second) };
    let (start, end) = (ids::parse_start(start)?, ids::parse_end(end)?);
    let mut count_max = usize::MAX;
    while args.keyword("COUNT") {
        count_max = args.integer()?.max(0) as usize;
    }
    args.finish()?;
    match ctx.read::<Stream>(key)? {
        None => reply.array(0),
        Some(_) if count_max == 0 => reply.null_array(),
        Some(Stream { entries, .. }) if is_reversed => {
            reply.entries(entries.descending(end, count_max).take_while(|entry| entry.id >= start));
        }
        Some(Stream { entries, .. }) => {
            let within = entries.ascending(start).take_while(|entry| entry.id <= end);
            reply.entries(within.take(count_max));
        }
    }
    Ok(())
}
