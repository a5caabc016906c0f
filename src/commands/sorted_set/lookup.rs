//! Scores, ranks and counts.

use super::{
    BATCH_LEN, family,
    interval::{By, Interval},
    reply_score,
};
use crate::{
    commands::prelude::*,
    types::{
        SortedSet,
        sorted_set::Direction::{self, Ascending, Descending},
    },
};

pub const FAMILY: Family = family(&[
    Command::new("zcard", 2, zcard)
        .flags(&[ReadOnly, Fast])
        .keys(&[Keys::at(1, &[Ro])])
        .syntax("key")
        .about("1.2.0", "O(1)", "Counts the members of a sorted set."),
    Command::new("zcount", 4, |ctx, args, reply| count(By::Score, ctx, args, reply))
        .flags(&[ReadOnly, Fast])
        .keys(READ_KEY)
        .syntax("key min:float max:float")
        .about("2.0.0", "O(log N)", "Counts the members between two scores."),
    Command::new("zlexcount", 4, |ctx, args, reply| count(By::Lex, ctx, args, reply))
        .flags(&[ReadOnly, Fast])
        .keys(READ_KEY)
        .syntax("key min max")
        .about(
            "2.8.9",
            "O(log N)",
            "Counts the members between two strings, where all scores are equal.",
        ),
    Command::new("zscore", 3, zscore)
        .flags(&[ReadOnly, Fast])
        .keys(READ_KEY)
        .member(2)
        .syntax("key member")
        .about("1.2.0", "O(1)", "Reads a member's score."),
    Command::new("zmscore", -3, zmscore)
        .flags(&[ReadOnly, Fast])
        .keys(READ_KEY)
        .member(2)
        .syntax("key member...")
        .about("6.2.0", "O(1) a member", "Reads the scores of several members."),
    Command::new("zrank", -3, |ctx, args, reply| rank(Ascending, ctx, args, reply))
        .flags(&[ReadOnly, Fast])
        .keys(READ_KEY)
        .member(2)
        .syntax("key member [WITHSCORE]")
        .about("2.0.0", "O(log N)", "Tells a member's position, counted from the lowest score."),
    Command::new("zrevrank", -3, |ctx, args, reply| rank(Descending, ctx, args, reply))
        .flags(&[ReadOnly, Fast])
        .keys(READ_KEY)
        .member(2)
        .syntax("key member [WITHSCORE]")
        .about("2.0.0", "O(log N)", "Tells a member's position, counted from the highest score."),
]);

fn zcard(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(ctx.read(args.word()?)?.map_or(0, SortedSet::len));
    Ok(())
}

fn count(by: By, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, interval) = (args.word()?, Interval::parse(by, args.words()?, Ascending)?);
    reply.integer(ctx.read(key)?.map_or(0, |set| interval.ranks(set).len()));
    Ok(())
}

fn zscore(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, member] = args.words()?;
    reply_score(reply, ctx.read::<SortedSet>(key)?.and_then(|set| set.score(member)));
    Ok(())
}

fn zmscore(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply_each_score(ctx, args, reply, reply_score)
}

/// Reads `key member...`, and replies with an array of what `write` makes of each score.
pub fn reply_each_score(
    ctx: &mut Context,
    args: &mut Args,
    reply: &mut Reply,
    write: impl Fn(&mut Reply, Option<f64>),
) -> Result {
    let set = ctx.read::<SortedSet>(args.word()?)?;
    reply.array(args.len());
    for batch in args.rest().chunks(BATCH_LEN) {
        set.inspect(|set| set.prefetch_members(batch.iter().copied()));
        batch.iter().for_each(|member| write(reply, set.and_then(|set| set.score(member))));
    }
    Ok(())
}

fn rank(direction: Direction, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, member] = args.words()?;
    if args.len() > 1 {
        return Err(args.wrong_arity());
    }
    let with_score = args.keyword("WITHSCORE");
    args.finish()?;
    let found = ctx.read::<SortedSet>(key)?.and_then(|set| {
        let (rank, score) = set.rank(member)?;
        Some((if direction == Ascending { rank } else { set.len() - 1 - rank }, score))
    });
    match (found, with_score) {
        (Some((position, _)), false) => reply.integer(position),
        (Some((position, score)), true) => {
            reply.array(2);
            reply.integer(position);
            reply.double(score);
        }
        (None, false) => reply.null(),
        (None, true) => reply.null_array(),
    }
    Ok(())
}
