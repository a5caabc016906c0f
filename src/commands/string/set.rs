//! Replacing strings.

use super::options::{Guard, Lifetime, Test};
use crate::{
    commands::{common::deadline::Unit, prelude::*},
    keyspace::{Expiry, OpenKey, StringRef},
};

const SET: Event = Event::string("set");
const ON_EVERY_SHARD: &[&str] = &["request_policy:multi_shard", "response_policy:all_succeeded"];

pub const FAMILY: Family = Family {
    group: "string",
    categories: &[Category::String],
    commands: &[
        Command::new("set", -3, set)
            .flags(&[Write, DenyOom])
            .keys(&[Keys::at(1, &[Rw, Access, Update, VariableFlags])])
            .key_finder(set_key)
            .syntax(
                "key value [NX|XX|IFEQ ifeq-value|IFNE ifne-value|IFDEQ ifdeq-digest|IFDNE ifdne-digest] [GET] \
                 [EX seconds:int|PX milliseconds:int|EXAT unix-time-seconds:time|PXAT unix-time-milliseconds:time|KEEPTTL]",
            )
            .about("1.0.0", "O(1)", "Stores a string at a key, whatever the key held."),
        Command::new("setnx", 3, setnx)
            .flags(&[Write, DenyOom, Fast])
            .keys(&[Keys::at(1, &[Ow, Insert])])
            .syntax("key value")
            .about("1.0.0", "O(1)", "Stores a string if the key is free."),
        Command::new("setex", 4, |ctx, args, reply| setex(Unit::Seconds, ctx, args, reply))
            .flags(&[Write, DenyOom])
            .keys(&[Keys::at(1, &[Ow, Update])])
            .syntax("key seconds:int value")
            .about("2.0.0", "O(1)", "Stores a string for some seconds."),
        Command::new("psetex", 4, |ctx, args, reply| setex(Unit::Millis, ctx, args, reply))
            .flags(&[Write, DenyOom])
            .keys(&[Keys::at(1, &[Ow, Update])])
            .syntax("key milliseconds:int value")
            .about("2.6.0", "O(1)", "Stores a string for some milliseconds."),
        Command::new("getset", 3, getset)
            .flags(&[Write, DenyOom, Fast])
            .keys(&[Keys::at(1, &[Rw, Access, Update])])
            .syntax("key value")
            .about("1.0.0", "O(1)", "Stores a string and returns the one it replaces."),
        Command::new("mset", -3, mset)
            .flags(&[Write, DenyOom])
            .keys(&[Keys::from(1, &[Ow, Update]).step(2)])
            .tips(ON_EVERY_SHARD)
            .syntax("<key value>...")
            .about("1.0.1", "O(1) a key", "Stores several strings at once."),
        Command::new("msetnx", -3, msetnx)
            .flags(&[Write, DenyOom])
            .keys(&[Keys::from(1, &[Ow, Insert]).step(2)])
            .syntax("<key value>...")
            .about("1.0.1", "O(1) a key", "Stores several strings if all their keys are free."),
        Command::new("msetex", -4, msetex)
            .flags(&[Write, DenyOom])
            .keys(&[Keys::counted(1, &[Ow, Update]).step(2)])
            .tips(ON_EVERY_SHARD)
            .syntax(
                "numkeys:int <key value>... [NX|XX] \
                 [EX seconds:int|PX milliseconds:int|EXAT unix-time-seconds:time|PXAT unix-time-milliseconds:time|KEEPTTL]",
            )
            .about("8.4.0", "O(1) a key", "Stores several strings with one condition and one deadline."),
    ],
};

/// SET reads its key only to return or compare the old value.
fn set_key(words: &[&[u8]]) -> Vec<KeyUse> {
    let returns_old = words[3..].iter().any(|word| word.is("GET"));
    let compares = words[3..].iter().any(|word| word.choice(Test::OF_CONTENTS).is_some());
    let flags: &[_] = match (returns_old, compares) {
        (true, _) => &[Rw, Access, Update],
        (false, true) => &[Rw, Update],
        (false, false) => &[Ow, Update],
    };
    vec![KeyUse::new(1, flags)]
}

#[derive(Default)]
struct Options<'a> {
    /// One of existence and one of contents.
    guards: [Option<Guard<'a>>; 2],
    lifetime: Lifetime<'a>,
    returns_old: bool,
}

impl<'a> Options<'a> {
    #[inline]
    fn parse(args: &mut Args<'a>, is_for_one_key: bool) -> Result<Self> {
        let mut options = Self::default();
        while !args.is_empty() {
            if options.lifetime.read(args, Lifetime::Keep)? {
                continue;
            }
            let [existence, contents] = &mut options.guards;
            let (slot, guard) = match args.choice(Test::OF_EXISTENCE) {
                Some(test) => (existence, Guard(test, b"")),
                None if !is_for_one_key => return Err(Error::SYNTAX),
                None if args.keyword("GET") => {
                    options.returns_old = true;
                    continue;
                }
                // Redis takes NX or XX after a test of contents, but not before one.
                None if existence.is_some() => return Err(Error::SYNTAX),
                None => (
                    contents,
                    Guard(args.choice(Test::OF_CONTENTS).ok_or(Error::SYNTAX)?, args.word()?),
                ),
            };
            if slot.replace(guard).is_some_and(|old| old.0 != guard.0) {
                return Err(Error::SYNTAX);
            }
        }
        Ok(options)
    }
}

fn set(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, value] = args.words()?;
    let Options { guards, lifetime, returns_old } = Options::parse(args, true)?;
    let expiry = lifetime.expiry(Expiry::Never, ctx.now_ms(), args)?;
    if returns_old {
        StringRef::reply(ctx.read_string(key)?, reply);
    }
    match (store(ctx, key, value, expiry, &guards)?, returns_old) {
        (true, false) => reply.ok(),
        (false, false) => reply.null(),
        (_, true) => {}
    }
    Ok(())
}

/// Returns whether the guards let it through. The log gets the outcome, without the condition.
#[inline]
fn store(
    ctx: &mut Context,
    key: &[u8],
    value: &[u8],
    expiry: Expiry,
    guards: &[Option<Guard>],
) -> Result<bool> {
    let is_over = matches!(expiry, Expiry::At(deadline_ms) if ctx.engine.keyspace.state.is_over_at_once(deadline_ms));
    let mut open = ctx.open(key);
    for guard in guards.iter().flatten() {
        if !guard.allows(&open)? {
            return Ok(false);
        }
    }
    if is_over {
        if open.remove(Event::DEL) {
            ctx.log_as(&[&"DEL", &key]);
        }
        ctx.engine.keyspace.state.counters.expired_keys += 1;
    } else {
        write(&mut open, value, expiry, [SET, Event::EXPIRE]);
        log_set(ctx, key, value, expiry);
    }
    Ok(true)
}

/// With a deadline there are two events, and commands differ in their order.
#[inline]
fn write(key: &mut OpenKey, value: &[u8], expiry: Expiry, [first, second]: [Event; 2]) {
    if let Expiry::At(_) = expiry {
        key.set_string(value, expiry, first);
        key.announce(second);
    } else {
        key.set_string(value, expiry, SET);
    }
}

#[inline]
pub(super) fn log_set(ctx: &mut Context, key: &[u8], value: &[u8], expiry: Expiry) {
    match expiry {
        Expiry::Never => ctx.log_as_many(&[], &[b"SET", key, value]),
        Expiry::Keep => ctx.log_as_many(&[], &[b"SET", key, value, b"KEEPTTL"]),
        Expiry::At(deadline_ms) => ctx.log_as(&[&"SET", &key, &value, &"PXAT", &deadline_ms]),
    }
}

fn setnx(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, value] = args.words()?;
    reply.integer(store(ctx, key, value, Expiry::Never, &[Some(Guard(Test::Absent, b""))])?);
    Ok(())
}

fn setex(unit: Unit, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, amount, value] = args.words()?;
    let deadline_ms = unit.positive_deadline_ms(amount, ctx.now_ms(), args)?;
    store(ctx, key, value, Expiry::At(deadline_ms), &[])?;
    reply.ok();
    Ok(())
}

fn getset(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, value] = args.words()?;
    StringRef::reply(ctx.read_string(key)?, reply);
    store(ctx, key, value, Expiry::Never, &[]).map(drop)
}

fn mset(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    store_all(ctx, args.pairs()?, Expiry::Never, None);
    reply.ok();
    Ok(())
}

fn msetnx(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(store_all(ctx, args.pairs()?, Expiry::Never, Some(Test::Absent)));
    Ok(())
}

fn msetex(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let key_count =
        args.integer_in(1..=i32::MAX.into(), Error::new("ERR invalid numkeys value"))?;
    let words = args
        .take(2 * key_count as usize)
        .map_err(|_| Error::new("ERR wrong number of key-value pairs"))?;
    let Options { guards: [guard, _], lifetime, .. } = Options::parse(args, false)?;
    let expiry = lifetime.expiry(Expiry::Never, ctx.now_ms(), args)?;
    let pairs = words.as_chunks().0;
    let is_stored = store_all(ctx, pairs, expiry, guard.map(|guard| guard.0));
    if is_stored {
        pairs.iter().for_each(|[key, value]| log_set(ctx, key, value, expiry));
    }
    reply.integer(is_stored);
    Ok(())
}

/// Stores all pairs, or none if any key fails the test of existence.
fn store_all(ctx: &mut Context, pairs: &[[&[u8]; 2]], expiry: Expiry, test: Option<Test>) -> bool {
    let mut is_allowed = true;
    if let Some(test) = test {
        ctx.for_each_key(
            pairs,
            |[key, _]| key,
            |ctx, [key, _]| is_allowed &= ctx.open(key).exists() == (test == Test::Present),
        );
    }
    if is_allowed {
        ctx.for_each_key(
            pairs,
            |[key, _]| key,
            |ctx, [key, value]| write(&mut ctx.open(key), value, expiry, [Event::EXPIRE, SET]),
        );
    }
    is_allowed
}
