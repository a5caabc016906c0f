//! Reading hashes.

use std::borrow::Cow;

use rand::{SeedableRng, rngs::SmallRng};
use smallvec::SmallVec;

use super::for_each_field;
use crate::{
    commands::{
        common::{
            picks::{self, Picks},
            scan::{self, Scan},
        },
        prelude::*,
    },
    types::{Data, Hash, hash::Field},
};

const MEASURED_KEY: &[Keys] = &[Keys::at(1, &[Ro])];

const fn listing(name: &'static str, handler: Handler) -> Command {
    Command::new(name, 2, handler)
        .flags(&[ReadOnly])
        .keys(READ_KEY)
        .tips(&["nondeterministic_output_order"])
        .syntax("key")
}

pub const FAMILY: Family = Family {
    group: "hash",
    categories: &[Category::Hash],
    commands: &[
        Command::new("hget", 3, hget)
            .flags(&[ReadOnly, Fast])
            .keys(READ_KEY)
            .member(2)
            .syntax("key field")
            .about("2.0.0", "O(1)", "Reads a field's value."),
        Command::new("hmget", -3, hmget)
            .flags(&[ReadOnly, Fast])
            .keys(READ_KEY)
            .member(2)
            .syntax("key field...")
            .about("2.0.0", "O(1) a field", "Reads the values of several fields."),
        Command::new("hexists", 3, hexists)
            .flags(&[ReadOnly, Fast])
            .keys(MEASURED_KEY)
            .member(2)
            .syntax("key field")
            .about("2.0.0", "O(1)", "Tells whether a hash has a field."),
        Command::new("hstrlen", 3, hstrlen)
            .flags(&[ReadOnly, Fast])
            .keys(MEASURED_KEY)
            .member(2)
            .syntax("key field")
            .about("3.2.0", "O(1)", "Tells the length of a field's value in bytes."),
        Command::new("hlen", 2, hlen)
            .flags(&[ReadOnly, Fast])
            .keys(MEASURED_KEY)
            .syntax("key")
            .about("2.0.0", "O(1)", "Counts the fields of a hash."),
        listing("hgetall", hgetall).about(
            "2.0.0",
            "O(N) for N fields",
            "Lists every field with its value.",
        ),
        listing("hkeys", |ctx, args, reply| list(ctx, args, reply, |field| field.name)).about(
            "2.0.0",
            "O(N) for N fields",
            "Lists the names of all fields.",
        ),
        listing("hvals", |ctx, args, reply| list(ctx, args, reply, |field| field.value)).about(
            "2.0.0",
            "O(N) for N fields",
            "Lists the values of all fields.",
        ),
        Command::new("hrandfield", -2, hrandfield)
            .flags(&[ReadOnly])
            .keys(READ_KEY)
            .tips(&["nondeterministic_output"])
            .syntax("key [count:int [WITHVALUES]]")
            .about("6.2.0", "O(N) for N fields returned", "Picks fields at random."),
        Command::new("hscan", -3, hscan)
            .flags(&[ReadOnly])
            .keys(READ_KEY)
            .tips(&["nondeterministic_output"])
            .syntax("key cursor:int [MATCH pattern:pattern] [COUNT count:int] [NOVALUES]")
            .about("2.8.0", "O(N) for a count of N", "Lists a hash a page at a time."),
    ],
};

/// Reads a whole hash. If it has expired fields that may not be removed yet, it is a copy without them.
#[inline]
fn living<'a>(ctx: &'a mut Context, key: &[u8]) -> Result<Option<Cow<'a, Hash>>> {
    let horizon_ms = ctx.field_horizon_ms();
    ctx.engine.keyspace.expire_all_fields(ctx.db, key);
    let Some(hash) = ctx.read::<Hash>(key)? else { return Ok(None) };
    if hash.next_field_deadline().is_none_or(|ms| ms >= horizon_ms) {
        return Ok(Some(Cow::Borrowed(hash)));
    }
    let mut copy = hash.clone();
    copy.expire_fields(horizon_ms, usize::MAX, &mut |_| {});
    Ok((!copy.is_empty()).then_some(Cow::Owned(copy)))
}

/// Reads `key field`.
#[inline]
fn value<'a, 'b: 'a>(ctx: &'a mut Context, args: &mut Args<'b>) -> Result<Option<&'a [u8]>> {
    let ([key, name], horizon_ms) = (args.words()?, ctx.field_horizon_ms());
    Ok(ctx.read::<Hash>(key)?.and_then(|hash| hash.value_at(name, horizon_ms)))
}

fn hget(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.bulk_or_null(value(ctx, args)?);
    Ok(())
}

fn hexists(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(value(ctx, args)?.is_some());
    Ok(())
}

fn hstrlen(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(value(ctx, args)?.unwrap_or_default().len());
    Ok(())
}

fn hmget(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let horizon_ms = ctx.field_horizon_ms();
    let hash = ctx.read(args.word()?)?;
    reply_values(hash, args.rest(), horizon_ms, reply);
    Ok(())
}

#[inline]
pub fn reply_values(hash: Option<&Hash>, names: &[&[u8]], horizon_ms: i64, reply: &mut Reply) {
    reply.array(names.len());
    let Some(mut hash) = hash else { return names.iter().for_each(|_| reply.null()) };
    for_each_field(
        &mut hash,
        names,
        |name| name,
        |hash, name| reply.bulk_or_null(hash.value_at(name, horizon_ms)),
    );
}

fn hlen(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(ctx.read(args.word()?)?.map_or(0, Hash::len));
    Ok(())
}

fn hgetall(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let hash = living(ctx, args.word()?)?;
    let hash = hash.as_deref();
    reply.map(hash.map_or(0, Hash::len));
    hash.into_iter().flat_map(Hash::iter).for_each(|field| {
        reply.bulk(field.name);
        reply.bulk(field.value);
    });
    Ok(())
}

fn list(
    ctx: &mut Context,
    args: &mut Args,
    reply: &mut Reply,
    part: impl for<'a> Fn(Field<'a>) -> &'a [u8],
) -> Result {
    let hash = living(ctx, args.word()?)?;
    let hash = hash.as_deref();
    reply.array(hash.map_or(0, Hash::len));
    hash.into_iter().flat_map(Hash::iter).for_each(|field| reply.bulk(part(field)));
    Ok(())
}

fn hrandfield(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, mut rng) = (args.word()?, SmallRng::from_rng(&mut ctx.engine.rng));
    if args.is_empty() {
        let hash = living(ctx, key)?;
        let field = hash.as_deref().and_then(|hash| hash.random(&mut rng));
        reply.bulk_or_null(field.map(|field| field.name));
        return Ok(());
    }
    let (picks, with_values) = Picks::parse_with(args, "WITHVALUES")?;
    let header = if with_values { Reply::pairs } else { Reply::array };
    let write = |reply: &mut Reply, field: Field| {
        if with_values {
            reply.pair();
        }
        reply.bulk(field.name);
        if with_values {
            reply.bulk(field.value);
        }
    };
    match (living(ctx, key)?.as_deref(), picks) {
        (None, _) => reply.array(0),
        (Some(hash), Picks::Distinct(count)) => {
            let fields = hash.sample(count, &mut rng);
            header(reply, fields.len());
            fields.into_iter().for_each(|field| write(reply, field));
        }
        (Some(hash), Picks::Repeating(count)) => {
            let mut draws = hash.draws(&mut rng);
            header(reply, count);
            picks::repeat(count, reply, |reply| draws.next().map_or((), |it| write(reply, it)))?;
        }
    }
    Ok(())
}

fn hscan(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, cursor) = (args.word()?, scan::cursor(args)?);
    let (mut words, mut next_cursor) = (SmallVec::<[&[u8]; 64]>::new(), 0);
    let horizon_ms = ctx.field_horizon_ms();
    if let Some(hash) = ctx.read::<Hash>(key)? {
        let scan = Scan::parse(args)?;
        next_cursor = hash.scan(cursor, scan.count, |field| {
            if field.lives_at(horizon_ms) && scan.matches(field.name) {
                words.push(field.name);
                words.extend((!scan.without_values).then_some(field.value));
            }
        });
    }
    scan::reply_page(reply, next_cursor, &words);
    Ok(())
}
