//! Setting and removing fields.

use super::{
    HDEL, HSET, for_each_field, open,
    options::{self, Existence, Options, Time},
};
use crate::{
    commands::prelude::*,
    keyspace::Writer,
    text::{Extended, parse_integer},
    types::{
        Hash,
        hash::{Field, Lifetime, Limits},
    },
};

const fn setter(name: &'static str, arity: i32, handler: Handler) -> Command {
    Command::new(name, arity, handler)
        .flags(&[Write, DenyOom, Fast])
        .keys(const { &[Keys::at(1, &[Rw, Update])] })
        .member(2)
}

const COUNTER_KEY: &[Keys] = &[Keys::at(1, &[Rw, Access, Update])];

pub const FAMILY: Family = Family {
    group: "hash",
    categories: &[Category::Hash],
    commands: &[
        setter("hset", -4, |ctx, args, reply| hset(ctx, args).map(|count| reply.integer(count)))
            .syntax("key <field value>...")
            .about("2.0.0", "O(1) a field", "Sets fields, and counts those that are new."),
        setter("hmset", -4, |ctx, args, reply| hset(ctx, args).map(|_| reply.ok()))
            .syntax("key <field value>...")
            .about("2.0.0", "O(1) a field", "An older form of HSET."),
        setter("hsetnx", 4, hsetnx)
            .keys(&[Keys::at(1, &[Rw, Insert])])
            .syntax("key field value")
            .about("2.0.0", "O(1)", "Sets a field unless it exists."),
        setter("hsetex", -6, hsetex)
            .member(-2)
            .syntax("key [FNX|FXX] [EX seconds:int|PX milliseconds:int|EXAT unix-time-seconds:time|PXAT unix-time-milliseconds:time|KEEPTTL] FIELDS numfields:int <field value>...")
            .about("8.0.0", "O(log N) a field, for N fields with deadlines", "Sets fields and their deadline, if all of them exist or none does."),
        setter("hincrby", 4, hincrby)
            .keys(COUNTER_KEY)
            .syntax("key field increment:int")
            .about("2.0.0", "O(1)", "Adds to the integer in a field, which starts at zero."),
        setter("hincrbyfloat", 4, hincrbyfloat)
            .keys(COUNTER_KEY)
            .syntax("key field increment:float")
            .about("2.6.0", "O(1)", "Adds to the decimal number in a field, which starts at zero."),
        Command::new("hdel", -3, hdel)
            .flags(&[Write, Fast])
            .keys(&[Keys::at(1, &[Rw, Delete])])
            .member(2)
            .syntax("key field...")
            .about("2.0.0", "O(1) a field", "Removes fields, and the key with the last of them."),
        Command::new("hgetdel", -5, hgetdel)
            .flags(&[Write, Fast])
            .keys(&[Keys::at(1, &[Rw, Access, Delete])])
            .member(4)
            .syntax("key FIELDS numfields:int field...")
            .about("8.0.0", "O(1) a field", "Reads fields and removes them."),
    ],
};

/// Returns how many fields are new.
#[inline]
fn hset(ctx: &mut Context, args: &mut Args) -> Result<usize> {
    let (key, pairs, limits) = (args.word()?, args.pairs()?, Limits::of(ctx.config()));
    Ok(set_all(
        &mut open(ctx, key, args).edit_or_else(HSET, Hash::default)?,
        pairs,
        Lifetime::Endless,
        limits,
    ))
}

#[inline]
fn set_all(
    hash: &mut Writer<Hash>,
    pairs: &[[&[u8]; 2]],
    lifetime: Lifetime,
    limits: Limits,
) -> usize {
    hash.count_changes(pairs.len());
    pairs.iter().for_each(|[name, _]| hash.name_field(name));
    let (mut hash, mut new_count) = (&mut **hash, 0);
    // A whole new hash takes one allocation, not one a field.
    if pairs.len() > 1 && lifetime == Lifetime::Endless && hash.is_empty() {
        let fields = pairs.iter().map(|[name, value]| Field { name, value, deadline_ms: None });
        if let Some(built) = Hash::from_fields(fields, limits) {
            *hash = built;
            return pairs.len();
        }
    }
    hash.expect(pairs.len(), limits);
    for_each_field(
        &mut hash,
        pairs,
        |[name, _]| name,
        |hash, [name, value]| new_count += usize::from(hash.set(name, value, lifetime, limits)),
    );
    new_count
}

fn hsetnx(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let ([key, name, value], limits) = (args.words()?, Limits::of(ctx.config()));
    let mut hash = open(ctx, key, args).edit_or_else(HSET, Hash::default)?;
    let is_new = hash.get(name).is_none();
    if is_new {
        hash.name_field(name);
        hash.set(name, value, Lifetime::Endless, limits);
    }
    reply.integer(is_new);
    Ok(())
}

fn hsetex(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, limits) = (args.word()?, Limits::of(ctx.config()));
    let Options { existence, time, words } = Options::of_hsetex(ctx, args)?;
    let pairs = words.as_chunks().0;
    let names = || pairs.iter().map(|[name, _]| *name);
    let mut hash = open(ctx, key, args).edit_or_else(HSET, Hash::default)?;
    let is_allowed = existence.is_none_or(|existence| {
        names().all(|name| hash.get(name).is_some() == (existence == Existence::All))
    });
    reply.integer(is_allowed);
    if !is_allowed {
        return Ok(());
    }
    let Some(Time::At(deadline)) = time else {
        let lifetime = if time.is_some() { Lifetime::Keep } else { Lifetime::Endless };
        set_all(&mut hash, pairs, lifetime, limits);
        return Ok(());
    };
    let lifetime = Lifetime::Until(deadline.ms);
    if deadline.is_over {
        hash.count_changes(pairs.len());
        hash.expect(pairs.len(), limits);
        // Each goes before the next comes, so they never fill the small form together.
        for [name, value] in pairs {
            hash.name_field(name);
            hash.set(name, value, lifetime, limits);
            hash.remove(name);
        }
    } else {
        set_all(&mut hash, pairs, lifetime, limits);
    }
    hash.continue_as(deadline.event());
    names().for_each(|name| hash.name_field(name));
    hash.announce_uncounted();
    drop(hash);
    if deadline.is_over {
        ctx.log_as_many(&[&"HDEL", &key], &names().collect::<Vec<_>>());
    } else {
        ctx.log_as_many(&[&"HSETEX", &key, &"PXAT", &deadline.ms, &"FIELDS", &pairs.len()], words);
    }
    Ok(())
}

fn hincrby(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let ([key, name], amount, limits) = (args.words()?, args.integer()?, Limits::of(ctx.config()));
    let mut hash = open(ctx, key, args).edit_or_else(Event::hash("hincrby"), Hash::default)?;
    let old = hash.value(name).map_or(Some(0), parse_integer);
    let old = old.ok_or(Error::new("ERR hash value is not an integer"))?;
    let sum = old.checked_add(amount).ok_or(Error::OVERFLOW)?;
    hash.name_field(name);
    hash.set(name, itoa::Buffer::new().format(sum).as_bytes(), Lifetime::Keep, limits);
    reply.integer(sum);
    Ok(())
}

fn hincrbyfloat(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let ([key, name], amount) = (args.words()?, args.word()?.extended()?);
    if amount.is_infinite() {
        return Err(Error::new("ERR value is NaN or Infinity"));
    }
    let limits = Limits::of(ctx.config());
    let mut hash = open(ctx, key, args).edit_or_else(Event::hash("hincrbyfloat"), Hash::default)?;
    let old = hash.value(name).map_or(Some(Extended::default()), Extended::parse);
    let old = old.ok_or(Error::new("ERR hash value is not a float"))?;
    let sum = old.checked_add(amount).ok_or(Error::NOT_FINITE)?.to_string();
    hash.name_field(name);
    hash.set(name, sum.as_bytes(), Lifetime::Keep, limits);
    drop(hash);
    // Another machine might round the sum differently.
    ctx.log_as(&[&"HSETEX", &key, &"KEEPTTL", &"FIELDS", &"1", &name, &sum.as_bytes()]);
    reply.bulk(sum);
    Ok(())
}

fn hdel(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let hash = open(ctx, args.word()?, args).edit(HDEL)?;
    reply.integer(hash.map_or(0, |mut hash| remove_all(&mut hash, args.rest(), |_, _| {})));
    Ok(())
}

fn hgetdel(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let key = args.word()?;
    let mut hash = open(ctx, key, args).edit(HDEL)?;
    let names = options::trailing_fields(args)?;
    reply.array(names.len());
    let mut count = 0;
    match &mut hash {
        Some(hash) => {
            count = remove_all(hash, names, |hash, name| reply.bulk_or_null(hash.value(name)));
        }
        None => names.iter().for_each(|_| reply.null()),
    }
    drop(hash);
    if count > 0 {
        ctx.log_as_many(&[&"HDEL", &key], names);
    }
    Ok(())
}

/// Returns how many of the fields there were.
#[inline]
fn remove_all(
    hash: &mut Writer<Hash>,
    names: &[&[u8]],
    mut before_each: impl FnMut(&Hash, &[u8]),
) -> usize {
    let mut count = 0;
    for_each_field(
        hash,
        names,
        |name| name,
        |hash, name| {
            before_each(hash, name);
            if hash.remove(name) {
                hash.name_field(name);
                count += 1;
            }
        },
    );
    hash.count_changes(count);
    count
}
