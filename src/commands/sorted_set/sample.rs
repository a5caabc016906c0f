//! Members in no particular order: at random, or a page at a time.

use rand::{RngExt, SeedableRng, rngs::SmallRng};
use smallvec::SmallVec;

use super::{family, reply_members, reply_pair};
use crate::{
    commands::{
        common::{
            picks::{self, Picks},
            scan::{self, Scan},
        },
        prelude::*,
    },
    text::FloatText,
    types::{SortedSet, sorted_set::Direction},
};

pub const FAMILY: Family = family(&[
    Command::new("zrandmember", -2, zrandmember)
        .flags(&[ReadOnly])
        .keys(READ_KEY)
        .tips(&["nondeterministic_output"])
        .syntax("key [count:int [WITHSCORES]]")
        .about("6.2.0", "O(log N) a member", "Picks members of a sorted set at random."),
    Command::new("zscan", -3, zscan)
        .flags(&[ReadOnly])
        .keys(READ_KEY)
        .tips(&["nondeterministic_output"])
        .syntax("key cursor:int [MATCH pattern:pattern] [COUNT count:int]")
        .about(
            "2.8.0",
            "O(count) a call",
            "Lists the members of a sorted set with their scores, a page at a time.",
        ),
]);

fn zrandmember(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, mut rng) = (args.word()?, SmallRng::from_rng(&mut ctx.engine.rng));
    if args.is_empty() {
        let set = ctx.read::<SortedSet>(key)?;
        reply.bulk_or_null(set.map(|set| set.at(rng.random_range(0..set.len())).0));
        return Ok(());
    }
    let (picks, with_scores) = Picks::parse_with(args, "WITHSCORES")?;
    match (ctx.read::<SortedSet>(key)?, picks) {
        (None, _) => reply.array(0),
        (Some(set), Picks::Distinct(count)) if count >= set.len() => {
            reply_members(reply, set.range(0..set.len(), Direction::Descending), with_scores);
        }
        (Some(set), Picks::Distinct(count)) => {
            let ranks = rand::seq::index::sample(&mut rng, set.len(), count);
            reply_members(reply, ranks.iter().map(|rank| set.at(rank)), with_scores);
        }
        (Some(set), Picks::Repeating(count)) => {
            (if with_scores { Reply::pairs } else { Reply::array })(reply, count);
            picks::repeat(count, reply, |reply| {
                let (member, score) = set.at(rng.random_range(0..set.len()));
                if with_scores { reply_pair(reply, member, score) } else { reply.bulk(member) }
            })?;
        }
    }
    Ok(())
}

fn zscan(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, cursor) = (args.word()?, scan::cursor(args)?);
    let Some(set) = ctx.read::<SortedSet>(key)? else {
        scan::reply_page(reply, 0, &[""; 0]);
        return Ok(());
    };
    let (scan, mut page) = (Scan::parse(args)?, SmallVec::<[_; 32]>::new());
    let cursor = set.scan(cursor, scan.count, |member, score| {
        if scan.matches(member) {
            page.push((member, score));
        }
    });
    // Here alone, Redis prints the scores of a skiplist with more digits than they need.
    let print = if set.is_listpack() { FloatText::new } else { FloatText::with_17_digits };
    reply.array(2);
    reply.bulk_integer(cursor);
    reply.array(2 * page.len());
    for (member, score) in page {
        reply.bulk(member);
        reply.bulk(&*print(score));
    }
    Ok(())
}
