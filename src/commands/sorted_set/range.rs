//! Reading ranges: ZRANGE, and the older commands that each fix some of its options.

use std::ops::Range;

use super::{
    STORE_KEYS, family,
    interval::{By, Interval},
    reply_members,
};
use crate::{
    commands::prelude::*,
    types::{
        SortedSet,
        sorted_set::{
            Direction::{self, Ascending, Descending},
            Limits,
        },
    },
};

const COST: &str = "O(log N + M) for M members in the result";

const fn reader(name: &'static str, handler: Handler) -> Command {
    Command::new(name, -4, handler).flags(&[ReadOnly]).keys(READ_KEY)
}

pub const FAMILY: Family = family(&[
    reader("zrange", |ctx, args, reply| range(None, ctx, args, reply))
        .syntax("key start stop [BYSCORE|BYLEX] [REV] [LIMIT offset:int count:int] [WITHSCORES]")
        .about("1.2.0", COST, "Reads the members in a range of positions, scores or strings."),
    reader("zrevrange", |ctx, args, reply| range(Some((By::Rank, Descending)), ctx, args, reply))
        .syntax("key start:int stop:int [WITHSCORES]")
        .about("1.2.0", COST, "Reads members by position, from the highest score down."),
    reader("zrangebyscore", |ctx, args, reply| {
        range(Some((By::Score, Ascending)), ctx, args, reply)
    })
    .syntax("key min:float max:float [WITHSCORES] [LIMIT offset:int count:int]")
    .about("1.0.5", COST, "Reads the members between two scores."),
    reader("zrevrangebyscore", |ctx, args, reply| {
        range(Some((By::Score, Descending)), ctx, args, reply)
    })
    .syntax("key max:float min:float [WITHSCORES] [LIMIT offset:int count:int]")
    .about("2.2.0", COST, "Reads the members between two scores, from the highest down."),
    reader("zrangebylex", |ctx, args, reply| range(Some((By::Lex, Ascending)), ctx, args, reply))
        .syntax("key min max [LIMIT offset:int count:int]")
        .about("2.8.9", COST, "Reads the members between two strings, where all scores are equal."),
    reader("zrevrangebylex", |ctx, args, reply| {
        range(Some((By::Lex, Descending)), ctx, args, reply)
    })
    .syntax("key max min [LIMIT offset:int count:int]")
    .about("2.8.9", COST, "Reads the members between two strings, from the last back."),
    Command::new("zrangestore", -5, zrangestore)
        .flags(&[Write, DenyOom])
        .keys(STORE_KEYS)
        .syntax("dst:key src:key min max [BYSCORE|BYLEX] [REV] [LIMIT offset:int count:int]")
        .about("6.2.0", COST, "Stores a range of a sorted set at another key."),
]);

struct Query<'a> {
    interval: Interval<'a>,
    direction: Direction,
    /// The positions within the interval that LIMIT keeps.
    page: Range<usize>,
    with_scores: bool,
}

impl<'a> Query<'a> {
    /// `fixed` holds the options that the command's name implies.
    #[inline]
    fn parse(args: &mut Args<'a>, fixed: Option<(By, Direction)>, is_stored: bool) -> Result<Self> {
        let ends = args.words()?;
        let (mut by, mut direction) = fixed.unzip();
        let (mut offset, mut count, mut with_scores) = (0, -1, false);
        while let Some(option) = args.optional() {
            if option.is("WITHSCORES") && !is_stored {
                with_scores = true;
            } else if option.is("LIMIT") && args.len() >= 2 {
                (offset, count) = (args.integer()?, args.integer()?);
            } else if option.is("REV") && direction.is_none() {
                direction = Some(Descending);
            } else {
                let chosen = option.choice(&[("BYSCORE", By::Score), ("BYLEX", By::Lex)]);
                by = Some(chosen.filter(|_| by.is_none()).ok_or(Error::SYNTAX)?);
            }
        }
        let (by, direction) = (by.unwrap_or(By::Rank), direction.unwrap_or(Ascending));
        let page = match (by, usize::try_from(offset)) {
            (By::Rank, _) if count != -1 => return Err(LIMIT_BY_RANK),
            (By::Lex, _) if with_scores => return Err(SCORES_BY_LEX),
            (By::Rank, _) => 0..usize::MAX,
            (_, Ok(offset)) => {
                offset..usize::try_from(count).map_or(usize::MAX, |count| offset + count)
            }
            (_, Err(_)) => 0..0,
        };
        Ok(Self { interval: Interval::parse(by, ends, direction)?, direction, page, with_scores })
    }

    #[inline]
    fn ranks(&self, set: &SortedSet) -> Range<usize> {
        self.direction.select(self.interval.ranks(set), self.page.clone())
    }
}

const LIMIT_BY_RANK: Error = Error::new(
    "ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX",
);
const SCORES_BY_LEX: Error =
    Error::new("ERR syntax error, WITHSCORES not supported in combination with BYLEX");

fn range(
    fixed: Option<(By, Direction)>,
    ctx: &mut Context,
    args: &mut Args,
    reply: &mut Reply,
) -> Result {
    let (key, query) = (args.word()?, Query::parse(args, fixed, false)?);
    match ctx.read::<SortedSet>(key)? {
        Some(set) => {
            reply_members(reply, set.range(query.ranks(set), query.direction), query.with_scores)
        }
        None => reply.array(0),
    }
    Ok(())
}

fn zrangestore(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let ([destination, source], query) = (args.words()?, Query::parse(args, None, true)?);
    let limits = Limits::of(ctx.config());
    let result = ctx.read::<SortedSet>(source)?.map_or_else(SortedSet::default, |set| {
        let mut members: Vec<_> = set.range(query.ranks(set), query.direction).collect();
        // Redis starts with a listpack unless it knows beforehand that there are too many.
        if matches!(query.interval, Interval::Between(..)) || members.len() <= limits.len_max {
            limits.pass_through_listpack(&mut members);
        }
        SortedSet::from_distinct(&mut members, limits)
    });
    reply.integer(result.len());
    ctx.open(destination).store(result, Event::sorted_set("zrangestore"));
    Ok(())
}
