//! Reading strings.

use super::options::{self, Guard, Lifetime, Test};
use crate::{
    commands::{common::range, generic::set_deadline, prelude::*},
    keyspace::{Expiry, StringRef},
};

pub const FAMILY: Family = Family {
    group: "string",
    categories: &[Category::String],
    commands: &[
        Command::new("get", 2, get)
            .flags(&[ReadOnly, Fast])
            .keys(READ_KEY)
            .syntax("key")
            .about("1.0.0", "O(1)", "Reads the string at a key."),
        Command::new("mget", -2, mget)
            .flags(&[ReadOnly, Fast])
            .keys(&[Keys::from(1, &[Ro, Access])])
            .tips(&["request_policy:multi_shard"])
            .syntax("key...")
            .about("1.0.0", "O(1) a key", "Reads the strings at several keys."),
        Command::new("strlen", 2, strlen)
            .flags(&[ReadOnly, Fast])
            .keys(&[Keys::at(1, &[Ro])])
            .syntax("key")
            .about("2.2.0", "O(1)", "Tells a string's length in bytes."),
        Command::new("getrange", 4, getrange)
            .flags(&[ReadOnly])
            .keys(READ_KEY)
            .syntax("key start:int end:int")
            .about("2.4.0", "O(N) for N bytes returned", "Reads part of a string."),
        Command::new("substr", 4, getrange)
            .flags(&[ReadOnly])
            .keys(READ_KEY)
            .syntax("key start:int end:int")
            .about("1.0.0", "O(N) for N bytes returned", "An older name for GETRANGE."),
        Command::new("digest", 2, digest)
            .flags(&[ReadOnly, Fast])
            .keys(READ_KEY)
            .syntax("key")
            .about("8.4.0", "O(N) for N bytes", "Hashes a string with XXH3, for the IFDEQ and IFDNE conditions."),
        Command::new("getex", -2, getex)
            .flags(&[Write, Fast])
            .keys(&[Keys::at(1, &[Rw, Access, Update])])
            .syntax("key [EX seconds:int|PX milliseconds:int|EXAT unix-time-seconds:time|PXAT unix-time-milliseconds:time|PERSIST]")
            .about("6.2.0", "O(1)", "Reads a string and changes its deadline."),
        Command::new("getdel", 2, getdel)
            .flags(&[Write, Fast])
            .keys(&[Keys::at(1, &[Rw, Access, Delete])])
            .syntax("key")
            .about("6.2.0", "O(1)", "Reads a string and removes it."),
        Command::new("delex", -2, delex)
            .flags(&[Write, Fast])
            .keys(&[Keys::at(1, &[Rw, Delete, VariableFlags])])
            .key_finder(|words| vec![KeyUse::new(1, if has_condition(words) { &[Rw, Delete] } else { &[Rm, Delete] })])
            .syntax("key [IFEQ ifeq-value|IFNE ifne-value|IFDEQ ifdeq-digest|IFDNE ifdne-digest]")
            .about("8.4.0", "O(N) for N bytes compared", "Removes a key if its string meets a condition."),
    ],
};

fn get(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    StringRef::reply(ctx.read_string(args.word()?)?, reply);
    Ok(())
}

fn mget(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.array(args.len());
    ctx.for_each_key(
        args.rest(),
        |key| key,
        |ctx, key| StringRef::reply(ctx.read_string(key).unwrap_or(None), reply),
    );
    Ok(())
}

fn strlen(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(ctx.read_string(args.word()?)?.unwrap_or_default().len());
    Ok(())
}

fn getrange(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, start, end) = (args.word()?, args.integer()?, args.integer()?);
    let string = ctx.read_string(key)?.unwrap_or_default();
    let is_backwards = end < start && start < 0;
    reply.bulk(if is_backwards {
        &[]
    } else {
        &string[range::clamp_in_string(start, end, string.len())]
    });
    Ok(())
}

fn digest(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.bulk_or_null(ctx.read_string(args.word()?)?.map(|string| options::digest(&string)));
    Ok(())
}

fn getex(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, mut lifetime) = (args.word()?, Lifetime::Unstated);
    while lifetime.read(args, Lifetime::Persist)? {}
    args.finish()?;
    let string = ctx.read_string(key)?;
    StringRef::reply(string, reply);
    if string.is_some() {
        match lifetime.expiry(Expiry::Keep, ctx.now_ms(), args)? {
            Expiry::At(deadline_ms) => _ = set_deadline(ctx, key, deadline_ms, |_| true),
            Expiry::Never if ctx.open(key).persist() => ctx.log_as(&[&"PERSIST", &key]),
            _ => {}
        }
    }
    Ok(())
}

fn getdel(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let key = args.word()?;
    StringRef::reply(ctx.read_string(key)?, reply);
    if ctx.open(key).remove(Event::DEL) {
        ctx.log_as(&[&"DEL", &key]);
    }
    Ok(())
}

fn has_condition(words: &[&[u8]]) -> bool {
    words[2..].iter().any(|word| word.choice(Test::OF_CONTENTS).is_some())
}

fn delex(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let key = args.word()?;
    if args.len() == 2 {
        // Testing a condition counts as reading the key.
        ctx.entry(key);
    }
    let mut open = ctx.open(key);
    let is_allowed = match args.rest() {
        [] => true,
        [_, _] if !open.exists() => false,
        [test, operand] => {
            open.string().map_err(|_| {
                Error::new("ERR Key should be of string type if conditions are specified")
            })?;
            let test = test
                .choice(Test::OF_CONTENTS)
                .ok_or(Error::new("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE"))?;
            Guard(test, operand).allows(&open)?
        }
        _ => return Err(args.wrong_arity()),
    };
    let is_removed = is_allowed && open.remove(Event::DEL);
    if is_removed {
        ctx.log_as(&[&"DEL", &key]);
    }
    reply.integer(is_removed);
    Ok(())
}
