//! Intersections, differences and unions of sets.

use std::ops::ControlFlow;

use smallvec::SmallVec;

use crate::{
    commands::prelude::*,
    types::{
        Set,
        set::{Limits, Member, algebra},
    },
};

const INTERSECTION_COST: &str = "O(N*K) for K sets, the smallest with N members";
const TOTAL_COST: &str = "O(N) for N members in all sets";

const fn listing(name: &'static str, handler: Handler) -> Command {
    Command::new(name, -2, handler)
        .flags(&[ReadOnly])
        .keys(const { &[Keys::from(1, &[Ro, Access])] })
        .tips(&["nondeterministic_output_order"])
        .syntax("key...")
}

const fn storing(name: &'static str, handler: Handler) -> Command {
    Command::new(name, -3, handler)
        .flags(&[Write, DenyOom])
        .keys(const { &[Keys::at(1, &[Ow, Update]), Keys::from(2, &[Ro, Access])] })
        .syntax("destination:key key...")
}

pub const FAMILY: Family = Family {
    group: "set",
    categories: &[Category::Set],
    commands: &[
        listing("sinter", |ctx, args, reply| list(ctx, args, reply, intersect)).about(
            "1.0.0",
            INTERSECTION_COST,
            "Lists the members that all of the sets have.",
        ),
        listing("sdiff", |ctx, args, reply| list(ctx, args, reply, algebra::subtract)).about(
            "1.0.0",
            TOTAL_COST,
            "Lists the members that only the first of the sets has.",
        ),
        listing("sunion", |ctx, args, reply| list(ctx, args, reply, algebra::unite)).about(
            "1.0.0",
            TOTAL_COST,
            "Lists the members that any of the sets has.",
        ),
        storing("sinterstore", |ctx, args, reply| store(ctx, args, reply, algebra::intersection))
            .about("1.0.0", INTERSECTION_COST, "Stores the members that all of the sets have."),
        storing("sdiffstore", |ctx, args, reply| store(ctx, args, reply, algebra::difference))
            .about("1.0.0", TOTAL_COST, "Stores the members that only the first of the sets has."),
        storing("sunionstore", |ctx, args, reply| store(ctx, args, reply, algebra::union)).about(
            "1.0.0",
            TOTAL_COST,
            "Stores the members that any of the sets has.",
        ),
        Command::new("sintercard", -3, sintercard)
            .flags(&[ReadOnly])
            .keys(&[Keys::counted(1, &[Ro, Access])])
            .syntax("numkeys:int key... [LIMIT limit:int]")
            .about("7.0.0", INTERSECTION_COST, "Counts the members that all of the sets have."),
    ],
};

/// Calls `using` with the sets at `keys`; a missing key is an empty set.
fn with_sets<T>(ctx: &mut Context, keys: &[&[u8]], using: impl FnOnce(&[&Set]) -> T) -> Result<T> {
    let empty = Set::default();
    let sets = ctx.entries(keys).map(|entry| entry.map_or(Ok(&empty), |entry| entry.get()));
    Ok(using(&sets.collect::<Result<SmallVec<[_; 8]>>>()?))
}

fn intersect(sets: &[&Set], visit: &mut dyn FnMut(&[Member])) {
    algebra::intersect(sets, |batch| {
        visit(batch);
        ControlFlow::Continue(())
    });
}

fn list(
    ctx: &mut Context,
    args: &mut Args,
    reply: &mut Reply,
    operation: impl FnOnce(&[&Set], &mut dyn FnMut(&[Member])),
) -> Result {
    let (header, mut len) = (reply.defer(), 0);
    with_sets(ctx, args.rest(), |sets| {
        operation(sets, &mut |batch| {
            len += batch.len();
            batch.iter().for_each(|member| reply.bulk(member));
        });
    })?;
    reply.finish(header, Reply::set, len);
    Ok(())
}

fn store(
    ctx: &mut Context,
    args: &mut Args,
    reply: &mut Reply,
    operation: fn(&[&Set], Limits) -> Set,
) -> Result {
    let (destination, limits) = (args.word()?, Limits::of(ctx.config()));
    let result = with_sets(ctx, args.rest(), |sets| operation(sets, limits))?;
    reply.integer(result.len());
    ctx.open(destination).store(result, Event::set(args.command().name));
    Ok(())
}

fn sintercard(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let key_count =
        args.integer_in(1..=i64::MAX, Error::new("ERR numkeys should be greater than 0"))?;
    let keys = args
        .take(key_count as usize)
        .map_err(|_| Error::new("ERR Number of keys can't be greater than number of args"))?;
    let mut limit = 0;
    while args.keyword("LIMIT") {
        limit = args.integer_in(0..=i64::MAX, Error::new("ERR LIMIT can't be negative"))? as usize;
    }
    args.finish()?;
    let (limit, mut count) = (if limit == 0 { usize::MAX } else { limit }, 0);
    with_sets(ctx, keys, |sets| {
        algebra::intersect(sets, |batch| {
            count += batch.len();
            if count < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
    })?;
    reply.integer(count.min(limit));
    Ok(())
}
