//! Unions, intersections and differences, of sorted sets and of plain ones.

use smallvec::SmallVec;

use super::{family, reply_members};
use crate::{
    commands::prelude::*,
    keyspace::Entry,
    types::{
        SortedSet,
        sorted_set::{
            self, Limits,
            algebra::{self, Aggregate, Operand, Scored, Source},
        },
    },
};

const SOURCES: &[Keys] = &[Keys::counted(1, &[Ro, Access])];
const DESTINATION_AND_SOURCES: &[Keys] =
    &[Keys::at(1, &[Ow, Update]), Keys::counted(2, &[Ro, Access])];
const SYNTAX: &str =
    "numkeys:int key... [WEIGHTS weight:int...] [AGGREGATE <SUM|MIN|MAX|COUNT>] [WITHSCORES]";
const STORE_SYNTAX: &str =
    "destination:key numkeys:int key... [WEIGHTS weight:int...] [AGGREGATE <SUM|MIN|MAX|COUNT>]";
const UNION_COST: &str = "O(N + M log M) for N members in all and M in the result";
const INTER_COST: &str =
    "O(N K + M log M) for K sets, N members in the smallest and M in the result";

const fn reader(name: &'static str, handler: Handler) -> Command {
    Command::new(name, -3, handler).flags(&[ReadOnly]).keys(SOURCES)
}

const fn storer(name: &'static str, handler: Handler) -> Command {
    Command::new(name, -4, handler).flags(&[Write, DenyOom]).keys(DESTINATION_AND_SOURCES)
}

pub const FAMILY: Family = family(&[
    reader("zunion", |ctx, args, reply| show(Operation::Union, ctx, args, reply))
        .syntax(SYNTAX)
        .about(
            "6.2.0",
            UNION_COST,
            "Reads the members that are in any of the sets, with their scores combined.",
        ),
    reader("zinter", |ctx, args, reply| show(Operation::Intersection, ctx, args, reply))
        .syntax(SYNTAX)
        .about(
            "6.2.0",
            INTER_COST,
            "Reads the members that are in all of the sets, with their scores combined.",
        ),
    reader("zdiff", |ctx, args, reply| show(Operation::Difference, ctx, args, reply))
        .syntax("numkeys:int key... [WITHSCORES]")
        .about(
            "6.2.0",
            UNION_COST,
            "Reads the members of the first set that are in none of the others.",
        ),
    reader("zintercard", zintercard).syntax("numkeys:int key... [LIMIT limit:int]").about(
        "7.0.0",
        "O(N K) for K sets and N members in the smallest",
        "Counts the members that are in all of the sets.",
    ),
    storer("zunionstore", |ctx, args, reply| store(Operation::Union, ctx, args, reply))
        .syntax(STORE_SYNTAX)
        .about("2.0.0", UNION_COST, "Stores what ZUNION reads."),
    storer("zinterstore", |ctx, args, reply| store(Operation::Intersection, ctx, args, reply))
        .syntax(STORE_SYNTAX)
        .about("2.0.0", INTER_COST, "Stores what ZINTER reads."),
    storer("zdiffstore", |ctx, args, reply| store(Operation::Difference, ctx, args, reply))
        .syntax("destination:key numkeys:int key...")
        .about("6.2.0", UNION_COST, "Stores what ZDIFF reads."),
]);

const AGGREGATES: &[(&str, Aggregate)] = &[
    ("SUM", Aggregate::Sum),
    ("MIN", Aggregate::Min),
    ("MAX", Aggregate::Max),
    ("COUNT", Aggregate::Count),
];

type Operands<'a> = SmallVec<[Operand<'a>; 8]>;

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Union,
    Intersection,
    Difference,
}

fn show(operation: Operation, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (mut members, with_scores) = combine(operation, ctx, args, false)?;
    sorted_set::sort(&mut members);
    reply_members(reply, members.iter().map(|(member, score)| (member, *score)), with_scores);
    Ok(())
}

fn store(operation: Operation, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (destination, limits) = (args.word()?, Limits::of(ctx.config()));
    let mut members = combine(operation, ctx, args, true)?.0;
    if members.len() > SortedSet::LEN_MAX {
        return Err(super::add::TOO_LARGE);
    }
    let result = SortedSet::from_distinct(&mut members, limits);
    drop(members);
    reply.integer(result.len());
    ctx.open(destination).store(result, Event::sorted_set(args.command().name));
    Ok(())
}

fn zintercard(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (mut operands, mut limit) = (operands(ctx, args)?, 0);
    while args.keyword("LIMIT") {
        limit = args.integer_in(0..=i64::MAX, Error::new("ERR LIMIT can't be negative"))? as usize;
    }
    args.finish()?;
    reply
        .integer(algebra::count_common(&mut operands, if limit == 0 { usize::MAX } else { limit }));
    Ok(())
}

/// Reads the keys and the options. Returns the result, and whether WITHSCORES was given.
fn combine<'a>(
    operation: Operation,
    ctx: &'a mut Context,
    args: &mut Args,
    is_stored: bool,
) -> Result<(Vec<Scored<'a>>, bool)> {
    let (mut operands, mut aggregate, mut with_scores) =
        (operands(ctx, args)?, Aggregate::Sum, false);
    let combines_scores = operation != Operation::Difference;
    while let Some(option) = args.optional() {
        if option.is("WEIGHTS") && combines_scores {
            for (weight, operand) in args.take(operands.len())?.iter().zip(&mut operands) {
                operand.weight =
                    weight.float().or(Err(Error::new("ERR weight value is not a float")))?;
            }
        } else if option.is("AGGREGATE") && combines_scores {
            aggregate = args.choice(AGGREGATES).ok_or(Error::SYNTAX)?;
        } else if option.is("WITHSCORES") && !is_stored {
            with_scores = true;
        } else {
            return Err(Error::SYNTAX);
        }
    }
    let members = match operation {
        Operation::Union => algebra::union(&mut operands, aggregate),
        Operation::Intersection => algebra::intersection(&mut operands, aggregate),
        Operation::Difference => algebra::difference(&operands),
    };
    Ok((members, with_scores))
}

/// Reads `numkeys key...`.
fn operands<'a>(ctx: &'a mut Context, args: &mut Args) -> Result<Operands<'a>> {
    let key_count @ 1.. = args.integer()? else {
        let name = args.command().name;
        return Err(format!("ERR at least 1 input key is needed for '{name}' command").into());
    };
    let source = |entry: Option<&'a Entry>| match entry {
        Some(entry) => entry.get().map(Source::Sorted).or_else(|_| entry.get().map(Source::Plain)),
        None => Ok(Source::Missing),
    };
    let entries = ctx.entries(args.take(key_count as usize)?);
    entries.map(|entry| Ok(Operand { source: source(entry)?, weight: 1.0 })).collect()
}
