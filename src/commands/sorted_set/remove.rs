//! Removing members by name or by range.

use super::{
    BATCH_LEN, family,
    interval::{By, Interval},
};
use crate::{
    commands::prelude::*,
    types::{SortedSet, sorted_set::Direction},
};

const KEY: &[Keys] = &[Keys::at(1, &[Rw, Delete])];
const COST: &str = "O(log N + M) for M members removed";

pub const FAMILY: Family = family(&[
    Command::new("zrem", -3, zrem)
        .flags(&[Write, Fast])
        .keys(KEY)
        .member(2)
        .syntax("key member...")
        .about("1.2.0", "O(log N) a member", "Removes members from a sorted set."),
    Command::new("zremrangebyrank", 4, |ctx, args, reply| remove_range(By::Rank, ctx, args, reply))
        .flags(&[Write])
        .keys(KEY)
        .syntax("key start:int stop:int")
        .about("2.0.0", COST, "Removes the members between two positions."),
    Command::new("zremrangebyscore", 4, |ctx, args, reply| {
        remove_range(By::Score, ctx, args, reply)
    })
    .flags(&[Write])
    .keys(KEY)
    .syntax("key min:float max:float")
    .about("1.2.0", COST, "Removes the members between two scores."),
    Command::new("zremrangebylex", 4, |ctx, args, reply| remove_range(By::Lex, ctx, args, reply))
        .flags(&[Write])
        .keys(KEY)
        .syntax("key min max")
        .about(
            "2.8.9",
            COST,
            "Removes the members between two strings, where all scores are equal.",
        ),
]);

fn zrem(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let mut count = 0;
    if let Some(mut set) = ctx.write::<SortedSet>(args.word()?, Event::sorted_set("zrem"))? {
        for batch in args.rest().chunks(BATCH_LEN) {
            set.prefetch_members(batch.iter().copied());
            count += batch.iter().filter(|member| set.remove(member)).count();
        }
        set.count_changes(count);
    }
    reply.integer(count);
    Ok(())
}

fn remove_range(by: By, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, interval) = (args.word()?, Interval::parse(by, args.words()?, Direction::Ascending)?);
    let (mut key, event) = (ctx.open(key), Event::sorted_set(args.command().name));
    let (ranks, len) = key.get()?.map_or((0..0, 0), |set| (interval.ranks(set), set.len()));
    reply.integer(ranks.len());
    if ranks.is_empty() {
        return Ok(());
    }
    if ranks.len() == len {
        // Removing the key takes no time, however large the set.
        key.announce(event);
        key.remove(Event::DEL);
        key.count_more_changes(len - 1);
    } else if let Some(mut set) = key.edit::<SortedSet>(event)? {
        set.count_changes(ranks.len());
        set.remove_range(ranks);
    }
    Ok(())
}
